// Conversions to and from floats that share a register, against LLVM's software arithmetic.
#include "support/Text.h"
#include "tests/unit/amdgcn/LaneChecks.h"

#include <gtest/gtest.h>

namespace tilecheck::emulator::amdgcn {
namespace {

using llvm::APFloat;
using enum Scalar;

struct Format {
  std::string name;
  Scalar type;
  Shape shape;
};

const std::vector<Format> bytes{{"fp8", F8E4M3FNUZ, {}},
                                {"bf8", F8E5M2FNUZ, {}},
                                {"fp8", F8E4M3FN, cdna4},
                                {"bf8", F8E5M2, cdna4}};
const std::vector<Format> scaledFormats{bytes[2], bytes[3], {"fp4", F4E2M1, cdna4}};

/// Sets number `index` among those of the type in v0 and v1.
void put(Lane &v, unsigned index, Scalar type, const APFloat &value) {
  unsigned width = bitWidth(type), shift = index * width;
  v.setPair(0, (v.pair(0) & ~(zeroExtend(~uint64_t{0}, width) << shift)) | bitsOf(value) << shift);
}

APFloat item(uint32_t word, unsigned index, Scalar type) {
  return converted(floatOf(word >> index * bitWidth(type), type), F64);
}

APFloat narrowed(const APFloat &value, Scalar type, bool saturates) {
  APFloat largest = APFloat::getLargest(floatOf(0, type).getSemantics(), value.isNegative());
  return saturates && abs(value) > converted(abs(largest), F64) ? largest : converted(value, type);
}

/// Only the exponent of a scale counts, and the largest stands for NaN.
APFloat scaleOf(uint32_t word) {
  int exponent = word >> 23 & 255;
  return APFloat(exponent == 255 ? NAN : std::ldexp(1.0, exponent - 127));
}

/// The scales in v6 are f32 numbers.
Registers withScales(Scalar type) {
  Registers registers = variedRegisters(type, 64);
  registers[6] = variedRegisters(F32, 64)[7];
  return registers;
}

TEST(Conversions, RoundPairsToSixteenBitsWhateverTheMode) {
  for (auto [name, type, mode] : {std::tuple{"pkrtz_f16", F16, llvm::RoundingMode::TowardZero},
                                  {"pk_f16", F16, llvm::RoundingMode::NearestTiesToEven},
                                  {"pk_bf16", BF16, llvm::RoundingMode::NearestTiesToEven}})
    expectInLanes(
        concat(setMode(0, 4, 5), "v_cvt_", name, "_f32 v0, v2, -v4"), variedRegisters(F32, 64),
        type,
        [type = type, mode = mode](Lane &v) {
          put(v, 0, type, converted(floatOf(v[2], F32), type, mode));
          put(v, 1, type, converted(-floatOf(v[4], F32), type, mode));
        },
        cdna4);
}

TEST(Conversions, ClampAPair) {
  expectInLanes("v_cvt_pkrtz_f16_f32 v0, -0.5, 2.0 clamp", [](Lane &v) { v[0] = 0x3c000000; });
}

TEST(Conversions, PackHalvesAndWidenBf16) {
  Registers registers = variedRegisters(F16);
  expectInLanes("v_pack_b32_f16 v0, v2, -v4 op_sel:[1,0,0]", registers, F16,
                [](Lane &v) { v[0] = v[2] >> 16 | (v[4] ^ 0x8000) << 16; });
  expectInLanes(
      "v_cvt_f32_bf16 v0, v2\n v_cvt_f32_bf16_sdwa v1, v2 src0_sel:WORD_1", registers, F32,
      [](Lane &v) { v.setPair(0, uint64_t{v[2] >> 16} << 48 | v[2] << 16); }, cdna4);
}

TEST(Conversions, WidenBytesInTheFormatOfTheTarget) {
  for (const Format &format : bytes) {
    Registers registers = variedRegisters(I8);
    for (unsigned byte = 0; byte < 4; ++byte)
      expectInLanes(
          concat("v_cvt_f32_", format.name, "_sdwa v0, v2 src0_sel:BYTE_", byte), registers, F32,
          [&](Lane &v) { put(v, 0, F32, converted(item(v[2], byte, format.type), F32)); },
          format.shape);
    for (unsigned half = 0; half < 2; ++half)
      expectInLanes(
          concat("v_cvt_pk_f32_", format.name, " v[2:3], v2", half == 0 ? "" : " src0_sel:WORD_1",
                 "\n v_mov_b64 v[0:1], v[2:3]\n v_mov_b64 v[2:3], 0"),
          registers, F32,
          [&](Lane &v) {
            for (unsigned i = 0; i < 2; ++i)
              put(v, i, F32, converted(item(v[2], 2 * half + i, format.type), F32));
            v.setPair(2, 0);
          },
          format.shape);
  }
}

TEST(Conversions, NarrowToBytesAndSaturateIfTheModeSaysSo) {
  for (const Format &format : bytes)
    for (unsigned half = 0; half < 2; ++half)
      for (bool saturates : {false, true})
        expectInLanes(
            concat(setMode(23, 1, saturates), "v_cvt_pk_", format.name,
                   "_f32 v0, v2, v4 op_sel:[0,0,", half, "]"),
            variedRegisters(F32, 64), format.type,
            [&](Lane &v) {
              for (unsigned i = 0; i < 2; ++i)
                put(v, 2 * half + i, format.type,
                    narrowed(item(v[2 + 2 * i], 0, F32), format.type, saturates));
            },
            format.shape);
}

TEST(Conversions, WidenAndScale) {
  Registers registers = withScales(I8);
  for (const Format &format : scaledFormats)
    for (Scalar to : {F32, F16, BF16})
      for (unsigned part = 0; part < 16 / bitWidth(format.type); ++part)
        expectInLanes(
            concat("v_cvt_scalef32_pk_", nameOf(to), "_", format.name,
                   to == F32 ? " v[0:1]" : " v0", ", v2, v6 op_sel:[", part % 2, ",", part / 2,
                   ",0]"),
            registers, to,
            [&](Lane &v) {
              for (unsigned i = 0; i < 2; ++i)
                put(v, i, to, converted(item(v[2], 2 * part + i, format.type) * scaleOf(v[6]), to));
            },
            cdna4);
  for (unsigned byte = 0; byte < 4; ++byte)
    expectInLanes(
        concat("v_cvt_scalef32_f32_fp8 v0, v2, v6 op_sel:[", byte % 2, ",", byte / 2, ",0]"),
        registers, F32,
        [&](Lane &v) {
          put(v, 0, F32, converted(item(v[2], byte, F8E4M3FN) * scaleOf(v[6]), F32));
        },
        cdna4);
}

TEST(Conversions, ScaleAndNarrow) {
  for (const Format &format : scaledFormats)
    for (Scalar from : {F32, F16, BF16}) {
      bool isFp4 = format.type == F4E2M1;
      Registers registers = withScales(from);
      // The manual does not say what fp4 makes of a NaN.
      for (size_t lane = 0; isFp4 && lane < registers[0].size(); ++lane)
        for (size_t i : {2, 4, 6})
          if (uint32_t &word = registers[i][lane]; item(word, 0, from).isNaN() ||
                                                   (word >> 23 & 255) == 255 ||
                                                   item(word >> 16, 0, F16).isNaN())
            word = 0;
      for (unsigned part = 0; part < (isFp4 ? 4 : 2); ++part) {
        // The last bits of `op_sel` number the part of the result.
        std::string selection = isFp4 ? concat("0,0,", part % 2, ",", part / 2)
                                      : concat(from == F32 ? "0,0,0," : "0,0,", part);
        bool saturates = isFp4 || part == 1;
        expectInLanes(
            concat(setMode(23, 1, part == 1), "v_cvt_scalef32_pk_", format.name, "_", nameOf(from),
                   from == F32 ? " v0, v2, v4" : " v0, v2", ", v6 op_sel:[", selection, "]"),
            registers, format.type,
            [&](Lane &v) {
              for (unsigned i = 0; i < 2; ++i) {
                APFloat value = from == F32 ? item(v[2 + 2 * i], 0, F32) : item(v[2], i, from);
                put(v, 2 * part + i, format.type,
                    narrowed(value / scaleOf(v[6]), format.type, saturates));
              }
            },
            cdna4);
      }
    }
}

} // namespace
} // namespace tilecheck::emulator::amdgcn
