#include "interp/ops/dot/DotBounds.h"

#include "interp/ops/dot/AnyOrderProduct.h"
#include "support/Vectors.h"

#define HWY_TARGET_INCLUDE "interp/ops/dot/DotBounds.cpp"
#include <hwy/foreach_target.h>

#include "interp/ops/dot/DotFactor-inl.h"
#include "interp/range/DotSum-inl.h"
#include "interp/range/Sum-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {
namespace {

using At = Cursor<Doubles>;
using R = Range<Doubles>;

Storage zeros(size_t count) {
  Storage plane(count * sizeof(double));
  std::fill_n(plane.as<double>(), count, 0);
  return plane;
}

/// A sum of products of matrices, which is the same on every host.
///
/// Eigen's order of summation is not. So each element is rounded to a grid that is coarse beside
/// what any order loses, and fine beside what a unit for dots does. The few that lie so close to a
/// turning point that the order could tell are computed again, in the order of K. No such grid lies
/// between a double and an f64, so there all are computed in that order.
class Products {
public:
  /// What the grid can cost two such sums, relative to the sum of the products' magnitudes.
  static constexpr double gridError = 0x1p-31;

  enum class Order : uint8_t { Any, Fixed };

  Products(ProductSize size, Order order) : size(size), order(order) {}

  void add(const Storage &a, const Storage &b) {
    if (!sum)
      sum = zeros(size.m * size.n);
    terms[termCount++] = {a.as<double>(), b.as<double>()};
    if (order == Order::Fixed)
      multiplyAdd(a.as<double>(), b.as<double>(), sum.as<double>(), sum.as<double>(), size);
    else
      addProductInAnyOrder(a.as<double>(), b.as<double>(), sum.as<double>(), size);
  }

  /// For sums that are exact in every order.
  Doubles raw(size_t row, At column) const { return (column + row * size.n).read({sum, true}); }

  /// The magnitudes of the terms add up to at most twice `scale`.
  Doubles at(size_t row, At column, Doubles scale) const {
    if (!sum)
      return 0.0;
    Doubles value = raw(row, column);
    if (order == Order::Fixed)
      return value;
    // The offset keeps sums of short numbers away from the turning points.
    Doubles binade = binadeOf(scale), offset = binade * (0x1p-32 / 6), shifter = binade * 0x1.8p20;
    Doubles rounded = (value + offset + shifter) - shifter;
    if (any(abs(value + offset - rounded) > binade * (0x1p-33 - double(size.k + 2) * 0x1p-48)))
        [[unlikely]]
      return (inOrderOfK(row, column) + offset + shifter) - shifter;
    return rounded;
  }

private:
  [[gnu::noinline]] Doubles inOrderOfK(size_t row, At column) const {
    Doubles total = 0.0;
    for (auto [a, b] : std::span(terms).first(termCount))
      for (size_t k = 0; k < size.k; ++k)
        total = fma((column + k * size.n).read({b, true}), a[row * size.k + k], total);
    return total;
  }

  ProductSize size;
  Order order;
  Storage sum;
  std::array<std::pair<double *, double *>, 2> terms{};
  size_t termCount = 0;
};

/// The sum of the magnitudes of the products. It only gives the scale of the errors, so f32 is good
/// enough. That leaves no room for a grid, and the order is fixed.
class Magnitudes {
public:
  Magnitudes(DotFactor &a, DotFactor &b, ProductSize size, Products::Order order)
      : columns(size.n), isWide(order == Products::Order::Fixed || !a.isModerate || !b.isModerate),
        sum(size.m * size.n * (isWide ? sizeof(double) : sizeof(float))) {
    if (isWide) {
      a.describeLanes(DotFactor::Detail::Full);
      b.describeLanes(DotFactor::Detail::Full);
      multiplyAdd(a.magnitude.as<double>(), b.magnitude.as<double>(), nullptr, sum.as<double>(),
                  size);
    } else {
      multiplyAdd(a.singleMagnitude.as<float>(), b.singleMagnitude.as<float>(), nullptr,
                  sum.as<float>(), size);
    }
  }

  /// With what adding up `count` products may have lost in f32.
  Doubles at(size_t row, At column, Doubles count) const {
    Doubles total = (column + row * columns).read({sum, isWide});
    return isWide ? total : total * (count * 0x1.2p-24 + 1.0);
  }

private:
  size_t columns;
  bool isWide;
  Storage sum;
};

/// The two factors of one matrix, and the exact totals of their products.
struct Totals {
  DotFactor a, b;
  Products middle, radius;

