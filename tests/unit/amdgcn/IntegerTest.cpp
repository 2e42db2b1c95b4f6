// The integer instructions of the vector and the scalar unit, against the manual's definitions.
#include "support/Text.h"
#include "tests/unit/amdgcn/LaneChecks.h"

#include <gtest/gtest.h>

namespace tilecheck::emulator::amdgcn {
namespace {

using llvm::APInt;
using llvm::StringRef;

/// No sum or product of the operands overflows it.
__extension__ using Wide = __int128;

/// So many bits of `value`, from bit `first` on.
Wide field(Wide value, Wide first, Wide width) { return value >> first & ((Wide{1} << width) - 1); }
Wide withSign(Wide value, Wide width) {
  return width == 0 ? 0 : field(value, 0, width) - (field(value, width - 1, 1) << width);
}

/// As a name spells it: `u32`, `i24` or `b16`.
struct Type {
  explicit Type(StringRef name) : isSigned(name[0] == 'i') {
    name.drop_front().getAsInteger(10, width);
  }
  Wide read(Wide bits) const { return isSigned ? withSign(bits, width) : field(bits, 0, width); }
  Wide clamped(Wide value) const {
    Wide least = isSigned ? -(Wide{1} << (width - 1)) : 0;
    return std::clamp(value, least, least + (Wide{1} << width) - 1);
  }

