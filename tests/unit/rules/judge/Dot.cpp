#include "tests/unit/rules/judge/Ops.h"

#include "llvm/ADT/STLExtras.h"

namespace judge {
namespace {

using tilecheck::DotMethod;
using tilecheck::DotOperand;
using tilecheck::DotPrecision;
using tilecheck::ProductSize;
using tilecheck::truncateToTF32;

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

/// What a Float8Core loses in blocks of `block` along K, each aligned to its largest addend: a
/// product or the running total.
double float8Error(const Factor &a, const Factor &b, ProductSize size, const DotMethod &method,
                   unsigned block, size_t index) {
  size_t row = index / size.n;
  size_t column = index % size.n;
  double leastOfA = leastNormal(method.formats[0]), leastOfB = leastNormal(method.formats[1]);
  size_t runStart = 0;
  double total = 0;
  // How far the running total may be from `total`.
  double slack = 0;
  double error = 0;
  for (size_t first = 0; first < size.k; first += block) {
    if (first - runStart >= method.run) {
      runStart = first;
      total = slack = 0;
    }
    double largest = std::abs(total) + slack;
    unsigned count = 0;
    for (size_t k = first; k < std::min(size.k, first + block); ++k) {
      size_t left = row * size.k + k, right = k * size.n + column;
      if (a.magnitude[left] == 0 || b.magnitude[right] == 0)
        continue;
      ++count;
      total += a.middle[left] * b.middle[right];
      slack += a.radius[left] * b.magnitude[right] + a.magnitude[left] * b.radius[right];
      largest = std::max(largest, std::max(a.magnitude[left], leastOfA) *
                                      std::max(b.magnitude[right], leastOfB));
    }
    // The running total has 13 bits already, so a block of zeros leaves it as it is.
    double lost = count ? ((count + 1) * largest + std::abs(total) + slack) * 0x1p-13 : 0;
    slack += lost;
    error += lost;
  }
  return error;
}

void includeSubnormalFactors(const double *a, const double *b, ProductSize size,
                             const DotMethod &method, double *reach) {
  if (method.unit == DotUnit::Scalar)
    return;
  double leastOfA = leastNormal(method.formats[0]), leastOfB = leastNormal(method.formats[1]);
  auto [m, n, k] = size;
  for (size_t lane = 0; lane < m * k; ++lane) {
    if (a[lane] >= leastOfA || a[lane] == 0)
      continue;
    const double *right = b + lane % k * n;
    double *row = reach + lane / k * n;
    for (size_t j = 0; j < n; ++j)
      row[j] = std::max(row[j], right[j] == 0 ? 0 : leastOfA * std::max(right[j], leastOfB));
  }
  for (size_t lane = 0; lane < k * n; ++lane) {
    if (b[lane] >= leastOfB || b[lane] == 0)
      continue;
    const double *left = a + lane / n;
    double *column = reach + lane % n;
    for (size_t i = 0; i < m; ++i)
      column[i * n] = std::max(column[i * n], left[i * k] * leastOfB);
  }
}

std::vector<DotSum> sumProducts(const Factor &a, const Factor &b, ProductSize size,
                                DotMethod method) {
  auto product = [&](const Matrix &left, const Matrix &right, Matrix sum = {}) {
    sum.resize(size.m * size.n);
    for (size_t index = 0; index < sum.size(); ++index)
      for (size_t k = 0; k < size.k; ++k)
        sum[index] = std::fma(left[index / size.n * size.k + k], right[k * size.n + index % size.n],
                              sum[index]);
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

  Matrix aligned(middle.size());
  includeSubnormalFactors(a.magnitude.data(), b.magnitude.data(), size, method, aligned.data());

  Splitting splitting = splittingOf(method.precision);
  std::vector<DotSum> sums(middle.size());
  for (auto [index, sum] : llvm::enumerate(sums)) {
    const Factor::Line &row = a.lines[index / size.n];
    const Factor::Line &column = b.lines[index % size.n];
    sum.lo = middle[index] - radius[index];
    sum.hi = middle[index] + radius[index];
    sum.positive = std::max(aligned[index], (magnitude[index] + sum.hi) / 2);
    sum.negative = std::max(0.0, (magnitude[index] - sum.lo) / 2);
    sum.count = static_cast<uint32_t>(count[index]);
    sum.length = size.k;
    sum.unit = method.unit;
    sum.block = method.blocks[0];
    bool isExact =
        row.quantum != anyQuantum && column.quantum != anyQuantum && row.isShort && column.isShort;
    sum.quantum = sum.count == 0 ? noQuantum
                  : isExact      ? static_cast<int16_t>(row.quantum + column.quantum)
                                 : anyQuantum;
    // The products above were rounded too, in doubles.
    sum.extraError = magnitude[index] * (sum.count + 2) * 0x1p-53;
    if (splitting.bits)
      sum.extraError += magnitude[index] * (splitting.error + sum.count * 0x1p-29);
    if (method.unit < DotUnit::Float8Core)
      continue;
    auto [shortest, longest] = method.blocks;
    double lost = float8Error(a, b, size, method, longest, index);
    if (shortest != longest)
      lost = std::max(lost, float8Error(a, b, size, method, shortest, index));
    sum.extraError += lost;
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

/// What is left of `x` in parts of 8 bits or more. The lower parts of a tiny number are subnormal,
/// and the leading part of a huge one may be rounded to infinity.
Interval afterSplitting(const Interval &x) {
  if (x.isFinite() && x.magnitude() > 0x1.fep127)
    return Interval::anything();
  if (!x.isFinite() || x.isZero() || x.magnitude() >= 0x1p-100)
    return x;
  return {x.lo - 0x1p-125, x.hi + 0x1p-125};
}

std::vector<Interval> intervalsOf(std::span<const Lane> tile, DotPrecision precision,
                                  double flushLimit) {
  std::vector<Interval> lanes(tile.size());
  for (auto [index, x] : llvm::enumerate(lanes)) {
    x = tile[index].range;
    if (precision == DotPrecision::TF32 && x.hasNumbers())
      x = {truncateToTF32(static_cast<float>(x.lo)), truncateToTF32(static_cast<float>(x.hi)),
           x.mayBeNaN};
    if (precision > DotPrecision::TF32)
      x = afterSplitting(x);
    x.lo = x.lo > 0 && x.lo < flushLimit ? 0.0 : x.lo;
    x.hi = x.hi < 0 && x.hi > -flushLimit ? -0.0 : x.hi;
  }
  return lanes;
}

} // namespace

std::vector<Lane> boundDot(std::span<const Lane> a, std::span<const Lane> b,
                           std::span<const Lane> c, ProductSize size, const DotMethod &method,
                           Scalar type) {
  int shortBits = splittingOf(method.precision).bits;
  auto factors = [&](DotPrecision precision) {
    auto factor = [&](std::span<const Lane> tile, size_t lines, DotOperand which) {
      return Factor(intervalsOf(tile, precision, method.flushLimit(which)), lines, which,
                    shortBits);
    };
    return std::pair(factor(a, size.m, DotOperand::A), factor(b, size.n, DotOperand::B));
  };
  auto [left, right] = factors(shortBits ? method.precision : DotPrecision::IEEE);
  std::vector<DotSum> sums = sumProducts(left, right, size, method);
  std::optional<std::pair<Factor, Factor>> truncated;
  if (method.precision == DotPrecision::TF32) {
    auto &[shortLeft, shortRight] = truncated.emplace(factors(DotPrecision::TF32));
    for (auto [sum, other] :
         llvm::zip_equal(sums, sumProducts(shortLeft, shortRight, size, method)))
      includeOtherMethod(sum, other);
  }

  std::vector<Lane> lanes;
  for (auto [index, sum] : llvm::enumerate(sums)) {
    const Interval &start = c[index].range;
    if (left.lines[index / size.n].isFinite && right.lines[index % size.n].isFinite) {
      lanes.push_back({sum.accumulate(start, type), start.isZero() ? Expr(sum) : Expr()});
      continue;
    }
    Interval range = boundNotFinite(left, right, size, index, start, type);
    if (truncated)
      range.include(boundNotFinite(truncated->first, truncated->second, size, index, start, type));
    range.mayBeNaN |= shortBits != 0;
    lanes.push_back({range});
  }
  return lanes;
}

} // namespace judge
