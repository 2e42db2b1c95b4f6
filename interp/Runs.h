// The runs that the search for a launch's legal results is made of. None changes the launch.
#pragma once

#include "interp/LegalResults.h"
#include "interp/engine/Frame.h"
#include "interp/parallel/Batches.h"

#include <atomic>
#include <future>

namespace tilecheck {

/// What comes of the run without ranges.
struct ConcreteRun {
  /// How a run with ranges can take its programs side by side, if it can.
  std::optional<BatchMode> mode;
  uint64_t steps = 0;
  std::vector<Buffer> witness;
  std::vector<Warning> warnings;
  Hazards hazards;
  /// Whether its warnings, if any, say nothing of what else is legal.
  bool isPlain = false;
};

class Runs {
public:
  /// How one run with a history goes.
  struct Sample {
    Schedule schedule;
    std::optional<Perturbation> perturbation;
    /// Without them, the results are only a witness.
    Domain domain = Domain::Bounded;
  };

  Runs(const Plan &plan, const Launch &launch, BoundSettings given);

  /// Nothing if the programs meet, or one fails.
  Result<std::optional<ConcreteRun>> concretelyInBatches() const;
  Result<ConcreteRun> concretelyInOrder();

  /// For programs that never meet in memory: what each stores is all there is to know. Gives
  /// nothing if they may meet after all.
  Result<std::optional<LegalResults>> inBatches(BatchMode mode,
                                                std::optional<Perturbation> perturbation = {});
  /// Under the forward schedule, and again for as long as that finds new places where programs
  /// meet. The results have a witness, as those of the samples do.
  Result<LegalResults> inOrder();

  /// Schedule 0 is the forward one, 1 the backward one, and the others are random.
  Schedule schedule(unsigned index) const;
  /// Hands the results of `samples` to `take` in their order, until it says false. Other threads
  /// run ahead. Their work is dropped if an earlier run learns something that they should have
  /// known, so the results are those of one thread.
  void sample(const Executable &code, std::span<const Sample> samples,
              llvm::function_ref<bool(Result<LegalResults>)> take);

  const Executable executable;
  const Launch &launch;
  BoundSettings settings;
  Contention contention;
  /// Whether the kernel has an atomic whose result is dropped.
  bool hasUpdates = false;
  bool hasSeenNaN = false;

private:
  struct SampleRun {
    Result<LegalResults> results;
    Contention contention;
    bool hasSeenNaN = false;
    uint64_t steps = 0;
    size_t bytes = 0;
  };

  void keepRanges(Machine &machine, std::optional<Perturbation> perturbation) const;
  ConcreteRun concreteRunOf(Machine &machine, Launch &scratch) const;
  SampleRun runSample(const Executable &code, const RunSettings &runSettings, const Sample &sample,
                      Contention known) const;
  /// Keeps what `run` has learnt for the runs after it.
  Result<LegalResults> adopt(SampleRun &run);
  /// The caller can still interrupt.
  SampleRun await(std::future<SampleRun> &run, std::atomic<bool> &isWanted) const;

  size_t runsAtOnce = 1;
  uint64_t scheduleBudget = ~uint64_t{0};
  /// Whether the kernel has atomics whose legal results only a history can tell.
  bool needsOrder = false;
  bool hasPolls = false;
};

} // namespace tilecheck
