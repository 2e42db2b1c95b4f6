#include "interp/ops/dot/DotBounds.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using Matrix = std::vector<double>;

/// One operand as midpoints and radii, so that its bounds come from a few dense products. A line
/// is a row of the left operand or a column of the right one. Lanes that are not finite count as 0.
struct Factor {
  struct Line {
    int16_t quantum = noQuantum;
    bool isFinite = true;
    /// Whether rounding to the leading part of a split (tf32x3, bf16x3) changes nothing.
    bool isShort = true;
  };

  Factor(std::vector<Interval> lanes, size_t lineCount, DotOperand which, int shortBits)
      : lanes(std::move(lanes)), lines(lineCount) {
    size_t count = this->lanes.size();
    for (Matrix *matrix : {&middle, &radius, &magnitude, &nonZero})
      matrix->resize(count);
    for (size_t index = 0; index < count; ++index) {
      const Interval &x = this->lanes[index];
      Line &line = lines[which == DotOperand::A ? index / (count / lineCount) : index % lineCount];
      line.isFinite &= x.isFinite();
      if (!x.isFinite() || x.isZero())
        continue;
      middle[index] = x.isPoint() ? x.lo : x.lo / 2 + x.hi / 2;
      radius[index] = std::max(x.hi - middle[index], middle[index] - x.lo);
      magnitude[index] = x.magnitude();
      nonZero[index] = 1;
      hasRadius |= !x.isPoint();
      int16_t quantum = quantumOf(x);
      line.quantum = std::min(line.quantum, quantum);
      line.isShort =
          line.isShort && (!shortBits || std::ilogb(x.magnitude()) - quantum < shortBits);
    }
  }

  std::vector<Interval> lanes;
  std::vector<Line> lines;
  Matrix middle, radius, magnitude, nonZero;
  bool hasRadius = false;
};

/// A product of f32 operands that are split into a few narrower parts.
struct Splitting {
  /// The bits of the leading part. 0 if there is no splitting.
  int bits = 0;
  /// What the dropped cross terms can amount to, relative to the sum of the products' magnitudes.
  double error = 0;
};

Splitting splittingOf(DotPrecision precision) {
  switch (precision) {
  case DotPrecision::TF32x3: return {11, 0x1p-20};
  case DotPrecision::BF16x3: return {8, 3 * 0x1p-16};
  case DotPrecision::BF16x6: return {8, 0x1p-22};
  default: return {};
  }
}

/// The sum, over the blocks along K, of the largest addend of each: a product or the running total.
double float8Reach(const Factor &a, const Factor &b, ProductSize size, size_t run, size_t index) {
  size_t row = index / size.n;
  size_t column = index % size.n;
  size_t runStart = 0;
  double total = 0;
  double reach = 0;
  for (size_t first = 0; first < size.k; first += float8Block) {
    if (first - runStart >= run) {
      runStart = first;
      total = 0;
    }
    double largest = std::abs(total);
    for (size_t k = first; k < std::min(size.k, first + float8Block); ++k) {
      total += a.middle[row * size.k + k] * b.middle[k * size.n + column];
      largest = std::max(largest, a.magnitude[row * size.k + k] * b.magnitude[k * size.n + column]);
    }
    reach += std::max(largest, std::abs(total) / float8Block);
  }
  return reach;
}

std::vector<DotSum> sumProducts(const Factor &a, const Factor &b, ProductSize size,
                                DotMethod method) {
  auto product = [&](const Matrix &left, const Matrix &right, Matrix sum = {}) {
    sum.resize(size.m * size.n);
    multiplyAdd(left.data(), right.data(), sum.data(), sum.data(), size);
    return sum;
  };
  Matrix middle = product(a.middle, b.middle);
  Matrix magnitude = product(a.magnitude, b.magnitude);
  Matrix count = product(a.nonZero, b.nonZero);
  Matrix radius(middle.size());
  if (a.hasRadius)
    radius = product(a.radius, b.magnitude, std::move(radius));
  if (b.hasRadius)
    radius = product(a.magnitude, b.radius, std::move(radius));

  Splitting splitting = splittingOf(method.precision);
  std::vector<DotSum> sums(middle.size());
  for (auto [index, sum] : llvm::enumerate(sums)) {
    const Factor::Line &row = a.lines[index / size.n];
    const Factor::Line &column = b.lines[index % size.n];
    sum.lo = middle[index] - radius[index];
    sum.hi = middle[index] + radius[index];
    sum.positive = std::max(0.0, (magnitude[index] + sum.hi) / 2);
    sum.negative = std::max(0.0, (magnitude[index] - sum.lo) / 2);
    sum.count = static_cast<uint32_t>(count[index]);
    sum.length = size.k;
    sum.unit = method.unit;
    bool isExact =
        row.quantum != anyQuantum && column.quantum != anyQuantum && row.isShort && column.isShort;
    sum.quantum = sum.count == 0 ? noQuantum
                  : isExact      ? static_cast<int16_t>(row.quantum + column.quantum)
                                 : anyQuantum;
    // The products above were rounded too, in doubles.
    sum.extraError = magnitude[index] * (sum.count + 2) * 0x1p-53;
    if (splitting.bits)
      sum.extraError += magnitude[index] * (splitting.error + sum.count * 0x1p-29);
    if (method.unit >= DotUnit::Float8Core)
      sum.extraError += float8BlockError * (float8Reach(a, b, size, method.run, index) +
                                            radius[index] * size.k / float8Block);
  }
  return sums;
}

