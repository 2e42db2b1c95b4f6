// MFMA on CDNA 3 against the `mmasim` package, and on CDNA 4 against exact sums.
#include "case/TensorFile.h"
#include "support/Text.h"
#include "tests/unit/amdgcn/RegisterRuns.h"

#include "llvm/Support/CRC.h"

#include <gmock/gmock.h>

#include <random>

namespace tilecheck::emulator::amdgcn {
namespace {

using llvm::StringRef;

/// The parts of a name such as `v_mfma_f32_32x32x4_2b_f16`.
struct Form {
  explicit Form(StringRef name) {
    llvm::SmallVector<StringRef> parts;
    name.split(parts, '_');
    sum = parts[2];
    b = parts.back();
    a = b == "fp8" || b == "bf8" ? parts.end()[-2] : b;
    parts[3].split('x').first.getAsInteger(10, side);
    parts[3].rsplit('x').second.getAsInteger(10, depth);
    if (parts[4].ends_with("b"))
      parts[4].drop_back().getAsInteger(10, blocks);
  }

  unsigned wordsOfFactor(unsigned bits) const { return side * depth * blocks * bits / 2048; }

  StringRef sum, a, b;
  unsigned side = 0, depth = 0, blocks = 1;
};

unsigned bitsOf(StringRef type) {
  unsigned bits = 0;
  type.drop_until(llvm::isDigit).getAsInteger(10, bits);
  return bits;
}

/// Of each register, with all NaNs made alike.
Words checksumsOf(Registers registers, StringRef type) {
  for (size_t i = 0; i < registers.size(); ++i)
    for (size_t lane = 0; lane < 64; ++lane) {
      uint32_t &word = registers[i][lane];
      if (type == "f32" && std::isnan(std::bit_cast<float>(word)))
        word = 0x7fc00000;
      if (type == "f64" && i % 2 == 1 &&
          std::isnan(std::bit_cast<double>(uint64_t{word} << 32 | registers[i - 1][lane])))
        std::tie(word, registers[i - 1][lane]) = std::pair(0x7ff80000, 0);
    }
  Words checksums;
  for (const Words &words : registers)
    checksums.push_back(llvm::crc32({reinterpret_cast<const uint8_t *>(words.data()), 256}));
  return checksums;
}

// mmasim/record.py describes the recording. The variable names a further one, with another seed.
TEST(Mfma, GivesTheBitsOfMmasimInTheLayoutsOfAmdsCalculator) {
  const char *path = std::getenv("TILECHECK_MFMA_RECORDING");
  Result<std::vector<Buffer>> buffers =
      readSafetensors(path ? path : TEST_FOLDER "/mmasim/values.safetensors");
  ASSERT_TRUE(buffers) << buffers.failure().message;
  std::map<std::string, const Buffer *> values;
  for (const Buffer &buffer : *buffers)
    values[buffer.name] = &buffer;
  constexpr size_t kinds = 7;
  auto wordsOf = [&](const std::string &name, size_t kind) {
    const Bytes &bytes = values.at(name)->bytes;
    size_t count = bytes.size() / 4 / kinds;
    return std::span(reinterpret_cast<const uint32_t *>(bytes.data()) + kind * count, count);
  };

  std::set<StringRef> names;
  for (const std::string &text : llvm::make_first_range(values)) {
    auto [name, modifiers] = StringRef(text).split(' ');
    if (!name.starts_with("v_mfma"))
      continue;
    names.insert(name);
    Form form(name);
    size_t width = form.wordsOfFactor(bitsOf(form.a)), height = wordsOf(text, 0).size() / 2;
    // A, N and B have two registers each. C, which becomes D, and E follow. Each kind is a wave.
    Registers registers(6 + 2 * height, Words(64 * kinds));
    for (size_t kind = 0; kind < kinds; ++kind)
      for (auto [i, words] : llvm::enumerate(registers)) {
        std::span pool = wordsOf(i < 4   ? "factors " + form.a.str()
                                 : i < 6 ? "factors " + form.b.str()
                                         : "addends " + form.sum.str(),
                                 kind);
        for (size_t lane = 0; lane < 64; ++lane)
          words[64 * kind + lane] = pool[(64 * (i < 6 ? i : i - 6) + lane) % pool.size()];
      }
    auto product = [&, name = name, modifiers = modifiers](size_t to, size_t factor) {
      return concat(name.str(), " ", vectorsFrom(to, height), ", ", vectorsFrom(factor, width),
                    ", ", vectorsFrom(4, width), ", ", vectorsFrom(6, height), " ", modifiers.str(),
                    "\n");
    };
    runOnRegisters(product(6, 0) + product(6 + height, 2), registers, {}, [&](const auto &after) {
      for (size_t kind = 0; kind < kinds; ++kind) {
        Registers sums;
        for (const Words &words : llvm::drop_begin(after, 6))
          sums.emplace_back(&words[64 * kind], &words[64 * kind] + 64);
        EXPECT_TRUE(llvm::equal(checksumsOf(sums, form.sum), wordsOf(text, kind)))
            << "with data of kind " << kind;
      }
    });
  }
  EXPECT_EQ(names.size(), 32);
}

/// A number format of the manual's table of small floats, or i8 if it has no exponent.
struct Format {
  unsigned exponent, fraction;

