// The loops of row code against the scalar rules of `execute`, for every form of instruction.
#include "emulator/ptx/rows/RowCode.h"
#include "emulator/ptx/lanes/Decoder.h"
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gtest/gtest.h>

#include <random>

namespace tilecheck::emulator::ptx {
namespace {

using Words = std::initializer_list<const char *>;

std::vector<std::string> allForms() {
  Words types{"pred", "u8",  "s8",    "u16",  "s16",    "s16x2", "u32", "s32",    "u64",
              "s64",  "f16", "f16x2", "bf16", "bf16x2", "f32",   "f64", "e4m3x2", "e5m2x2"};
  Words modifiers{"",        ".ftz",          ".sat",    ".lo",     ".hi",     ".wide",
                  ".NaN",    ".rn",           ".rz",     ".rn.ftz", ".rm.ftz", ".rp",
                  ".rn.sat", ".rn.satfinite", ".rni",    ".rzi",    ".rmi",    ".rpi.ftz",
                  ".lt",     ".geu.ftz",      ".ne.and", ".eq"};
  std::vector<std::string> forms;
  auto add = [&](const std::string &name) {
    if (findForm(name))
      forms.push_back(name);
  };
  for (const char *modifier : modifiers)
    for (const char *type : types) {
      for (const char *mnemonic : {"mov", "selp", "and", "or",  "xor",  "not", "shl", "shr", "prmt",
                                   "bfe", "popc", "add", "sub", "mul",  "mad", "fma", "div", "rem",
                                   "abs", "neg",  "min", "max", "setp", "rcp", "sqrt"})
        add(concat(mnemonic, modifier, ".", type));
      for (const char *from : types)
        add(concat("cvt", modifier, ".", type, ".", from));
    }
  return forms;
}

/// Mostly near the ends of the type's range, ties and powers of two.
uint64_t randomElement(Type type, std::mt19937_64 &random) {
  unsigned width = type.width();
  uint64_t nudge = random() % 3 - 1;
  switch (random() % 6) {
  case 0: return random();
  case 1: return random() % 70 - 3;
  case 2: return (uint64_t{1} << random() % width) + nudge;
  case 3: return (random() << random() % width) + nudge;
  default: break;
  }
  if (!type.isFloat())
    return random() >> random() % 64;
  constexpr std::array numbers{0.0,     1.0,     0.5,      2.5,     448.0,   65520.0, 0x1p31,
                               0x1p-14, 0x1p-25, 0x1p-126, 0x1p-63, 0x1p128, HUGE_VAL};
  double number = numbers[random() % numbers.size()] * (random() % 2 == 0 ? 1 : -1);
  return encodeFloat(roundTo(number, type.scalar), type.scalar) + nudge;
}

/// `statement` has the registers `d` and `s0` to `s3` of `types`, and the predicate `p`.
void compare(const std::string &statement, std::vector<PackedType> types, std::mt19937_64 &random) {
  Decoder decoder;
  for (size_t i = 0; i < types.size(); ++i)
    decoder.declare(i == 0 ? "d" : concat("s", i - 1), types[i].width());
  decoder.declare("p", 1);
  std::vector<Operation> operations;
  Result<std::vector<Statement>> read = readStatements(statement);
  ASSERT_TRUE(read) << statement;
  if (!decoder.decode(read->front(), operations))
    return;
  std::vector<uint8_t> widths;
  std::vector<Operand> wholes;
  for (uint32_t index = 0; index < decoder.registerCount(); ++index) {
    widths.push_back(decoder.widthOf(index));
    wholes.push_back(
        {findType(widths.back() == 1 ? "pred" : concat("b", +widths.back()))->element, index});
  }
  types.resize(widths.size(), {{Scalar::I64}});
  RowCode code(operations, widths);
  std::vector<Row> rows(2 * code.registerCount());
  Registers registers(rows.data(), code.registerCount());
  code.setConstants(registers);

  forEachVectors([&] {
    for (uint32_t active : {allLanes, allLanes, allLanes, static_cast<uint32_t>(random())}) {
      std::vector<WarpRegister> before(widths.size());
      for (size_t index = 0; index < widths.size(); ++index) {
        Type type = types[index].element;
        for (uint64_t &bits : before[index])
          bits = zeroExtend(randomElement(type, random), type.width()) |
                 (type.width() < 64 ? randomElement(type, random) << type.width() : 0);
        registers.write(wholes[index], before[index], allLanes);
      }
      std::vector<WarpRegister> expected = before;
      for (const Operation &operation : operations)
        execute(operation, expected, active);
      code.run(0, operations.size(), registers, active);
      for (const Operand &whole : wholes) {
        WarpRegister actual = registers.read(whole), wanted = ptx::read(whole, expected);
        size_t lane = std::ranges::mismatch(actual, wanted).in1 - actual.begin();
        ASSERT_EQ(lane, warpSize) << statement << std::hex << " gives " << actual[lane] << ", not "
                                  << wanted[lane] << ", for " << before[1][lane] << " and "
                                  << before[2][lane];
      }
    }
  });
}

TEST(RowCode, GivesWhatTheScalarRulesGive) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::mt19937_64 random;
  std::vector<std::string> forms = allForms();
  EXPECT_GT(forms.size(), 1000);
  for (const std::string &name : forms) {
    Form form = findForm(name).value();
    std::vector types{form.result};
    std::string operands;
    for (PackedType type : form.sources) {
      operands += concat(type.width() == 1 && random() % 2 == 0 ? ", !s" : ", s", types.size() - 1);
      types.push_back(type);
    }
    compare(concat(name, " d", operands, ";"), types, random);
    // With a guard, and into a source or a wider register.
    if (form.result.width() > 1)
      types[0] = {{Scalar::I64}};
    compare(concat("@!p ", name, random() % 2 == 0 ? " d" : " s0", operands, ";"), types, random);
  }
}

TEST(RowCode, TakesFieldsAndConstants) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::mt19937_64 random;
  PackedType half{{Scalar::I16}}, word{{Scalar::I32}};
  for (const char *statement :
       {"mov.b64 d, {s0, s1};", "mov.b64 d, {s2, s3, 7, s2};", "mov.b64 {s0, s1}, d;",
        "mov.b64 {s2, _, _, s3}, d;", "@p mov.b32 {s2, s3}, s0;", "mov.b32 s0, {s3, s2};",
        "bfe.u32 s0, s1, 5, 3;", "bfe.s32 s0, s1, 8, 24;", "bfe.s32 s0, s1, 30, 4;",
        "add.s64 d, d, -5;", "shr.s16 s2, s3, 3;", "mov.pred p, -1;", "add.f32x2 d, d, d;",
        "mad.wide.s16 s0, s2, -3, s1;", "addc.cc.u32 s0, s0, s1;"})
    compare(statement, {{{Scalar::I64}}, word, word, half, half}, random);
}

} // namespace
} // namespace tilecheck::emulator::ptx
