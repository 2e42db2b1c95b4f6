// Conversions between types of lanes, and between layouts.
#include "fuzz/generate/Layouts.h"
#include "fuzz/generate/Memory.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

/// A cast that may round, which is still exact: only one result is legal.
Value narrow(TextDraft &draft, const Value &x) {
  Value wide = within(draft, convertTo(draft, x, Scalar::F32), 14);
  Scalar type = draft.random.oneOf({Scalar::F16, Scalar::BF16});
  if (draft.random.percent(50))
    return cast(draft, wide, type);
  return arrow(draft, "tt.fp_to_fp", wide, wide.type.of(type), ", rounding = rtz");
}

} // namespace

void addConversion(TextDraft &draft) {
  using enum Scalar;
  Random &random = draft.random;
  Value x = pick(draft);
  uint64_t way = random.below(100);
  if (way < 15 && x.type.isTile()) {
    Value small = convertTo(draft, x, random.pick(draft.profile.float8Types()));
    if (random.percent(30))
      return storeFresh(draft, small);
    draft.offer(cast(draft, small, random.oneOf({F16, F32, F32, BF16})));
  } else if (way < 27) {
    draft.offer(narrow(draft, x));
  } else if (way < 35) {
    Value flag = cast(draft, dataMask(draft, x), x.type.element);
    draft.offer(apply(draft, Op::Add, {within(draft, x, exactBits(x.type.element) - 1), flag}));
  } else if (way < 42 && isFloat(x.type.element)) {
    Value y = convertTo(draft, x, F32);
    y = unary(draft, "math.absf", y, {0, y.facts.magnitude()});
    Type type = y.type.of(I32);
    draft.offer(draft.pure(
        type, concat("arith.fptoui ", y.name(), " : ", y.type.text(), " to ", type.text()),
        y.facts));
  } else {
    std::vector<Scalar> types{I8, I16, I32, I32, I64, F16, F16, BF16, F32, F32, F64};
    std::erase(types, x.type.element);
    draft.offer(convertTo(draft, x, random.pick(types)));
  }
}

void addBitcast(TextDraft &draft) {
  using enum Scalar;
  Value x = pick(draft);
  if (!isFloat(x.type.element))
    x = convertTo(draft, x, F32);
  Scalar type = x.type.element == F64 ? I64 : x.type.element == F32 ? I32 : I16;
  Value bits = arrow(draft, "tt.bitcast", x, x.type.of(type));
  bits.facts = Facts::anything(type);
  if (type == I64 || draft.random.percent(50)) {
    draft.offer(bits);
    return;
  }
  Value negated = apply(draft, Op::Xor, bits, bits.facts.low);
  Value result = arrow(draft, "tt.bitcast", negated, x.type);
  result.facts = {-x.facts.high, -x.facts.low, x.facts.fraction};
  draft.offer(result);
}

void addLayoutChange(TextDraft &draft) {
  Value x = pickTile(draft);
  draft.offer(relayout(draft, x, withAnyLayout(draft, x.type)));
}

} // namespace tilecheck::generate
