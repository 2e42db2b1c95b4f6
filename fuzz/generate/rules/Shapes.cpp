// Ops that move lanes.
#include "fuzz/generate/Addresses.h"
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/rules/Rules.h"

#include <numeric>

namespace tilecheck::generate {
namespace {

/// Integers from 0 to `size` - 1, a power of two.
Value positions(TextDraft &draft, const Type &type, int64_t size) {
  Type indices = type.of(Scalar::I32);
  Value any =
      draft.random.percent(70) ? need(draft, indices) : twist(draft, laneNumbers(draft, indices));
  return apply(draft, Op::And, any, size - 1);
}

} // namespace

void addTranspose(TextDraft &draft) {
  Value x = pickTile(draft, 2, 4);
  Shape order(x.type.rank());
  std::iota(order.begin(), order.end(), 0);
  while (std::ranges::is_sorted(order))
    draft.random.shuffle(order);
  draft.offer(transpose(draft, x, order));
}

void addReshape(TextDraft &draft) {
  Random &random = draft.random;
  Value x = pickTile(draft, 1, 4);
  if (x.type.lanes() == 1) {
    draft.offer(
        draft.pure(x.type.lane(), concat("tt.unsplat ", x.name(), " : ", x.type.text()), x.facts));
    return;
  }
  Shape shape(random.oneOf({1, 2, 2, 2, 3, 3}), 1);
  for (int64_t left = x.type.lanes(); left > 1; left /= 2)
    shape[random.below(shape.size())] *= 2;
  draft.offer(reshape(draft, x, shape));
}

void addBroadcast(TextDraft &draft) {
  Value x = pickTile(draft, 1, 2);
  size_t axis = draft.random.below(x.type.rank() + 1);
  Value thin = expand(draft, x, axis);
  Type type = thin.type;
  type.shape[axis] =
      std::clamp<int64_t>(4096 / type.lanes(), 1, draft.random.pick(draft.profile.sizes));
  draft.offer(stretch(draft, thin, type));
}

void addJoin(TextDraft &draft) {
  Value x = pickTile(draft);
  draft.markUsed(x);
  Value y = need(draft, x.type);
  Type type = x.type;
  type.shape.push_back(2);
  Value pairs = draft.pure(
      type, concat("tt.join ", namesOf({x, y}), " : ", x.type.text(), " -> ", type.text()),
      hull(x.facts, y.facts));
  Shape interleaved = x.type.shape;
  interleaved.back() *= 2;
  draft.offer(type.rank() > 3 || draft.random.percent(50) ? reshape(draft, pairs, interleaved)
                                                          : pairs);
}

void addSplit(TextDraft &draft) {
  Value x = pickTile(draft);
  Shape shape = x.type.shape;
  if (shape.back() == 1 || x.type.lanes() < 4)
    return addReshape(draft);
  if (shape.back() > 2) {
    // Into even and odd columns, or into a left and a right half.
    int64_t half = shape.back() / 2;
    bool halves = shape.size() == 2 && draft.random.percent(50);
    shape.back() = halves ? 2 : half;
    shape.push_back(halves ? half : 2);
    x = reshape(draft, x, shape);
    if (halves)
      x = transpose(draft, x, {0, 2, 1});
  }
  Type type = x.type.without(x.type.rank() - 1);
  Values parts{draft.declare(type, x.facts), draft.declare(type, x.facts)};
  draft.write(concat("tt.split ", x.name(), " : ", x.type.text(), " -> ", type.text()), parts);
  for (const Value &part : parts)
    draft.offer(part);
}

void addGather(TextDraft &draft) {
  Value x = pickTile(draft);
  draft.markUsed(x);
  size_t axis = draft.random.below(x.type.rank());
  Type type = x.type;
  if (draft.random.percent(50))
    type.shape[axis] = std::max<int64_t>(type.shape[axis] * draft.random.oneOf({1, 2, 8}) / 4, 1);
  Value indices = positions(draft, type, x.type.shape[axis]);
  draft.offer(draft.pure(type,
                         concat("tt.gather ", x.name(), "[", indices.name(), "] {axis = ", axis,
                                " : i32} : (", typesOf({x, indices}), ") -> ", type.text()),
                         x.facts));
}

void addHistogram(TextDraft &draft) {
  Value x = pickTile(draft);
  Type bins{Scalar::I32, {draft.random.oneOf({4, 8, 32, 64, 128})}};
  Value values = apply(draft, Op::And, convertTo(draft, x, Scalar::I32), bins.lanes() - 1);
  if (values.type.rank() > 1)
    values = reshape(draft, values, {values.type.lanes()});
  Values operands{values};
  if (draft.draws(Feature::Masks, 60))
    operands.push_back(tailMask(draft, values.type));
  draft.offer(draft.pure(
      bins,
      concat("tt.histogram ", namesOf(operands), " : ", values.type.text(), " -> ", bins.text()),
      {0, static_cast<double>(values.type.lanes())}));
}

} // namespace tilecheck::generate
