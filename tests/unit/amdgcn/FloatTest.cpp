// The float instructions, against LLVM's software arithmetic and the manual's definitions.
#include "support/Text.h"
#include "tests/unit/amdgcn/LaneChecks.h"

#include "llvm/ADT/APSInt.h"

#include <gtest/gtest.h>

#include <numbers>

namespace tilecheck::emulator::amdgcn {
namespace {

using llvm::APFloat;
using llvm::RoundingMode;
using enum Scalar;

/// In the order of the MODE register.
constexpr std::array roundings{RoundingMode::NearestTiesToEven, RoundingMode::TowardPositive,
                               RoundingMode::TowardNegative, RoundingMode::TowardZero};
constexpr RoundingMode nearest = roundings[0];
constexpr std::array types{F16, F32, F64};

/// Such as `v_add_f64 v[0:1], v[2:3], v[4:5]`.
std::string instruction(const std::string &stem, Scalar type, unsigned sources) {
  std::string text = concat("v_", stem, "_", nameOf(type));
  for (unsigned i = 0; i <= sources; ++i)
    text += (i == 0 ? " " : ", ") + vectorsFrom(2 * i, type == F64 ? 2 : 1);
  return text;
}

APFloat flushed(const APFloat &value) {
  return value.isDenormal() ? APFloat::getZero(value.getSemantics(), value.isNegative()) : value;
}

using Rule = std::function<APFloat(const APFloat &, const APFloat &, const APFloat &)>;

/// An f16 instruction with three sources keeps the high half of its result's register.
void expectFloats(const std::string &code, Scalar type, const Rule &rule, size_t waves = 16,
                  const Shape &shape = {}) {
  bool keepsHalf = type == F16 && code.find("v6") != std::string::npos;
  expectInLanes(
      code, variedRegisters(type, waves), type,
      [&](Lane &v) {
        uint64_t bits = bitsOf(
            rule(floatOf(v.pair(2), type), floatOf(v.pair(4), type), floatOf(v.pair(6), type)));
        v[0] = bits | (keepsHalf ? v[0] & 0xffff0000 : 0);
        v[1] = type == F64 ? bits >> 32 : v[1];
      },
      shape);
}

/// Sets the fields of `type`, and those of the other types to their opposites.
std::string modeOf(Scalar type, unsigned rounding, unsigned subnormals) {
  unsigned fields = rounding | subnormals << 4, others = fields ^ 0x33;
  return setMode(0, 8, type == F32 ? fields | others << 2 : others | fields << 2);
}

TEST(Floats, RoundAndFlushAsTheModeSays) {
  for (Scalar type : types)
    for (auto [index, subnormals] : std::initializer_list<std::pair<unsigned, unsigned>>{
             {0, 3}, {1, 3}, {2, 3}, {3, 3}, {0, 0}, {0, 1}, {0, 2}}) {
      auto check = [&, index = index, subnormals = subnormals](const char *stem, unsigned sources,
                                                               auto change) {
        expectFloats(modeOf(type, index, subnormals) + instruction(stem, type, sources), type,
                     [&](APFloat a, APFloat b, APFloat c) {
                       for (APFloat *source : {&a, &b, &c})
                         *source = subnormals % 2 == 0 ? flushed(*source) : *source;
                       change(a, b, c, roundings[index]);
                       return subnormals < 2 ? flushed(a) : a;
                     });
      };
      check("add", 2, [](auto &a, auto &b, auto &, auto mode) { a.add(b, mode); });
      // The manual does not say whether a result is flushed before it is rounded. The emulator
      // does that for f16, which Triton never flushes.
      if (type == F16 && subnormals < 2)
        continue;
      check("mul", 2, [](auto &a, auto &b, auto &, auto mode) { a.multiply(b, mode); });
      check("fma", 3, [](auto &a, auto &b, auto &c, auto mode) { a.fusedMultiplyAdd(b, c, mode); });
    }
}

TEST(Floats, StartInTheModeOfTheDescriptor) {
  expectFloats("v_sub_f32 v0, v2, v4", F32,
               [](APFloat a, const APFloat &b, const APFloat &) {
                 a = flushed(a);
                 a.subtract(flushed(b), RoundingMode::TowardNegative);
                 return flushed(a);
               },
               16, {.directives = ".amdhsa_float_round_mode_32 2\n.amdhsa_float_denorm_mode_32 0"});
}

TEST(Floats, TakeSignsConstantsAndClamp) {
  for (Scalar type : types) {
    auto constant = [&](double value) { return converted(APFloat(value), type); };
    auto source = [&](size_t first) { return vectorsFrom(first, type == F64 ? 2 : 1); };
    std::string fma = instruction("fma", type, 0);
    expectFloats(concat(fma, ", -|", source(2), "|, 0.15915494309189532, -", source(6)), type,
                 [&](APFloat a, const APFloat &, const APFloat &c) {
                   a = -abs(a);
                   a.fusedMultiplyAdd(converted(floatOf(0x3fc45f306dc9c882, F64), type), -c,
                                      nearest);
                   return a;
                 });
    expectFloats(concat(instruction("mul", type, 1), ", -4.0 clamp"), type,
                 [&](APFloat a, const APFloat &, const APFloat &) {
                   a = a * constant(-4);
                   return a > constant(0) ? minnum(a, constant(1)) : constant(0);
                 });
  }
  // A literal is the high word of an f64.
  expectInLanes("v_floor_f64 v[0:1], 0x40590000",
                [](Lane &v) { v.setPair(0, bitsOf(APFloat(100.0))); });
}

/// A signalling NaN wins, and a quiet one loses.
APFloat extreme(const APFloat &a, const APFloat &b, bool isMax) {
  if (a.isSignaling() || b.isSignaling())
    return APFloat::getNaN(a.getSemantics());
  return a.isNaN() ? b : b.isNaN() ? a : isMax ? maximum(a, b) : minimum(a, b);
}

TEST(Floats, ChooseExtremes) {
  for (Scalar type : types)
    for (bool isMax : {false, true}) {
      std::string stem = isMax ? "max" : "min";
      expectFloats(
          instruction(stem, type, 2), type,
          [&](auto &a, auto &b, auto &) { return extreme(a, b, isMax); }, 64);
      if (type != F64)
        expectFloats(instruction(stem + "3", type, 3), type, [&](auto &a, auto &b, auto &c) {
          return extreme(extreme(a, b, isMax), c, isMax);
        });
    }
  expectFloats(
      "v_minimum3_f32 v0, v2, v4, v6", F32,
      [](auto &a, auto &b, auto &c) { return minimum(minimum(a, b), c); }, 64, cdna4);
  expectFloats(
      "v_maximum3_f32 v0, v2, v4, v6", F32,
      [](auto &a, auto &b, auto &c) { return maximum(maximum(a, b), c); }, 64, cdna4);
  for (Scalar type : {F16, F32})
    expectFloats(instruction("med3", type, 3), type, [](auto &a, auto &b, auto &c) {
      if (a.isNaN() || b.isNaN() || c.isNaN())
        return extreme(extreme(a, b, false), c, false);
      APFloat top = maximum(maximum(a, b), c);
      return top == a ? maximum(b, c) : top == b ? maximum(a, c) : maximum(a, b);
    });
}

TEST(Floats, RoundToIntegersAndSplit) {
  for (Scalar type : types) {
    for (auto [stem, mode] : llvm::zip(std::array{"rndne", "ceil", "floor", "trunc"}, roundings))
      expectFloats(instruction(stem, type, 1), type, [mode = mode](APFloat a, auto &, auto &) {
        a.roundToIntegral(mode);
        return a;
      });
    expectFloats(instruction("fract", type, 1), type, [&](const APFloat &a, auto &, auto &) {
      APFloat whole = a, belowOne = converted(APFloat(1.0), type);
      whole.roundToIntegral(RoundingMode::TowardNegative);
      belowOne.next(/*nextDown=*/true);
      return minimum(a - whole, belowOne);
    });
    // The mantissa, scaled by the exponent, is the number again.
    std::string exponent = concat("v_frexp_exp_", type == F16 ? "i16_" : "i32_", nameOf(type),
                                  " v8, ", vectorsFrom(2, type == F64 ? 2 : 1), "\n");
    std::string mantissa = instruction("frexp_mant", type, 1) + "\n";
    expectFloats(mantissa, type, [](const APFloat &a, auto &, auto &) {
      int ignored = 0;
      return frexp(a, ignored, nearest);
    });
    expectFloats(concat(exponent, mantissa, instruction("ldexp", type, 0), ", ",
                        vectorsFrom(0, type == F64 ? 2 : 1), ", v8"),
                 type, [](auto &a, auto &, auto &) { return a; });
    for (int by : {-16, 64})
      expectFloats(concat(instruction("ldexp", type, 1), ", ", by), type,
                   [&](auto &a, auto &, auto &) { return scalbn(a, by, nearest); });
  }
}

TEST(Floats, CompareAndClassify) {
  for (Scalar type : types) {
    std::string operands =
        concat("_", nameOf(type), " vcc, ", vectorsFrom(2, type == F64 ? 2 : 1), ", ");
    std::string keep = "\n v_cndmask_b32 v0, 0, 1, vcc";
    Registers registers = variedRegisters(type);
    // What holds: less, equal, greater or unordered.
    for (const auto &[name, holds] : std::map<std::string, std::string>{{"f", ""},
                                                                        {"lt", "<"},
                                                                        {"eq", "="},
                                                                        {"le", "<="},
                                                                        {"gt", ">"},
                                                                        {"lg", "<>"},
                                                                        {"ge", ">="},
                                                                        {"o", "<=>"},
                                                                        {"u", "?"},
                                                                        {"nge", "<?"},
                                                                        {"nlg", "=?"},
                                                                        {"ngt", "<=?"},
                                                                        {"nle", ">?"},
                                                                        {"neq", "<>?"},
                                                                        {"nlt", ">=?"},
                                                                        {"tru", "<=>?"}})
      expectInLanes(concat("v_cmp_", name, operands, vectorsFrom(4, type == F64 ? 2 : 1), keep),
                    registers, I32, [&, holds = holds](Lane &v) {
                      auto order = floatOf(v.pair(2), type).compare(floatOf(v.pair(4), type));
                      v[0] = holds.find("<=>?"[order]) != std::string::npos;
                    });
    // LLVM numbers the classes as the manual does.
    for (unsigned classes : {0x001, 0x002, 0x0f0, 0x24c, 0x194, 0x2a8})
      expectInLanes(concat("v_mov_b32 v8, ", classes, "\n v_cmp_class", operands, "v8", keep),
                    registers, I32,
                    [&](Lane &v) { v[0] = (floatOf(v.pair(2), type).classify() & classes) != 0; });
  }
}

TEST(Floats, ConvertBetweenWidthsAsTheModeOfTheResultSays) {
  for (auto [to, from] : {std::pair{F16, F32}, {F32, F16}, {F32, F64}, {F64, F32}})
    for (unsigned index = 0; index < 4; ++index)
      expectInLanes(
          concat(setMode(to == F32 ? 0 : 2, 2, index), "v_cvt_", nameOf(to), "_", nameOf(from),
                 to == F64 ? " v[0:1]" : " v0", from == F64 ? ", v[2:3]" : ", v2"),
          variedRegisters(from), to, [&, to = to, from = from](Lane &v) {
            uint64_t bits = bitsOf(converted(floatOf(v.pair(2), from), to, roundings[index]));
            v.setPair(0, to == F64 ? bits : uint64_t{v[1]} << 32 | bits);
          });
}

TEST(Floats, ConvertToAndFromIntegers) {
  for (Scalar type : types)
    for (bool isSigned : {false, true}) {
      unsigned width = type == F16 ? 16 : 32, words = type == F64 ? 2 : 1;
      std::string integer = concat(isSigned ? "i" : "u", width);
      // Both saturate, and give zero for a NaN.
      expectInLanes(concat("v_cvt_", integer, "_", nameOf(type), " v0, ", vectorsFrom(2, words)),
                    variedRegisters(type), I32, [&](Lane &v) {
                      llvm::APSInt result(width, !isSigned);
                      bool isExact = false;
                      floatOf(v.pair(2), type).convertToInteger(result, roundings[3], &isExact);
                      v[0] = result.getZExtValue();
                    });
      expectInLanes(
          concat("v_cvt_", nameOf(type), "_", integer, " ", vectorsFrom(0, words), ", v2"),
          [&](Lane &v) {
            APFloat result = floatOf(0, type);
            result.convertFromAPInt(llvm::APInt(32, v[2]).trunc(width), isSigned, nearest);
            v.setPair(0, bitsOf(result) | (type == F64 ? 0 : uint64_t{v[1]} << 32));
          });
    }
}

TEST(Floats, KeepAnOverflowOfF16FiniteIfTheModeSaysSo) {
  expectFloats(setMode(23, 1, 1) + "v_mul_f16 v0, v2, v4", F16, [](auto &a, auto &b, auto &) {
    APFloat product = a * b;
    bool overflows = product.isInfinity() && a.isFinite() && b.isFinite();
    return overflows ? APFloat::getLargest(a.getSemantics(), product.isNegative()) : product;
  });
}

// The next sequences are those that LLVM makes of `fdiv` and of `llvm.sqrt`.

APFloat quotient(const APFloat &a, const APFloat &b, const APFloat &) { return a / b; }

TEST(Floats, DivideF32WithCorrectRounding) {
  expectFloats(R"(
      v_div_scale_f32 v8, s[10:11], v4, v4, v2
      v_rcp_f32 v9, v8
      v_div_scale_f32 v10, vcc, v2, v4, v2
      v_fma_f32 v11, -v8, v9, 1.0
      v_fmac_f32 v9, v11, v9
      v_mul_f32 v11, v10, v9
      v_fma_f32 v12, -v8, v11, v10
      v_fmac_f32 v11, v12, v9
      v_fma_f32 v8, -v8, v11, v10
      v_div_fmas_f32 v8, v8, v9, v11
      v_div_fixup_f32 v0, v8, v4, v2)",
               F32, quotient, 8192);
}

TEST(Floats, DivideF64WithCorrectRounding) {
  expectFloats(R"(
      v_div_scale_f64 v[8:9], s[10:11], v[4:5], v[4:5], v[2:3]
      v_rcp_f64 v[10:11], v[8:9]
      v_div_scale_f64 v[12:13], vcc, v[2:3], v[4:5], v[2:3]
      v_fma_f64 v[14:15], -v[8:9], v[10:11], 1.0
      v_fmac_f64 v[10:11], v[10:11], v[14:15]
      v_fma_f64 v[14:15], -v[8:9], v[10:11], 1.0
      v_fmac_f64 v[10:11], v[10:11], v[14:15]
      v_mul_f64 v[14:15], v[12:13], v[10:11]
      v_fma_f64 v[8:9], -v[8:9], v[14:15], v[12:13]
      v_div_fmas_f64 v[8:9], v[8:9], v[10:11], v[14:15]
      v_div_fixup_f64 v[0:1], v[8:9], v[4:5], v[2:3])",
               F64, quotient, 4096);
}

