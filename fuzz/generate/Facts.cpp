#include "fuzz/generate/Facts.h"

#include <cmath>

namespace tilecheck::generate {
namespace {

template <typename Function>
Facts corners(const Facts &a, const Facts &b, Function function) {
  auto [low, high] = std::minmax({function(a.low, b.low), function(a.low, b.high),
                                  function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

Facts bitwise(Op op, const Facts &a, const Facts &b) {
  if (op == Op::And && (a.low >= 0 || b.low >= 0))
    return {0, a.low < 0 ? b.high : b.low < 0 ? a.high : std::min(a.high, b.high)};
  double limit = std::ldexp(1, hull(a, b).bits());
  return {a.low >= 0 && b.low >= 0 ? 0 : -limit, limit - 1};
}

Facts unbounded(Op op, Scalar type, const Facts &a, const Facts &b) {
  bool isPlain = isFloat(type) || (a.low >= 0 && b.low >= 0);
  Facts anything = Facts::anything(type);
  switch (op) {
  case Op::Add: return {a.low + b.low, a.high + b.high};
  case Op::Sub: return {a.low - b.high, a.high - b.low};
  case Op::Mul: return corners(a, b, std::multiplies());
  case Op::DivU: return isPlain ? unbounded(Op::Div, type, a, b) : anything;
  case Op::Div:
    return corners(a, b, [&](double x, double y) {
      // Facts that only guide may have a divisor reach zero.
      double quotient = y == 0 ? x : x / y;
      return isFloat(type) ? quotient : std::trunc(quotient);
    });
  case Op::RemU: return b.low > 0 ? Facts{0, b.high - 1} : anything;
  case Op::Rem: {
    double limit = b.magnitude() - !isFloat(type);
    return {std::max(std::min(a.low, 0.0), -limit), std::min(std::max(a.high, 0.0), limit)};
  }
  case Op::OtherMin: return isPlain ? unbounded(Op::Min, type, a, b) : hull(a, b);
  case Op::OtherMax: return isPlain ? unbounded(Op::Max, type, a, b) : hull(a, b);
  case Op::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Op::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case Op::Shl: return corners(a, b, [](double x, double y) { return std::ldexp(x, y); });
  case Op::ShrU: return isPlain ? unbounded(Op::ShrS, type, a, b) : anything;
  case Op::ShrS:
    return corners(a, b, [](double x, double y) { return std::floor(std::ldexp(x, -y)); });
  default: return bitwise(op, a, b);
  }
}

} // namespace

Facts factsOf(double number) {
  constexpr int mostFraction = 12;
  for (int fraction = 0; fraction <= mostFraction; ++fraction)
    if (double scaled = std::ldexp(number, fraction); scaled == std::trunc(scaled))
      return {number, number, fraction};
  return {number, number, Facts::rounded};
}

Facts castFacts(Facts facts, Scalar to) {
  if (isFloat(to))
    return facts;
  Facts anything = Facts::anything(to);
  if (facts.low < anything.low || facts.high > anything.high)
    return anything;
  return {std::trunc(facts.low), std::trunc(facts.high)};
}

Facts applyFacts(Op op, Scalar type, const Facts &left, const Facts &right) {
  Facts facts = unbounded(op, type, left, right);
  facts.fraction = op == Op::Mul   ? left.fraction + right.fraction
                   : op == Op::Div ? left.fraction + right.bits() - 1
                                   : std::max(left.fraction, right.fraction);
  facts.fraction = std::min(facts.fraction, Facts::rounded);
  return castFacts(facts, type);
}

Facts sumFacts(const Facts &term, Scalar type, int64_t count) {
  return applyFacts(Op::Mul, type, term, {1, static_cast<double>(count)});
}

} // namespace tilecheck::generate