  Totals(const Tile &left, const Tile &right, size_t batch, ProductSize size,
         const DotMethod &method, DotPrecision precision, Products::Order order)
      : a(left, batch, DotOperand::A, size, method, precision, detailFor(left, right)),
        b(right, batch, DotOperand::B, size, method, precision, detailFor(left, right)),
        middle(size, order), radius(size, order) {
    if (a.hasRadius || b.hasRadius || a.hasSubnormal || b.hasSubnormal ||
        (a.hasZero && b.hasZero) || method.unit >= DotUnit::Float8Core) {
      a.describeLanes(DotFactor::Detail::Full);
      b.describeLanes(DotFactor::Detail::Full);
    }
    middle.add(a.middle, b.middle);
    if (a.hasRadius)
      radius.add(a.radius, b.magnitude);
    if (b.hasRadius)
      radius.add(a.magnitude, b.radius);
  }

  /// A guess, which spares a second pass.
  static DotFactor::Detail detailFor(const Tile &left, const Tile &right) {
    return left.ranges || right.ranges ? DotFactor::Detail::Full : DotFactor::Detail::Brief;
  }

  R at(size_t row, At column, Doubles scale) const {
    Doubles centre = middle.at(row, column, scale), reach = radius.at(row, column, scale);
    return R::numbers(centre - reach, centre + reach);
  }

  /// Every product is a multiple of it. It is NaN or infinite if a line has only zeros.
  Doubles bit(size_t row, At column) const {
    return column.read({b.lineBits, true}) * a.lineBits.as<double>()[row];
  }

