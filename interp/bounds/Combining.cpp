#include "interp/bounds/Combining.h"

#include "support/Vectors.h"

#define HWY_TARGET_INCLUDE "interp/bounds/Combining.cpp"
#include <hwy/foreach_target.h>

#include "interp/bounds/Cursor-inl.h"
#include "interp/range/Loose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {
namespace {

using At = Cursor<Doubles>;
constexpr auto wide = RangeWriter::Ends::Wide;

void taintOverflows(const FloatOp &op, Tile &result) {
  SparsePlane overflows{result.count};
  forEachVector<Doubles>(result.count, [&](At at) HWY_ATTR {
    Doubles value = at.read(Plane::valuesOf(result));
    if (all(isFinite(value)))
      return;
    Doubles a = at.read(Plane::valuesOf(op.operands[0]));
    Doubles b = at.read(Plane::valuesOf(op.operands[1]));
    auto where = loose::overflows(a, b, value);
    if (op.operands.size() > 2)
      where = where & isFinite(at.read(Plane::valuesOf(op.operands[2])));
    at.write(overflows, choose(where, 1.0, 0.0));
  });
  for (size_t lane = 0; overflows.storage && lane < result.count; ++lane)
    if (overflows.storage.as<float>()[lane] != 0)
      result.addTaints(lane, taint::order);
}

} // namespace

bool boundLoosely(const FloatOp &op, Tile &result) {
  if (op.operands.size() < 2 || !isFloat(op.operands[0].type))
    return false;
  Limits limits = Limits::of(op.operands[0].type);
  RangeReader a(op.operands[0]), b(op.operands[1]);
  auto apply = [&](auto rule, auto) HWY_ATTR {
    setRanges<Doubles>(result, [=](At at) HWY_ATTR { return rule(at.read(a), at.read(b)); }, wide);
  };
  if (op.instruction.opcode == Opcode::Fma)
    setRanges<Doubles>(
        result,
        [=, c = RangeReader(op.operands[2])](At at) HWY_ATTR {
          return loose::add(loose::multiply(at.read(a), at.read(b), limits), at.read(c), limits);
        },
        wide);
  else if (!loose::withRule(op.instruction.opcode, op.areSame(), limits, apply))
    return false;
  taintOverflows(op, result);
  return true;
}

void unroundRanges(Tile &row) {
  if (isFloat(row.type) && row.mayHave(productKinds))
    setRanges<Doubles>(
        row, [lanes = UnroundedReader(row)](At at) HWY_ATTR { return lanes[at]; }, wide);
  row.exprs = {};
}

void encloseRanges(Tile &row) {
  if (isFloat(row.type) && row.ranges)
    setRanges<Doubles>(row, [ranges = RangeReader(row), limits = Limits::of(row.type)](At at)
                                HWY_ATTR { return loose::enclose(at.read(ranges), limits); });
}

Storage includeRanges(Tile &row, const Tile &other) {
  SparsePlane apart{row.count};
  setRanges<Doubles>(
      row,
      [&apart, own = RangeReader(row), others = RangeReader(other)](At at) HWY_ATTR {
        Range x = at.read(own), y = at.read(others);
        auto overlap = (x.mayBeNaN & y.mayBeNaN) | ((x.lo <= y.hi) & (y.lo <= x.hi));
        at.write(apart, choose(overlap, 0.0, 1.0));
        return hull(x, y);
      },
      wide);
  return apart.storage;
}

void pinRanges(Tile &pivot, End end) {
  setRanges<Doubles>(
      pivot,
      [end, ranges = RangeReader(pivot)](At at)
          HWY_ATTR { return loose::pinned(at.read(ranges), end); },
      wide);
}

void narrowRanges(Tile &result, const Tile &atLow, const Tile &atHigh) {
  setRanges<Doubles>(
      result,
      [own = RangeReader(result), values = Plane::valuesOf(result), low = RangeReader(atLow),
       high = RangeReader(atHigh)](At at) HWY_ATTR {
        return loose::narrowed(at.read(own), at.read(values), at.read(low), at.read(high));
      },
      wide);
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {

bool boundLoosely(const FloatOp &op, Tile &result) {
  return TILECHECK_DISPATCH(boundLoosely)(op, result);
}

void unroundRanges(Tile &row) { TILECHECK_DISPATCH(unroundRanges)(row); }
void encloseRanges(Tile &row) { TILECHECK_DISPATCH(encloseRanges)(row); }

Storage includeRanges(Tile &row, const Tile &other) {
  return TILECHECK_DISPATCH(includeRanges)(row, other);
}

void pinRanges(Tile &pivot, End end) { TILECHECK_DISPATCH(pinRanges)(pivot, end); }

void narrowRanges(Tile &result, const Tile &atLow, const Tile &atHigh) {
  TILECHECK_DISPATCH(narrowRanges)(result, atLow, atHigh);
}

} // namespace tilecheck
#endif
