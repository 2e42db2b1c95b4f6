// Tells a debugger in Python when a program reaches one of the probes that it has asked for.
#pragma once

#include "interp/debug/Array.h"
#include "interp/debug/Probes.h"
#include "interp/engine/Observer.h"

#include "llvm/ADT/DenseMap.h"

#include <atomic>

namespace tilecheck::debug {

class Stepper : public Observer {
public:
  struct Listener {
    /// Before the statement of a probe. False ends the run.
    std::function<bool(uint32_t program, uint32_t probe)> reach;
    /// Only for a program that it has heard of.
    std::function<void(uint32_t program)> finish;
    /// Only for a program that has kept its values.
    std::function<void(uint32_t program, uint32_t probe, const Failure &)> fail;
  };

  /// What the listener hears of. It may change that whenever it is called.
  struct Interest {
    /// By probe: those to report in every program, and those to report in `program`.
    std::vector<bool> always, stops;
    /// None for all.
    std::optional<uint32_t> program;
    /// The program in which every probe is reported.
    std::optional<uint32_t> stepped;
    /// Whether every program keeps its values, in case it fails.
    bool watchesFaults = false;
  };

  /// With `isStrict`, the listener takes the first warning for a failure. The run goes on.
  Stepper(const Plan &plan, const Probes &probes, Listener listener, bool isStrict);

  void setInterest(Interest wanted);
  /// Any thread may ask the run to end.
  std::atomic<bool> isAbandoned = false;

  // These are for the listener, while it is called.

  /// A number that grows whenever a program computes a value of the outline anew.
  uint64_t versionOf(uint32_t value) const;
  /// One array for each of its registers, or none if it has not been computed.
  std::vector<Array> partsOf(uint32_t value) const;

private:
  bool follows(const Frame &frame) override;
  bool needsEveryValue() const override { return true; }
  Status before(Frame &frame, const Instruction &instruction) override;
  Status after(Frame &frame, const Instruction &instruction) override;
  void fail(Frame &frame, const Failure &failure) override;
  bool isChosen(uint32_t program) const { return interest.program.value_or(program) == program; }

  const Plan &plan;
  const Probes &probes;
  Listener listener;
  bool isStrict;
  Interest interest;
  bool hasAlways = false;
  bool hasStops = false;
  bool hasFailed = false;
  Frame *current = nullptr;
  /// Programs start in the order of their numbers.
  uint32_t startedPrograms = 0;
  struct Progress {
    Label label = 0;
    bool isReported = false;
  };
  /// The programs that are followed and have not finished.
  llvm::DenseMap<uint32_t, Progress> running;
  /// By register.
  std::vector<uint64_t> versions;
  uint64_t clock = 0;
};

} // namespace tilecheck::debug