TEST(Floats, DivideF16WithCorrectRounding) {
  expectFloats(R"(
      v_cvt_f32_f16 v8, v4
      v_cvt_f32_f16 v9, v2
      v_rcp_f32 v8, v8
      v_mul_f32 v9, v9, v8
      v_fma_mix_f32 v10, -v4, v9, v2 op_sel_hi:[1,0,1]
      v_fmac_f32 v9, v10, v8
      v_fma_mix_f32 v10, -v4, v9, v2 op_sel_hi:[1,0,1]
      v_mul_f32 v8, v10, v8
      v_and_b32 v8, 0xff800000, v8
      v_add_f32 v8, v8, v9
      v_cvt_f16_f32 v0, v8
      v_div_fixup_f16 v0, v0, v4, v2)",
               F16, quotient, 1024);
}

TEST(Floats, TakeRootsWithCorrectRounding) {
  expectFloats(
      R"(
      v_mul_f32 v8, 0x4f800000, v2
      v_cmp_gt_f32 vcc, 0xf800000, v2
      v_cndmask_b32 v8, v2, v8, vcc
      v_sqrt_f32 v9, v8
      v_add_u32 v10, -1, v9
      v_add_u32 v11, 1, v9
      v_fma_f32 v12, -v10, v9, v8
      v_fma_f32 v13, -v11, v9, v8
      v_cmp_ge_f32 s[10:11], 0, v12
      v_cndmask_b32 v9, v9, v10, s[10:11]
      v_cmp_lt_f32 s[10:11], 0, v13
      v_cndmask_b32 v9, v9, v11, s[10:11]
      v_mul_f32 v10, 0x37800000, v9
      v_cndmask_b32 v9, v9, v10, vcc
      v_mov_b32 v10, 0x260
      v_cmp_class_f32 vcc, v8, v10
      v_cndmask_b32 v0, v9, v8, vcc)",
      F32, [](auto &a, auto &, auto &) { return APFloat(std::sqrt(a.convertToFloat())); }, 1024);
  expectFloats(
      R"(
      v_mov_b32 v8, 256
      v_cmp_gt_f64 vcc, 0x10000000, v[2:3]
      v_cndmask_b32 v16, 0, v8, vcc
      v_ldexp_f64 v[8:9], v[2:3], v16
      v_rsq_f64 v[10:11], v[8:9]
      v_mul_f64 v[12:13], v[8:9], v[10:11]
      v_mul_f64 v[10:11], v[10:11], 0.5
      v_fma_f64 v[14:15], -v[10:11], v[12:13], 0.5
      v_fmac_f64 v[12:13], v[12:13], v[14:15]
      v_fmac_f64 v[10:11], v[10:11], v[14:15]
      v_fma_f64 v[14:15], -v[12:13], v[12:13], v[8:9]
      v_fmac_f64 v[12:13], v[14:15], v[10:11]
      v_fma_f64 v[14:15], -v[12:13], v[12:13], v[8:9]
      v_fmac_f64 v[12:13], v[14:15], v[10:11]
      v_lshrrev_b32 v16, 1, v16
      v_sub_u32 v16, 0, v16
      v_ldexp_f64 v[12:13], v[12:13], v16
      v_mov_b32 v10, 0x260
      v_cmp_class_f64 vcc, v[8:9], v10
      v_cndmask_b32 v0, v12, v8, vcc
      v_cndmask_b32 v1, v13, v9, vcc)",
      F64, [](auto &a, auto &, auto &) { return APFloat(std::sqrt(a.convertToDouble())); }, 1024);
}

