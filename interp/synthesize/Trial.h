// Runs a guess, with synthesized buffers that grow to hold whatever the kernel touches.
#pragma once

#include "interp/engine/Executable.h"
#include "interp/synthesize/Guess.h"

namespace tilecheck::inputs {

struct Limits {
  /// For all programs of a launch.
  uint64_t steps = 0;
  /// For all synthesized buffers.
  uint64_t bytes = 0;
};

/// What became of one instruction, over all programs.
struct Tally {
  uint64_t runs = 0;
  /// For a memory access.
  uint64_t activeLanes = 0;
  uint64_t maskedLanes = 0;
  /// For a store: how many values were infinite or NaN, and how many lanes shared an address.
  uint64_t nonFiniteLanes = 0;
  uint64_t duplicateLanes = 0;
  /// For a loop's condition: the most trips in a row, and those of the loop at hand.
  uint32_t mostTrips = 0;
  uint32_t trips = 0;
  /// For an assertion or a hint.
  bool isBroken = false;
};

struct Fault {
  Failure failure;
  /// The instruction, unless the fault lies with a branch or with the launch as a whole.
  std::optional<Label> label;
  uint32_t program = 0;
  /// For a race: the program that was there first.
  std::optional<uint32_t> rival;
  /// The site that made the poison, if that is the cause.
  std::optional<uint32_t> poisonSite;
  /// The launch is too large or too long.
  bool isLimit = false;
};

struct Observation {
  /// The first. A trial goes on past an assertion, to see how many more fail.
  std::optional<Fault> fault;
  /// One for each instruction.
  std::vector<Tally> tallies;
  /// For each buffer, the bytes up to the last that was touched.
  std::vector<uint64_t> extents;
  /// One more than the last program that stored to a place that none had stored to.
  uint32_t usefulPrograms = 0;
  uint32_t startedPrograms = 0;
  /// Whether programs touched one place, and one of them wrote it.
  bool hasSharing = false;
  /// The stored elements whose legal values were computed after the trial, if any were.
  uint64_t boundedElements = 0;
  uint64_t undeterminedElements = 0;
  uint64_t steps = 0;
};

struct TrialSettings {
  /// Leaves out the work on floats if no address depends on it, and stops at a fault or a race that
  /// a smaller grid could avoid.
  bool isSketch = false;
  /// The buffers whose rows still lie on top of each other.
  std::vector<bool> isAliased;
  /// Stops once this many programs in a row have stored nothing new.
  uint32_t maxIdlePrograms = ~uint32_t{0};
  /// Stops before the next program once this many steps are spent.
  uint64_t enoughSteps = ~uint64_t{0};
};

class Trials {
public:
  Trials(const Problem &problem, Limits limits);

  /// Moves a pointer into its buffer if the kernel goes below it.
  Observation run(Guess &guess, const TrialSettings &settings);
  /// The launch before it runs, with buffers of these extents. `guess` has no stride left to fit.
  Launch launchOf(const Guess &guess, const std::vector<uint64_t> &extents);

  const Problem &problem;
  const Limits limits;
  /// By all trials so far.
  uint64_t spentSteps = 0;

private:
  friend class Probe;

  Launch emptyLaunch(const Guess &guess) const;
  /// Gives the parameter's `buffer` at least `bytes`, and leaves what it holds.
  void extend(Buffer &buffer, size_t position, const Fill &fill, uint64_t bytes);

  Executable executable;
  /// For each parameter, the last contents that were drawn.
  std::vector<std::pair<Fill, Bytes>> drawn;
};

} // namespace tilecheck::inputs
