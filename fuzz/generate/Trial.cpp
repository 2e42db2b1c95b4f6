#include "fuzz/generate/Trial.h"

#include "fuzz/generate/TextDraft.h"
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
struct ValueStats {
  double low = infinity, high = -infinity;
  double widestRange = 0;
  size_t lanes = 0;
  bool isOpen = false;

  void add(const Tile &tile) {
    isOpen |= tile.shuffle || (tile.anyTaints() & taint::undetermined);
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

Result<LegalResults> run(const TextDraft &draft, Case &source, uint64_t seed, unsigned launch,
                         const RunSettings &settings) {
  source.kernelText = draft.text();
  draft.inputs.fill(source, seed, launch);
  Rehearsal done = TILECHECK_GET(rehearse(source, settings));
  if (!done.legal.warnings.empty())
    return refusal(done.legal.warnings.front().message);
  return std::move(done.legal);
}

Status checkStats(const TextDraft &draft, const Type &type, const ValueStats &stats) {
  if (stats.lanes == 0)
    return draft.mayIdle ? Status() : refusal("it holds code that never runs");
  if (stats.isOpen)
    return refusal("a value is open, or not finite");
  // A range of a few ulps of the narrowest type hides no fault worth finding.
  double allowed = draft.has(Feature::Rounding) ? std::max(-stats.low, stats.high) / 32 : 0;
  if (stats.widestRange > allowed)
    return refusal("a range is too wide");
  if (stats.low == stats.high && (stats.lanes > 2 || type.lanes() > 2) && !draft.mayIdle)
    return refusal("a value is always the same");
  return {};
}

} // namespace

Result<Rehearsal> rehearse(const Case &source, const RunSettings &settings) {
  Plan plan = TILECHECK_GET(planKernel(kernelOf(source)));
  Launch bound = TILECHECK_GET(bind(source, plan.signature));
  Subject subject{{}, std::move(plan), std::move(bound)};
  Reference reference =
      TILECHECK_GET(Reference::find(subject, {source.options, source.target}, settings));
  return Rehearsal{std::move(subject.launch), std::move(reference.legal)};
}

Status tryStep(TextDraft &draft, Case source, uint64_t seed) {
  if (draft.work * draft.profile.programs() > mostWork ||
      draft.inputs.elementCount() > mostElements)
    return refusal("it is too large");
  std::map<size_t, ValueStats> statsById;
  for (size_t id : draft.watched())
    statsById.emplace(id, ValueStats());
  RunSettings settings;
  settings.watch = [&](std::string_view prefix, const Tile &tile) {
    size_t id = 0;
    if (std::from_chars(prefix.data(), prefix.data() + prefix.size(), id).ec == std::errc())
      statsById[id].add(tile);
  };
  TILECHECK_TRY(run(draft, source, seed, 0, settings));
  for (const auto &[id, stats] : statsById)
    TILECHECK_TRY(checkStats(draft, draft.typeOf(id), stats));
  for (Value &value : draft.block().data) {
    auto seen = statsById.find(value.id);
    if (seen == statsById.end() || !seen->second.lanes || value.type.element == Scalar::I1)
      continue;
    // Results of `exp` and the like differ in their last bits between C libraries, and the
    // program must not.
    bool isRounded = value.facts.fraction == Facts::rounded;
    double low = seen->second.low, high = seen->second.high;
    value.facts.low = isRounded ? std::ceil(low * 4 - 1.3) / 4 : low;
    value.facts.high = isRounded ? std::floor(high * 4 + 1.3) / 4 : high;
  }
  draft.forgetWatches();
  return {};
}

Result<Case> tryLaunch(const TextDraft &draft, Case source, uint64_t seed, unsigned launch) {
  LegalResults legal = TILECHECK_GET(run(draft, source, seed, launch, {}));
  size_t stored = 0;
  for (const LegalBuffer &buffer : legal.buffers) {
    stored += buffer.stored.size();
    Taints taints = buffer.taints;
    for (const StoredValue &value : buffer.stored)
      taints |= value.taints;
    if (taints & taint::undetermined)
      return refusal("a stored value is undetermined");
  }
  if (stored == 0)
    return refusal("nothing is stored");
  return source;
}

} // namespace tilecheck::generate
