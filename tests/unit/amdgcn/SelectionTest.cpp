// How an instruction chooses parts of its registers: SDWA, `op_sel`, and packed and mixed operands.
#include "support/Text.h"
#include "tests/unit/amdgcn/LaneChecks.h"

#include <gtest/gtest.h>

namespace tilecheck::emulator::amdgcn {
namespace {

using llvm::APFloat;
using enum Scalar;

struct Part {
  const char *name;
  unsigned shift, width;

  uint32_t of(uint32_t word) const { return zeroExtend(word >> shift, width); }
  uint32_t withSignOf(uint32_t word) const { return signExtend(word >> shift, width); }
};
constexpr auto parts = std::to_array<Part>({{"BYTE_0", 0, 8},
                                            {"BYTE_1", 8, 8},
                                            {"BYTE_2", 16, 8},
                                            {"BYTE_3", 24, 8},
                                            {"WORD_0", 0, 16},
                                            {"WORD_1", 16, 16},
                                            {"DWORD", 0, 32}});

/// Such as ` op_sel:[1,0,1]`, with the lowest bit first.
std::string list(const char *name, unsigned bits, unsigned count) {
  std::string text = concat(" ", name, ":[");
  for (unsigned i = 0; i < count; ++i)
    text += concat(bits >> i & 1, i + 1 < count ? "," : "]");
  return text;
}

/// The half that bit `index` of `choices` names.
uint32_t half(uint32_t word, unsigned choices, unsigned index) {
  return parts[4 + (choices >> index & 1)].of(word);
}

APFloat fused(APFloat a, const APFloat &b, const APFloat &c) {
  a.fusedMultiplyAdd(b, c, llvm::RoundingMode::NearestTiesToEven);
  return a;
}

TEST(Sdwa, ExtendsAPartOfEachSource) {
  for (auto [index, first] : llvm::enumerate(parts)) {
    const Part &a = first, &b = parts[(index + 3) % parts.size()];
    std::string selections = concat(" src0_sel:", a.name, " src1_sel:", b.name);
    expectInLanes("v_sub_u32_sdwa v0, sext(v2), v4" + selections,
                  [&](Lane &v) { v[0] = a.withSignOf(v[2]) - b.of(v[4]); });
    expectInLanes("v_max_i16_sdwa v0, v2, sext(v4) dst_unused:UNUSED_PAD" + selections,
                  [&](Lane &v) {
                    v[0] = static_cast<uint16_t>(std::max<int16_t>(a.of(v[2]), b.withSignOf(v[4])));
                  });
    expectInLanes("v_cmp_lt_i32_sdwa s[10:11], v2, sext(v4)" + selections +
                      "\n v_cndmask_b32 v0, 0, 1, s[10:11]",
                  [&](Lane &v) { v[0] = std::less<int32_t>()(a.of(v[2]), b.withSignOf(v[4])); });
  }
}

TEST(Sdwa, PadsExtendsOrKeepsTheRestOfTheResult) {
  for (const Part &part : parts) {
    std::string code =
        concat("v_xor_b32_sdwa v0, v2, v4 dst_sel:", part.name, " dst_unused:UNUSED_");
    auto low = [&](const Lane &v) { return (v[2] ^ v[4]) << part.shift; };
    expectInLanes(code + "PAD", [&](Lane &v) { v[0] = part.of(low(v)) << part.shift; });
    expectInLanes(code + "SEXT", [&](Lane &v) { v[0] = part.withSignOf(low(v)) << part.shift; });
    expectInLanes(code + "PRESERVE",
                  [&](Lane &v) { v[0] ^= part.of(v[0] ^ low(v)) << part.shift; });
  }
}

TEST(Sdwa, AppliesSignsToTheChosenHalf) {
  expectInLanes("v_mul_f16_sdwa v0, -v2, |v4| dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 "
                "src1_sel:DWORD",
                variedRegisters(F16), F16, [](Lane &v) {
                  v[0] = bitsOf(-floatOf(v[2] >> 16, F16) * abs(floatOf(v[4], F16))) << 16;
                });
}

TEST(OpSel, ChoosesHalvesOfTheSourcesAndOfTheResult) {
  for (unsigned choices = 0; choices < 16; ++choices)
    expectInLanes("v_mad_u16 v0, v2, v4, v6" + list("op_sel", choices, 4), [&](Lane &v) {
      uint32_t sum = half(v[2], choices, 0) * half(v[4], choices, 1) + half(v[6], choices, 2);
      v[0] = choices >= 8 ? sum << 16 | (v[0] & 0xffff) : (v[0] & 0xffff0000) | (sum & 0xffff);
    });
}

TEST(Packed, ChoosesAndNegatesForEachHalfOfTheResult) {
  for (Scalar type : {F16, F32})
    for (unsigned low = 0; low < 8; ++low) {
      unsigned high = (3 * low + 5) % 8, width = bitWidth(type);
      std::array choices{low, high}, signs{high ^ 1, low ^ 6};
      // The result takes the place of a source.
      expectInLanes(
          concat(type == F16 ? "v_pk_fma_f16 v0, v0, v4, v6"
                             : "v_pk_fma_f32 v[0:1], v[0:1], v[4:5], v[6:7]",
                 list("op_sel", low, 3), list("op_sel_hi", high, 3), list("neg_lo", signs[0], 3),
                 list("neg_hi", signs[1], 3)),
          variedRegisters(type, 4), type, [&](Lane &v) {
            auto result = [&](unsigned part) {
              auto source = [&](unsigned i, unsigned first) {
                APFloat value = floatOf(v.pair(first) >> width * (choices[part] >> i & 1), type);
                return (signs[part] >> i & 1) != 0 ? -value : value;
              };
              return bitsOf(fused(source(0, 0), source(1, 4), source(2, 6))) << width * part;
            };
            v.setPair(0, result(0) | result(1) | (type == F16 ? uint64_t{v[1]} << 32 : 0));
          });
    }
}

TEST(Packed, HasAConstantInItsLowHalf) {
  expectInLanes("v_pk_add_u16 v0, 0, 5 op_sel_hi:[1,0]\n v_pk_add_u16 v1, 0, 5\n"
                "v_pk_add_u16 v2, 0, -2\n v_pk_add_f16 v3, 0, 1.0 op_sel_hi:[1,0]\n"
                "v_pk_add_f16 v4, 0, 1.0\n v_pk_add_f32 v[6:7], 0, 2.0 op_sel_hi:[1,0]",
                [](Lane &v) {
                  v = {0x50005, 5, 0xfffffffe, 0x3c003c00, 0x3c00, v[5], 0x40000000, 0x40000000};
                });
}

TEST(Packed, MovesAWordOfEachSource) {
  for (unsigned choices = 0; choices < 4; ++choices)
    expectInLanes("v_pk_mov_b32 v[2:3], v[4:5], v[2:3]" + list("op_sel", choices, 2), [&](Lane &v) {
      v.setPair(2, uint64_t{v[2 + choices / 2]} << 32 | v[4 + choices % 2]);
    });
}

TEST(Mixed, WidensTheHalvesThatItIsToldOf) {
  for (unsigned narrow = 0; narrow < 8; ++narrow) {
    unsigned choices = (5 * narrow + 3) % 8;
    std::string operands =
        " v0, -v2, |v4|, v6" + list("op_sel", choices, 3) + list("op_sel_hi", narrow, 3);
    auto sum = [&](const Lane &v) {
      auto source = [&](unsigned i) {
        uint32_t word = v[2 + 2 * i];
        return (narrow >> i & 1) == 0 ? floatOf(word, F32)
                                      : converted(floatOf(half(word, choices, i), F16), F32);
      };
      return fused(-source(0), abs(source(1)), source(2));
    };
    Registers registers = variedRegisters(F16, 8);
    expectInLanes("v_fma_mix_f32" + operands, registers, F32,
                  [&](Lane &v) { v[0] = bitsOf(sum(v)); });
    expectInLanes("v_fma_mixlo_f16" + operands, registers, F16,
                  [&](Lane &v) { v[0] = (v[0] & 0xffff0000) | bitsOf(converted(sum(v), F16)); });
    expectInLanes("v_fma_mixhi_f16" + operands, registers, F16,
                  [&](Lane &v) { v[0] = (v[0] & 0xffff) | bitsOf(converted(sum(v), F16)) << 16; });
  }
}

TEST(Mixed, AddsProductsOfPairsAndFlushes) {
  // 2 * 3 + 0.5 * -4 + 1, and then with a subnormal number in place of 2.
  expectInLanes(
      "v_mov_b32 v2, 0x38004000\n v_mov_b32 v4, 0xc4004200\n v_dot2_f32_f16 v0, v2, v4, 1.0\n"
      "v_mov_b32 v2, 0x380003ff\n v_mov_b32 v1, 1.0\n v_dot2c_f32_f16 v1, v2, v4",
      [](Lane &v) {
        v = {std::bit_cast<uint32_t>(5.0F),
             std::bit_cast<uint32_t>(-1.0F),
             0x380003ff,
             v[3],
             0xc4004200,
             v[5],
             v[6],
             v[7]};
      });
}

} // namespace
} // namespace tilecheck::emulator::amdgcn
