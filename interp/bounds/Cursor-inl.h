// Going through the planes of tiles, a vector at a time.
#if defined(TILECHECK_CURSOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_CURSOR_INL
#undef TILECHECK_CURSOR_INL
#else
#define TILECHECK_CURSOR_INL
#endif

#include "interp/bounds/Access.h"
#include "interp/range/Arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

/// A vector's worth of lanes from `first` on, of which only `left` may exist. A vector of floats
/// cannot go through a plane of doubles.
template <typename V>
struct Cursor {
  using Mask = typename V::Mask;

  size_t first, left;

  Cursor operator+(size_t lanes) const { return {first + lanes, left}; }

  V read(Plane plane) const {
    if constexpr (std::is_same_v<V, Doubles>)
      if (plane.isWide)
        return V::read(static_cast<const double *>(plane.lanes) + first, left);
    return V::read(static_cast<const float *>(plane.lanes) + first, left);
  }

  /// A plane of floats must be able to hold the lanes.
  void write(Plane plane, V lanes) const {
    if constexpr (std::is_same_v<V, Doubles>)
      if (plane.isWide)
        return lanes.write(static_cast<double *>(plane.lanes) + first, left);
    lanes.write(static_cast<float *>(plane.lanes) + first, left);
  }

  void write(SparsePlane &plane, V lanes) const {
    if (any(lanes != 0.0))
      write(plane.storage ? Plane(plane.storage, false) : plane.open(), lanes);
  }

  Range<V> read(const RangeReader &ranges) const {
    Range<V> x = Range<V>::of(read(ranges.lows), read(ranges.highs));
    if (ranges.nans.lanes) [[unlikely]]
      x.mayBeNaN |= read(ranges.nans) != 0.0;
    return x;
  }

  void write(RangeWriter &ranges, const Range<V> &x) const {
    write({ranges.ends.lows, ranges.ends.areWide}, x.lo);
    write({ranges.ends.highs, ranges.ends.areWide}, x.hi);
    if (any(x.mayBeNaN)) [[unlikely]]
      write(ranges.nans, choose(x.mayBeNaN & x.hasNumbers(), 1.0, 0.0));
  }

  /// Each lane's ExprKind.
  V kinds(const ExprReader &source) const {
    if (!source.exprs)
      return 0.0;
    V kinds = storedKinds(source);
    if (source.mayHave(productKinds))
      kinds = choose(isProduct(kinds) & ~product(source).exists(), 0.0, kinds);
    return kinds;
  }

  /// For a kind other than a product.
  Mask has(const ExprReader &source, ExprKind kind) const {
    return source.mayHave(setOf(kind)) ? storedKinds(source) == setOf(kind) : Mask::of(false);
  }

  /// `source` must have the planes of products.
  Factors<V> product(const ExprReader &source) const {
    const auto &planes = source.exprs->factors;
    bool isWide = source.areFactorsWide;
    Factors<V> x{read({planes[0], isWide}), read({planes[1], isWide}), read({planes[2], isWide}),
                 read({planes[3], isWide})};
    if (source.exprs->kinds)
      x.loLeft = choose(isProduct(storedKinds(source)), x.loLeft, V::nan());
    return x;
  }

  void write(ExprWriter &to, const Factors<V> &x) const {
    const auto &planes = to.exprs.factors;
    write({planes[0], to.areFactorsWide}, x.loLeft);
    write({planes[1], to.areFactorsWide}, x.loRight);
    write({planes[2], to.areFactorsWide}, x.hiLeft);
    write({planes[3], to.areFactorsWide}, x.hiRight);
  }

  /// A struct of vectors that lists its `fields()`.
  template <typename Record>
  Record record(const Exprs &exprs) const {
    constexpr auto fields = Record::fields();
    Record x;
#pragma GCC unroll 16
    for (size_t index = 0; index < fields.size(); ++index)
      x.*fields[index] = read({exprs.fields[index], true});
    return x;
  }

  template <typename Record>
  void writeRecord(Exprs &exprs, const Record &x) const {
    constexpr auto fields = Record::fields();
#pragma GCC unroll 16
    for (size_t index = 0; index < fields.size(); ++index)
      write({exprs.fields[index], true}, x.*fields[index]);
  }

private:
  static Mask isProduct(V kinds) { return (kinds > 0.0) & (kinds <= productKinds); }

  V storedKinds(const ExprReader &source) const {
    return source.exprs->kinds ? read({source.exprs->kinds, false}) : V(source.exprs->present);
  }
};

/// Calls `body(cursor)` for each vector of `count` lanes.
template <typename V, typename Body>
[[gnu::flatten, gnu::noinline]] void forEachVector(size_t count, Body body) {
  for (size_t first = 0; first < count; first += V::width)
    body(Cursor<V>{first, count - first});
}

/// The same for each row of a matrix, with `body(row, column)`.
template <typename V, typename Body>
[[gnu::flatten, gnu::noinline]] void forEachVector(size_t rows, size_t columns, Body body) {
  for (size_t row = 0; row < rows; ++row)
    for (size_t first = 0; first < columns; first += V::width)
      body(row, Cursor<V>{first, columns - first});
}

/// Sets the ranges of `result` to `rule(cursor)`.
template <typename V, typename Rule>
void setRanges(Tile &result, Rule rule, RangeWriter::Ends width = RangeWriter::Ends::AsValues) {
  RangeWriter ranges(result, width);
  forEachVector<V>(result.count, [&, rule](Cursor<V> at) HWY_ATTR { at.write(ranges, rule(at)); });
  result.setEnds(ranges.take());
}

/// The same for a `rule` that takes either kind of vector, and reads the ranges of `operands`.
template <typename Rule>
void setRanges(Tile &result, std::span<const Tile> operands, Rule rule) {
  RangeWriter::Ends width = endsFor(operands);
  if (result.type == Scalar::F32 && width == RangeWriter::Ends::AsValues)
    setRanges<Floats>(result, rule);
  else
    setRanges<Doubles>(result, rule, width);
}

/// The range of each lane, and what it was before rounding where it is a product.
struct UnroundedReader {
  RangeReader ranges;
  ExprReader exprs;
  Scalar type;

  explicit UnroundedReader(const Tile &tile) : ranges(tile), exprs(tile), type(tile.type) {}

  Range<Doubles> operator[](Cursor<Doubles> at) const {
    Range<Doubles> x = at.read(ranges);
    return exprs.mayHave(productKinds) ? unrounded(x, at.product(exprs), type) : x;
  }
};

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