  /// The result where some factor is not finite: NaN or an infinity, if that much is sure.
  [[gnu::noinline]] R boundSpecial(size_t row, At column, R start, const Limits &limits) const {
    const Limits &exact = Limits::of(Scalar::F64);
    Sums sum = Sums::of(start, limits);
    for (size_t k = 0; k < a.length; ++k)
      sum.merge(Sums::of(
          exactProduct(a.lanes[{row * a.length + k, 1}], b.lanes[column + k * b.lineCount]),
          exact));
    R result = sum.bound(limits);
    return choose(finitePart(result, limits).hasNumbers(), R::anything(), result);
  }
};

/// A tensor core aligns a block to the largest sum of two exponents, and a subnormal factor has the
/// exponent of the least normal number. So its product costs the others as many bits as a larger
/// one would. This gives that size for each element.
Storage alignedSubnormals(const DotFactor &a, const DotFactor &b, ProductSize size) {
  Storage reach = zeros(size.m * size.n);
  const double *left = a.magnitude.as<double>();
  auto raise = [&](size_t row, size_t k, auto sizeOf) HWY_ATTR {
    forEachVector<Doubles>(size.n, [&](At column) HWY_ATTR {
      At at = column + row * size.n;
      at.write({reach, true}, most(at.read({reach, true}),
                                   sizeOf((column + k * size.n).read({b.magnitude, true}))));
    });
  };
  auto isSubnormal = [](Doubles x, const DotFactor &factor)
                         HWY_ATTR { return (x > 0.0) & (x < factor.leastNormal); };
  if (a.hasSubnormal)
    forEachVector<Doubles>(size.m * size.k, [&](At at) HWY_ATTR {
      if (!any(isSubnormal(at.read({a.magnitude, true}), a)))
        return;
      for (size_t lane = at.first; lane < at.first + std::min(at.left, Doubles::width); ++lane)
        if (left[lane] > 0 && left[lane] < a.leastNormal)
          raise(lane / size.k, lane % size.k, [&](Doubles right) HWY_ATTR {
            return choose(right == 0.0, 0.0, most(right, b.leastNormal) * a.leastNormal);
          });
    });
  if (b.hasSubnormal)
    forEachVector<Doubles>(size.k, size.n, [&](size_t k, At column) HWY_ATTR {
      auto where = isSubnormal((column + k * size.n).read({b.magnitude, true}), b);
      for (size_t row = 0; any(where) && row < size.m; ++row) {
        At at = column + row * size.n;
        at.write({reach, true}, most(at.read({reach, true}),
                                     choose(where, left[row * size.k + k] * b.leastNormal, 0.0)));
      }
    });
  return reach;
}

/// What a Float8Core loses in blocks of `block` along K, each aligned to its largest addend: a
/// product or the running total.
[[gnu::noinline, gnu::flatten]] Doubles float8Loss(const DotFactor &a, const DotFactor &b,
                                                   size_t run, size_t block, size_t row,
                                                   At column) {
  size_t runStart = 0;
  // The running total may be `slack` away from `total`.
  Doubles total = 0.0, slack = 0.0, error = 0.0;
  for (size_t first = 0; first < a.length; first += block) {
    if (first - runStart >= run) {
      runStart = first;
      total = slack = 0.0;
    }
    Doubles largest = abs(total) + slack, count = 0.0;
    for (size_t k = first; k < std::min(a.length, first + block); ++k) {
      size_t left = row * a.length + k;
      double size = a.magnitude.as<double>()[left];
      if (size == 0)
        continue;
      At right = column + k * b.lineCount;
      Doubles sizes = right.read({b.magnitude, true});
      count = count + choose(sizes != 0.0, 1.0, 0.0);
      total = total + right.read({b.middle, true}) * a.middle.as<double>()[left];
      if (a.hasRadius || b.hasRadius)
        slack = slack + (sizes * a.radius.as<double>()[left] + right.read({b.radius, true}) * size);
      largest =
          most(largest, choose(sizes != 0.0,
                               most(sizes, b.leastNormal) * std::max(size, a.leastNormal), 0.0));
    }
    // The running total has 13 bits already, so a block of zeros leaves it as it is.
    Doubles lost =
        choose(count > 0.0, ((count + 1.0) * largest + abs(total) + slack) * 0x1p-13, 0.0);
    slack = slack + lost;
    error = error + lost;
  }
  return error;
}

/// The loop over the elements is compiled apart for the usual later trips along K, into f32.
enum class Paths : uint8_t { Usual, All };

/// The bounds of one matrix of a dot.
class MatrixBounds {
public:
  /// The lowest bits matter only if `mayBeExact`.
  MatrixBounds(const Tile &a, const Tile &b, size_t batch, ProductSize size,
               const DotMethod &method, Products::Order order, bool mayBeExact)
      : size(size), method(method), splitting(Splitting::of(method.precision)), hasBits(mayBeExact),
        gridError(order == Products::Order::Any ? Products::gridError : 0),
        whole(a, b, batch, size, method, splitting.bits ? method.precision : DotPrecision::IEEE,
              order),
        magnitude(whole.a, whole.b, size, order), count(size, order) {
    // tf32 allows, and does not demand, that the operands are truncated.
    if (method.precision == DotPrecision::TF32)
      truncated.emplace(a, b, batch, size, method, DotPrecision::TF32, order);
    for (DotFactor *factor : {&whole.a, &whole.b})
      if (hasBits || factor->hasZero || hasSpecial())
        factor->describeLines();
    if (truncated && hasBits) {
      truncated->a.describeLines();
      truncated->b.describeLines();
    }
    if (whole.a.hasZero && whole.b.hasZero)
      count.add(whole.a.nonZeros(), whole.b.nonZeros());
    if (method.unit != DotUnit::Scalar && (whole.a.hasSubnormal || whole.b.hasSubnormal))
      aligned = alignedSubnormals(whole.a, whole.b, size);

    // A tensor core takes 8 products or more in one instruction. A block of fp8 loses 2^-13 on each
    // product, on the accumulator and on the result.
    instructions = method.unit == DotUnit::Scalar ? 0 : std::ceil(double(size.k) / 8);
    if (double block = method.blocks[0]; method.unit == DotUnit::Float8Core)
      float8Error = std::ceil(double(size.k) / block) * (block + 2) * 0x1p-13;
  }

  bool hasSpecial() const { return whole.a.hasSpecial || whole.b.hasSpecial; }

  /// Whether no element has any of what only `sumsAt<Paths::All>` looks for.
  bool isUsual() const {
    return !hasBits && !whole.a.hasZero && !whole.b.hasZero && !splitting.bits &&
           method.unit < DotUnit::Float8Core;
  }

