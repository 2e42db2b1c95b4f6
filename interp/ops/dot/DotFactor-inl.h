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

  /// `radius` and `magnitude` are left out unless it is Full.
  enum class Detail : uint8_t { Brief, Full };

  /// Sums of products of magnitudes between these neither underflow nor overflow in f32.
  static constexpr double leastModerate = 0x1p-60, mostModerate = 0x1p50;
  /// How far from finite a line is.
  static constexpr double mayBeSpecial = 1, mayBeAnything = 2, isSurelySpecial = 3;

  DotFactor(const Tile &tile, size_t batch, DotOperand which, ProductSize size,
            const DotMethod &method, DotPrecision precision, Detail detail)
      : lineCount(which == DotOperand::A ? size.m : size.n), length(size.k),
        lanes{RangeReader(tile), batch * lineCount * length, precision, method.flushLimit(which)},
        leastNormal(smallestNormal(method.formats[static_cast<size_t>(which)])), middle(bytes()),
        singleMagnitude(bytes() / 2), tile(tile), which(which) {
    if (detail == Detail::Full || !takeOrdinaryPoints())
      describeLanes(detail);
  }

  void describeLanes(Detail detail) {
    if (magnitude)
      return;
    if (detail == Detail::Full) {
      radius = Storage(bytes());
      magnitude = Storage(bytes());
    }
    Plane middles(middle, true), singles(singleMagnitude, false), radii(radius, true),
        sizes(magnitude, true);
    double usual = std::max(leastNormal, leastModerate);
    auto describe = [=, this, in = lanes](At at) HWY_ATTR {
      R x = in[at];
      Doubles size = most(-x.lo, x.hi), centre = x.lo, reach = 0.0;
      if (!all((size >= usual) & (size <= mostModerate) & ~x.mayBeNaN)) [[unlikely]] {
        hasSpecial |= !all(x.isFinite());
        x = choose(x.isFinite(), x, R::numbers(0.0, 0.0));
        size = x.magnitude();
        centre = x.lo;
        hasZero |= any(size == 0.0);
        hasSubnormal |= any((size > 0.0) & (size < leastNormal));
        isModerate &= !any((size > 0.0) & ((size < leastModerate) | (size > mostModerate)));
      }
      if (any(x.lo != x.hi)) {
        hasRadius = true;
        centre = choose(x.lo == x.hi, x.lo, x.lo * 0.5 + x.hi * 0.5);
        reach = most(x.hi - centre, centre - x.lo);
      }
      at.write(middles, centre);
      at.write(singles, size);
      if (detail == Detail::Full) {
        at.write(radii, reach);
        at.write(sizes, size);
      }
    };
    forEachVector<Doubles>(lineCount * length, describe);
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
          state = most(state, choose(x.isFinite(), 0.0, mayBeSpecial));
          state = most(state, choose((x.lo == -infinity) & (x.hi == infinity), mayBeAnything, 0.0));
          state = choose((x.lo < infinity) & (x.hi > -infinity), state, isSurelySpecial);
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
  /// Doubles, but for `singleMagnitude`.
  Storage middle, singleMagnitude, radius, magnitude;
  bool isModerate = true;
  bool hasRadius = false, hasZero = false, hasSubnormal = false, hasSpecial = false;
  /// For each line: the lowest bit of any lane, how many may differ from zero, and how far from
  /// finite it is.
  Storage lineBits, lineCounts, lineStates;

private:
  /// A short cut for `describeLanes`. False unless each lane is its own middle, and sets no flag.
  [[gnu::flatten]] bool takeOrdinaryPoints() const {
    if (tile.ranges || tile.type == Scalar::F64 || lanes.precision != DotPrecision::IEEE)
      return false;
    const float *from = tile.lanes<float>() + lanes.offset;
    double *middles = middle.as<double>(),
           least = std::max({leastNormal, leastModerate, lanes.flushLimit});
    float *sizes = singleMagnitude.as<float>();
    size_t count = lineCount * length;
    auto areOrdinary = Floats::Mask::of(true);
    for (size_t lane = 0; lane < count; lane += Floats::width) {
      Floats size = abs(Floats::read(from + lane, count - lane));
      size.write(sizes + lane, count - lane);
      areOrdinary = areOrdinary & (size >= least) & (size <= mostModerate);
    }
    for (size_t lane = 0; lane < count; lane += Doubles::width)
      Doubles::read(from + lane, count - lane).write(middles + lane, count - lane);
    return all(areOrdinary);
  }

  size_t bytes() const { return lineCount * length * sizeof(double); }

  const Tile &tile;
  DotOperand which;
};

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