/// Expects a result within so many of its last places of what the host's `long double` gives.
void expectEstimates(const std::string &stem, Scalar type, double ulps,
                     long double (*function)(long double)) {
  bool flushes = type == F32 && stem != "sin" && stem != "cos";
  auto numberOf = [&](const APFloat &value) {
    return converted(flushes ? flushed(value) : value, F64).convertToDouble();
  };
  auto pairOf = [](const Registers &registers, size_t first, size_t lane) {
    return uint64_t{registers[first + 1][lane]} << 32 | registers[first][lane];
  };
  runOnRegisters(
      instruction(stem, type, 1), variedRegisters(type, 64), {}, [&](const Registers &after) {
        for (size_t lane = 0; lane < after[0].size(); ++lane) {
          double operand = numberOf(floatOf(pairOf(after, 2, lane), type));
          APFloat wanted = converted(APFloat(static_cast<double>(function(operand))), type);
          wanted = flushes ? flushed(wanted) : wanted;
          APFloat got = floatOf(pairOf(after, 0, lane), type);
          uint64_t distance =
              std::max(bitsOf(got), bitsOf(wanted)) - std::min(bitsOf(got), bitsOf(wanted));
          ASSERT_TRUE(wanted.isFiniteNonZero()         ? distance <= ulps
                      : wanted.isNaN()                 ? got.isNaN()
                      : stem == "sin" || stem == "cos" ? got == wanted
                                                       : distance == 0)
              << operand << " gives " << numberOf(got) << " and not " << numberOf(wanted);
        }
      });
}