  unsigned bits() const { return 1 + exponent + fraction; }
  double valueOf(uint32_t code) const {
    if (exponent == 0)
      return static_cast<int8_t>(code);
    int field = code >> fraction & ((1 << exponent) - 1), bias = (1 << (exponent - 1)) - 1;
    double size = std::ldexp(code % (1 << fraction) + (field == 0 ? 0 : 1 << fraction),
                             std::max(field, 1) - bias - static_cast<int>(fraction));
    return code >> (bits() - 1) == 0 ? size : -size;
  }
};

/// As `cbsz` and `blgp` number them.
constexpr auto smallFormats = std::to_array<Format>({{4, 3}, {5, 2}, {2, 3}, {3, 2}, {2, 1}});

/// A product of CDNA 4 whose sums are exact in any order, in the layouts of the manual. A is in
/// v0 and on, B in v8, their scales in v16 and v17, and the sums in v32.
class ExactProduct {
public:
  ExactProduct(const std::string &name, std::array<Format, 2> formats)
      : form(name), formats(formats), height(form.side * form.side / 64),
        random(llvm::crc32(llvm::arrayRefFromStringRef(name))) {
    for (Words &words : registers)
      std::ranges::generate(words, std::ref(random));
    for (unsigned factor = 0; factor < 2; ++factor)
      for (unsigned line = 0; line < form.side; ++line)
        for (unsigned k = 0; k < form.depth; ++k)
          values[factor].push_back(draw(factor, line, k));
    operands = concat(
        " ", vectorsFrom(32, height), ", ", vectorsFrom(0, form.wordsOfFactor(formats[0].bits())),
        ", ", vectorsFrom(8, form.wordsOfFactor(formats[1].bits())), ", ", vectorsFrom(32, height));
  }

  /// Each lane has the scale of one line and 32 neighbours in the sum, in this byte.
  void scale(unsigned factor, unsigned byte, int base) {
    for (unsigned lane = 0; lane < 64; ++lane) {
      int exponent = base + static_cast<int>(random() % 2);
      uint32_t &word = registers[16 + factor][lane];
      word = (word & ~(0xffU << 8 * byte)) | (exponent + 127) << 8 * byte;
      for (unsigned k = 0; k < 32; ++k)
        values[factor][lane % form.side * form.depth + lane / form.side * 32 + k] *=
            std::exp2(exponent);
    }
  }
  void multiplyFirstBy(double factor) {
    for (double &value : values[0])
      value *= factor;
  }

  void check(const std::string &code) {
    Registers expected = registers;
    auto encode = [&](double value) {
      return form.sum == "i32" ? static_cast<uint32_t>(static_cast<int32_t>(value))
                               : std::bit_cast<uint32_t>(static_cast<float>(value));
    };
    for (unsigned i = 0; i < form.side; ++i)
      for (unsigned j = 0; j < form.side; ++j) {
        unsigned groups = 64 / form.side;
        unsigned item = i % 4 + 4 * (i / (4 * groups)), lane = j + form.side * (i / 4 % groups);
        double sum = random() % 100;
        registers[32 + item][lane] = encode(sum);
        for (unsigned k = 0; k < form.depth; ++k)
          sum += values[0][i * form.depth + k] * values[1][j * form.depth + k];
        expected[32 + item][lane] = encode(sum);
      }
    runOnRegisters(code, registers, cdna4,
                   [&](const Registers &after) { EXPECT_TRUE(after == expected); });
  }

  std::string operands;

private:
  /// Floats are multiples of 1/16 up to 28, and most are small.
  double draw(unsigned factor, unsigned line, unsigned k) {
    const Format &format = formats[factor];
    uint32_t code = 0;
    auto fits = [&, limit = random() % 8 == 0 ? 28 : 3](double value) {
      return format.exponent == 0 || (std::abs(value) <= limit && std::fmod(value, 0x1p-4) == 0);
    };
    do
      code = random() % (1U << format.bits());
    while (!fits(format.valueOf(code)));

    // Where a lane has 32 bytes, they are two runs of 16, one from each half of the sum.
    unsigned perLane = form.depth * form.side / 64;
    unsigned run = perLane * format.bits() == 256 ? 16 : perLane, runs = 64 / form.side;
    unsigned lane = line + form.side * (k / run % runs), item = k % run + k / run / runs * run;
    for (unsigned bit = 0; bit < format.bits(); ++bit) {
      unsigned at = item * format.bits() + bit;
      uint32_t &word = registers[8 * factor + at / 32][lane];
      word = (word & ~(1U << at % 32)) | (code >> bit & 1) << at % 32;
    }
    return format.valueOf(code);
  }