  template <Paths paths>
  DotSums sumsAt(size_t row, At column) const {
    constexpr bool isAny = paths == Paths::All;
    Doubles terms = isAny ? countAt(row, column) : double(size.k);
    Doubles scale = magnitude.at(row, column, terms),
            bit = isAny && hasBits ? whole.bit(row, column) : 0.0;
    R total = whole.at(row, column, scale);
    // Truncation makes no product larger.
    if (truncated) {
      R other = truncated->at(row, column, scale);
      if (isAny && hasBits)
        bit = choose((total.lo == other.lo) & (total.hi == other.hi),
                     least(truncated->bit(row, column), bit), 0.0);
      total = R::numbers(least(total.lo, other.lo), most(total.hi, other.hi));
    }
    // The products above were rounded too, in doubles.
    Doubles error = scale * ((terms + 2.0) * 0x1p-53 + gridError);
    if (isAny && splitting.bits)
      error = error + scale * (terms * 0x1p-29 + splitting.error);
    if (isAny && method.unit >= DotUnit::Float8Core) {
      auto [shortest, longest] = method.blocks;
      Doubles lost = float8Loss(whole.a, whole.b, method.run, longest, row, column);
      if (shortest != longest)
        lost = most(lost, float8Loss(whole.a, whole.b, method.run, shortest, row, column));
      error = error + lost;
    }
    Doubles least = aligned ? (column + row * size.n).read({aligned, true}) : 0.0;
    return {.lo = total.lo,
            .hi = total.hi,
            .positive = most((scale + total.hi) * 0.5, least),
            .negative = most((scale - total.lo) * 0.5, 0.0),
            .extraError = error,
            .count = terms,
            .bit = isAny ? choose(terms == 0.0, infinity, bit) : bit,
            .instructions = instructions,
            .float8Error = isAny ? float8Error : 0,
            .kept = method.unit >= DotUnit::Float8Core ? 0x1p13 : infinity};
  }

  /// How far from finite the factors of each element are.
  Doubles stateAt(size_t row, At column) const {
    return most(column.read({whole.b.lineStates, true}), whole.a.lineStates.as<double>()[row]);
  }

  /// For the elements of which some factor is not finite.
  R boundSpecial(size_t row, At column, const R &start, const Limits &limits) const {
    auto isOpen =
        (stateAt(row, column) == DotFactor::mayBeAnything) & finitePart(start, limits).hasNumbers();
    if (all(isOpen))
      return R::anything();
    R range = whole.boundSpecial(row, column, start, limits);
    // A tiny number is truncated to a zero, which makes a NaN of an infinity.
    if (truncated)
      range.include(truncated->boundSpecial(row, column, start, limits));
    // Splitting an infinity leaves a NaN in its lower parts.
    range.mayBeNaN |= Doubles::Mask::of(splitting.bits != 0);
    return choose(isOpen, R::anything(), range);
  }

private:
  Doubles countAt(size_t row, At column) const {
    if (whole.a.hasZero)
      return whole.b.hasZero ? count.raw(row, column) : whole.a.lineCounts.as<double>()[row];
    return whole.b.hasZero ? column.read({whole.b.lineCounts, true}) : double(size.k);
  }

  ProductSize size;
  DotMethod method;
  Splitting splitting;
  bool hasBits;
  double gridError, instructions = 0, float8Error = 0;
  Totals whole;
  std::optional<Totals> truncated;
  Magnitudes magnitude;
  Products count;
  Storage aligned;
};

/// The places of the binary digits in a tile of floats.
struct Digits {
  /// Every lane is a multiple of `bit`. `largest` is infinite if one is not finite, or is -0.
  double bit = infinity, largest = 0;

