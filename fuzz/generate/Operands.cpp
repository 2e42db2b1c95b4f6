#include "fuzz/generate/Operands.h"

#include "fuzz/generate/Layouts.h"
#include "fuzz/generate/Memory.h"

#include <cmath>
#include <ranges>

namespace tilecheck::generate {
namespace {

constexpr int64_t mostLanes = 4096;

std::optional<size_t> missingAxis(const Shape &shape, const Type &type) {
  for (size_t axis = 0; axis < type.rank(); ++axis)
    if (type.without(axis).shape == shape)
      return axis;
  return std::nullopt;
}

bool broadcastsTo(const Shape &shape, const Shape &wanted) {
  return std::ranges::equal(shape, wanted, [](int64_t a, int64_t b) { return a == b || a == 1; });
}

bool canFit(const TextDraft &draft, const Value &value, const Type &type) {
  // An integer made from a range is open.
  if (draft.has(Feature::Rounding) && value.facts.fraction == Facts::rounded &&
      !isFloat(type.element))
    return false;
  if (value.type.element != type.element && !draft.has(Feature::Conversions) && draft.isUsed(value))
    return false;
  return !value.type.isTile() || broadcastsTo(value.type.shape, type.shape) ||
         missingAxis(value.type.shape, type) ||
         (draft.has(Feature::Shapes) && type.isTile() && value.type.lanes() == type.lanes());
}

Value fitShape(TextDraft &draft, const Value &value, const Type &type) {
  const Shape &shape = value.type.shape;
  if (!value.type.isTile() || broadcastsTo(shape, type.shape))
    return stretch(draft, relayout(draft, value, type), type);
  if (std::optional<size_t> axis = missingAxis(shape, type))
    return stretch(draft, expand(draft, relayout(draft, value, type.without(*axis)), *axis), type);
  if (shape.size() == 2 && Shape{shape[1], shape[0]} == type.shape)
    return transpose(draft, value, {1, 0});
  return reshape(draft, value, type.shape);
}

/// The newest unused one of the current block, or any.
std::optional<Value> choose(TextDraft &draft, const std::function<bool(const Value &)> &suits,
                            unsigned percentUnused, unsigned percentAny) {
  for (const Value &value : std::views::reverse(draft.block().data))
    if (!draft.isUsed(value) && suits(value) && draft.random.percent(percentUnused))
      return value;
  Values all = draft.visible(&Block::data);
  std::erase_if(all, std::not_fn(suits));
  if (all.empty() || !draft.random.percent(percentAny))
    return std::nullopt;
  return draft.random.percent(50) ? all.back() : draft.random.pick(all);
}

Value pickSuch(TextDraft &draft, size_t leastRank, size_t mostRank) {
  auto suits = [&](const Value &value) {
    // A scalar or a tiny tile is a dead end.
    return value.type.rank() >= leastRank && value.type.rank() <= mostRank &&
           (value.type.lanes() > 2 || draft.random.percent(30));
  };
  if (std::optional<Value> value = choose(draft, suits, 88, draft.isInLoop() ? 30 : 70))
    return *value;
  Type type = freshType(draft, std::max<size_t>(leastRank, 1), mostRank);
  Value loaded = loadFresh(draft, type, exactBits(type.element) - 1);
  draft.block().data.push_back(loaded);
  return loaded;
}

} // namespace

Type freshType(TextDraft &draft, size_t leastRank, size_t mostRank) {
  Random &random = draft.random;
  Type type{random.pick(draft.profile.types)};
  type.shape.resize(std::clamp<size_t>(random.oneOf({1, 1, 2, 2, 2, 2, 3}), leastRank, mostRank));
  for (int64_t &size : type.shape)
    size = random.pick(draft.profile.sizes);
  if (type.rank() == 1 && random.percent(40))
    type.shape[0] = draft.profile.threads() * random.oneOf({1, 1, 2, 4});
  while (type.lanes() > mostLanes / (draft.repeats() > 1 ? 2 : 1))
    *std::ranges::max_element(type.shape) /= 2;
  while (type.lanes() < 4)
    type.shape[random.below(type.rank())] *= 4;
  return draft.has(Feature::Layouts) ? withAnyLayout(draft, type) : type;
}

Facts drawContents(TextDraft &draft, Scalar type, int bits) {
  Random &random = draft.random;
  if (isFloat(type) && draft.has(Feature::Rounding))
    return {random.percent(20) ? 0.25 : -2, 2, Facts::rounded};
  // Wide values show where a pass drops precision or a high bit.
  int wide = isFloat(type) ? 13 : 31;
  bits = std::min({bits, exactBits(type), random.oneOf({3, 3, 3, 4, 4, 5, 6, 7, wide})});
  int fraction = isFloat(type) && bits >= 4 && random.percent(20) ? random.between(1, 2) : 0;
  double high = std::ldexp(std::ldexp(1, std::max(bits, 1)) - 1, -fraction);
  return {random.percent(15) ? 0 : -high, high, fraction};
}

Value pick(TextDraft &draft) { return pickSuch(draft, 0, 3); }

Value pickTile(TextDraft &draft, size_t leastRank, size_t mostRank) {
  return pickSuch(draft, leastRank, mostRank);
}

Value need(TextDraft &draft, const Type &type, int bits) {
  auto suits = [&](const Value &value) { return canFit(draft, value, type); };
  if (std::optional<Value> found = choose(draft, suits, 75, 35))
    return fitShape(draft, within(draft, convertTo(draft, *found, type.element), bits), type);
  if (type.rank() > 1 && draft.random.percent(25)) {
    size_t axis = draft.random.below(type.rank());
    return stretch(draft, expand(draft, loadFresh(draft, type.without(axis), bits), axis), type);
  }
  return loadFresh(draft, type, bits);
}

Value need(TextDraft &draft, const Type &type) {
  return need(draft, type, exactBits(type.element) - 1);
}

double middleOf(const Facts &facts) { return std::floor((facts.low + facts.high) / 2); }

Value dataMask(TextDraft &draft, const Value &value) {
  Order order = draft.random.oneOf({Order::Less, Order::AtMost, Order::Greater, Order::AtLeast});
  Value mask;
  if (value.type.isInteger() && draft.random.percent(30))
    mask = compare(draft, Order::Unequal, apply(draft, Op::And, value, 1), 0);
  else if (draft.random.percent(25))
    mask = compare(draft, order, {value, loadFresh(draft, value.type, value.facts.bits())});
  else
    mask = compare(draft, order, value, middleOf(value.facts));
  draft.watch(mask);
  return mask;
}

Value within(TextDraft &draft, const Value &value, int bits) {
  Scalar type = value.type.element;
  if (value.facts.fraction == Facts::rounded && draft.has(Feature::Rounding)) {
    int excess = Facts{value.facts.low, value.facts.high}.bits() - std::clamp(bits, 2, 5);
    return excess > 0 && !isFloat8(type) ? apply(draft, Op::Mul, value, std::ldexp(1, -excess))
                                         : value;
  }
  if (value.facts.bits() <= bits)
    return value;
  if (isFloat(type)) {
    Value whole = isFloat8(type) ? cast(draft, value, Scalar::F32) : value;
    if (value.facts.magnitude() < 8)
      whole = apply(draft, Op::Mul, whole, 8);
    whole = cast(draft, whole, value.facts.magnitude() < 0x1p30 ? Scalar::I32 : Scalar::I64);
    return cast(draft, within(draft, whole, bits), type);
  }
  // An odd modulus lets every bit count.
  int kept = std::clamp<int>(bits, 2, draft.random.between(3, 6));
  return apply(draft, Op::Rem, value, (1 << kept) - 1);
}

Value convertTo(TextDraft &draft, const Value &value, Scalar type) {
  if (value.type.element == type || (value.type.isInteger() && !isFloat(type)))
    return cast(draft, value, type);
  bool fits = !isFloat(type) && Facts{value.facts.low, value.facts.high}.bits() < exactBits(type);
  return cast(draft, fits ? value : within(draft, value, exactBits(type) - !isFloat8(type)), type);
}

} // namespace tilecheck::generate
