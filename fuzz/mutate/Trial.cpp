#include "fuzz/mutate/Trial.h"

#include "interp/lower/Lower.h"
#include "oracle/Comparison.h"
#include "oracle/Reference.h"
#include "support/Text.h"

namespace tilecheck::mutate {
namespace {

uint64_t countNaNs(const LegalResults &legal) {
  uint64_t count = 0;
  for (const LegalBuffer &buffer : legal.buffers)
    for (const StoredValue &value : buffer.stored)
      if (const auto *range = std::get_if<Interval>(&value.legal))
        count += !range->hasNumbers();
  return count;
}

} // namespace

bool Trial::keepsUpWith(const Trial &parent) const {
  return warnings <= parent.warnings && hasCaveat <= parent.hasCaveat &&
         hasLoophole <= parent.hasLoophole && 2 * stored >= parent.stored &&
         // Its share of telling elements is at least nine tenths of the parent's.
         10 * telling * parent.stored >= 9 * parent.telling * stored;
}

Result<Trial> tryLaunch(const Case &launch, uint64_t steps) {
  Result<Plan> plan = planKernel(launch.kernelText, launch.kernelPath, launch.entry, launch.target);
  TILECHECK_TRY(plan);
  Result<Launch> bound = bind(launch, plan->signature);
  TILECHECK_TRY(bound);
  Subject subject{{}, std::move(*plan), std::move(*bound)};
  uint64_t programs = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  Result<Reference> reference =
      Reference::find(subject, {launch.options, launch.target},
                      {.maxSteps = std::max<uint64_t>(steps / std::max<uint64_t>(programs, 1), 1)});
  TILECHECK_TRY(reference);

  const LegalResults &legal = reference->legal;
  Comparison comparison = compare(legal.buffers, subject.launch.buffers, subject.launch.buffers);
  uint64_t checked = comparison.counts.exact + comparison.counts.bounded;
  Trial trial{.stored = checked + comparison.counts.undetermined,
              .telling = checked - std::min(checked, countNaNs(legal)),
              .warnings = legal.warnings.size(),
              .hasCaveat = legal.caveat.has_value(),
              .hasLoophole = legal.loophole.has_value()};
  if (!comparison.showsWork)
    return inconclusive("", "it changes nothing that can be checked");
  if (2 * trial.telling <= trial.stored)
    return inconclusive("", concat("only ", trial.telling, " of the ", trial.stored,
                                   " elements that it stores are determined numbers"));
  return trial;
}

} // namespace tilecheck::mutate
