#include "interp/synthesize/Guess.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tilecheck::inputs {
namespace {

/// A loop's start, else the end of a loop. Later parameters are taken for those of inner loops.
std::optional<size_t> findRangeToEmpty(const Problem &problem) {
  std::optional<size_t> start, end;
  for (unsigned position : problem.missing.set_bits()) {
    const Uses &uses = problem.uses[position];
    if (problem.isBuffer(position))
      continue;
    if (uses.startedLoop && !uses.isFactor && !uses.limited.varies())
      start = position;
    if (uses.limited.byTrip && !uses.limited.byProgram && !uses.isDivisor)
      end = position;
  }
  // The end may be a descriptor's size too, and the hardware needs that to be positive.
  bool hasDescriptors = llvm::any_of(problem.plan.sites, [](const Site &site) {
    llvm::StringRef op = site.op;
    return op.contains("descriptor") || op.contains("tma") || op.contains("tensormap");
  });
  return start || hasDescriptors ? start : end;
}

} // namespace

Problem::Problem(const Plan &plan, Launch given, const llvm::SmallBitVector &missing,
                 bool isGridMissing, uint64_t seed, RunSettings settings)
    : plan(plan), facts(analyze(plan)), flow(plan, facts), uses(findUses(flow)),
      given(std::move(given)), missing(flow.none() | missing), read(flow.steering),
      isGridMissing(isGridMissing),
      hasSignals(llvm::any_of(uses, [](const Uses &one) { return one.isSignal; })), seed(seed),
      trips(static_cast<Trips>(seed % static_cast<uint64_t>(Trips::Count))),
      settings(std::move(settings)) {
  for (Label label = 0; label < plan.code.size(); ++label)
    if (!facts[label].isDead)
      read |= flow.inputsOf(label);
  if (trips == Trips::EmptyRange)
    emptiedBy = findRangeToEmpty(*this);
}

uint64_t Problem::seedOf(size_t position) const {
  // Seed 0 gives what `--arg` gives by default.
  constexpr uint64_t spacing = 1000;
  return seed * spacing + position;
}

std::string Problem::spell(size_t position, const Fill &fill, uint64_t count) const {
  std::string text = concat(fill.form, "(", count);
  for (const Number &bound : fill.bounds)
    text += concat(",", tilecheck::spell(bound));
  if (seed != 0 && fill.form != "zeros" && fill.form != "full")
    text += concat(",seed=", seedOf(position));
  return text + ")";
}

} // namespace tilecheck::inputs
