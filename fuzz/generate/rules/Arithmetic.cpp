// Elementwise arithmetic and selection, on data and on indices.
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

Value secondOperand(TextDraft &draft, const Value &first, int bits) {
  Random &random = draft.random;
  uint64_t way = random.below(100);
  if (way < 35)
    return constant(draft, first.type, random.oneOf({2, 3, -1, -3, 5}));
  if (way < 48)
    return stretch(draft, need(draft, first.type.lane(), bits), first.type);
  // Else it would most often be its own second operand.
  draft.markUsed(first);
  return need(draft, first.type, bits);
}

Value divisor(TextDraft &draft, const Value &dividend) {
  if (draft.random.percent(60))
    return constant(draft, dividend.type, draft.random.oneOf({2, 3, 4, 5, -3}));
  Value small = apply(draft, Op::And, secondOperand(draft, dividend, 6), 3);
  return apply(draft, Op::Add, small, 2);
}

Value integerArithmetic(TextDraft &draft, const Value &x) {
  using enum Op;
  Op op = draft.random.oneOf({Add, Add, Add,      Sub,      Sub, Mul, Mul, Div, Rem, DivU, RemU,
                              Min, Max, OtherMin, OtherMax, And, Or,  Xor, Xor, Shl, ShrS, ShrU});
  if (op == Div || op == Rem)
    return apply(draft, op, {x, divisor(draft, x)});
  if (op == DivU || op == RemU)
    return apply(draft, op, x, draft.random.oneOf({3, 4, 7}));
  if (op >= Shl)
    return apply(draft, op, {x, apply(draft, And, secondOperand(draft, x, 6), 3)});
  return apply(draft, op, {x, secondOperand(draft, x, exactBits(x.type.element))});
}

Value floatArithmetic(TextDraft &draft, Value x) {
  using enum Op;
  Op op = draft.random.oneOf(
      {Add, Add, Add, Sub, Sub, Mul, Mul, Mul, Div, Min, Max, OtherMin, OtherMax});
  int room = exactBits(x.type.element);
  if (op == Div && draft.has(Feature::Rounding)) {
    Value y = secondOperand(draft, x, 3);
    Value square = apply(draft, Mul, {y, y});
    square.facts.low = 0;
    return apply(draft, Div, {x, apply(draft, Add, square, 1.5)});
  }
  if (op == Div)
    return apply(draft, Div, x, draft.random.oneOf({2, 4, -2}));
  x = within(draft, x, op == Mul ? room - 3 : room - 1);
  int left = x.facts.fraction == Facts::rounded ? 3 : room - x.facts.bits();
  Value y = secondOperand(draft, x, op == Mul ? left : room - 2);
  return draft.random.percent(25) ? apply(draft, op, {y, x}) : apply(draft, op, {x, y});
}

/// Integers in the shape of `type` that depend on the lane, the trip and the program.
Value indexTile(TextDraft &draft, const Type &type) {
  if (!type.isTile() || draft.random.percent(30))
    return twist(draft, varyingIndex(draft));
  size_t axis = draft.random.below(type.rank());
  Value index = spread(draft, twist(draft, range(draft, axisType(type, axis))), axis, type.rank());
  if (type.rank() == 1 || draft.random.percent(50))
    return index;
  size_t other = (axis + 1) % type.rank();
  Op op = draft.random.oneOf({Op::Add, Op::Sub});
  return apply(draft, op,
               {index, spread(draft, range(draft, axisType(type, other)), other, type.rank())});
}

} // namespace

void addArithmetic(TextDraft &draft) {
  Value x = pick(draft);
  for (int count = draft.random.oneOf({1, 1, 2, 2, 3}); count > 0; --count)
    x = draft.offer(isFloat(x.type.element) ? floatArithmetic(draft, x)
                                            : integerArithmetic(draft, x));
}

void addSelect(TextDraft &draft) {
  Value x = pick(draft);
  Value mask = draft.random.percent(35) ? condition(draft) : dataMask(draft, x);
  Value y = secondOperand(draft, x, exactBits(x.type.element) - 1);
  draft.offer(draft.random.percent(50) ? select(draft, mask, {x, y}) : select(draft, mask, {y, x}));
}

void addIndexTest(TextDraft &draft) {
  Value x = pick(draft);
  Value mask = testIndex(draft, indexTile(draft, x.type));
  draft.watch(mask);
  draft.offer(select(draft, mask, {x, secondOperand(draft, x, exactBits(x.type.element) - 1)}));
}

void addIndexData(TextDraft &draft) {
  Value x = pick(draft);
  int room = exactBits(x.type.element) - 1;
  Value index = convertTo(draft, indexTile(draft, x.type), x.type.element);
  draft.offer(apply(draft, Op::Add, {isFloat(x.type.element) ? within(draft, x, room) : x, index}));
}

} // namespace tilecheck::generate
