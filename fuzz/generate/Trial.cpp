#include "fuzz/generate/Trial.h"

#include "fuzz/generate/Draft.h"
#include "interp/lower/Lower.h"
#include "interp/tile/Tile.h"
#include "oracle/reference/Reference.h"

#include <charconv>

namespace tilecheck::generate {
namespace {

/// What keeps a program's checks cheaper than its compilation.
constexpr int64_t mostWork = 400'000;
constexpr int64_t mostElements = 200'000;

/// All that a watched value has been.
struct Sight {
  double low = infinity, high = -infinity;
  double widestRange = 0;
  size_t lanes = 0;
  bool isOpen = false;

  void add(const Tile &tile) {
    isOpen |= tile.shuffle || (tile.anyDoubts() & doubt::undetermined);
    lanes += tile.count;
    for (size_t lane = 0; lane < tile.count; ++lane) {
      double value = isFloat(tile.type) ? tile.number(lane) : tile.integer(lane);
      isOpen |= !std::isfinite(value);
      low = std::min(low, value);
      high = std::max(high, value);
    }
    for (size_t lane = 0; tile.ranges && lane < tile.count; ++lane) {
      if (isFloat(tile.type)) {
        Interval range = tile.interval(lane);
        isOpen |= !range.isFinite();
        widestRange = std::max(widestRange, range.hi - range.lo);
      } else {
        isOpen |= !tile.intRange(lane).isPoint();
      }
    }
  }
};

Failure refusal(std::string reason) { return inconclusive("", std::move(reason)); }

Result<LegalResults> run(const Draft &draft, Case &source, uint64_t seed, unsigned launch,
                         const RunSettings &settings) {
  source.kernelText = draft.text();
  draft.inputs.fill(source, seed, launch);
  Result<Rehearsal> done = rehearse(source, settings);
  TILECHECK_TRY(done);
  if (!done->legal.warnings.empty())
    return refusal(done->legal.warnings.front().message);
  return std::move(done->legal);
}

Status judgeSight(const Draft &draft, const Type &type, const Sight &sight) {
  if (sight.lanes == 0)
    return draft.mayIdle ? Status() : refusal("it holds code that never runs");
  if (sight.isOpen)
    return refusal("a value is open, or not finite");
  // A range of a few ulps of the narrowest type hides no fault worth finding.
  double allowed = draft.has(Feature::Rounding) ? std::max(-sight.low, sight.high) / 32 : 0;
  if (sight.widestRange > allowed)
    return refusal("a range is too wide");
  if (sight.low == sight.high && (sight.lanes > 2 || type.lanes() > 2) && !draft.mayIdle)
    return refusal("a value is always the same");
  return {};
}

/// Results of `exp` and the like differ in their last bits between C libraries, and the program
/// must not.
double outward(double bound, bool isUpper, int fraction) {
  if (fraction != Facts::rounded)
    return bound;
  return (isUpper ? std::floor(bound * 4 + 1.3) : std::ceil(bound * 4 - 1.3)) / 4;
}

} // namespace

Result<Rehearsal> rehearse(const Case &source, const RunSettings &settings) {
  Result<Plan> plan = planKernel(source.kernelText, source.kernelPath, source.entry, source.target);
  TILECHECK_TRY(plan);
  Result<Launch> bound = bind(source, plan->signature);
  TILECHECK_TRY(bound);
  Subject subject{{}, std::move(*plan), std::move(*bound)};
  Result<Reference> reference = Reference::find(subject, {source.options, source.target}, settings);
  TILECHECK_TRY(reference);
  return Rehearsal{std::move(subject.launch), std::move(reference->legal)};
}

Status tryStep(Draft &draft, Case source, uint64_t seed) {
  if (draft.work * draft.profile.programs() > mostWork ||
      draft.inputs.elementCount() > mostElements)
    return refusal("it is too large");
  std::map<size_t, Sight> sights;
  for (size_t id : draft.watched())
    sights.emplace(id, Sight());
  RunSettings settings;
  settings.watch = [&](std::string_view prefix, const Tile &tile) {
    size_t id = 0;
    if (std::from_chars(prefix.data(), prefix.data() + prefix.size(), id).ec == std::errc())
      sights[id].add(tile);
  };
  TILECHECK_TRY(run(draft, source, seed, 0, settings));
  for (const auto &[id, sight] : sights)
    TILECHECK_TRY(judgeSight(draft, draft.typeOf(id), sight));
  for (Value &value : draft.block().data) {
    auto seen = sights.find(value.id);
    if (seen == sights.end() || !seen->second.lanes || value.type.element == Scalar::I1)
      continue;
    value.facts.low = outward(seen->second.low, false, value.facts.fraction);
    value.facts.high = outward(seen->second.high, true, value.facts.fraction);
  }
  draft.forgetWatches();
  return {};
}

Result<Case> tryLaunch(const Draft &draft, Case source, uint64_t seed, unsigned launch) {
  Result<LegalResults> legal = run(draft, source, seed, launch, {});
  TILECHECK_TRY(legal);
  size_t stored = 0;
  for (const LegalBuffer &buffer : legal->buffers) {
    stored += buffer.stored.size();
    Doubts doubts = buffer.doubts;
    for (const StoredValue &value : buffer.stored)
      doubts |= value.doubts;
    if (doubts & doubt::undetermined)
      return refusal("a stored value is undetermined");
  }
  if (stored == 0)
    return refusal("nothing is stored");
  return source;
}

} // namespace tilecheck::generate
