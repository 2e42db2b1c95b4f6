// What a replay keeps of a launch: every value of some programs, and the writes that matter.
#pragma once

#include "interp/Interpreter.h"
#include "interp/engine/Frame.h"
#include "interp/engine/Observer.h"
#include "interp/memory/Footprint.h"
#include "interp/plan/Opcode.h"

#include <deque>

namespace tilecheck::provenance {

/// Interprets the kernel in question.
using Runner = std::function<Result<RunReport>(Launch &, RunSettings)>;

inline constexpr uint32_t noStep = ~uint32_t{0};

/// One lane of what a step gave, in row-major order.
struct Lane {
  uint32_t step = noStep;
  uint32_t result = 0;
  uint32_t index = 0;

  auto operator<=>(const Lane &) const = default;
};

/// One execution of an instruction, or an argument of the kernel.
struct Step {
  /// None for an argument.
  std::optional<Label> label;
  uint32_t program = 0;
  /// The step of the branch that entered the innermost `if` or iteration around it.
  uint32_t guard = noStep;
  /// For the branch of a loop: the iteration that it begins, from 1.
  uint32_t iteration = 0;
  /// How many writes had been logged before it.
  uint32_t earlierWrites = 0;
  /// Moves are looked through.
  llvm::SmallVector<Lane, 3> operands;
  /// A store or an atomic has the value that it writes after its own results.
  llvm::SmallVector<std::pair<Register, Tile>, 1> results;
};

/// One execution of a store or an atomic.
struct Write {
  Label label = 0;
  uint32_t program = 0;
  /// `noStep` unless its program is on the tape.
  uint32_t step = noStep;
  /// Their offsets are addresses.
  llvm::SmallVector<Stretch, 1> stretches;
  /// For an atomic: its operand, with every lane stored.
  Tile terms;
};

struct WrittenLane {
  const Write *write = nullptr;
  uint32_t index = 0;
  int64_t address = 0;
};

/// The operand that a store or an atomic writes.
inline size_t valueIndexOf(const Instruction &write) {
  return write.opcode == Opcode::AtomicCAS ? 2 : 1;
}
std::vector<int64_t> coordinatesOf(size_t index, const Shape &shape);

class Tape : private Observer {
public:
  struct Request {
    /// The bytes whose writes are logged.
    int64_t address = 0;
    size_t size = 1;
    /// With any, the writes to all buffers that are also read are logged too.
    std::set<uint32_t> programs;
    /// The replay ends after this many instructions, or once programs have spent this much.
    uint64_t length = ~uint64_t{0}, cost = ~uint64_t{0};
  };

  Tape(const Plan &plan, Request request);
  /// Replays `launch`, and then puts back what it has overwritten. It goes on after every fault
  /// that can be waived.
  Status record(const Runner &run, const Launch &launch, RunSettings settings);

  /// Null for an argument.
  const Instruction *instructionOf(uint32_t step) const {
    return steps[step].label ? &plan.code[*steps[step].label] : nullptr;
  }
  Register registerOf(Lane lane) const { return steps[lane.step].results[lane.result].first; }
  const TileType &typeOf(Lane lane) const { return plan.registers[registerOf(lane)]; }
  uint64_t bitsOf(Lane lane) const;
  /// A scalar operand stands for every lane.
  Lane operand(uint32_t step, size_t operand, size_t index) const;
  /// Among the first `count` writes, the lanes that touch these bytes, in their order.
  std::vector<WrittenLane> writesTo(int64_t address, size_t size, size_t count) const;
  size_t sizeOf(const Write &write) const;

  const Plan &plan;
  const Request request;
  std::deque<Step> steps;
  std::deque<Write> writes;
  /// Whether the steps took too much memory. The replay ended there.
  bool isFull = false;
  /// What the requested bytes held at the end.
  uint64_t finalBits = 0;
  /// How many instructions ran, and how many up to the last that went to the requested bytes.
  uint64_t length = 0, neededLength = 0;
  /// What the programs have spent, as `RunSettings::maxSteps` counts it.
  uint64_t cost = 0;

  /// The lowest lane that pointed to the requested bytes, and was masked off.
  struct MaskedLane {
    Label label = 0;
    uint32_t program = 0, step = noStep, index = 0;
  };
  std::optional<MaskedLane> maskedOff;
  /// The nearest addresses in the same buffer that were written.
  std::optional<int64_t> below, above;
  /// The programs that ran a write that may go to that buffer.
  std::set<uint32_t> writingPrograms;

private:
  /// For one program: the lane that each register holds, and the latest step of each branch.
  struct Latest {
    std::vector<Lane> values;
    llvm::DenseMap<Label, uint32_t> branches;
  };

  Status before(Frame &frame, const Instruction &instruction) override;
  Status after(Frame &frame, const Instruction &instruction) override;
  Latest &latestOf(Frame &frame);
  uint32_t addStep(Frame &frame, const Instruction &instruction, Label label);
  void logWrite(Frame &frame, const Instruction &instruction, Label label, uint32_t step);
  bool isLogged(const Memory &memory, uint32_t buffer) const;

  /// For each instruction, the branch of the innermost `if` or loop around it.
  std::vector<std::optional<Label>> guards;
  std::map<uint32_t, Latest> latest;
  Backup *backup = nullptr;
  size_t bytes = 0;
};

} // namespace tilecheck::provenance
