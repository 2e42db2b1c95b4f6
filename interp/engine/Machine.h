// What the programs of one run share.
#pragma once

#include "interp/engine/Executable.h"
#include "interp/engine/Freedoms.h"
#include "interp/engine/Perturbation.h"
#include "interp/engine/RunSettings.h"
#include "interp/memory/Claims.h"
#include "interp/memory/History.h"
#include "interp/memory/Journal.h"
#include "interp/memory/Shadow.h"
#include "interp/onchip/OnChipLog.h"
#include "interp/plan/Mention.h"
#include "support/Phrase.h"
#include "support/Result.h"

#include <set>

namespace tilecheck {

class ViewCheck;
enum class Check : uint8_t;

/// The order in which programs, and the lanes of an atomic, take their turns.
struct Schedule {
  enum class Kind : uint8_t { Forward, Backward, Random };

  Kind kind = Kind::Forward;
  uint64_t seed = 0;
  /// What all programs together may spend.
  uint64_t maxSteps = ~uint64_t{0};
};

/// SplitMix64. The standard library's distributions and shuffle differ from machine to machine.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  uint64_t next();
  uint64_t below(uint64_t limit) { return next() % limit; }
  /// The numbers below `count`, shuffled.
  std::vector<uint32_t> permutation(size_t count);

private:
  uint64_t state;
};

struct LaneOrigin {
  uint32_t site = 0;
  /// For a wrap, such as "65536 * 32768 is -2147483648 in i32". For unwritten memory, the element.
  std::string detail;
};

/// Finds the op that gave `topic` to a row-major `lane` of an operand of the instruction that
/// `frame` is at. The topic is `taint::maskedOff`, `poison` or `unwritten`.
using TaintFinder = std::optional<LaneOrigin>(Frame &frame, const Instruction &instruction,
                                              size_t operand, size_t lane, Taints topic);

struct BatchWarning {
  uint32_t program = 0;
  uint32_t site = 0;
  Check check{};
  Warning warning;
};

class Machine {
public:
  Machine(const Executable &executable, Launch &launch, const RunSettings &settings,
          Schedule schedule = {});
  /// A machine for another thread, on the same memory.
  Machine(const Machine &lead, const RunSettings &settings);

  /// Only for a launch that passes `checkLaunch`.
  uint32_t programCount() const { return launch.grid[0] * launch.grid[1] * launch.grid[2]; }
  bool findsRanges() const { return shadow.has_value(); }
  /// Whether a float can come back from memory, and so is followed into integers.
  bool followsFloatBits() const { return shadow && history; }

  /// Has the run compute ranges. Call it once `perturbation` is set.
  void keepShadow();
  /// Has the run look for races, from an empty history. Call it after `keepShadow`.
  void keepHistory(Contention &contention);
  /// Ends a run of programs side by side, which has come to something that takes a run in order.
  Failure giveUpBatches() const;

  /// The order in which the lanes of an atomic take their turns.
  std::vector<uint32_t> laneOrder(size_t count);

  /// Calls `visit` with each buffer that the parameters in `roots` point into.
  void forEachBuffer(const llvm::SmallBitVector &roots,
                     llvm::function_ref<void(uint32_t)> visit) const;
  /// Notes that a store may have gone anywhere in `buffer`.
  void taintBuffer(uint32_t buffer, Taints taints);
  /// Whether loads from `buffer` can give anything but its first contents with certainty.
  bool tracks(uint32_t buffer) const { return history && memory.mayBeWritten(buffer); }
  /// Whether the programs keep their `Fences`.
  bool keepsTime() const { return history || claims; }
  /// The time of an access or a barrier that begins.
  uint32_t tick() { return history ? history->tick() : ++clock; }
  /// Whether accesses to `buffer` have to be claimed.
  bool claimsIn(uint32_t buffer) const { return claims && memory.mayBeWritten(buffer); }

  /// The most additions that a term of a reduction or a scan can pass through.
  uint32_t deepestSum() const {
    return freedoms.maySumInOneChain ? ~uint32_t{0} / 2 : executable.deepestSum;
  }

  /// Whether `site` has yet to get a warning from `check`. It counts as having one from now on.
  bool isNewWarning(uint32_t site, Check check) { return warned.emplace(site, check).second; }
  bool hasWarned(uint32_t site, Check check) const { return warned.contains({site, check}); }
  /// Whether any site has one from another check than this.
  bool hasWarnedBesides(Check check) const;

  /// Gives the warning, unless it is waived.
  void warn(Check check, Warning warning);

  /// The load at `site`, with the place that it has found unwritten.
  LaneOrigin describeUnwritten(uint32_t site, Place place) const;

  /// Tells the caller how far the run is, and fails if the caller has had enough.
  Status reportProgress() const;

  /// About a millisecond's worth.
  static constexpr uint64_t stepsPerReport = uint64_t{1} << 15;

  const Executable &executable;
  const Plan &plan;
  const Launch &launch;
  const RunSettings &settings;
  const Schedule schedule;
  Random random;
  Memory memory;
  /// Null unless an access can go wrong in an argument's view.
  std::shared_ptr<const ViewCheck> views;

  /// Present if races are looked for.
  std::optional<History> history;
  Hazards hazards;
  /// Present if ranges of legal values are computed. Only a batch can do without a history then.
  std::optional<Shadow> shadow;
  /// Both are set while programs run in batches, side by side.
  Claims *claims = nullptr;
  Journal *journal = nullptr;
  OnChipLog onChipLog{plan};
  /// Takes the instructions that the executable has handed over.
  Interceptor *interceptor = nullptr;
  /// Takes the next program that has not started out of the launch. Only a scheduler sets this.
  std::function<std::optional<uint32_t>()> cancelNext;
  Freedoms freedoms;
  /// Whether combiners are tried in many orders, and not only in a few.
  bool isThorough = false;
  /// If present, ranges are those of one way of rounding, and not of all.
  std::optional<Perturbation> perturbation;
  /// If set, a report may run its program again, to say where the lane went wrong.
  TaintFinder *findTaint = nullptr;
  std::vector<Warning> warnings;
  /// In a batch, these take the place of `warnings`.
  std::vector<BatchWarning> batchWarnings;
  /// The first warning that something depends on unwritten memory. A fault may follow from it.
  std::optional<Warning> unwrittenUse;
  /// Whether some range rests on trying orders of a combiner.
  bool hasSampledOrders = false;
  uint32_t lastShuffle = 0;
  uint64_t steps = 0;
  uint32_t finishedPrograms = 0;

private:
  uint32_t clock = 0;
  std::set<std::pair<uint32_t, Check>> warned;
};

/// The settings for a run that only prepares or checks the one that counts.
RunSettings unseen(RunSettings settings);

} // namespace tilecheck
