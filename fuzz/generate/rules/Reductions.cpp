// Reductions and scans, and the shapes around them that passes look for.
#include "fuzz/generate/Growth.h"
#include "fuzz/generate/Layouts.h"
#include "fuzz/generate/Memory.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/rules/Combiners.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

enum class Sweep : uint8_t { Reduce, Scan, ReverseScan };

Values combine(TextDraft &draft, const Combiner &combiner, size_t axis,
               Sweep sweep = Sweep::Reduce) {
  bool scans = sweep != Sweep::Reduce;
  std::string op = scans ? "tt.scan" : "tt.reduce";
  std::array<Values, 2> sides;
  Block body = draft.nest({Block::Kind::Combiner}, [&] {
    for (Values &side : sides)
      for (const Value &source : combiner.sources)
        side.push_back(draft.declare(source.type.lane(), source.facts));
    Values combined = combiner.body(sides[0], sides[1]);
    draft.write(concat(op, ".return ", namesOf(combined), " : ", typesOf(combined)));
  });
  // A combiner runs several times over.
  draft.work += combiner.sources[0].type.lanes() * body.lines.size() * draft.repeats() * 2;
  Values results;
  for (const Value &source : combiner.sources)
    results.push_back(draft.declare(scans ? source.type : source.type.without(axis),
                                    combiner.facts[results.size()]));
  const char *direction = sweep == Sweep::Scan ? ", reverse = false" : ", reverse = true";
  draft.write(concat("\"", op, "\"(", namesOf(combiner.sources), ") <{axis = ", axis, " : i32",
                     scans ? direction : "", "}> ({"),
              results);
  draft.write(concat("^bb0(", declarationsOf(sides[0]), ", ", declarationsOf(sides[1]), "):"));
  draft.write(body);
  draft.write(concat("}) : (", typesOf(combiner.sources), ") -> (", typesOf(results), ")"));
  return results;
}

Value reduce(TextDraft &draft, const Value &x, size_t axis, Op op) {
  return combine(draft, plainCombiner(draft, x, axis, op), axis)[0];
}

/// Seldom one of length 1, where no combiner runs.
size_t drawAxis(TextDraft &draft, const Type &type) {
  size_t axis = draft.random.below(type.rank());
  if (type.shape[axis] == 1 && draft.random.percent(85))
    return std::ranges::max_element(type.shape) - type.shape.begin();
  return axis;
}

void offerAll(TextDraft &draft, const Combiner &combiner, const Values &results) {
  for (size_t index = 0; index < results.size(); ++index) {
    // A count of lanes is the same everywhere.
    const Facts &source = combiner.sources[index].facts;
    if (source.low == source.high && source.low == 1)
      continue;
    const Value &result = results[index];
    draft.offer(result.type.element == Scalar::I1 ? cast(draft, result, Scalar::I32) : result);
  }
}

} // namespace

void addReduction(TextDraft &draft) {
  Value x = pickTile(draft, draft.random.percent(60) ? 2 : 1);
  if (x.type.rank() > 1 && draft.draws(Feature::Shapes, 12))
    x = reshape(draft, x, {x.type.lanes()});
  size_t axis = drawAxis(draft, x.type);
  Combiner combiner = anyCombiner(draft, x, axis, Commutes::Always);
  Values results = combine(draft, combiner, axis);
  if (x.type.rank() > 1 && draft.random.percent(20))
    results[0] = expand(draft, results[0], axis);
  offerAll(draft, combiner, results);
}

void addScan(TextDraft &draft) {
  Value x = pickTile(draft);
  // Triton scans only blocked layouts.
  if (draft.has(Feature::Layouts))
    x = relayout(draft, x, withBlockedLayout(draft, x.type));
  size_t axis = drawAxis(draft, x.type);
  Sweep sweep = draft.random.percent(35) ? Sweep::ReverseScan : Sweep::Scan;
  Combiner combiner = anyCombiner(draft, x, axis, Commutes::Maybe);
  offerAll(draft, combiner, combine(draft, combiner, axis, sweep));
}

