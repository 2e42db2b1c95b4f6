#include "emulator/amdgcn/alu/FloatRules.h"

namespace tilecheck::emulator::amdgcn {
namespace {

// An f32 has more than twice the digits of an f16, so rounding a sum or a product twice does no
// harm.
// clang-format off
constexpr Loop same     = loopOf([](float a) { return a; });
constexpr Loop add      = loopOf([](float a, float b) { return a + b; });
constexpr Loop subtract = loopOf([](float a, float b) { return a - b; });
constexpr Loop takeFrom = loopOf([](float a, float b) { return b - a; });
constexpr Loop multiply = loopOf([](float a, float b) { return a * b; });
constexpr Loop fma32    = loopOf([](float a, float b, float c) { return std::fma(a, b, c); });
constexpr Loop fma64    = loopOf([](double a, double b, double c) { return std::fma(a, b, c); });
constexpr Loop fma16    = loopOf([](float a, float b, float c) { return roundedToOdd(double{a} * b + c); });
constexpr Loop min      = loopOf<extreme<float, false>>();
constexpr Loop max      = loopOf<extreme<float, true>>();
constexpr Loop min3     = loopOf<extremeOfThree<false>>();
constexpr Loop max3     = loopOf<extremeOfThree<true>>();
constexpr Loop minimum3 = loopOf<extremeOfThree<false, true>>();
constexpr Loop maximum3 = loopOf<extremeOfThree<true, true>>();
constexpr Loop trunc    = loopOf([](float a) { return std::trunc(a); });
constexpr Loop floor    = loopOf([](float a) { return std::floor(a); });
constexpr Loop ceil     = loopOf([](float a) { return std::ceil(a); });
constexpr Loop nearest  = loopOf([](float a) { return __builtin_roundevenf(a); });
constexpr Loop binade   = loopOf([](float a) { return binadeOf(a); });
constexpr Loop mantissa = loopOf([](float a) { return scaled(a, -binadeOf(a)); });
constexpr Loop fixUp    = loopOf<fixUpDivision<float>>();
constexpr Loop inverse  = loopOf([](float a) { return flushed(1 / flushed(a)); });
constexpr Loop rsq      = loopOf([](float a) -> float { return 1 / std::sqrt(double{flushed(a)}); });
constexpr Loop ofSigned = loopOf([](I32 a) -> float { return a; });
template <unsigned shift>
constexpr Loop ofByte   = loopOf([](I32 a) -> float { return a >> shift & 0xff; });

} // namespace

Opcodes floatOpcodes() {
  return {
    {"v_add_f32",       {"f:ff",  add}},      {"v_add_f16",       {"h:hh",  add}},
    {"v_sub_f32",       {"f:ff",  subtract}}, {"v_sub_f16",       {"h:hh",  subtract}},
    {"v_subrev_f32",    {"f:ff",  takeFrom}}, {"v_subrev_f16",    {"h:hh",  takeFrom}},
    {"v_mul_f32",       {"f:ff",  multiply}}, {"v_mul_f16",       {"h:hh",  multiply}},
    {"v_fma_f32",       {"f:fff", fma32}},    {"v_fma_f16",       {"H:hhh", fma16}},
    {"v_fmac_f32",      {"f:ff=", fma32}},    {"v_fma_legacy_f16", {"h:hhh", fma16}},
    {"v_fmaak_f32",     {"f:fff", fma32}},    {"v_fmamk_f32",     {"f:fff", fma32}},
    {"v_pk_add_f32",    {"f:ff",  add}},      {"v_pk_add_f16",    {"h:hh",  add}},
    {"v_pk_mul_f32",    {"f:ff",  multiply}}, {"v_pk_mul_f16",    {"h:hh",  multiply}},
    {"v_pk_fma_f32",    {"f:fff", fma32}},    {"v_pk_fma_f16",    {"h:hhh", fma16}},
    {"v_fma_mix_f32",   {"f:fff", fma32}},
    {"v_fma_mixlo_f16", {"H:fff", fma32}},    {"v_fma_mixhi_f16", {"H:fff", fma32}},
    {"v_add_f64",       {"d:dd",  loopOf([](double a, double b) { return a + b; })}},
    {"v_mul_f64",       {"d:dd",  loopOf([](double a, double b) { return a * b; })}},
    {"v_fma_f64",       {"d:ddd", fma64}},    {"v_fmac_f64",      {"d:dd=", fma64}},
    {"v_dot2_f32_f16",  {"f:xxf", loopOf<dotOfPairs<-14>>()}},
    {"v_dot2c_f32_f16", {"f:xx=", loopOf<dotOfPairs<-14>>()}},
    {"v_dot2_f32_bf16", {"f:yyf", loopOf<dotOfPairs<-126>>()}},
    {"v_dot2c_f32_bf16", {"f:yy=", loopOf<dotOfPairs<-126>>()}},

    {"v_min_f32",       {"f:ff",  min}},      {"v_max_f32",       {"f:ff",  max}},
    {"v_min_f16",       {"h:hh",  min}},      {"v_max_f16",       {"h:hh",  max}},
    {"v_pk_min_f16",    {"h:hh",  min}},      {"v_pk_max_f16",    {"h:hh",  max}},
    {"v_min3_f32",      {"f:fff", min3}},     {"v_max3_f32",      {"f:fff", max3}},
    {"v_min3_f16",      {"H:hhh", min3}},     {"v_max3_f16",      {"H:hhh", max3}},
    {"v_minimum3_f32",  {"f:fff", minimum3}}, {"v_maximum3_f32",  {"f:fff", maximum3}},
    {"v_pk_minimum3_f16", {"h:hhh", minimum3}}, {"v_pk_maximum3_f16", {"h:hhh", maximum3}},
    {"v_med3_f32",      {"f:fff", loopOf<medianOfThree>()}},
    {"v_med3_f16",      {"H:hhh", loopOf<medianOfThree>()}},
    {"v_min_f64",       {"d:dd",  loopOf<extreme<double, false>>()}},
    {"v_max_f64",       {"d:dd",  loopOf<extreme<double, true>>()}},

    {"v_trunc_f32",     {"f:f",   trunc}},    {"v_trunc_f16",     {"h:h",   trunc}},
    {"v_floor_f32",     {"f:f",   floor}},    {"v_floor_f16",     {"h:h",   floor}},
    {"v_ceil_f32",      {"f:f",   ceil}},     {"v_ceil_f16",      {"h:h",   ceil}},
    {"v_rndne_f32",     {"f:f",   nearest}},  {"v_rndne_f16",     {"h:h",   nearest}},
    {"v_trunc_f64",     {"d:d",   loopOf([](double a) { return std::trunc(a); })}},
    {"v_floor_f64",     {"d:d",   loopOf([](double a) { return std::floor(a); })}},
    {"v_ceil_f64",      {"d:d",   loopOf([](double a) { return std::ceil(a); })}},
    {"v_rndne_f64",     {"d:d",   loopOf([](double a) { return __builtin_roundeven(a); })}},
    {"v_fract_f16",     {"h:h",   loopOf<fractionOf<float, 11>>()}},
    {"v_fract_f32",     {"f:f",   loopOf<fractionOf<float>>()}},
    {"v_fract_f64",     {"d:d",   loopOf<fractionOf<double>>()}},
    {"v_frexp_exp_i32_f32", {"w:f", binade}},   {"v_frexp_exp_i16_f16", {"u:h", binade}},
    {"v_frexp_mant_f32",    {"f:f", mantissa}}, {"v_frexp_mant_f16",    {"h:h", mantissa}},
    {"v_frexp_exp_i32_f64", {"w:d", loopOf([](double a) { return binadeOf(a); })}},
    {"v_frexp_mant_f64",    {"d:d", loopOf([](double a) { return std::ldexp(a, -binadeOf(a)); })}},
    {"v_ldexp_f32",     {"f:fw",  loopOf<scaled>()}},
    {"v_ldexp_f16",     {"h:hs",  loopOf<scaled>()}},
    {"v_ldexp_f64",     {"d:dw",  loopOf([](double a, I32 by) { return std::ldexp(a, by); })}},

    {"v_div_scale_f32", {"fm:fff", loopOf<scaleForDivision<float>>()}},
    {"v_div_scale_f64", {"dm:ddd", loopOf<scaleForDivision<double>>()}},
    {"v_div_fmas_f32",  {"f:fffv", loopOf<finishDivision>()}},
    {"v_div_fmas_f64",  {"d:dddv", loopOf<finishWideDivision>()}},
    {"v_div_fixup_f32", {"f:fff",  fixUp}},
    {"v_div_fixup_f16", {"H:hhh",  fixUp}},   {"v_div_fixup_legacy_f16", {"h:hhh", fixUp}},
    {"v_div_fixup_f64", {"d:ddd",  loopOf<fixUpDivision<double>>()}},
    {"v_trig_preop_f64", {"d:dw",  loopOf<segmentOfTwoOverPi>()}},

    {"v_rcp_f32",       {"f:f",   inverse}},  {"v_rcp_f16",       {"h:h",   inverse}},
    {"v_rcp_iflag_f32", {"f:f",   inverse}},
    {"v_rsq_f32",       {"f:f",   rsq}},      {"v_rsq_f16",       {"h:h",   rsq}},
    {"v_exp_f32",       {"f:f",   loopOf<estimateExp2>()}},   {"v_exp_f16", {"h:h", loopOf<estimateExp2>()}},
    {"v_log_f32",       {"f:f",   loopOf<estimateLog2>()}},   {"v_log_f16", {"h:h", loopOf<estimateLog2>()}},
    {"v_sin_f32",       {"f:f",   loopOf<estimateSine>()}},   {"v_sin_f16", {"h:h", loopOf<estimateSine>()}},
    {"v_cos_f32",       {"f:f",   loopOf<estimateCosine>()}}, {"v_cos_f16", {"h:h", loopOf<estimateCosine>()}},
    {"v_sqrt_f32",      {"f:f",   loopOf<estimateRoot>()}},
    {"v_sqrt_f16",      {"h:h",   loopOf([](float a) { return std::sqrt(a); })}},
    {"v_rcp_f64",       {"d:d",   loopOf<estimateInverse>()}},
    {"v_rsq_f64",       {"d:d",   loopOf([](double a) { return coarsened(1 / std::sqrt(a)); })}},
    {"v_sqrt_f64",      {"d:d",   loopOf([](double a) { return coarsened(std::sqrt(a)); })}},

    {"v_cvt_f32_f16",   {"f:h",   same}},     {"v_cvt_f16_f32",   {"h:f",   same}},
    {"v_cvt_f32_bf16",  {"f:b",   same}},
    {"v_cvt_f32_f64",   {"f:d",   loopOf([](double a) -> float { return a; })}},
    {"v_cvt_f64_f32",   {"d:f",   loopOf([](float a) -> double { return a; })}},
    {"v_cvt_f32_i32",   {"f:w",   ofSigned}},
    {"v_cvt_f16_i16",   {"h:s",   ofSigned}}, {"v_cvt_f16_u16",   {"h:u",   ofSigned}},
    {"v_cvt_f32_u32",   {"f:w",   loopOf([](U32 a) -> float { return a; })}},
    {"v_cvt_f64_i32",   {"d:w",   loopOf([](I32 a) -> double { return a; })}},
    {"v_cvt_f64_u32",   {"d:w",   loopOf([](U32 a) -> double { return a; })}},
    {"v_cvt_f32_ubyte0", {"f:w",  ofByte<0>}},  {"v_cvt_f32_ubyte1", {"f:w", ofByte<8>}},
    {"v_cvt_f32_ubyte2", {"f:w",  ofByte<16>}}, {"v_cvt_f32_ubyte3", {"f:w", ofByte<24>}},
    {"v_cvt_i32_f32",   {"w:f",   loopOf<toInteger<I32, float>>()}},
    {"v_cvt_u32_f32",   {"w:f",   loopOf<toInteger<U32, float>>()}},
    {"v_cvt_i32_f64",   {"w:d",   loopOf<toInteger<I32, double>>()}},
    {"v_cvt_u32_f64",   {"w:d",   loopOf<toInteger<U32, double>>()}},
    {"v_cvt_i16_f16",   {"u:h",   loopOf<toInteger<int16_t, float>>()}},
    {"v_cvt_u16_f16",   {"u:h",   loopOf<toInteger<uint16_t, float>>()}},
    {"v_cvt_flr_i32_f32", {"w:f", loopOf([](float a) { return toInteger<I32>(std::floor(a)); })}},
    {"v_cvt_rpi_i32_f32", {"w:f", loopOf([](float a) { return toInteger<I32>(std::floor(a + 0.5)); })}},
  };
}
// clang-format on

} // namespace tilecheck::emulator::amdgcn
