// Finds the op that made a NaN or an infinity, if that goes on to matter.
#pragma once

#include "interp/engine/Observer.h"
#include "interp/explain/LaneFlow.h"

#include <map>

namespace tilecheck {

/// An op makes a NaN if no lane that it comes from is one, and an infinity if they are all finite.
/// So constants and inputs make neither. It is a failure if such a lane is stored, and a warning if
/// a finite value that was computed from it is.
class NonFiniteFinder : public Observer {
public:
  /// `next`, unless null, sees the run too.
  explicit NonFiniteFinder(Observer *next) : next(next) {}

  bool needsEveryValue() const override { return next && next->needsEveryValue(); }
  Status before(Frame &frame, const Instruction &instruction) override;
  Status after(Frame &frame, const Instruction &instruction) override;
  void fail(Frame &frame, const Failure &failure) override;

private:
  struct Event {
    const Instruction *maker;
    uint32_t lane;
    double result;
    /// For an elementwise op.
    llvm::SmallVector<double, 3> operands;
  };

  struct Program {
    MarkedRegisters marks;
    /// The oldest first.
    std::vector<Event> events;
    /// Lanes are not followed through shared and tensor memory: this stands for all in there.
    uint32_t onChipMark = 0;
  };

  Program &stateOf(const Frame &frame);
  void markResult(Frame &frame, const Instruction &instruction, size_t index);
  Status checkWrite(Frame &frame, const Instruction &instruction);
  static Status checkAtomicSum(Frame &frame, const Instruction &instruction);

  Observer *next;
  std::map<uint32_t, Program> programs;
};

} // namespace tilecheck
