// Runs a wide plan, with any choice of its roundings switched on.
#pragma once

#include "interp/accuracy/WideMemory.h"
#include "interp/accuracy/WidePlan.h"
#include "interp/engine/Executable.h"
#include "interp/tile/Tile.h"

#include "llvm/ADT/IntEqClasses.h"

#include <map>
#include <set>

namespace tilecheck::accuracy {

/// What a run finds at one instruction.
struct Watch {
  uint64_t runs = 0;
  /// For a cancellation: the lanes that it computed, and those that lost a few or many bits.
  uint64_t lanes = 0, cancelled = 0, cancelledFar = 0;
  /// For a decision: a hash of all that it gave.
  uint64_t outcomes = 0;
  /// For an exponential: whether even f64 could not hold a result.
  bool hasOverflowed = false;
};

/// The results of an instruction, each time that it ran.
using Tape = std::vector<Tile>;

struct Experiment {
  /// For each source, whether it rounds.
  std::vector<bool> rounds;
  /// In this order. If there are none, all programs run, and may wait for each other.
  std::vector<uint32_t> groups;
  /// No further group starts after this much work.
  uint64_t budget = ~uint64_t{0};
  bool countsCancellations = false;
  /// The instructions whose results are kept.
  std::vector<Label> recorded;
  /// An instruction that takes its results from `tape`, in the lanes where it cancels or decides.
  Label mended = 0;
  const Tape *tape = nullptr;
  /// A function that gives a huge number where it would overflow f64.
  std::optional<Label> saturated;
};

struct Evaluation {
  WideMemory memory;
  /// For each source, whether it changed a value.
  std::vector<bool> hasRounded;
  /// One for each instruction.
  std::vector<Watch> watches;
  std::map<Label, Tape> tapes;
  /// How many have run.
  uint32_t programs = 0, groups = 0;
  /// In steps, with more for what a step of the engine does not stand for.
  uint64_t work = 0;
};

class Evaluator {
public:
  /// It runs on copies of the buffers that may be written.
  Evaluator(const WidePlan &wide, const Launch &given, const RunSettings &limits);

  Result<Evaluation> run(const Experiment &chosen);
  /// Parts the programs into groups whose results are the same when the others do not run, and
  /// gives their numbers in a random order. There are none if programs may wait for each other.
  Result<std::vector<uint32_t>> findGroups();
  /// Runs the whole launch in its own types, and gives some groups that store a NaN or an infinity.
  Result<std::set<uint32_t>> findNonFiniteGroups(const Plan &original);
  size_t sizeOfGroup(uint32_t group) const { return members.empty() ? 1 : members[group].size(); }

private:
  class Run;

  const WidePlan &wide;
  Executable executable;
  Launch launch;
  RunSettings settings;
  Backup backup{launch.buffers};
  /// While groups are being found: the programs that have written to one element.
  llvm::IntEqClasses *meetings = nullptr;
  /// The programs of each group. Empty if each program is a group.
  std::vector<std::vector<uint32_t>> members;
};

} // namespace tilecheck::accuracy
