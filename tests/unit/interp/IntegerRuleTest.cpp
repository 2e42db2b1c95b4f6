// The integer ops and their range rules, judged by llvm::APInt.
#include "interp/plan/Opcode.h"
#include "interp/range/IntegerRules.h"

#include "llvm/ADT/APInt.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>

namespace tilecheck {
namespace {

using llvm::APInt;
namespace ops = llvm::APIntOps;

/// Nothing where LLVM gives poison, or leaves the op undefined.
std::optional<APInt> judge(Opcode opcode, const APInt &a, const APInt &b) {
  using enum Opcode;
  bool isSignedDivision =
      opcode == DivSI || opcode == RemSI || opcode == CeilDivSI || opcode == FloorDivSI;
  bool isDivision = isSignedDivision || opcode == DivUI || opcode == RemUI || opcode == CeilDivUI;
  if ((isDivision && b.isZero()) || (isSignedDivision && a.isMinSignedValue() && b.isAllOnes()) ||
      ((opcode == ShlI || opcode == ShrSI || opcode == ShrUI) && b.uge(a.getBitWidth())))
    return std::nullopt;
  switch (opcode) {
  case AddI: return a + b;
  case SubI: return a - b;
  case MulI: return a * b;
  case ShlI: return a.shl(b);
  case ShrSI: return a.ashr(b);
  case ShrUI: return a.lshr(b);
  case DivSI: return a.sdiv(b);
  case DivUI: return a.udiv(b);
  case RemSI: return a.srem(b);
  case RemUI: return a.urem(b);
  case CeilDivSI: return ops::RoundingSDiv(a, b, APInt::Rounding::UP);
  case CeilDivUI: return ops::RoundingUDiv(a, b, APInt::Rounding::UP);
  case FloorDivSI: return ops::RoundingSDiv(a, b, APInt::Rounding::DOWN);
  case MulHiSI: return ops::mulhs(a, b);
  case MulHiUI: return ops::mulhu(a, b);
  case AndI: return a & b;
  case OrI: return a | b;
  case XorI: return a ^ b;
  case MinSI: return ops::smin(a, b);
  case MaxSI: return ops::smax(a, b);
  case MinUI: return ops::umin(a, b);
  default: return ops::umax(a, b);
  }
}

/// A number near zero, near a power of two or anywhere, and a range that holds it.
struct Sample {
  Sample(std::mt19937_64 &random, unsigned width) {
    uint64_t centre =
        std::array<uint64_t, 3>{0, uint64_t{1} << random() % width, random()}[random() % 3];
    value = signExtend(centre + random() % 9 - 4, width);
    range = IntRange::point(value);
    for (uint64_t more = random() % 3; more > 0; --more) {
      uint64_t step = random() >> random() % 64;
      range = hull(range,
                   IntRange::point(signExtend(random() % 2 ? value + step : value - step, width)));
    }
  }

  int64_t value;
  IntRange range;
};

unsigned anyWidth(std::mt19937_64 &random) { return std::array{1, 8, 16, 32, 64}[random() % 5]; }

/// The rules rely on this: a range's ends are among its own numbers.
bool holdsWithEnds(const IntRange &range, int64_t value) {
  return range.contains(value) && range.contains(range.lo) && range.contains(range.hi);
}

RC_GTEST_PROP(IntegerRules, MatchLLVMAndHoldEveryResult, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  for (int round = 0; round < 5000; ++round) {
    constexpr int first = static_cast<int>(Opcode::AddI);
    auto opcode = static_cast<Opcode>(first + random() % (static_cast<int>(Opcode::AbsI) - first));
    unsigned width = anyWidth(random);
    Sample a(random, width);
    Sample b(random, width);
    std::optional<APInt> expected =
        judge(opcode, APInt(width, a.value, true), APInt(width, b.value, true));
    bool isKnown = integer::withOp(opcode, [&]<typename Op>() {
      RC_ASSERT(integer::isPoison<Op>(a.value, b.value, width) == !expected);
      if (expected) {
        RC_ASSERT(signExtend(Op::apply(a.value, b.value, width), width) ==
                  expected->getSExtValue());
        RC_ASSERT(
            holdsWithEnds(integer::boundOf<Op>(a.range, b.range, width), expected->getSExtValue()));
      }
      return true;
    });
    RC_ASSERT(isKnown);
  }
}

RC_GTEST_PROP(IntegerRules, HoldEveryResizedValue, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  for (int round = 0; round < 1000; ++round) {
    unsigned narrow = std::min(anyWidth(random), 32U);
    Sample wide(random, 64);
    RC_ASSERT(holdsWithEnds(truncated(wide.range, narrow),
                            APInt(64, wide.value).trunc(narrow).getSExtValue()));
    Sample small(random, narrow);
    RC_ASSERT(holdsWithEnds(zeroExtended(small.range, narrow),
                            APInt(narrow, small.value, true).getZExtValue()));
  }
}

TEST(IntegerRules, PackingKeepsBothHalves) {
  IntRange payload = IntRange::between(1000, 1050);
  IntRange shifted = integer::boundOf<integer::Shl>(payload, IntRange::point(32), 64);
  IntRange packed = integer::boundOf<integer::Or>(shifted, IntRange::point(2), 64);
  EXPECT_EQ(truncated(packed, 32), IntRange::point(2));
  EXPECT_EQ(integer::boundOf<integer::ShrU>(packed, IntRange::point(32), 64), payload);
}

} // namespace
} // namespace tilecheck