long double sineOfTurns(long double turns) {
  long double near = std::remainder(turns, 1);
  return std::abs(near) == 0.5 ? 0 : std::sin(2 * std::numbers::pi_v<long double> * near);
}

TEST(Floats, EstimateWithinTheManualsErrors) {
  for (Scalar type : types) {
    double ulps = type == F64 ? 0x1p29 : 1;
    expectEstimates("rcp", type, ulps, [](long double x) { return 1 / x; });
    expectEstimates("rsq", type, ulps, [](long double x) { return 1 / std::sqrt(x); });
    expectEstimates("sqrt", type, ulps, [](long double x) { return std::sqrt(x); });
    if (type == F64)
      continue;
    expectEstimates("exp", type, 1, [](long double x) { return std::exp2(x); });
    expectEstimates("log", type, 1, [](long double x) { return std::log2(x); });
    expectEstimates("sin", type, 1, sineOfTurns);
    expectEstimates("cos", type, 1,
                    [](long double x) { return sineOfTurns(std::remainder(x, 1) + 0.25L); });
  }
}

TEST(Floats, GiveSegmentsOfTwoOverPi) {
  // The first 256 bits after the point.
  const llvm::APInt bits(256, "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561",
                         16);
  for (auto [exponent, segment] : {std::pair{0, 0}, {54, 1}, {55, 0}, {90, 2}, {200, 1}}) {
    int shift = 53 * segment + std::max(exponent - 54, 0);
    double wanted = std::ldexp(bits.extractBitsAsZExtValue(53, 256 - 53 - shift), -53 - shift);
    expectInLanes(concat("v_mov_b32 v1, ", (1023 + exponent) << 20,
                         "\n v_trig_preop_f64 v[0:1], v[0:1], ", segment),
                  [&](Lane &v) { v.setPair(0, bitsOf(APFloat(wanted))); });
  }
}

} // namespace
} // namespace tilecheck::emulator::amdgcn
