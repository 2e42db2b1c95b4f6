#include "tests/unit/amdgcn/LaneChecks.h"

#include "support/Text.h"

#include <gtest/gtest.h>

#include <random>

namespace tilecheck::emulator::amdgcn {
namespace {

using llvm::APFloat;

const llvm::fltSemantics &semanticsOf(Scalar type) {
  switch (type) {
  case Scalar::F4E2M1: return APFloat::Float4E2M1FN();
  case Scalar::F8E4M3FN: return APFloat::Float8E4M3FN();
  case Scalar::F8E4M3FNUZ: return APFloat::Float8E4M3FNUZ();
  case Scalar::F8E5M2: return APFloat::Float8E5M2();
  case Scalar::F8E5M2FNUZ: return APFloat::Float8E5M2FNUZ();
  case Scalar::F16: return APFloat::IEEEhalf();
  case Scalar::BF16: return APFloat::BFloat();
  case Scalar::F32: return APFloat::IEEEsingle();
  default: return APFloat::IEEEdouble();
  }
}

uint64_t drawInteger(unsigned width, std::mt19937_64 &random) {
  switch (random() % 4) {
  case 0: return (uint64_t{1} << random() % width) + random() % 3 - 1;
  case 1: return (random() % 2 << (width - 1)) + random() % 5 - 2;
  case 2: return static_cast<int64_t>(random()) >> random() % 64;
  default: return random();
  }
}

uint64_t drawFloat(Scalar type, std::mt19937_64 &random) {
  unsigned width = bitWidth(type), digits = APFloat::semanticsPrecision(semanticsOf(type)) - 1;
  uint64_t top = (uint64_t{1} << (width - 1 - digits)) - 1, fraction = random();
  uint64_t exponent = std::array{random(), top / 2 + random() % 5 - 2, top / 2 + random() % 64 - 28,
                                 random() % 3, top - random() % 3}[random() % 5];
  if (random() % 2 == 0)
    fraction = (fraction << random() % 64) + (random() % 2 == 0 ? 0 : random() % 3 - 1);
  return random() % 2 << (width - 1) | (exponent & top) << digits | zeroExtend(fraction, digits);
}

/// With all ones in place of each NaN of the results.
Lane withLikeNaNs(Lane lane, Scalar type) {
  unsigned width = bitWidth(type);
  for (unsigned shift = 0; isFloat(type) && shift < 64; shift += width)
    if (floatOf(lane.pair(0) >> shift, type).isNaN())
      lane.setPair(0, lane.pair(0) | zeroExtend(~uint64_t{0}, width) << shift);
  return lane;
}

Lane laneOf(const Registers &registers, size_t index) {
  Lane lane;
  for (auto [word, words] : llvm::zip_equal(lane, registers))
    word = words[index];
  return lane;
}

std::string textOf(const Lane &lane) {
  std::string text;
  for (uint32_t word : lane)
    text += " " + llvm::utohexstr(word, /*LowerCase=*/true, 8);
  return text;
}

} // namespace

Registers variedRegisters(Scalar type, size_t waves) {
  std::mt19937_64 random(waves);
  unsigned width = bitWidth(type);
  Registers registers(8, Words(64 * waves));
  for (size_t lane = 0; lane < 64 * waves; ++lane)
    for (size_t first = 0; first < 8; first += 2) {
      uint64_t pair = 0;
      for (unsigned shift = 0; shift < 64; shift += width)
        pair |=
            zeroExtend(isFloat(type) ? drawFloat(type, random) : drawInteger(width, random), width)
            << shift;
      // Some lanes have two equal sources.
      bool repeats = first == 4 && random() % 32 == 0;
      registers[first][lane] = repeats ? registers[2][lane] : pair;
      registers[first + 1][lane] = repeats ? registers[3][lane] : pair >> 32;
    }
  return registers;
}

void expectInLanes(const std::string &code, const Registers &registers, Scalar result,
                   const std::function<void(Lane &)> &rule, const Shape &shape) {
  std::vector<Lane> expected;
  for (size_t index = 0; index < registers[0].size(); ++index)
    rule(expected.emplace_back(laneOf(registers, index)));
  runOnRegisters(code, registers, shape, [&](const Registers &after) {
    for (auto [index, wanted] : llvm::enumerate(expected))
      if (Lane got = laneOf(after, index);
          got != wanted && withLikeNaNs(got, result) != withLikeNaNs(wanted, result)) {
        ADD_FAILURE() << "lane " << index << "\nhad   " << textOf(laneOf(registers, index))
                      << "\nhas   " << textOf(got) << "\nand not" << textOf(wanted);
        return;
      }
  });
}

void expectInLanes(const std::string &code, const std::function<void(Lane &)> &rule,
                   const Shape &shape) {
  static const Registers registers = [] {
    Registers all(8);
    for (Scalar type : {Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64})
      for (auto [words, more] : llvm::zip_equal(all, variedRegisters(type, 4)))
        llvm::append_range(words, more);
    return all;
  }();
  expectInLanes(code, registers, Scalar::I32, rule, shape);
}

APFloat floatOf(uint64_t bits, Scalar type) {
  return {semanticsOf(type), llvm::APInt(bitWidth(type), zeroExtend(bits, bitWidth(type)))};
}

APFloat converted(APFloat value, Scalar type, llvm::RoundingMode mode) {
  bool isInexact = false;
  value.convert(semanticsOf(type), mode, &isInexact);
  return value;
}

std::string setMode(unsigned first, unsigned count, unsigned value) {
  return concat("s_setreg_imm32_b32 hwreg(HW_REG_MODE, ", first, ", ", count, "), ", value, "\n");
}

} // namespace tilecheck::emulator::amdgcn
