#include "emulator/amdgcn/alu/Opcodes.h"
#include "emulator/amdgcn/instructions/Bits.h"

#include "llvm/Support/MathExtras.h"

namespace tilecheck::emulator::amdgcn {
namespace {

constexpr U32 low24(U32 a) { return a & 0xffffff; }
constexpr I64 signed24(I32 a) { return a << 8 >> 8; }

template <typename T>
constexpr U32 saturated(I64 value) {
  return std::clamp<I64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

constexpr Flagged<U32> withCarry(U64 sum) {
  return {static_cast<U32>(sum), static_cast<U32>(sum >> 32) & 1};
}

template <typename T>
T median(T a, T b, T c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

U32 extractSigned(I32 a, U32 offset, U32 width) {
  U32 top = U32{1} << width % 32;
  return ((a >> offset % 32 & (top - 1)) ^ top / 2) - top / 2;
}

/// Selectors from 8 on give the sign of a half, and then zeros and ones.
U32 permuteBytes(U32 high, U32 low, U32 selectors) {
  U32 bytes = 0;
#pragma GCC unroll 4
  for (unsigned shift = 0; shift < 32; shift += 8) {
    U32 which = selectors >> shift & 0xff;
    U32 plain = (which < 4 ? low : high) >> which % 4 * 8;
    U32 sign = -((which < 10 ? low : high) >> (15 + which % 2 * 16) & 1);
    bytes |= ((which < 8 ? plain : which < 12 ? sign : -U32{which > 12}) & 0xff) << shift;
  }
  return bytes;
}

U32 lookUpBits(U32 a, U32 b, U32 c, U32 table) {
  U32 bits = 0;
#pragma GCC unroll 8
  for (U32 row = 0; row < 8; ++row)
    bits |= -(table >> row & 1) & (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return bits;
}

/// Of the parts of two words. `Word` says whether they have a sign.
template <typename Word, unsigned width>
U32 dot(Word a, Word b, U32 sum) {
#pragma GCC unroll 8
  for (unsigned shift = 0; shift < 32; shift += width)
    sum += static_cast<U32>(a << shift >> (32 - width)) * (b << shift >> (32 - width));
  return sum;
}

template <typename Part>
U32 shiftAndPack(I32 a, I32 b, U32 by) {
  return (saturated<Part>(a >> by % 32) & 0xff) | (saturated<Part>(b >> by % 32) & 0xff) << 8;
}

Flagged<U64> multiplyAdd(U32 a, U32 b, U64 c) {
  U64 sum = U64{a} * b + c;
  return {sum, sum < c};
}

/// The flag is the sign of the sum in 65 bits.
Flagged<U64> multiplyAddSigned(I32 a, I32 b, U64 c) {
  U64 product = I64{a} * b, sum = product + c;
  return {sum, static_cast<U32>((product ^ c) >> 63) ^ (sum < c)};
}

// clang-format off
constexpr Loop move       = loopOf([](U32 a) { return a; });
constexpr Loop add        = loopOf([](U32 a, U32 b) { return a + b; });
constexpr Loop subtract   = loopOf([](U32 a, U32 b) { return a - b; });
constexpr Loop takeFrom   = loopOf([](U32 a, U32 b) { return b - a; });
constexpr Loop multiply   = loopOf([](U32 a, U32 b) { return a * b; });
constexpr Loop mad        = loopOf([](U32 a, U32 b, U32 c) { return a * b + c; });
constexpr Loop minSigned  = loopOf([](I32 a, I32 b) { return std::min(a, b); });
constexpr Loop maxSigned  = loopOf([](I32 a, I32 b) { return std::max(a, b); });
constexpr Loop min3Signed = loopOf([](I32 a, I32 b, I32 c) { return std::min(std::min(a, b), c); });
constexpr Loop max3Signed = loopOf([](I32 a, I32 b, I32 c) { return std::max(std::max(a, b), c); });
constexpr Loop med3Signed = loopOf<median<I32>>();
constexpr Loop left16     = loopOf([](U32 by, U32 a) { return a << by % 16; });
constexpr Loop right16    = loopOf([](U32 by, I32 a) { return a >> by % 16; });

/// `Source` has the sign of `T`, and 32 bits.
template <typename T, typename Source>
constexpr Loop addTo      = loopOf([](Source a, Source b) { return saturated<T>(I64{a} + b); });
template <typename T, typename Source>
constexpr Loop subtractTo = loopOf([](Source a, Source b) { return saturated<T>(I64{a} - b); });
template <typename T, typename Source>
constexpr Loop takeFromTo = loopOf([](Source a, Source b) { return saturated<T>(I64{b} - a); });

} // namespace

Opcodes integerOpcodes() {
  return {
    {"v_mov_b32",           {"w:w",    move}},
    {"v_mov_b64",           {"q:q",    loopOf([](U64 a) { return a; })}},
    {"v_pk_mov_b32",        {"w:ww",   move}},
    {"v_accvgpr_read_b32",  {"w:w",    move}},
    {"v_accvgpr_write_b32", {"w:w",    move}},
    {"v_accvgpr_mov_b32",   {"w:w",    move}},
    {"v_cndmask_b32",       {"w:wwm",  loopOf([](U32 a, U32 b, U32 m) { return m != 0 ? b : a; })}},

    {"v_add_u32",           {"w:ww",   add,      addTo<U32, U32>}},
    {"v_sub_u32",           {"w:ww",   subtract, subtractTo<U32, U32>}},
    {"v_subrev_u32",        {"w:ww",   takeFrom, takeFromTo<U32, U32>}},
    {"v_add_i32",           {"w:ww",   add,      addTo<I32, I32>}},
    {"v_sub_i32",           {"w:ww",   subtract, subtractTo<I32, I32>}},
    {"v_add_u16",           {"u:uu",   add,      addTo<uint16_t, U32>}},
    {"v_sub_u16",           {"u:uu",   subtract, subtractTo<uint16_t, U32>}},
    {"v_subrev_u16",        {"u:uu",   takeFrom, takeFromTo<uint16_t, U32>}},
    {"v_add_i16",           {"U:ss",   add,      addTo<int16_t, I32>}},
    {"v_sub_i16",           {"U:ss",   subtract, subtractTo<int16_t, I32>}},
    {"v_pk_add_u16",        {"u:uu",   add,      addTo<uint16_t, U32>}},
    {"v_pk_sub_u16",        {"u:uu",   subtract, subtractTo<uint16_t, U32>}},
    {"v_pk_add_i16",        {"u:ss",   add,      addTo<int16_t, I32>}},
    {"v_pk_sub_i16",        {"u:ss",   subtract, subtractTo<int16_t, I32>}},
    {"v_add_co_u32",        {"wm:ww",  loopOf([](U32 a, U32 b) { return withCarry(U64{a} + b); })}},
    {"v_sub_co_u32",        {"wm:ww",  loopOf([](U32 a, U32 b) { return withCarry(U64{a} - b); })}},
    {"v_subrev_co_u32",     {"wm:ww",  loopOf([](U32 a, U32 b) { return withCarry(U64{b} - a); })}},
    {"v_addc_co_u32",       {"wm:wwm", loopOf([](U32 a, U32 b, U32 c) { return withCarry(U64{a} + b + c); })}},
    {"v_subb_co_u32",       {"wm:wwm", loopOf([](U32 a, U32 b, U32 c) { return withCarry(U64{a} - b - c); })}},
    {"v_subbrev_co_u32",    {"wm:wwm", loopOf([](U32 a, U32 b, U32 c) { return withCarry(U64{b} - a - c); })}},
    {"v_add3_u32",          {"w:www",  loopOf([](U32 a, U32 b, U32 c) { return a + b + c; })}},
    {"v_xad_u32",           {"w:www",  loopOf([](U32 a, U32 b, U32 c) { return (a ^ b) + c; })}},
    {"v_lshl_add_u32",      {"w:www",  loopOf([](U32 a, U32 by, U32 c) { return (a << by % 32) + c; })}},
    {"v_add_lshl_u32",      {"w:www",  loopOf([](U32 a, U32 b, U32 by) { return (a + b) << by % 32; })}},
    {"v_lshl_add_u64",      {"q:qwq",  loopOf([](U64 a, U32 by, U64 c) { return (a << by % 8) + c; })}},
    {"v_sad_u32",           {"w:www",  loopOf([](U32 a, U32 b, U32 c) { return (a > b ? a - b : b - a) + c; })}},

    {"v_mul_lo_u32",        {"w:ww",   multiply}},
    {"v_mul_lo_u16",        {"u:uu",   multiply}},
    {"v_pk_mul_lo_u16",     {"u:uu",   multiply}},
    {"v_mul_hi_u32",        {"w:ww",   loopOf([](U32 a, U32 b) -> U32 { return U64{a} * b >> 32; })}},
    {"v_mul_hi_i32",        {"w:ww",   loopOf([](I32 a, I32 b) -> U32 { return I64{a} * b >> 32; })}},
    {"v_mul_u32_u24",       {"w:ww",   loopOf([](U32 a, U32 b) { return low24(a) * low24(b); })}},
    {"v_mul_i32_i24",       {"w:ww",   loopOf([](I32 a, I32 b) -> U32 { return signed24(a) * signed24(b); })}},
    {"v_mul_hi_u32_u24",    {"w:ww",   loopOf([](U32 a, U32 b) -> U32 { return U64{low24(a)} * low24(b) >> 32; })}},
    {"v_mul_hi_i32_i24",    {"w:ww",   loopOf([](I32 a, I32 b) -> U32 { return signed24(a) * signed24(b) >> 32; })}},
    {"v_mad_u32_u24",       {"w:www",  loopOf([](U32 a, U32 b, U32 c) { return low24(a) * low24(b) + c; })}},
    {"v_mad_i32_i24",       {"w:www",  loopOf([](I32 a, I32 b, U32 c) -> U32 { return signed24(a) * signed24(b) + c; })}},
    {"v_mad_legacy_u16",    {"u:uuu",  mad}},
    {"v_mad_legacy_i16",    {"u:sss",  mad}},
    {"v_mad_u16",           {"U:uuu",  mad}},
    {"v_mad_i16",           {"U:sss",  mad}},
    {"v_pk_mad_u16",        {"u:uuu",  mad}},
    {"v_pk_mad_i16",        {"u:sss",  mad}},
    {"v_mad_u32_u16",       {"w:uuw",  mad}},
    {"v_mad_i32_i16",       {"w:ssw",  mad}},
    {"v_mad_u64_u32",       {"qm:wwq", loopOf<multiplyAdd>()}},
    {"v_mad_i64_i32",       {"qm:wwl", loopOf<multiplyAddSigned>()}},
    {"v_dot2_i32_i16",      {"w:www",  loopOf<dot<I32, 16>>()}},
    {"v_dot2c_i32_i16",     {"w:ww=",  loopOf<dot<I32, 16>>()}},
    {"v_dot2_u32_u16",      {"w:www",  loopOf<dot<U32, 16>>()}},
    {"v_dot4_i32_i8",       {"w:www",  loopOf<dot<I32, 8>>()}},
    {"v_dot4c_i32_i8",      {"w:ww=",  loopOf<dot<I32, 8>>()}},
    {"v_dot4_u32_u8",       {"w:www",  loopOf<dot<U32, 8>>()}},
    {"v_dot8_i32_i4",       {"w:www",  loopOf<dot<I32, 4>>()}},
    {"v_dot8c_i32_i4",      {"w:ww=",  loopOf<dot<I32, 4>>()}},
    {"v_dot8_u32_u4",       {"w:www",  loopOf<dot<U32, 4>>()}},

    // Numbers of 16 bits without a sign compare alike as signed words.
    {"v_min_u32",           {"w:ww",   loopOf([](U32 a, U32 b) { return std::min(a, b); })}},
    {"v_max_u32",           {"w:ww",   loopOf([](U32 a, U32 b) { return std::max(a, b); })}},
    {"v_min3_u32",          {"w:www",  loopOf([](U32 a, U32 b, U32 c) { return std::min(std::min(a, b), c); })}},
    {"v_max3_u32",          {"w:www",  loopOf([](U32 a, U32 b, U32 c) { return std::max(std::max(a, b), c); })}},
    {"v_med3_u32",          {"w:www",  loopOf<median<U32>>()}},
    {"v_min_i32",           {"w:ww",   minSigned}},  {"v_max_i32",    {"w:ww",  maxSigned}},
    {"v_min_i16",           {"u:ss",   minSigned}},  {"v_max_i16",    {"u:ss",  maxSigned}},
    {"v_min_u16",           {"u:uu",   minSigned}},  {"v_max_u16",    {"u:uu",  maxSigned}},
    {"v_pk_min_i16",        {"u:ss",   minSigned}},  {"v_pk_max_i16", {"u:ss",  maxSigned}},
    {"v_pk_min_u16",        {"u:uu",   minSigned}},  {"v_pk_max_u16", {"u:uu",  maxSigned}},
    {"v_min3_i32",          {"w:www",  min3Signed}}, {"v_max3_i32",   {"w:www", max3Signed}},
    {"v_min3_i16",          {"U:sss",  min3Signed}}, {"v_max3_i16",   {"U:sss", max3Signed}},
    {"v_min3_u16",          {"U:uuu",  min3Signed}}, {"v_max3_u16",   {"U:uuu", max3Signed}},
    {"v_med3_i32",          {"w:www",  med3Signed}},
    {"v_med3_i16",          {"U:sss",  med3Signed}},
    {"v_med3_u16",          {"U:uuu",  med3Signed}},

    {"v_not_b32",           {"w:w",    loopOf([](U32 a) { return ~a; })}},
    {"v_and_b32",           {"w:ww",   loopOf([](U32 a, U32 b) { return a & b; })}},
    {"v_or_b32",            {"w:ww",   loopOf([](U32 a, U32 b) { return a | b; })}},
    {"v_xor_b32",           {"w:ww",   loopOf([](U32 a, U32 b) { return a ^ b; })}},
    {"v_xnor_b32",          {"w:ww",   loopOf([](U32 a, U32 b) { return ~(a ^ b); })}},
    {"v_or3_b32",           {"w:www",  loopOf([](U32 a, U32 b, U32 c) { return a | b | c; })}},
    {"v_and_or_b32",        {"w:www",  loopOf([](U32 a, U32 b, U32 c) { return (a & b) | c; })}},
    {"v_lshl_or_b32",       {"w:www",  loopOf([](U32 a, U32 by, U32 c) { return a << by % 32 | c; })}},
    {"v_bfi_b32",           {"w:www",  loopOf([](U32 a, U32 b, U32 c) { return (a & b) | (~a & c); })}},
    {"v_bitop3_b32",        {"w:wwwc", loopOf<lookUpBits>()}},
    {"v_bitop3_b16",        {"U:uuuc", loopOf<lookUpBits>()}},
    {"v_lshlrev_b32",       {"w:ww",   loopOf([](U32 by, U32 a) { return a << by % 32; })}},
    {"v_lshrrev_b32",       {"w:ww",   loopOf([](U32 by, U32 a) { return a >> by % 32; })}},
    {"v_ashrrev_i32",       {"w:ww",   loopOf([](U32 by, I32 a) { return a >> by % 32; })}},
    {"v_lshlrev_b64",       {"q:wq",   loopOf([](U32 by, U64 a) { return a << by % 64; })}},
    {"v_lshrrev_b64",       {"q:wq",   loopOf([](U32 by, U64 a) { return a >> by % 64; })}},
    {"v_ashrrev_i64",       {"q:wl",   loopOf([](U32 by, I64 a) { return a >> by % 64; })}},
    {"v_lshlrev_b16",       {"u:uu",   left16}},     {"v_pk_lshlrev_b16", {"u:uu", left16}},
    {"v_lshrrev_b16",       {"u:uu",   right16}},    {"v_pk_lshrrev_b16", {"u:uu", right16}},
    {"v_ashrrev_i16",       {"u:us",   right16}},    {"v_pk_ashrrev_i16", {"u:us", right16}},
    {"v_alignbit_b32",      {"w:www",  loopOf([](U32 a, U32 b, U32 by) -> U32 { return (U64{a} << 32 | b) >> by % 32; })}},
    {"v_alignbyte_b32",     {"w:www",  loopOf([](U32 a, U32 b, U32 by) -> U32 { return (U64{a} << 32 | b) >> by % 4 * 8; })}},
    {"v_perm_b32",          {"w:www",  loopOf<permuteBytes>()}},
    {"v_bfe_u32",           {"w:www",  loopOf([](U32 a, U32 at, U32 width) { return a >> at % 32 & ((1U << width % 32) - 1); })}},
    {"v_bfe_i32",           {"w:www",  loopOf<extractSigned>()}},
    {"v_bfm_b32",           {"w:ww",   loopOf([](U32 width, U32 at) { return ((1U << width % 32) - 1) << at % 32; })}},
    {"v_bfrev_b32",         {"w:w",    loopOf<llvm::reverseBits<U32>>()}},
    {"v_bcnt_u32_b32",      {"w:ww",   loopOf([](U32 a, U32 b) { return std::popcount(a) + b; })}},
    {"v_ffbl_b32",          {"w:w",    loopOf<lowestOne<U32>>()}},
    {"v_ffbh_u32",          {"w:w",    loopOf<leadingZeros<U32>>()}},
    {"v_ffbh_i32",          {"w:w",    loopOf<leadingSigns<U32>>()}},

    {"v_cvt_pk_u16_u32",    {"w:ww",   loopOf([](U32 a, U32 b) { return saturated<uint16_t>(a) | saturated<uint16_t>(b) << 16; })}},
    {"v_cvt_pk_i16_i32",    {"w:ww",   loopOf([](I32 a, I32 b) { return (saturated<int16_t>(a) & 0xffff) | saturated<int16_t>(b) << 16; })}},
    {"v_sat_pk_u8_i16",     {"u:w",    loopOf([](I32 a) { return shiftAndPack<uint8_t>(a << 16, a, 16); })}},
    {"v_ashr_pk_i8_i32",    {"U:www",  loopOf<shiftAndPack<int8_t>>()}},
    {"v_ashr_pk_u8_i32",    {"U:www",  loopOf<shiftAndPack<uint8_t>>()}},
  };
}
// clang-format on

} // namespace tilecheck::emulator::amdgcn
