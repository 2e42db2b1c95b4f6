// One operand of a dot as midpoints and radii, so that its bounds come from a few dense products.
#if defined(TILECHECK_DOT_FACTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_DOT_FACTOR_INL
#undef TILECHECK_DOT_FACTOR_INL
#else
#define TILECHECK_DOT_FACTOR_INL
#endif

#include "interp/bounds/Cursor-inl.h"
#include "interp/ops/dot/DotBounds.h"
#include "interp/tile/Rearrange.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

/// A product of f32 operands that are split into a few narrower parts.
struct Splitting {
  /// The bits of the leading part. 0 if there is no splitting.
  int bits = 0;
  /// What the dropped cross terms can amount to, relative to the sum of the products' magnitudes.
  double error = 0;

  static Splitting of(DotPrecision precision) {
    switch (precision) {
    case DotPrecision::TF32x3: return {11, 0x1p-20};
    case DotPrecision::BF16x3: return {8, 3 * 0x1p-16};
    case DotPrecision::BF16x6: return {8, 0x1p-22};
    default: return {};
    }
  }
};

/// The lanes of a matrix as a unit may read them.
struct FactorReader {
  using R = Range<Doubles>;

  RangeReader ranges;
  /// Where the matrix starts in its tile.
  size_t offset;
  DotPrecision precision;
  double flushLimit;

  R operator[](Cursor<Doubles> at) const {
    R x = (at + offset).read(ranges);
    if (precision == DotPrecision::TF32)
      x = {truncated(x.lo), truncated(x.hi), x.mayBeNaN};
    else if (precision != DotPrecision::IEEE)
      x = afterSplitting(x);
    return flushLimit > 0 ? withFlushed(x, flushLimit) : x;
  }

private:
  /// As `truncateToTF32`, for f32 numbers in doubles.
  static Doubles truncated(Doubles x) {
    Doubles cut = x & Doubles::ofBits(int64_t{-1} << 42);
    auto isSubnormal = abs(x) < 0x1p-126;
    return any(isSubnormal) ? choose(isSubnormal, trunc(x * 0x1p136) * 0x1p-136, cut) : cut;
  }

  /// What is left of `x` in parts of 8 bits or more. The lower parts of a tiny number are
  /// subnormal, and the leading part of a huge one may be rounded to infinity.
  static R afterSplitting(const R &x) {
    auto isTiny = x.isFinite() & ~x.isZero() & (x.magnitude() < 0x1p-100);
    return choose(x.isFinite() & (x.magnitude() > 0x1.fep127), R::anything(),
                  choose(isTiny, R::numbers(x.lo - 0x1p-125, x.hi + 0x1p-125), x));
  }
};

/// Lanes that are not finite count as 0. A line is a row of the left operand, or a column of the
/// right one.
class DotFactor {
public:
  using At = Cursor<Doubles>;
  using R = Range<Doubles>;

  /// How far from finite a line is.
  static constexpr double mayBeSpecial = 1, isSurelySpecial = 2;

  DotFactor(const Tile &tile, size_t batch, DotOperand which, ProductSize size,
            const DotMethod &method, DotPrecision precision)
      : lineCount(which == DotOperand::A ? size.m : size.n), length(size.k),
        lanes{RangeReader(tile), batch * lineCount * length, precision, method.flushLimit(which)},
        leastNormal(smallestNormal(method.formats[static_cast<size_t>(which)])), middle(bytes()),
        radius(bytes()), magnitude(bytes()), tile(tile), which(which) {
    forEachVector<Doubles>(lineCount * length,
                           [this, in = lanes, least = leastNormal, middles = Plane(middle, true),
                            radii = Plane(radius, true), sizes = Plane(magnitude, true)](At at)
                               HWY_ATTR {
                                 R x = in[at];
                                 Doubles size = most(-x.lo, x.hi), centre = x.lo, reach = 0.0;
                                 if (!all((size >= least) & x.isFinite())) {
                                   hasSpecial |= !all(x.isFinite());
                                   x = choose(x.isFinite(), x, R::numbers(0.0, 0.0));
                                   size = x.magnitude();
                                   centre = x.lo;
                                   hasZero |= any(size == 0.0);
                                   hasSubnormal |= any((size > 0.0) & (size < least));
                                 }
                                 if (any(x.lo != x.hi)) {
                                   hasRadius = true;
                                   centre = choose(x.lo == x.hi, x.lo, x.lo * 0.5 + x.hi * 0.5);
                                   reach = most(x.hi - centre, centre - x.lo);
                                 }
                                 at.write(middles, centre);
                                 at.write(radii, reach);
                                 at.write(sizes, size);
                               });
  }

  /// Sets the three planes with an entry for each line.
  void describeLines() {
    for (Storage *plane : {&lineBits, &lineCounts, &lineStates})
      *plane = Storage(lineCount * sizeof(double));
    FactorReader in = lanes;
    Tile columns;
    if (which == DotOperand::A) {
      auto rows = int64_t(lineCount), depth = int64_t(length);
      columns = pick(
          {.type = tile.type, .count = tile.count, .values = tile.values, .ranges = tile.ranges},
          View{int64_t(in.offset), {{depth, 1}, {rows, depth}}});
      in.ranges = RangeReader(columns);
      in.offset = 0;
    }
    int shortBits = Splitting::of(in.precision).bits;
    forEachVector<Doubles>(lineCount, [this, in, shortBits](At at) HWY_ATTR {
      Doubles bits = infinity, count = 0.0, state = 0.0;
      for (size_t k = 0; k < length; ++k) {
        R x = in[at + k * lineCount];
        if (!all(x.isFinite())) [[unlikely]] {
          state = most(state, choose((x.lo < infinity) & (x.hi > -infinity),
                                     choose(x.isFinite(), 0.0, mayBeSpecial), isSurelySpecial));
          x = choose(x.isFinite(), x, R::numbers(0.0, 0.0));
        }
        Doubles bit = lowestBit(x);
        // A number that the leading part of a split cannot hold is not multiplied exactly.
        if (shortBits)
          bit = choose(x.magnitude() < bit * double(1 << shortBits), bit, 0.0);
        bits = least(bits, bit);
        count = count + choose(x.isZero(), 0.0, 1.0);
      }
      at.write({lineBits, true}, bits);
      at.write({lineCounts, true}, count);
      at.write({lineStates, true}, state);
    });
  }

  /// 1 for each lane that may differ from zero.
  Storage nonZeros() const {
    Storage ones(bytes());
    forEachVector<Doubles>(lineCount * length, [&](At at) HWY_ATTR {
      at.write({ones, true}, choose(at.read({magnitude, true}) != 0.0, 1.0, 0.0));
    });
    return ones;
  }

  size_t lineCount, length;
  FactorReader lanes;
  double leastNormal;
  /// Doubles.
  Storage middle, radius, magnitude;
  bool hasRadius = false, hasZero = false, hasSubnormal = false, hasSpecial = false;
  /// For each line: the lowest bit of any lane, how many may differ from zero, and how far from
  /// finite it is.
  Storage lineBits, lineCounts, lineStates;

private:
  size_t bytes() const { return lineCount * length * sizeof(double); }

  const Tile &tile;
  DotOperand which;
};

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
