#include "tests/unit/rules/judge/Arithmetic.h"

namespace judge {
namespace {

/// `a + b` rounded to odd, which can be rounded again to a narrower format without harm.
double addToOdd(double a, double b) {
  double sum = a + b;
  if (!std::isfinite(sum))
    return sum;
  double error = additionError(a, b, sum);
  if (error == 0 || (std::bit_cast<uint64_t>(sum) & 1))
    return sum;
  return std::nextafter(sum, error > 0 ? infinity : -infinity);
}

/// Whether the exact `a * b` comes before the exact `c * d`.
bool productPrecedes(double a, double b, double c, double d) {
  double left = a * b;
  double right = c * d;
  if (left != right || std::signbit(left) != std::signbit(right))
    return precedes(left, right);
  // Near the ends of the range, what rounding lost cannot be held in a double.
  if (std::isinf(left) || std::abs(left) < 0x1p-900)
    return static_cast<long double>(a) * b < static_cast<long double>(c) * d;
  return std::fma(a, b, -left) < std::fma(c, d, -right);
}

/// The hull of `op` at the four corners. A corner that is NaN bounds nothing, so its neighbours,
/// one step into each operand, stand in for it.
template <typename Op>
Interval atCorners(const Interval &a, const Interval &b, Scalar type, Op op) {
  Interval exact{.mayBeNaN = a.mayBeNaN || b.mayBeNaN};
  if (!a.hasNumbers() || !b.hasNumbers())
    return exact;
  for (auto [x, otherX] : {std::pair(a.lo, a.hi), std::pair(a.hi, a.lo)}) {
    for (auto [y, otherY] : {std::pair(b.lo, b.hi), std::pair(b.hi, b.lo)}) {
      double value = op(x, y);
      exact.include(value);
      if (std::isnan(value)) {
        exact.include(op(std::nextafter(x, otherX), y));
        exact.include(op(x, std::nextafter(y, otherY)));
      }
    }
  }
  return rounded(exact, type);
}

} // namespace

Interval finitePart(const Interval &x, Scalar type) {
  double max = formatOf(type).max;
  if (x.lo == infinity || x.hi == -infinity)
    return {};
  return {x.lo == -infinity ? std::min(-max, x.hi) : x.lo,
          x.hi == infinity ? std::max(max, x.lo) : x.hi};
}

std::optional<Product> Product::of(const Interval &a, const Interval &b, Scalar type) {
  Interval x = finitePart(a, type);
  Interval y = finitePart(b, type);
  if (!x.hasNumbers() || !y.hasNumbers())
    return std::nullopt;
  Product product{x.lo, y.lo, x.lo, y.lo};
  if (x.isPoint() && y.isPoint())
    return product;
  for (auto [left, right] : {std::pair(x.lo, y.hi), std::pair(x.hi, y.lo), std::pair(x.hi, y.hi)})
    product = hull(product, {left, right, left, right});
  return product;
}

std::optional<Product> Product::squareOf(const Interval &a, Scalar type) {
  Interval x = absolute(finitePart(a, type));
  if (!x.hasNumbers())
    return std::nullopt;
  return Product{x.lo, x.lo, x.hi, x.hi};
}

Interval Product::enclosure() const {
  Interval result{loLeft * loRight, hiLeft * hiRight};
  if (std::fma(loLeft, loRight, -result.lo) < 0)
    result.lo = std::nextafter(result.lo, -infinity);
  if (std::fma(hiLeft, hiRight, -result.hi) > 0)
    result.hi = std::nextafter(result.hi, infinity);
  return result;
}

Product hull(const Product &a, const Product &b) {
  const Product &low = productPrecedes(b.loLeft, b.loRight, a.loLeft, a.loRight) ? b : a;
  const Product &high = productPrecedes(a.hiLeft, a.hiRight, b.hiLeft, b.hiRight) ? b : a;
  return {low.loLeft, low.loRight, high.hiLeft, high.hiRight, a.isWidened || b.isWidened};
}

double fusedMultiplyAdd(double a, double b, double c, Scalar type) {
  return type == Scalar::F64 ? std::fma(a, b, c) : roundTo(addToOdd(a * b, c), type);
}

// A double has more than twice the precision of every narrower format, so rounding their sum or
// quotient twice gives the same as rounding it once.

Interval add(const Interval &a, const Interval &b, Scalar type) {
  if (a.isFinite() && b.isFinite())
    return rounded({a.lo + b.lo, a.hi + b.hi}, type);
  return atCorners(a, b, type, [](double x, double y) { return x + y; });
}

Interval add(const Product &product, const Interval &c, Scalar type) {
  Interval result{.mayBeNaN = c.mayBeNaN};
  if (c.hasNumbers()) {
    result.include(fusedMultiplyAdd(product.loLeft, product.loRight, c.lo, type));
    result.include(fusedMultiplyAdd(product.hiLeft, product.hiRight, c.hi, type));
  }
  return result;
}

Interval addToOdd(const Product &product, const Interval &c) {
  if (!c.hasNumbers())
    return {};
  return {addToOdd(product.loLeft * product.loRight, c.lo),
          addToOdd(product.hiLeft * product.hiRight, c.hi)};
}

Interval multiply(const Interval &a, const Interval &b, Scalar type) {
  Interval result = atCorners(a, b, type, [](double x, double y) { return x * y; });
  result.mayBeNaN |= (a.mayBeZero() && b.mayBeInfinite()) || (a.mayBeInfinite() && b.mayBeZero());
  return result;
}

Interval square(const Interval &a, Scalar type) {
  Interval x = absolute(a);
  return x.hasNumbers() ? rounded({x.lo * x.lo, x.hi * x.hi, x.mayBeNaN}, type) : x;
}

Interval divide(const Interval &a, const Interval &b, Scalar type) {
  // The quotient is monotonic on each side of the divisor's zero.
  if (b.hasNumbers() && std::signbit(b.lo) && !std::signbit(b.hi))
    return hull(divide(a, {b.lo, -0.0, b.mayBeNaN}, type), divide(a, {0.0, b.hi}, type));
  Interval result = atCorners(a, b, type, [](double x, double y) { return x / y; });
  result.mayBeNaN |= a.mayBeZero() && b.mayBeZero();
  return result;
}

} // namespace judge