void addUnorderedUse(TextDraft &draft) {
  Value x = pickTile(draft);
  Op op = draft.random.oneOf({Op::Add, Op::Add, Op::Max});
  Value row = reshape(draft, x, {x.type.lanes()}, x.type.rank() > 1);
  if (draft.random.percent(50)) {
    row = x.type.rank() == 1 ? x : reshape(draft, x, row.type.shape);
    Value more = need(draft, row.type);
    Type type = row.type.shaped({2 * row.type.lanes()});
    row = draft.pure(
        type, concat("tt.cat ", namesOf({row, more}), " : ", row.type.text(), " -> ", type.text()),
        hull(row.facts, more.facts));
  }
  draft.offer(reduce(draft, row, 0, op));
}

void addNormalization(TextDraft &draft) {
  Value x = pickTile(draft, draft.random.percent(80) ? 2 : 1);
  size_t axis = drawAxis(draft, x.type);
  auto across = [&](const Value &value, Op op) {
    Value total = cast(draft, reduce(draft, value, axis, op), value.type.element);
    return x.type.rank() > 1 ? expand(draft, total, axis) : total;
  };
  if (isFloat(x.type.element))
    x = within(draft, cast(draft, x, Scalar::F32), 8);
  bool isSoftmax = draft.random.percent(60);
  Value centre = isSoftmax ? across(x, Op::Max)
                           : apply(draft, Op::Div, across(x, Op::Add), x.type.shape[axis]);
  Value y = apply(draft, Op::Sub, {x, centre});
  if (isSoftmax && isFloat(y.type.element) && draft.has(Feature::Rounding)) {
    y = unary(draft, draft.random.oneOf({"math.exp", "math.exp2"}), y, {0, 1, Facts::rounded});
    Value total = across(y, Op::Add);
    total.facts.low = 1;
    draft.offer(apply(draft, Op::Div, {y, total}));
  } else if (isSoftmax) {
    draft.offer(y);
  } else {
    y = within(draft, y, 7);
    draft.offer(reduce(draft, apply(draft, Op::Mul, {y, y}), axis, Op::Add));
  }
}

// A product of two broadcasts under a reduction. One choice of the three axes is a matrix product.
void addContraction(TextDraft &draft) {
  Random &random = draft.random;
  if (draft.has(Feature::Layouts))
    return addReduction(draft);
  Type type{random.pick(draft.profile.types), {16, 16, 16}};
  type.shape[random.below(3)] = random.oneOf({4, 16, 16, 32});
  std::array<size_t, 3> axes{2, 0, 1};
  if (random.percent(40))
    axes[random.below(3)] = random.below(3);
  int room = exactBits(type.element) - 4;
  auto factor = [&](size_t axis, int bits) {
    return stretch(draft, expand(draft, need(draft, type.without(axis), bits), axis), type);
  };
  Value product =
      apply(draft, Op::Mul, {factor(axes[0], std::max(room - 3, 2)), factor(axes[1], 3)});
  draft.offer(reduce(draft, product, axes[2], random.percent(85) ? Op::Add : Op::Max));
}

void addRunningReduction(TextDraft &draft) {
  Random &random = draft.random;
  auto body = [&] {
    Type type = freshType(draft, random.percent(85) ? 2 : 1);
    Value x = loadFresh(draft, type, 6);
    if (random.percent(25)) {
      draft.offer(x);
      grow(draft);
      x = pickTile(draft);
    }
    size_t axis = random.percent(70) ? x.type.rank() - 1 : drawAxis(draft, x.type);
    Op op = plainOp(random, x.type.element);
    Value part = reduce(draft, x, axis, op);
    accumulate(draft, part, op == Op::Mul || op == Op::And || random.percent(15) ? Op::Add : op);
  };
  if (draft.isInLoop())
    body();
  else
    loop(draft, {}, body);
}

} // namespace tilecheck::generate