void includeOtherMethod(DotSum &sum, const DotSum &other) {
  bool areSame = sum.lo == other.lo && sum.hi == other.hi;
  sum.quantum = areSame ? std::min(sum.quantum, other.quantum) : anyQuantum;
  sum.lo = std::min(sum.lo, other.lo);
  sum.hi = std::max(sum.hi, other.hi);
  sum.positive = std::max(sum.positive, other.positive);
  sum.negative = std::max(sum.negative, other.negative);
}

/// The result where some factor is not finite: NaN or an infinity, if that much is sure.
Interval boundNotFinite(const Factor &a, const Factor &b, ProductSize size, size_t index,
                        const Interval &c, Scalar type) {
  Sum sum(c, type);
  for (size_t k = 0; k < size.k; ++k)
    sum.merge(Sum(multiply(a.lanes[index / size.n * size.k + k],
                           b.lanes[k * size.n + index % size.n], Scalar::F64),
                  Scalar::F64));
  Interval result = sum.bound(type);
  return finitePart(result, type).hasNumbers() ? Interval::anything() : result;
}

std::vector<Interval> intervalsOf(const Tile &tile, size_t first, size_t count, bool asTF32) {
  std::vector<Interval> lanes(count);
  for (auto [index, x] : llvm::enumerate(lanes)) {
    x = tile.interval(first + index);
    if (asTF32 && x.hasNumbers())
      x = {truncateToTF32(static_cast<float>(x.lo)), truncateToTF32(static_cast<float>(x.hi)),
           x.mayBeNaN};
  }
  return lanes;
}

} // namespace

ProductSize sizeOf(const Shape &a, const Shape &c) {
  return {static_cast<size_t>(c[c.size() - 2]), static_cast<size_t>(c.back()),
          static_cast<size_t>(a.back())};
}

DotMethod methodOf(std::array<Scalar, 3> types, ProductSize size, Accuracy accuracy,
                   const Freedoms &freedoms) {
  auto [a, b, c] = types;
  auto [precision, limit] = accuracy;
  if (isFloat8(a) && isFloat8(b)) {
    if (freedoms.mayIgnoreAccumulationLimit || limit > size.k || c != Scalar::F32)
      return {DotUnit::Float8Core};
    return {.unit = DotUnit::LimitedFloat8Core, .run = limit};
  }
  bool isWide = bitWidth(a) >= 32 || bitWidth(b) >= 32;
  if (a == Scalar::F32 && b == Scalar::F32 && precision != DotPrecision::IEEE)
    return {DotUnit::TensorCore, precision};
  // A tile too small for a tensor core may be summed in a 16-bit accumulator, product by product.
  bool isSmall = size.m < 16 || size.n < 16 || size.k < 16;
  return {isWide || (isSmall && bitWidth(c) < 32) ? DotUnit::Scalar : DotUnit::TensorCore};
}

void boundDot(const Tile &a, const Tile &b, const Tile &c, ProductSize size, DotMethod method,
              Tile &result) {
  size_t area = size.m * size.n;
  int shortBits = splittingOf(method.precision).bits;
  std::vector<Interval> ranges(result.count);
  std::vector<Expr> exprs(result.count);
  bool hasExprs = false;

  for (size_t batch = 0; batch < result.count / area; ++batch) {
    auto factors = [&](DotPrecision precision) {
      bool asTF32 = precision == DotPrecision::TF32;
      size_t aCount = size.m * size.k;
      size_t bCount = size.k * size.n;
      return std::pair(
          Factor(intervalsOf(a, batch * aCount, aCount, asTF32), size.m, DotOperand::A, shortBits),
          Factor(intervalsOf(b, batch * bCount, bCount, asTF32), size.n, DotOperand::B, shortBits));
    };
    auto [left, right] = factors(DotPrecision::IEEE);
    std::vector<DotSum> sums = sumProducts(left, right, size, method);
    // tf32 allows, and does not demand, that the operands are truncated.
    std::optional<std::pair<Factor, Factor>> truncated;
    if (method.precision == DotPrecision::TF32) {
      auto &[shortLeft, shortRight] = truncated.emplace(factors(DotPrecision::TF32));
      for (auto [sum, other] :
           llvm::zip_equal(sums, sumProducts(shortLeft, shortRight, size, method)))
        includeOtherMethod(sum, other);
    }

    for (auto [index, sum] : llvm::enumerate(sums)) {
      size_t lane = batch * area + index;
      Interval start = c.interval(lane);
      if (!left.lines[index / size.n].isFinite || !right.lines[index % size.n].isFinite) {
        ranges[lane] = boundNotFinite(left, right, size, index, start, result.type);
        // A tiny number is truncated to a zero, which makes a NaN of an infinity.
        if (truncated)
          ranges[lane].include(
              boundNotFinite(truncated->first, truncated->second, size, index, start, result.type));
        // Splitting an infinity leaves a NaN in its lower parts.
        ranges[lane].mayBeNaN |= shortBits != 0;
        continue;
      }
      ranges[lane] = sum.accumulate(start, result.type);
      if (start.isZero()) {
        exprs[lane] = sum;
        hasExprs = true;
      }
    }
  }
  result.setRanges([&](size_t lane) { return ranges[lane]; });
  if (hasExprs)
    result.setExprs([&](size_t lane) { return exprs[lane]; });
}

} // namespace tilecheck
