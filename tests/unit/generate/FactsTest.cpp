// Buffers are sized by the facts of their indices, so those must hold for every operand.
#include "fuzz/generate/Facts.h"

#include <gtest/gtest.h>

namespace tilecheck::generate {
namespace {

/// What LLVM's instruction gives for i8.
int8_t evaluate(Op op, int8_t a, int8_t b) {
  auto x = static_cast<uint8_t>(a), y = static_cast<uint8_t>(b);
  switch (op) {
  case Op::Add: return a + b;
  case Op::Sub: return a - b;
  case Op::Mul: return a * b;
  case Op::Div: return a / b;
  case Op::Rem: return a % b;
  case Op::Min: return std::min(a, b);
  case Op::Max: return std::max(a, b);
  case Op::OtherMin: return std::min(x, y);
  case Op::OtherMax: return std::max(x, y);
  case Op::DivU: return x / y;
  case Op::RemU: return x % y;
  case Op::And: return a & b;
  case Op::Or: return a | b;
  case Op::Xor: return a ^ b;
  case Op::Shl: return x << y;
  case Op::ShrS: return a >> y;
  default: return x >> y;
  }
}

Facts drawFacts(Random &random, int64_t least, int64_t most) {
  int64_t low = random.between(least, most);
  return {static_cast<double>(low), static_cast<double>(random.between(low, most))};
}

Facts drawRight(Random &random, Op op, int64_t reach) {
  if (op >= Op::Shl)
    return drawFacts(random, 0, 7);
  if (op != Op::Div && op != Op::Rem && op != Op::DivU && op != Op::RemU)
    return drawFacts(random, -reach - 1, reach);
  return random.percent(70) ? drawFacts(random, 1, reach) : drawFacts(random, -reach, -2);
}

TEST(Facts, HoldForEveryPairOfIntegers) {
  Random random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    auto op = static_cast<Op>(random.below(static_cast<size_t>(Op::ShrU) + 1));
    int64_t reach = random.oneOf({4, 16, 127});
    Facts left = drawFacts(random, -reach - 1, reach), right = drawRight(random, op, reach);
    Facts result = applyFacts(op, Scalar::I8, left, right);
    for (int64_t a = left.least(); a <= left.most(); ++a)
      for (int64_t b = right.least(); b <= right.most(); ++b)
        if (int8_t value = evaluate(op, a, b); value < result.low || value > result.high)
          FAIL() << "op " << static_cast<int>(op) << " of " << a << " and " << b << " is outside "
                 << result.low << " to " << result.high;
  }
}

} // namespace
} // namespace tilecheck::generate