  bool isSigned;
  unsigned width = 0;
};

llvm::SmallVector<StringRef> wordsOf(StringRef text) {
  llvm::SmallVector<StringRef> words;
  text.split(words, ' ');
  return words;
}

/// From the top, the number of bits that equal `bit`, or -1 if all do.
Wide leading(Wide value, unsigned width, Wide bit) {
  for (unsigned count = 0; count < width; ++count)
    if (field(value, width - 1 - count, 1) != bit)
      return count;
  return -1;
}
Wide reversed(Wide value, unsigned width) {
  return APInt(64, value).reverseBits().getZExtValue() >> (64 - width);
}
Wide ones(Wide value, unsigned width) { return std::popcount<uint64_t>(field(value, 0, width)); }

Wide permutedBytes(Wide high, Wide low, Wide selectors) {
  Wide bytes = 0, both = high << 32 | low;
  for (int i = 0; i < 32; i += 8) {
    Wide which = field(selectors, i, 8);
    bytes |= (which >= 13   ? 255
              : which == 12 ? 0
              : which >= 8  ? 255 * field(both, 16 * (which - 8) + 15, 1)
                            : field(both, 8 * which, 8))
             << i;
  }
  return bytes;
}

/// The sources have the type that ends the name, which has `w` bits.
struct Definition {
  StringRef names;
  unsigned sources;
  Wide (*rule)(Wide a, Wide b, Wide c, unsigned w);
};
#define RULE(...)                                                                                  \
  [](Wide a [[maybe_unused]], Wide b [[maybe_unused]], Wide c [[maybe_unused]],                    \
     unsigned w [[maybe_unused]]) -> Wide { return __VA_ARGS__; }

// clang-format off
const auto sums = std::to_array<Definition>({
    {"add_u32 add_i32 add_u16 add_i16 pk_add_u16 pk_add_i16", 2, RULE(a + b)},
    {"sub_u32 sub_i32 sub_u16 sub_i16 pk_sub_u16 pk_sub_i16", 2, RULE(a - b)},
    {"subrev_u32 subrev_u16", 2, RULE(b - a)},
});
const auto others = std::to_array<Definition>({
    {"mul_lo_u32 mul_lo_u16 pk_mul_lo_u16 mul_u32_u24 mul_i32_i24", 2, RULE(a * b)},
    {"mul_hi_u32 mul_hi_i32 mul_hi_u32_u24 mul_hi_i32_i24", 2, RULE(a * b >> 32)},
    {"mad_u16 mad_i16 mad_legacy_u16 mad_legacy_i16 pk_mad_u16 pk_mad_i16", 3, RULE(a * b + c)},
    {"min_u32 min_i32 min_u16 min_i16 pk_min_u16 pk_min_i16", 2, RULE(std::min(a, b))},
    {"max_u32 max_i32 max_u16 max_i16 pk_max_u16 pk_max_i16", 2, RULE(std::max(a, b))},
    {"min3_u32 min3_i32 min3_u16 min3_i16", 3, RULE(std::min({a, b, c}))},
    {"max3_u32 max3_i32 max3_u16 max3_i16", 3, RULE(std::max({a, b, c}))},
    {"med3_u32 med3_i32 med3_u16 med3_i16", 3, RULE(a + b + c - std::min({a, b, c}) - std::max({a, b, c}))},
    {"add3_u32", 3, RULE(a + b + c)},
    {"xad_u32", 3, RULE((a ^ b) + c)},
    {"sad_u32", 3, RULE(std::max(a, b) - std::min(a, b) + c)},
    {"lshl_add_u32", 3, RULE((a << (b & 31)) + c)},
    {"add_lshl_u32", 3, RULE((a + b) << (c & 31))},
    {"lshl_or_b32", 3, RULE(a << (b & 31) | c)},
    {"lshlrev_b32 lshlrev_b16 pk_lshlrev_b16", 2, RULE(b << (a & (w - 1)))},
    {"lshrrev_b32 lshrrev_b16 pk_lshrrev_b16 ashrrev_i32 ashrrev_i16 pk_ashrrev_i16", 2, RULE(b >> (a & (w - 1)))},
    {"not_b32", 1, RULE(~a)},
    {"and_b32", 2, RULE(a & b)},
    {"or_b32", 2, RULE(a | b)},
    {"xor_b32", 2, RULE(a ^ b)},
    {"xnor_b32", 2, RULE(~a ^ b)},
    {"or3_b32", 3, RULE(a | b | c)},
    {"and_or_b32", 3, RULE((a & b) | c)},
    {"bfi_b32", 3, RULE(c ^ (a & (b ^ c)))},
    {"bfe_u32", 3, RULE(field(a, b & 31, c & 31))},
    {"bfe_i32", 3, RULE(withSign(a >> (b & 31), c & 31))},
    {"bfm_b32", 2, RULE(field(-1, 0, a & 31) << (b & 31))},
    {"alignbit_b32", 3, RULE((a << 32 | b) >> (c & 31))},
    {"alignbyte_b32", 3, RULE((a << 32 | b) >> 8 * (c & 3))},
    {"perm_b32", 3, RULE(permutedBytes(a, b, c))},
    {"bfrev_b32", 1, RULE(reversed(a, w))},
    {"bcnt_u32_b32", 2, RULE(ones(a, w) + b)},
    {"ffbh_u32", 1, RULE(leading(a, w, 0))},
    {"ffbh_i32", 1, RULE(leading(a, w, a < 0))},
    {"ffbl_b32", 1, RULE(leading(reversed(a, w), w, 0))},
    {"cvt_pk_u16_u32", 2, RULE(Type("u16").clamped(b) << 16 | Type("u16").clamped(a))},
    {"cvt_pk_i16_i32", 2, RULE(Type("i16").clamped(b) << 16 | field(Type("i16").clamped(a), 0, 16))},
});
// clang-format on

void check(const Definition &definition, bool clamps) {
  for (StringRef name : wordsOf(definition.names)) {
    Type type(name.rsplit('_').second);
    // These came with `op_sel`, and keep the other half of the result's register.
    bool keepsHalf = !name.contains("legacy") &&
                     (definition.sources == 3 || name == "add_i16" || name == "sub_i16");
    std::string operands =
        StringRef(" v0, v2, v4, v6").take_front(3 + 4 * definition.sources).str();
    expectInLanes(concat("v_", name.str(), operands, clamps ? " clamp" : ""), [&](Lane &v) {
      auto at = [&](unsigned shift) {
        Wide value = definition.rule(type.read(v[2] >> shift), type.read(v[4] >> shift),
                                     type.read(v[6] >> shift), type.width);
        return static_cast<uint32_t>(clamps ? type.clamped(value) : value);
      };
      uint32_t high = name.starts_with("pk_") ? at(16) : keepsHalf ? v[0] >> 16 : 0;
      v[0] = type.width == 16 ? high << 16 | (at(0) & 0xffff) : at(0);
    });
  }
}

TEST(VectorIntegers, FollowTheManual) {
  for (const Definition &definition : llvm::concat<const Definition>(sums, others))
    check(definition, /*clamps=*/false);
}

TEST(VectorIntegers, SaturateWithClamp) {
  for (const Definition &definition : sums)
    check(definition, /*clamps=*/true);
}

TEST(VectorIntegers, AddProductsOfParts) {
  for (StringRef name : wordsOf("mad_u32_u24 mad_i32_i24 mad_u32_u16 mad_i32_i16 dot2_u32_u16 "
                                "dot2_i32_i16 dot2c_i32_i16 dot4_u32_u8 dot4_i32_i8 dot4c_i32_i8 "
                                "dot8_u32_u4 dot8_i32_i4 dot8c_i32_i4")) {
    Type type(name.rsplit('_').second);
    bool accumulates = name.contains('c');
    expectInLanes(concat("v_", name.str(), " v0, v2, v4", accumulates ? "" : ", v6"), [&](Lane &v) {
      v[0] = v[accumulates ? 0 : 6];
      for (unsigned shift = 0; shift < (name[0] == 'm' ? 1 : 32); shift += type.width)
        v[0] += type.read(v[2] >> shift) * type.read(v[4] >> shift);
    });
  }
}

TEST(VectorIntegers, CarryAndBorrow) {
  // The carry that comes in is the lowest bit of v6, and the one that goes out lands in v1.
  for (const auto &[name, rule] :
       std::initializer_list<std::pair<std::string, decltype(Definition::rule)>>{
           {"add", RULE(a + b)},
           {"sub", RULE(a - b)},
           {"subrev", RULE(b - a)},
           {"addc", RULE(a + b + c)},
           {"subb", RULE(a - b - c)},
           {"subbrev", RULE(b - a - c)}})
    for (std::string mask : {"vcc", "s[10:11]"}) {
      bool takesCarry = name == "addc" || name.starts_with("subb");
      expectInLanes(concat("v_and_b32 v1, 1, v6\n v_cmp_eq_u32 ", mask, ", 1, v1\n v_", name,
                           "_co_u32 v0, ", mask, ", v2, v4", takesCarry ? ", " + mask : "",
                           "\n v_cndmask_b32 v1, 0, 1, ", mask),
                    [&, rule = rule](Lane &v) {
                      Wide sum = rule(v[2], v[4], v[6] & 1, 32);
                      v[0] = sum;
                      v[1] = sum != v[0];
                    });
    }
}

TEST(VectorIntegers, WorkOnPairsOfRegisters) {
  for (StringRef name : {"u64_u32", "i64_i32"})
    expectInLanes(concat("v_mad_", name.str(), " v[0:1], vcc, v2, v4, v[6:7]\n",
                         "v_cndmask_b32 v3, 0, 1, vcc"),
                  [wide = Type(name.take_front(3)), narrow = Type(name.take_back(3))](Lane &v) {
                    Wide sum = narrow.read(v[2]) * narrow.read(v[4]) + wide.read(v.pair(6));
                    v.setPair(0, sum);
                    v[3] = field(sum, 64, 1);
                  });
  expectInLanes("v_lshl_add_u64 v[0:1], v[2:3], 3, v[6:7]",
                [](Lane &v) { v.setPair(0, v.pair(2) * 8 + v.pair(6)); });
  expectInLanes("v_lshlrev_b64 v[2:3], v4, v[2:3]",
                [](Lane &v) { v.setPair(2, v.pair(2) << (v[4] & 63)); });
  expectInLanes("v_lshrrev_b64 v[4:5], v4, v[2:3]",
                [](Lane &v) { v.setPair(4, v.pair(2) >> (v[4] & 63)); });
  expectInLanes("v_ashrrev_i64 v[0:1], v4, v[2:3]",
                [](Lane &v) { v.setPair(0, withSign(v.pair(2), 64) >> (v[4] & 63)); });
  expectInLanes("v_mov_b64 v[0:1], -7\n v_mov_b64 v[2:3], 0x80000000", [](Lane &v) {
    v.setPair(0, -7);
    v.setPair(2, 0x80000000);
  });
}

TEST(VectorIntegers, PackBytes) {
  auto pack = [](const Type &type, Wide low, Wide high) {
    return field(type.clamped(high), 0, 8) << 8 | field(type.clamped(low), 0, 8);
  };
  expectInLanes("v_sat_pk_u8_i16 v0, v2", [&](Lane &v) {
    v[0] = pack(Type("u8"), withSign(v[2], 16), withSign(v[2] >> 16, 16));
  });
  for (std::string type : {"u8", "i8"})
    expectInLanes(
        "v_ashr_pk_" + type + "_i32 v0, v2, v4, v6",
        [&](Lane &v) {
          v[0] = (v[0] & 0xffff0000) | pack(Type(type), withSign(v[2], 32) >> (v[6] & 31),
                                            withSign(v[4], 32) >> (v[6] & 31));
        },
        cdna4);
}

TEST(VectorIntegers, LookUpBitsInATable) {
  for (unsigned table : {0x01, 0x1b, 0x6c, 0xd2, 0xf8})
    for (unsigned width : {16, 32})
      expectInLanes(
          concat("v_bitop3_b", width, " v0, v2, v4, v6 bitop3:", table),
          [&](Lane &v) {
            for (unsigned i = 0; i < width; ++i) {
              Wide row = 4 * field(v[2], i, 1) + 2 * field(v[4], i, 1) + field(v[6], i, 1);
              v[0] = (v[0] & ~(1U << i)) | field(table, row, 1) << i;
            }
          },
          cdna4);
}

const auto relations = std::to_array<Definition>({{"lt", 2, RULE(a < b)},
                                                  {"eq", 2, RULE(a == b)},
                                                  {"le", 2, RULE(a <= b)},
                                                  {"gt", 2, RULE(a > b)},
                                                  {"ne", 2, RULE(a != b)},
                                                  {"ge", 2, RULE(a >= b)}});

TEST(VectorIntegers, Compare) {
  for (const Definition &relation : relations)
    for (StringRef name : wordsOf("u16 i16 u32 i32 u64 i64")) {
      Type type(name);
      unsigned words = type.width == 64 ? 2 : 1;
      expectInLanes(
          concat("v_cmp_", relation.names.str(), "_", name.str(), " vcc, ", vectorsFrom(2, words),
                 ", ", vectorsFrom(4, words), "\n v_cndmask_b32 v0, 0, 1, vcc"),
          [&](Lane &v) { v[0] = relation.rule(type.read(v.pair(2)), type.read(v.pair(4)), 0, 0); });
    }
}

TEST(VectorIntegers, GiveInactiveLanesNoResultAndAZeroInTheMask) {
  expectInLanes("v_cmpx_lt_u32 s[10:11], v2, v4\n s_mov_b64 vcc, -1\n"
                "v_sub_co_u32 v0, vcc, v2, v6\n s_mov_b64 exec, -1\n"
                "v_cndmask_b32 v1, 0, 1, vcc\n v_cndmask_b32 v3, 0, 1, s[10:11]",
                [](Lane &v) {
                  v[3] = v[2] < v[4];
                  v[1] = v[3] != 0 && v[2] < v[6];
                  v[0] = v[3] != 0 ? v[2] - v[6] : v[0];
                });
}

/// Runs `code` once for each lane, with its registers in s10 to s17 and the lowest bit of the last
/// in SCC. Afterwards that register is SCC.
void expectOfScalars(const std::string &code, const std::function<void(Lane &, bool &)> &rule) {
  std::string reads, writes;
  for (int i = 0; i < 8; ++i) {
    reads += concat("v_readlane_b32 s", 10 + i, ", v", i, ", m0\n");
    writes += concat("v_writelane_b32 v", i, ", s", 10 + i, ", m0\n");
  }
  expectInLanes(concat("s_mov_b32 m0, 0\n next:\n", reads, "s_bitcmp1_b32 s17, 0\n", code,
                       "\n s_cselect_b32 s17, 1, 0\n", writes,
                       "s_add_u32 m0, m0, 1\n s_cmp_lt_u32 m0, 64\n s_cbranch_scc1 next"),
                [&](Lane &s) {
                  bool scc = (s[7] & 1) != 0;
                  rule(s, scc);
                  s[7] = scc;
                });
}

/// What SCC becomes.
enum class Scc : uint8_t { Kept, NotZero, Overflow, FirstIsLess, FirstIsNoLess };

/// In these rules, `c` is SCC.
// clang-format off
const auto scalars = std::to_array<std::pair<Scc, Definition>>({
    {Scc::Overflow, {"add_u32 add_i32", 2, RULE(a + b)}},
    {Scc::Overflow, {"sub_u32 sub_i32", 2, RULE(a - b)}},
    {Scc::Overflow, {"addc_u32", 2, RULE(a + b + c)}},
    {Scc::Overflow, {"subb_u32", 2, RULE(a - b - c)}},
    {Scc::Overflow, {"lshl1_add_u32", 2, RULE(2 * a + b)}},
    {Scc::Overflow, {"lshl2_add_u32", 2, RULE(4 * a + b)}},
    {Scc::Overflow, {"lshl3_add_u32", 2, RULE(8 * a + b)}},
    {Scc::Overflow, {"lshl4_add_u32", 2, RULE(16 * a + b)}},
    {Scc::FirstIsLess, {"min_u32 min_i32", 2, RULE(std::min(a, b))}},
    {Scc::FirstIsNoLess, {"max_u32 max_i32", 2, RULE(std::max(a, b))}},
    {Scc::Kept, {"mul_i32", 2, RULE(a * b)}},
    {Scc::Kept, {"mul_hi_u32 mul_hi_i32", 2, RULE(a * b >> 32)}},
    {Scc::Kept, {"mov_b32 mov_b64 sext_i32_i8 sext_i32_i16", 1, RULE(a)}},
    {Scc::Kept, {"cselect_b32 cselect_b64", 2, RULE(c != 0 ? a : b)}},
    {Scc::Kept, {"brev_b32 brev_b64", 1, RULE(reversed(a, w))}},
    {Scc::Kept, {"bfm_b32", 2, RULE(field(-1, 0, a & 31) << (b & 31))}},
    {Scc::Kept, {"ff1_i32_b32 ff1_i32_b64", 1, RULE(leading(reversed(a, w), w, 0))}},
    {Scc::Kept, {"ff0_i32_b32 ff0_i32_b64", 1, RULE(leading(reversed(a, w), w, 1))}},
    {Scc::Kept, {"flbit_i32_b32 flbit_i32_b64 flbit_i32 flbit_i32_i64", 1, RULE(leading(a, w, a < 0))}},
    {Scc::NotZero, {"abs_i32", 1, RULE(std::max(a, -a))}},
    {Scc::NotZero, {"absdiff_i32", 2, RULE(std::max(withSign(a - b, 32), -withSign(a - b, 32)))}},
    {Scc::NotZero, {"bcnt1_i32_b32 bcnt1_i32_b64", 1, RULE(ones(a, w))}},
    {Scc::NotZero, {"bcnt0_i32_b32 bcnt0_i32_b64", 1, RULE(ones(~a, w))}},
    {Scc::NotZero, {"not_b32 not_b64", 1, RULE(~a)}},
    {Scc::NotZero, {"and_b32 and_b64", 2, RULE(a & b)}},
    {Scc::NotZero, {"or_b32 or_b64", 2, RULE(a | b)}},
    {Scc::NotZero, {"xor_b32 xor_b64", 2, RULE(a ^ b)}},
    {Scc::NotZero, {"nand_b32 nand_b64", 2, RULE(~a | ~b)}},
    {Scc::NotZero, {"nor_b32 nor_b64", 2, RULE(~a & ~b)}},
    {Scc::NotZero, {"xnor_b32 xnor_b64", 2, RULE(~a ^ b)}},
    {Scc::NotZero, {"andn2_b32 andn2_b64", 2, RULE(a & ~b)}},
    {Scc::NotZero, {"orn2_b32 orn2_b64", 2, RULE(a | ~b)}},
    {Scc::NotZero, {"lshl_b32 lshl_b64", 2, RULE(a << (b & (w - 1)))}},
    {Scc::NotZero, {"lshr_b32 lshr_b64 ashr_i32 ashr_i64", 2, RULE(a >> (b & (w - 1)))}},
    {Scc::NotZero, {"bfe_u32 bfe_u64", 2, RULE(field(a, b & (w - 1), std::min<Wide>(field(b, 16, 7), w)))}},
    {Scc::NotZero, {"bfe_i32 bfe_i64", 2, RULE(withSign(a >> (b & (w - 1)), std::min<Wide>(field(b, 16, 7), w)))}},
});
// clang-format on

TEST(ScalarIntegers, FollowTheManualWithScc) {
  for (const auto &each : scalars)
    for (StringRef name : wordsOf(each.second.names)) {
      Type type(name.rsplit('_').second);
      bool isWide = type.width == 64, hasWideResult = isWide && !name.contains("i32");
      bool takesCount = name.contains("sh") || name.starts_with("bfe");
      std::string second = isWide && !takesCount ? ", s[14:15]" : ", s14";
      std::string code =
          concat("s_", name.str(), hasWideResult ? " s[10:11]" : " s10",
                 isWide ? ", s[12:13]" : ", s12", each.second.sources == 2 ? second : "");
      expectOfScalars(code, [&](Lane &s, bool &scc) {
        Wide a = type.read(s.pair(2)), b = type.read(s.pair(4));
        Wide value = each.second.rule(a, b, scc, type.width);
        s[0] = value;
        s[1] = hasWideResult ? value >> 32 : s[1];
        switch (each.first) {
        case Scc::Kept: break;
        case Scc::NotZero: scc = field(value, 0, type.width) != 0; break;
        case Scc::Overflow: scc = value != type.read(value); break;
        case Scc::FirstIsLess: scc = a < b; break;
        case Scc::FirstIsNoLess: scc = a >= b; break;
        }
      });
    }
}

TEST(ScalarIntegers, CompareWithRegistersAndWithSixteenBits) {
  for (const Definition &relation : relations)
    for (std::string sign : {"u", "i"}) {
      std::string name =
          concat(relation.names == "ne" ? "lg" : relation.names.str(), "_", sign, "32");
      Type type(sign + "32");
      expectOfScalars("s_cmp_" + name + " s12, s14", [&](Lane &s, bool &scc) {
        scc = relation.rule(type.read(s[2]), type.read(s[4]), 0, 0) != 0;
      });
      expectOfScalars("s_cmpk_" + name + " s12, 0xffff", [&](Lane &s, bool &scc) {
        scc = relation.rule(type.read(s[2]), Type(sign + "16").read(0xffff), 0, 0) != 0;
      });
    }
  expectOfScalars("s_cmp_lg_u64 s[12:13], 0", [](Lane &s, bool &scc) { scc = s.pair(2) != 0; });
  expectOfScalars("s_bitcmp0_b64 s[12:13], s14",
                  [](Lane &s, bool &scc) { scc = field(s.pair(2), s[4] & 63, 1) == 0; });
}

TEST(ScalarIntegers, ChangeTheirDestination) {
  expectOfScalars("s_movk_i32 s11, 0x8001\n s_mulk_i32 s12, 0xfffd\n s_cmov_b32 s13, 9\n"
                  "s_bitset1_b32 s14, 33\n s_bitset0_b32 s15, 31\n s_addk_i32 s10, 0xfffe",
                  [](Lane &s, bool &scc) {
                    s = {s[0] - 2, 0xffff8001,     s[2] * -3, scc ? 9 : s[3],
                         s[4] | 2, s[5] << 1 >> 1, s[6]};
                    scc = s[0] >> 1 == 0x3fffffff;
                  });
  expectOfScalars("s_pack_ll_b32_b16 s10, s12, s14\n s_pack_lh_b32_b16 s11, s12, s14\n"
                  "s_pack_hh_b32_b16 s13, s12, s14",
                  [](Lane &s, bool &) {
                    s[0] = field(s[4], 0, 16) << 16 | field(s[2], 0, 16);
                    s[1] = field(s[4], 16, 16) << 16 | field(s[2], 0, 16);
                    s[3] = field(s[4], 16, 16) << 16 | field(s[2], 16, 16);
                  });
}

TEST(ScalarIntegers, SaveExec) {
  for (const Definition &each : std::to_array<Definition>({{"and", 2, RULE(a & b)},
                                                           {"or", 2, RULE(a | b)},
                                                           {"xor", 2, RULE(a ^ b)},
                                                           {"andn1", 2, RULE(~a & b)},
                                                           {"andn2", 2, RULE(a & ~b)},
                                                           {"orn2", 2, RULE(a | ~b)}}))
    expectOfScalars(concat("s_mov_b64 exec, s[14:15]\n s_", each.names.str(),
                           "_saveexec_b64 s[12:13], s[12:13]\n s_mov_b64 s[10:11], exec"),
                    [&](Lane &s, bool &scc) {
                      s.setPair(0, each.rule(s.pair(2), s.pair(4), 0, 0));
                      s.setPair(2, s.pair(4));
                      scc = s.pair(0) != 0;
                    });
}

#undef RULE

} // namespace
} // namespace tilecheck::emulator::amdgcn
