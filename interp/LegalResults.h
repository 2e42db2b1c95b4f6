// Finds every result that a correct compiler may give for a launch.
#pragma once

#include "interp/Interpreter.h"
#include "interp/engine/Freedoms.h"
#include "interp/memory/Hazards.h"
#include "interp/memory/StoredValue.h"

namespace tilecheck {

struct BoundSettings {
  RunSettings run;
  Freedoms freedoms;
  /// Whether many orders of combiners and many schedules are tried. It is slower, and only ever
  /// makes more results legal.
  bool isThorough = false;
  /// Whether ranges that are too wide may be narrowed by sampling.
  bool estimates = true;
  bool keepsWitness = false;
};

struct LegalResults {
  /// One for each buffer of the launch.
  std::vector<LegalBuffer> buffers;
  /// After a thorough search, if `buffers` rests on samples: all that the samples cannot rule out.
  /// A result that lies only in these is neither right nor wrong.
  std::vector<LegalBuffer> possible;
  /// If asked for: the buffers as `interpret` leaves them.
  std::vector<Buffer> witness;
  /// With them: the buffers as other schedules leave them, if the schedule may matter.
  std::vector<std::vector<Buffer>> otherWitnesses;
  std::vector<Warning> warnings;
  /// What could explain a result outside the ranges, such as a missing barrier.
  Hazards hazards;
  /// Whether a thorough run could widen some range.
  bool hasSampledOrders = false;
  /// Whether some range could widen if sums were free to form one chain.
  bool hasLimitedSums = false;
  /// If not 0, values that programs pass around are determined where this many schedules agree.
  unsigned agreeingSchedules = 0;
  /// If not 0, some ranges are estimated from this many runs that round in different ways.
  unsigned perturbedRuns = 0;
  /// What one concrete run of all programs costs, as `RunSettings::maxSteps` counts.
  uint64_t steps = 0;
};

/// Fails as `interpret` does, and as undefined on a race.
Result<LegalResults> findLegalResults(const Plan &plan, const Launch &launch,
                                      const BoundSettings &settings);

/// Only the witness, the warnings, the atomics and the steps, at a fraction of the cost, for a
/// launch that leaves nothing open but rounding and has no lapse. Nothing for any other, nor for
/// one that fails.
std::optional<LegalResults> findWitness(const Plan &plan, const Launch &launch,
                                        BoundSettings settings);

} // namespace tilecheck
