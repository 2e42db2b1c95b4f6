// Reading, decoding and running PTX, as an emulator would use them.
#include "emulator/ptx/lanes/Decoder.h"
#include "emulator/ptx/lanes/Execute.h"

#include <gmock/gmock.h>

#include <bit>
#include <numeric>

namespace tilecheck::emulator::ptx {
namespace {

using testing::HasSubstr;

std::vector<Statement> read(std::string_view text) {
  Result<std::vector<Statement>> statements = readStatements(text);
  EXPECT_TRUE(statements) << text;
  return statements ? *statements : std::vector<Statement>();
}

/// Runs `text` with the lane's number in the 32-bit register `lane`, and gives the 64-bit register
/// `out`, which starts as zero.
Result<WarpRegister> run(std::string_view text, uint32_t active = ~uint32_t{0}) {
  Decoder decoder;
  uint32_t lane = decoder.declare("lane", 32);
  uint32_t out = decoder.declare("out", 64);
  Result<std::vector<Statement>> statements = readStatements(text);
  TILECHECK_TRY(statements);
  std::vector<Operation> code;
  for (const Statement &statement : *statements)
    TILECHECK_TRY(decoder.decode(statement, code));
  TILECHECK_TRY(decoder.finish());
  std::vector<WarpRegister> registers(decoder.registerCount());
  std::iota(registers[lane].begin(), registers[lane].end(), 0);
  for (const Operation &operation : code)
    execute(operation, registers, active);
  return registers[out];
}

uint64_t valueOf(std::string_view text) {
  Result<WarpRegister> out = run(text);
  EXPECT_TRUE(out) << out.failure().message;
  return out ? out->front() : ~uint64_t{0};
}

TEST(Reader, ReadsEachKindOfStatementWithItsLine) {
  std::vector<Statement> statements = read("\t.version 8.7\r\n"
                                           "{ .reg.b32 %r<12>, t; // a comment; with a semicolon\n"
                                           "/* two\n lines */ $L__top:\n"
                                           "@!%p1 ld.shared::cta .v2.b32 {%r1, _}, [base + -8];\n"
                                           "setp.lt.f16x2 p|q, a, b;; }");
  using enum Statement::Kind;
  std::vector<std::tuple<Statement::Kind, unsigned, std::string>> expected{
      {Directive, 1, ".version"},
      {OpenScope, 2, ""},
      {Registers, 2, ".b32"},
      {Label, 4, "$L__top"},
      {Instruction, 5, "ld.shared::cta.v2.b32"},
      {Instruction, 6, "setp.lt.f16x2"},
      {CloseScope, 6, ""}};
  ASSERT_EQ(statements.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_EQ(std::tuple(statements[i].kind, statements[i].line, statements[i].name), expected[i]);

  EXPECT_EQ(statements[2].operands[0].bits, 12);
  const Statement &load = statements[4];
  EXPECT_TRUE(load.guard && load.guard->name == "%p1" && load.guard->isNegated);
  EXPECT_EQ(load.operands[0].kind, Term::Kind::Vector);
  EXPECT_EQ(load.operands[1].kind, Term::Kind::Address);
  EXPECT_EQ(load.operands[1].parts[1].bits, -8);
  EXPECT_EQ(statements[5].operands[0].parts[1].name, "q");
}

TEST(Reader, ReadsNumbersInEveryBase) {
  std::vector<uint64_t> bits;
  std::vector<Statement> statements =
      read("x 42, 0x2A, 052, 0b101010, 42U, -1, ~0, 0F3f800000, -0d3FF0000000000000, 1.5e+1, .5;");
  for (const Term &term : statements.at(0).operands)
    bits.push_back(term.bits);
  EXPECT_THAT(bits, testing::ElementsAre(42, 42, 42, 42, 42, ~0ULL, ~0ULL, 0x3f800000,
                                         std::bit_cast<uint64_t>(-1.0),
                                         std::bit_cast<uint64_t>(15.0), 0x3fe0000000000000));
}

TEST(Decoder, NamesWhatItRefuses) {
  for (const auto &[text, expected] : std::initializer_list<std::pair<std::string, const char *>>{
           {"ld.global.b32 lane, [out];", "`ld.global.b32`: it is not a per-lane instruction"},
           {"shfl.sync.bfly.b32 lane, lane, 1, 31, -1;", "`shfl.sync.bfly.b32`"},
           {"add.cc.u16 lane, lane, 1;", "`add.cc.u16`"},
           {"prmt.b32.f8e lane, lane, lane, 1;", "`prmt.b32.f8e`"},
           {"cvt.rs.f16x2.f32 lane, lane, lane, lane;", "`cvt.rs.f16x2.f32`"},
           {"cvt.s32.f32 lane, lane;", "`cvt.s32.f32`"},
           {"mul.s32 lane, lane, 2;", "`mul.s32`"},
           {"dp4a.f32.s32 lane, lane, lane, lane;", "`dp4a.f32.s32`"},
           {"add.s32 lane, lane;", "3 operands"},
           {"mov.b32 lane, %tid.x;", "`%tid.x` is not a known register"},
           {".reg .b32 r<2>; mov.b32 r2, 0;", "`r2` is not a known register"},
           {"{ .reg .b32 t; } mov.b32 t, 0;", "`t` is not a known register"},
           {"mov.b64 out, lane;", "`lane` has 32 bits"},
           {"@lane mov.b32 lane, 0;", "`lane` has 32 bits"},
           {"mov.b32 1, lane;", "destination"},
           {"mov.b32 lane, {1, 2, 3};", "vector"},
           {"add.f32 lane, lane, 1;", "constant"},
           {"top: bra top;", "label `top`"},
           {".shared .b32 x;", "directive `.shared`"},
           {".reg .v2 .b32 v;", "`.v2.b32`"},
           {"}", "has no `{`"},
           {"{", "has no `}`"},
           {std::string(100000, '{'), "limit"},
           {"mov.b32 lane, 1 << 4;", "cannot read the PTX statement `mov.b32 lane, 1 << 4`"},
           {"mov.b32 lane, 99999999999999999999;", "cannot read"},
           {"mov.b32 lane, 1", "cannot read"},
           {"/* open", "cannot read"},
           {"\x1b[2J", "\\x1b"},
       }) {
    Result<WarpRegister> result = run(text);
    ASSERT_FALSE(result) << text;
    EXPECT_EQ(result.failure().kind, Failure::Kind::Inconclusive);
    EXPECT_THAT(result.failure().message, HasSubstr(expected));
  }
}

TEST(Decoder, InnerDeclarationsHideOuterOnes) {
  EXPECT_EQ(valueOf(".reg .b32 r<4000000000>; mov.b32 r3999999999, 5; mov.b32 r1, 1;"
                    "{ .reg .b32 r1; mov.b32 r1, 2; add.s32 r3999999999, r3999999999, r1; }"
                    "mov.b64 out, {r1, r3999999999};"),
            0x700000001);
}

TEST(Decoder, AnInstructionReadsBeforeItWrites) {
  EXPECT_EQ(valueOf(".reg .b32 t; mov.b32 t, 0f40000000; cvt.rn.bf16x2.f32 t, t, 1.0;"
                    "cvt.u64.u32 out, t;"),
            0x40003f80);
  EXPECT_EQ(valueOf(".reg .pred p, q; mov.pred p, 1; @p setp.eq.s32 p|q, 1, 2;"
                    "selp.b64 out, 7, 8, q;"),
            7);
}

TEST(Execute, WritesOnlyActiveLanesThatPassTheGuard) {
  Result<WarpRegister> out =
      run(".reg .pred p; setp.lt.u32 p, lane, 20; @!p mul.wide.s32 out, lane, -3;", 0x55555555);
  ASSERT_TRUE(out);
  for (int lane = 0; lane < 32; ++lane)
    EXPECT_EQ(static_cast<int64_t>((*out)[lane]), lane >= 20 && lane % 2 == 0 ? -3 * lane : 0);
}

TEST(Execute, RoundsAnFmaOnce) {
  // 17 * 17 lies halfway between the bf16 numbers 288 and 290, and the addend is 2^-100.
  EXPECT_EQ(valueOf(".reg .b16 a, c; mov.b16 a, 0x4188; mov.b16 c, 0x0d80;"
                    "fma.rn.bf16 a, a, a, c; cvt.rzi.u64.bf16 out, a;"),
            290);
}

// The forms below need a newer GPU than the recorded one, so their values come from the formats.

TEST(Execute, ConvertsToAndFromE2M1) {
  auto packed = [](const std::string &operands) {
    return valueOf(".reg .b8 b; cvt.rn.satfinite.e2m1x2.f32 b, " + operands +
                   "; cvt.u64.u8 out, b;");
  };
  EXPECT_EQ(packed("0.25, 0.75"), 0x02);
  EXPECT_EQ(packed("2.5, -5.0"), 0x4e);
  EXPECT_EQ(packed("-100.0, 0f7F800000"), 0xf7);
  EXPECT_EQ(valueOf(".reg .b8 b; .reg .f16x2 h; cvt.u8.u32 b, 0xf1; cvt.rn.f16x2.e2m1x2 h, b;"
                    "cvt.u64.u32 out, h;"),
            0xc6003800);
}

TEST(Execute, ConvertsToAndFromScales) {
  auto packed = [](const std::string &modifiers, const std::string &operands) {
    return valueOf(".reg .b16 h; cvt." + modifiers + ".ue8m0x2.f32 h, " + operands +
                   "; cvt.u64.u16 out, h;");
  };
  EXPECT_EQ(packed("rp.satfinite", "1.0, 0f3F800001"), 0x7f80);
  EXPECT_EQ(packed("rz", "1.99, 0.0"), 0x7f00);
  EXPECT_EQ(packed("rp", "0f00400000, 0f00400001"), 0x0001);
  EXPECT_EQ(packed("rp", "3e38, 0f7FC00000"), 0xffff);
  EXPECT_EQ(packed("rp.satfinite", "3e38, 0f7FC00000"), 0xfeff);
  EXPECT_EQ(valueOf(".reg .b32 w; cvt.rn.bf16x2.ue8m0x2 w, 0x8000; cvt.u64.u32 out, w;"),
            0x40000040);
}

TEST(Execute, ComputesPairsOfF32) {
  EXPECT_EQ(valueOf(".reg .b64 a, b; mov.b64 a, {0f40000000, 0f40400000};"
                    "add.f32x2 b, a, a; fma.rn.f32x2 out, a, b, a;"),
            uint64_t{std::bit_cast<uint32_t>(21.0F)} << 32 | std::bit_cast<uint32_t>(10.0F));
}

} // namespace
} // namespace tilecheck::emulator::ptx