  [[gnu::flatten]] explicit Digits(const Tile &tile, bool allowsMinusZero) {
    Floats bits = infinity, sizes = 0.0;
    auto areUsual = Floats::Mask::of(true);
    for (size_t lane = 0; lane < tile.count; lane += Floats::width) {
      Floats x = Floats::read(tile.lanes<float>() + lane, tile.count - lane);
      bits = least(choose(x == 0.0, infinity, lowestBit(x)), bits);
      sizes = most(abs(x), sizes);
      areUsual =
          areUsual & isFinite(x) & (Floats::Mask::of(allowsMinusZero) | ~areIdentical(x, -0.0));
    }
    for (size_t lane = 0; lane < Floats::width; ++lane) {
      bit = std::min<double>(bit, bits[lane]);
      largest = all(areUsual) ? std::max<double>(largest, sizes[lane]) : infinity;
    }
  }
};

/// A short cut: whether the tiles show as wholes that `DotSums` would find no error in any element,
/// as they do for the small integers of further launches.
bool isPlainlyExact(const Tile &a, const Tile &b, const Tile &c, size_t depth,
                    const DotMethod &method) {
  if (a.ranges || b.ranges || c.ranges || a.type == Scalar::F64 || b.type == Scalar::F64 ||
      c.type != Scalar::F32 || method.unit >= DotUnit::Float8Core)
    return false;
  Digits left(a, true), right(b, true);
  auto isReadWhole = [&](const Digits &factor, DotOperand which) {
    constexpr double shortestPart = 0x1p8;
    return factor.bit >= std::max({smallestNormal(method.formats[static_cast<size_t>(which)]),
                                   method.flushLimit(which), DotFactor::leastModerate}) &&
           factor.largest <= DotFactor::mostModerate &&
           (method.precision == DotPrecision::IEEE || factor.largest < factor.bit * shortestPart);
  };
  if (!isReadWhole(left, DotOperand::A) || !isReadWhole(right, DotOperand::B))
    return false;
  Digits start(c, false);
  double bit = std::min(left.bit * right.bit, start.bit);
  double reach = left.largest * right.largest * double(depth) + start.largest;
  return bit >= singleLimits.leastNormal && reach < std::min(bit * 0x1p23, 0x1p120);
}

} // namespace

void boundDot(const Tile &a, const Tile &b, const Tile &c, ProductSize size,
              const DotMethod &method, Tile &result, DotDetail detail) {
  if (detail == DotDetail::Ranges && isPlainlyExact(a, b, c, size.k, method))
    return;
  RangeReader starts(c);
  bool hasPoint = false, hasZero = false;
  forEachVector<Doubles>(c.count, [&, starts](At at) HWY_ATTR {
    if (R start = at.read(starts); any(start.lo == start.hi)) {
      hasPoint = true;
      hasZero |= detail == DotDetail::RangesAndExprs && any(start.isZero());
    }
  });
  RangeWriter ranges(result);
  ExprWriter dots(result, setOf(ExprKind::Dot));
  dots.addFields(hasZero ? DotSums::fields().size() : 0);
  bool isWide = a.type == Scalar::F64 || b.type == Scalar::F64 || result.type == Scalar::F64;

  for (size_t batch = 0, area = size.m * size.n; batch < result.count / area; ++batch) {
    const MatrixBounds matrix(a, b, batch, size, method,
                              isWide ? Products::Order::Fixed : Products::Order::Any, hasPoint);
    auto bound = [&]<Paths paths>() HWY_ATTR {
      auto boundElements = [=, &matrix, &ranges, &dots,
                            given = Limits::of(result.type)](size_t row, At column) HWY_ATTR {
        constexpr bool isAny = paths == Paths::All;
        const Limits &limits = isAny ? given : singleLimits;
        At at = column + (batch * area + row * size.n);
        R start = at.read(starts);
        DotSums sums = matrix.sumsAt<paths>(row, column);
        R range = sums.accumulate(start, limits,
                                  isAny ? DotSums::Ends::Rounded : DotSums::Ends::AboutToBeRounded);
        bool hasSpecial = isAny && matrix.hasSpecial();
        auto isFinite = hasSpecial ? matrix.stateAt(row, column) == 0.0 : Doubles::Mask::of(true);
        if (hasSpecial && !all(isFinite))
          range = choose(isFinite, range, matrix.boundSpecial(row, column, start, limits));
        at.write(ranges, range);
        if (isAny && hasZero) {
          at.writeRecord(dots.exprs, sums);
          at.write(dots.kinds, choose(isFinite & start.isZero(), dots.exprs.present, 0.0));
        }
      };
      forEachVector<Doubles>(size.m, size.n, boundElements);
    };
    if (matrix.isUsual() && result.type == Scalar::F32)
      bound.template operator()<Paths::Usual>();
    else
      bound.template operator()<Paths::All>();
  }
  result.setEnds(ranges.take());
  dots.giveTo(result);
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {

void boundDot(const Tile &a, const Tile &b, const Tile &c, ProductSize size, DotMethod method,
              Tile &result, DotDetail detail) {
  TILECHECK_DISPATCH(boundDot)(a, b, c, size, method, result, detail);
}

} // namespace tilecheck
#endif