  Form form;
  std::array<Format, 2> formats;
  unsigned height;
  std::mt19937 random;
  Registers registers{48, Words(64)};
  /// By line, and then by place in the sum.
  std::array<std::vector<double>, 2> values;
};

TEST(Mfma, SumsTheDeeperShapesOfCdna4) {
  constexpr Format f16{5, 10}, bf16{8, 7}, i8{0, 7}, fp8 = smallFormats[0], bf8 = smallFormats[1];
  for (const auto &[shape, a, b] :
       std::vector<std::tuple<std::string, Format, Format>>{{"f32_16x16x32_f16", f16, f16},
                                                            {"f32_32x32x16_f16", f16, f16},
                                                            {"f32_16x16x32_bf16", bf16, bf16},
                                                            {"f32_32x32x16_bf16", bf16, bf16},
                                                            {"i32_16x16x64_i8", i8, i8},
                                                            {"i32_32x32x32_i8", i8, i8},
                                                            {"f32_16x16x32_fp8_bf8", fp8, bf8},
                                                            {"f32_32x32x16_bf8_fp8", bf8, fp8}}) {
    std::string name = "v_mfma_" + shape;
    ExactProduct product(name, {a, b});
    product.check(name + product.operands);
  }
}

TEST(Mfma, SumsEachPairOfSmallFormatsWithAndWithoutScales) {
  for (std::string shape : {"f32_16x16x128_f8f6f4", "f32_32x32x64_f8f6f4"})
    for (unsigned pair = 0; pair < 25; ++pair) {
      std::string name = "v_mfma_" + shape;
      std::string formats = concat(" cbsz:", pair / 5, " blgp:", pair % 5);
      ExactProduct product(name, {smallFormats[pair / 5], smallFormats[pair % 5]});
      product.check(concat(name, product.operands, formats));

      // The scales cancel, but alone they would take a factor out of the range of an f32.
      unsigned first = pair % 4, second = pair / 4 % 4;
      int base = std::array{0, 20, 126, -126}[pair % 7 % 4];
      product.scale(0, first, base);
      product.scale(1, second, -base - 1);
      product.check(concat("v_mfma_scale_", shape, product.operands, ", v16, v17 op_sel:[",
                           first % 2, ",", second % 2, ",0] op_sel_hi:[", first / 2, ",",
                           second / 2, ",0]", formats));
    }
}

TEST(Mfma, TakesTheExponentOfAConstantScale) {
  ExactProduct product("v_mfma_f32_16x16x128_f8f6f4", {smallFormats[0], smallFormats[0]});
  product.multiplyFirstBy(4.0 * 0.5);
  // LLVM's assembler refuses these scales.
  product.check(".long 0xd3ac0000, 0x0001e0f6, 0xd3ad0820, 0x04821100");
}

/// Expects this in all sums, which are in v0 to v3.
void expectSums(const std::string &code, float expected, const Shape &shape = {}) {
  auto isExpected = [&](float sum) {
    return std::isnan(expected) ? std::isnan(sum) : sum == expected;
  };
  runOnRegisters(code, Registers(24, Words(64)), shape, [&](const Registers &after) {
    for (const Words &words : std::span(after).first(4))
      for (uint32_t word : words)
        ASSERT_THAT(std::bit_cast<float>(word), testing::ResultOf(isExpected, true));
  });
}

TEST(Mfma, GivesNaNForTheLastScale) {
  expectSums("v_mov_b32 v4, 255\n v_mov_b32 v5, 127\n"
             "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], 1.0, v4, v5 "
             "op_sel_hi:[0,0,0]",
             NAN, cdna4);
}

TEST(Mfma, IgnoresExecAndTheRoundingModeAndTakesAConstantAddend) {
  expectSums("v_mov_b32 v4, 0x39000000\n s_mov_b64 exec, 1\n"
             "v_mfma_f32_16x16x4_f32 v[0:3], v4, v4, 1.0",
             1, {.directives = ".amdhsa_float_round_mode_32 1"});
}

TEST(Mfma, FlushesOnlyFactorsOfF32) {
  const Shape flushing{.directives = ".amdhsa_float_denorm_mode_32 0\n"
                                     ".amdhsa_float_denorm_mode_16_64 0"};
  std::string factors = "v_mov_b32 v4, 1\n v_mov_b32 v6, 1.0\n v_mov_b32 v8, 0x3c00\n";
  expectSums(factors + "v_mfma_f32_16x16x4_f32 v[0:3], v4, v6, 0", 0x4p-149);
  expectSums(factors + "v_mfma_f32_16x16x4_f32 v[0:3], v4, v6, 3", 0x3p-149, flushing);
  expectSums(factors + "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[8:9], 0", 0x4p-24, flushing);
}

} // namespace
} // namespace tilecheck::emulator::amdgcn
