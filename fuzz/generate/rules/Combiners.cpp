#include "fuzz/generate/rules/Combiners.h"

#include "fuzz/generate/Facts.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/Weights.h"

namespace tilecheck::generate {
namespace {

using enum Op;
using Sides = const Values &;

const Facts anyInteger = Facts::anything(Scalar::I32);

Value whole(TextDraft &draft, const Value &x) { return convertTo(draft, x, Scalar::I32); }
/// Products of odd numbers never wrap to zero.
Value odd(TextDraft &draft, const Value &x) { return apply(draft, Or, whole(draft, x), 1); }

Value multiplyAdd(TextDraft &draft, const Value &a, const Value &b, const Value &c) {
  return apply(draft, Add, {apply(draft, Mul, {a, b}), c});
}

Combiner plain(TextDraft &draft, const Value &x, size_t axis) {
  return plainCombiner(draft, x, axis, plainOp(draft.random, x.type.element));
}

/// Two combiners side by side, often on different types.
Combiner paired(TextDraft &draft, const Value &x, size_t axis) {
  Combiner first = anyCombiner(draft, x, axis, Commutes::Always);
  Combiner second =
      plain(draft, need(draft, x.type.of(draft.random.pick(draft.profile.types))), axis);
  Combiner both = first;
  both.sources.push_back(second.sources[0]);
  both.facts.push_back(second.facts[0]);
  both.body = [=](Sides a, Sides b) {
    Values results = first.body(a, b);
    results.push_back(second.body({a[results.size()]}, {b[results.size()]})[0]);
    return results;
  };
  return both;
}

/// The extreme value, and the first position that has it.
Combiner position(TextDraft &draft, const Value &x, size_t axis) {
  Value index = spread(draft, range(draft, axisType(x.type, axis)), axis, x.type.rank());
  Order order = draft.random.oneOf({Order::Greater, Order::Less});
  return {{x, stretch(draft, index, x.type)}, {x.facts, index.facts}, [&, order](Sides a, Sides b) {
            Value tie = apply(draft, And,
                              {compare(draft, Order::Equal, {a[0], b[0]}),
                               compare(draft, Order::Less, {a[1], b[1]})});
            Value wins = apply(draft, Or, {compare(draft, order, {a[0], b[0]}), tie});
            return Values{select(draft, wins, {a[0], b[0]}), select(draft, wins, {a[1], b[1]})};
          }};
}

/// The largest value, and the total weight of the lanes that have it.
Combiner weightOfMaximum(TextDraft &draft, const Value &x, size_t axis) {
  Values sources{whole(draft, x), need(draft, x.type.of(Scalar::I32))};
  Facts total = sumFacts(sources[1].facts, Scalar::I32, x.type.shape[axis]);
  return {sources, {sources[0].facts, total}, [&](Sides a, Sides b) {
            Value top = apply(draft, Max, {a[0], b[0]});
            auto share = [&](Sides side) {
              Value isTop = compare(draft, Order::Equal, {side[0], top});
              return select(draft, isTop, {side[1], integer(draft, 0)});
            };
            return Values{top, apply(draft, Add, {share(a), share(b)})};
          }};
}

Combiner modularSum(TextDraft &draft, const Value &x, size_t) {
  constexpr int modulus = 29;
  return {{apply(draft, RemU, whole(draft, x), modulus)}, {{0, modulus}}, [&](Sides a, Sides b) {
            Value total = apply(draft, Add, {a[0], b[0]});
            return Values{either(
                draft, compare(draft, Order::AtLeast, total, modulus),
                [&] { return apply(draft, Sub, total, modulus); }, [&] { return total; })};
          }};
}

Combiner complexProduct(TextDraft &draft, const Value &x, size_t) {
  Value real = odd(draft, x);
  Value imaginary = apply(draft, Mul, need(draft, real.type), 2);
  return {{real, imaginary}, {anyInteger, anyInteger}, [&](Sides a, Sides b) {
            return Values{apply(draft, Sub,
                                {apply(draft, Mul, {a[0], b[0]}), apply(draft, Mul, {a[1], b[1]})}),
                          multiplyAdd(draft, a[0], b[1], apply(draft, Mul, {a[1], b[0]}))};
          }};
}

/// Whether an odd number of lanes pass a test, on i1, beside the sum of the lanes.
Combiner parity(TextDraft &draft, const Value &x, size_t axis) {
  Combiner sum = plainCombiner(draft, x, axis, Add);
  return {{sum.sources[0], dataMask(draft, x)}, {sum.facts[0], {0, 1}}, [&](Sides a, Sides b) {
            return Values{apply(draft, Add, {a[0], b[0]}), apply(draft, Xor, {a[1], b[1]})};
          }};
}

/// Welford's mean, sum of squared deviations, and count.
Combiner moments(TextDraft &draft, const Value &x, size_t axis) {
  if (!draft.has(Feature::Rounding))
    return plain(draft, x, axis);
  Value y = within(draft, convertTo(draft, x, Scalar::F32), 3);
  double count = x.type.shape[axis];
  return {{y, constant(draft, y.type, 0), constant(draft, y.type, 1)},
          {{-8, 8, Facts::rounded}, {0, 16 * count, Facts::rounded}, {1, count}},
          [&](Sides a, Sides b) {
            Value delta = apply(draft, Sub, {b[0], a[0]});
            Value weight = apply(draft, Add, {a[2], b[2]});
            Value shift = apply(draft, Mul, {delta, apply(draft, Div, {b[2], weight})});
            Pair parts{apply(draft, Mul, {delta, a[2]}), apply(draft, Add, {a[1], b[1]})};
            return Values{apply(draft, Add, {a[0], shift}),
                          multiplyAdd(draft, parts.left, shift, parts.right), weight};
          }};
}

/// y = a * y + b.
Combiner recurrence(TextDraft &draft, const Value &x, size_t) {
  Value added = whole(draft, x);
  return {{odd(draft, need(draft, added.type)), added},
          {anyInteger, anyInteger},
          [&](Sides a, Sides b) {
            return Values{apply(draft, Mul, {a[0], b[0]}), multiplyAdd(draft, a[1], b[0], b[1])};
          }};
}

/// A running sum that starts again at each flag.
Combiner segmentedSum(TextDraft &draft, const Value &x, size_t axis) {
  Combiner sum = plainCombiner(draft, x, axis, Add);
  return {{sum.sources[0], dataMask(draft, x)}, {sum.facts[0], {0, 1}}, [&](Sides a, Sides b) {
            return Values{select(draft, b[1], {b[0], apply(draft, Add, {a[0], b[0]})}),
                          apply(draft, Or, {a[1], b[1]})};
          }};
}

Combiner lastAbove(TextDraft &draft, const Value &x, size_t) {
  return {{x}, {x.facts}, [&draft, limit = middleOf(x.facts)](Sides a, Sides b) {
            return Values{select(draft, compare(draft, Order::Greater, b[0], limit), {b[0], a[0]})};
          }};
}

struct Kind {
  Combiner (*make)(TextDraft &, const Value &, size_t);
  unsigned weight;
  Commutes commutes = Commutes::Always;
};

constexpr Kind kinds[] = {
    {plain, 22},
    {paired, 5},
    {position, 6},
    {weightOfMaximum, 2},
    {modularSum, 2},
    {parity, 1},
    {moments, 6},
    {complexProduct, 2},
    {recurrence, 7, Commutes::Maybe},
    {segmentedSum, 5, Commutes::Maybe},
    {lastAbove, 4, Commutes::Maybe},
};

} // namespace

Op plainOp(Random &random, Scalar type) {
  if (isFloat(type))
    return random.oneOf({Add, Add, Add, Add, Max, Max, Min, OtherMax, OtherMin});
  return random.oneOf({Add, Add, Add, Add, Max, Min, OtherMax, OtherMin, Xor, Xor, Mul, And, Or});
}

Combiner plainCombiner(TextDraft &draft, const Value &x, size_t axis, Op op) {
  Value source = x;
  int64_t count = x.type.shape[axis];
  if (op == Add && isFloat(x.type.element)) {
    // Signs cancel, so a sum needs about half the bits that its length could add.
    int added = log2Of(count) / 2 + 2;
    if (exactBits(x.type.element) - added < 3 || draft.has(Feature::Rounding))
      source = cast(draft, x, x.type.element == Scalar::F64 ? Scalar::F64 : Scalar::F32);
    source = within(draft, source, exactBits(source.type.element) - added);
  } else if (op == Mul) {
    source = apply(draft, Or, x, 1);
  } else if (x.type.element == Scalar::BF16) {
    source = cast(draft, x, Scalar::F32);
  }
  Scalar type = source.type.element;
  Facts facts = op == Add   ? sumFacts(source.facts, type, count)
                : op == Mul ? Facts::anything(type)
                            : hull(source.facts, applyFacts(op, type, source.facts, source.facts));
  return {{source}, {facts}, [&draft, op](Sides a, Sides b) {
            return Values{apply(draft, op, {a[0], b[0]})};
          }};
}

Combiner anyCombiner(TextDraft &draft, const Value &x, size_t axis, Commutes commutes) {
  draft.markUsed(x);
  std::vector<Kind> choices;
  for (const Kind &kind : kinds)
    if (kind.commutes == Commutes::Always || commutes == Commutes::Maybe)
      choices.push_back(kind);
  return draft.random.pickWeighted(choices).make(draft, x, axis);
}

} // namespace tilecheck::generate
