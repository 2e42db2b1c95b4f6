#include "interp/bounds/Reductions.h"

#include "interp/tile/Rearrange.h"
#include "support/Vectors.h"

#include <numeric>

#define HWY_TARGET_INCLUDE "interp/bounds/Reductions.cpp"
#include <hwy/foreach_target.h>

#include "interp/bounds/Cursor-inl.h"
#include "interp/range/FloatRules-inl.h"
#include "interp/range/Sum-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {
namespace {

using At = Cursor<Doubles>;
using R = Range<Doubles>;

/// The sequences side by side, as `steps` rows of `columns` lanes. If they are too few to fill the
/// widest vector, each is cut into `parts`. That does not depend on the target, so neither does a
/// sum.
struct Table {
  size_t width, parts, columns, steps;

  explicit Table(const Sequences &layout) : width(layout.outer * layout.inner) {
    constexpr size_t widest = 8;
    parts = std::gcd(layout.length, widest / std::min(widest, std::bit_ceil(width)));
    columns = parts * width;
    steps = layout.length / parts;
  }
};

/// With the elements of all sequences one after the other, so that the parts interleave.
Tile sideBySide(const Tile &terms, const Sequences &layout) {
  auto outer = int64_t(layout.outer), length = int64_t(layout.length),
       inner = int64_t(layout.inner);
  return outer == 1 ? terms
                    : pick(terms, View{0, {{length, inner}, {outer, length * inner}, {inner, 1}}});
}

/// The sum of each column.
Exprs columnTotals(const Tile &terms, const Table &table) {
  ExprWriter totals({.count = static_cast<uint32_t>(table.columns)}, setOf(ExprKind::Sum));
  totals.addFields(Sums::fields().size());
  forEachVector<Doubles>(table.columns, [&totals, table, lanes = UnroundedReader(terms),
                                         limits = Limits::of(terms.type)](At at) HWY_ATTR {
    Sums sum = Sums::empty();
    for (size_t step = 0; step < table.steps; ++step)
      sum.merge(Sums::of(lanes[at + step * table.columns], limits));
    at.writeRecord(totals.exprs, sum);
  });
  return std::move(totals.exprs);
}

} // namespace

void boundTotals(const Tile &terms, const Sequences &layout, uint32_t depth, Tile &result) {
  Table table(layout);
  Exprs totals = columnTotals(sideBySide(terms, layout), table);
  setRanges<Doubles>(result, [&, limits = Limits::of(terms.type)](At at) HWY_ATTR {
    Sums sum = at.record<Sums>(totals);
    for (size_t part = 1; part < table.parts; ++part)
      sum.merge((at + part * table.width).record<Sums>(totals));
    sum.limitDepth(depth);
    at.writeRecord(totals, sum);
    return sum.bound(limits);
  });
  result.takeExprs(std::move(totals));
}

void boundPrefixSums(const Tile &terms, const Sequences &layout, uint32_t depth, Tile &result) {
  Table table(layout);
  auto axis = [](size_t size, size_t stride, bool isReverse = false) {
    return View::Axis{int64_t(size), isReverse ? -int64_t(stride) : int64_t(stride)};
  };
  auto [outer, length, inner, isReverse] = layout;
  // Each part is a stretch of its sequence.
  View forth{isReverse ? int64_t((length - 1) * inner) : 0,
             {axis(table.steps, inner, isReverse),
              axis(table.parts, table.steps * inner, isReverse), axis(outer, length * inner),
              axis(inner, 1)}};
  View back{isReverse ? int64_t(table.steps * table.columns - table.width) : 0,
            {axis(outer, inner), axis(table.parts, table.width, isReverse),
             axis(table.steps, table.columns, isReverse), axis(inner, 1)}};
  Tile rows = pick(terms, forth);

  // What comes before each part.
  Exprs starts;
  if (table.parts > 1) {
    starts = columnTotals(rows, table);
    forEachVector<Doubles>(table.width, [&](At at) HWY_ATTR {
      Sums sum = Sums::empty();
      for (size_t part = 0; part < table.parts; ++part) {
        Sums own = (at + part * table.width).record<Sums>(starts);
        (at + part * table.width).writeRecord(starts, sum);
        sum.merge(own);
      }
    });
  }

  RangeWriter ranges(result);
  forEachVector<Doubles>(table.columns,
                         [&starts, &ranges, table, depth, lanes = UnroundedReader(rows),
                          limits = Limits::of(terms.type)](At at) HWY_ATTR {
                           Sums sum = table.parts > 1 ? at.record<Sums>(starts) : Sums::empty();
                           for (size_t step = 0; step < table.steps; ++step) {
                             sum.merge(Sums::of(lanes[at + step * table.columns], limits));
                             sum.limitDepth(depth);
                             (at + step * table.columns).write(ranges, sum.bound(limits));
                           }
                         });
  result.setEnds(
      *pick({.type = result.type, .count = result.count, .ranges = Shared(ranges.take())}, back)
           .ranges);
}

bool boundExtremes(const Tile &terms, const Sequences &layout, floating::ExtremeKind kind,
                   Tile &result) {
  Table table(layout);
  Tile rows = sideBySide(
      {.type = terms.type, .count = terms.count, .values = terms.values, .ranges = terms.ranges},
      layout);
  Tile parts = Tile::row(Scalar::F64, table.columns);
  RangeWriter partRanges(parts);
  // An expression survives only among elements that are equal to it, or neutral. So each part also
  // notes the least extreme low end of those that are not.
  double neutral = kind.isMax ? -infinity : infinity;
  auto weaker = [=](Doubles a, Doubles b)
                    HWY_ATTR { return kind.isMax ? least(a, b) : most(a, b); };
  forEachVector<Doubles>(table.columns, [=, &partRanges, lanes = RangeReader(rows),
                                         weakest = Plane::valuesOf(parts)](At at) HWY_ATTR {
    R range = at.read(lanes);
    Doubles weak = -neutral;
    for (size_t step = 0; step < table.steps; ++step) {
      R term = (at + step * table.columns).read(lanes);
      range = step > 0 ? extreme(range, term, kind) : range;
      weak = weaker(choose(term.lo == neutral, weak, term.lo), weak);
    }
    at.write(partRanges, range);
    at.write(weakest, weak);
  });
  parts.ranges = Shared(partRanges.take());

  bool mayKeepExprs = false;
  setRanges<Doubles>(
      result, [&, lanes = RangeReader(parts), weakest = Plane::valuesOf(parts)](At at) HWY_ATTR {
        R range = at.read(lanes);
        Doubles weak = at.read(weakest);
        for (size_t part = 1; part < table.parts; ++part) {
          range = extreme(range, (at + part * table.width).read(lanes), kind);
          weak = weaker((at + part * table.width).read(weakest), weak);
        }
        mayKeepExprs |= !all(kind.isMax ? weak < range.lo : weak > range.lo);
        return range;
      });
  return !(mayKeepExprs && terms.exprs);
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {

void boundTotals(const Tile &terms, const Sequences &layout, uint32_t depth, Tile &result) {
  TILECHECK_DISPATCH(boundTotals)(terms, layout, depth, result);
}

void boundPrefixSums(const Tile &terms, const Sequences &layout, uint32_t depth, Tile &result) {
  TILECHECK_DISPATCH(boundPrefixSums)(terms, layout, depth, result);
}

bool boundExtremes(const Tile &terms, const Sequences &layout, floating::ExtremeKind kind,
                   Tile &result) {
  return TILECHECK_DISPATCH(boundExtremes)(terms, layout, kind, result);
}

} // namespace tilecheck
#endif
