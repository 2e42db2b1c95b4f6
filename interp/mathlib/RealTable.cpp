// Every function from floats to a float. The ulps, as {f32, f64}, are those of the CUDA C++
// Programming Guide and of HIP's math API reference, raised where a library was seen to exceed
// them. HIP gives none for erfinv, the Bessel functions and fast_tanhf, so those are estimates.
#include "interp/mathlib/RealRules.h"
#include "interp/mathlib/SpecialFunctions.h"

#include <functional>
#include <utility>

namespace tilecheck {
namespace {

template <typename Function, size_t Arity, typename T>
T applyTo(auto operandAt) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return static_cast<T>(Function()(static_cast<T>(operandAt(I))...));
  }(std::make_index_sequence<Arity>());
}

/// A generic lambda as a Meaning. `Working` is the type in which it computes an f32 result.
template <typename Working = double, typename Function, size_t Size>
constexpr Meaning define(const char (&signature)[Size], Function, FloatKernel kernel = nullptr) {
  FloatKernel loop = [](const float *const *operands, float *results, size_t lanes) {
    for (size_t lane = 0; lane < lanes; ++lane)
      results[lane] = static_cast<float>(
          applyTo<Function, Size - 1, Working>([&](size_t i) { return operands[i][lane]; }));
  };
  auto atPoint = []<typename T>(const T *point) {
    return applyTo<Function, Size - 1, T>([&](size_t i) { return point[i]; });
  };
  return {signature, kernel != nullptr ? kernel : loop, atPoint, atPoint};
}

/// No square of an f64 leaves the range of a long double.
template <typename... T>
long double norm(T... x) {
  return (std::isinf(x) || ...) ? HUGE_VALL : std::sqrt(((static_cast<long double>(x) * x) + ...));
}

template <typename T>
T scaleBy(T x, T exponent) {
  return std::ldexp(x, static_cast<int>(std::clamp<T>(exponent, -5000, 5000)));
}

/// So large an exponent is even. glibc's powl is wrong for (-inf, -2^63).
template <typename T>
T raised(T x, T y) {
  return std::pow(std::abs(y) >= 0x1p53 ? std::abs(x) : x, y);
}

/// glibc 2.36 gives some zero remainders the wrong sign.
template <typename T>
T leastResidue(T x, T y) {
  T result = std::remainder(x, y);
  return result == 0 ? std::copysign(result, x) : result;
}

template <typename T>
T clampTo(T x, T low, T high) {
  return std::isnan(x) ? x : std::max(std::min(x, high), low);
}

// The standard library's functions are overloaded, so they cannot be passed by name.
#define CALL(function) [](auto... x) { return function(x...); }
#define INVERSE(function) [](auto... x) { return 1 / function(x...); }
#define ORDER(function, n) [](auto x) { return function(n, x); }

using namespace rules;
constexpr Ulps exact{0, 0};
/// For a function that Triton does not offer on AMD targets.
constexpr Ulps none{0, 0};

// clang-format off
const auto table = std::to_array<RealFunction>({
    // Names             Meaning                                            CUDA      HIP     Rule
    {"fabs absf",        define<float>("f", CALL(std::abs)),                exact,    exact,  monotone},
    {"copysign",         define<float>("ff", CALL(std::copysign)),          exact,    exact,  monotone},
    {"floor",            define("f", CALL(std::floor), kernels::floor),     exact,    exact,  monotone},
    {"ceil",             define("f", CALL(std::ceil), kernels::ceil),       exact,    exact,  monotone},
    {"trunc",            define<float>("f", CALL(std::trunc)),              exact,    exact,  monotone},
    {"round",            define<float>("f", CALL(std::round)),              exact,    exact,  monotone},
    {"rint nearbyint roundeven",
                         define<float>("f", CALL(std::rint)),               exact,    exact,  monotone},
    {"logb",             define("f", CALL(std::logb)),                      exact,    exact,  monotone},
    {"ldexp scalbn",     define("fi", CALL(scaleBy)),                       exact,    exact,  scaling},
    {"nextafter",        define<float>("ff", CALL(std::nextafter)),         exact,    exact,  neighbour},
    {"fdim",             define("ff", CALL(std::fdim)),                     exact,    exact,  monotone},
    {"fma fmaf_rn fma_rn",
                         define<float>("fff", CALL(std::fma)),              exact,    exact,  monotone},
    {"fmod",             define("ff", CALL(std::fmod)),                     exact,    exact,  truncatedRemainder},
    {"remainder",        define("ff", CALL(leastResidue)),                  exact,    exact,  nearestRemainder},
    {"clampf",           define<float>("fff", CALL(clampTo)),               exact,    exact,  clamp},
    {"precise_sqrt fsqrt_rn dsqrt_rn",
                         define("f", CALL(std::sqrt), kernels::sqrt),       exact,    exact,  monotone},
    {"fadd_rn dadd_rn",  define<float>("ff", std::plus<>()),                exact,    none,   monotone},
    {"fsub_rn dsub_rn",  define<float>("ff", std::minus<>()),               exact,    none,   monotone},
    {"fmul_rn dmul_rn",  define<float>("ff", std::multiplies<>()),          exact,    none,   monotone},
    {"fdiv_rn ddiv_rn",  define<float>("ff", std::divides<>()),             exact,    none,   monotone},
    {"frsqrt_rn",        define("f", INVERSE(std::sqrt), kernels::rsqrt),   exact,    none,   monotone},

    {"sqrt",             define("f", CALL(std::sqrt), kernels::sqrt),       {1, 0},   {1, 0}, monotone},
    {"rsqrt",            define("f", INVERSE(std::sqrt), kernels::rsqrt),   {2, 1},   {1, 1}, monotone},
    {"cbrt",             define("f", CALL(std::cbrt)),                      {1, 1},   {2, 1}, cubeRoot},
    {"rcbrt",            define("f", INVERSE(std::cbrt)),                   {1, 1},   none,   cubeRoot},
    {"hypot",            define("ff", CALL(norm)),                          {3, 2},   {1, 1}, monotone},
    {"rhypot",           define("ff", INVERSE(norm)),                       {2, 1},   none,   monotone},
    {"norm3d",           define("fff", CALL(norm)),                         {3, 2},   none,   monotone},
    {"rnorm3d",          define("fff", INVERSE(norm)),                      {2, 1},   none,   monotone},
    {"norm4d",           define("ffff", CALL(norm)),                        {3, 2},   none,   monotone},
    {"rnorm4d",          define("ffff", INVERSE(norm)),                     {2, 1},   none,   monotone},

    {"exp",              define("f", CALL(std::exp), kernels::exp),         {2, 1},   {1, 1}, exponential},
    {"exp2",             define("f", CALL(std::exp2), kernels::exp2),       {2, 1},   {1, 1}, binaryExponential},
    {"exp10",            define("f", CALL(special::exp10)),                 {2, 1},   {1, 1}, monotone},
    {"expm1",            define("f", CALL(std::expm1)),                     {1, 1},   {1, 1}, losingSign<monotone>},
    {"log",              define("f", CALL(std::log), kernels::log),         {1, 1},   {2, 1}, monotone},
    {"log2",             define("f", CALL(std::log2), kernels::log2),       {1, 1},   {1, 1}, monotone},
    {"log10",            define("f", CALL(std::log10)),                     {2, 1},   {2, 1}, monotone},
    {"log1p",            define("f", CALL(std::log1p)),                     {1, 1},   {1, 1}, logarithmOfSum},
    {"pow powf",         define("ff", CALL(raised)),                        {4, 2},   {1, 1}, power},
    {"powi pown fpowi",  define("fi", CALL(raised)),                        {4, 4},   {1, 1}, integerPower},

    {"sin",              define("f", CALL(std::sin)),                       {2, 2},   {1, 1}, sine},
    {"cos",              define("f", CALL(std::cos)),                       {2, 2},   {1, 1}, cosine},
    {"tan",              define("f", CALL(std::tan)),                       {4, 2},   {1, 1}, tangent},
    {"sinpi",            define("f", CALL(special::sinPi)),                 {1, 2},   none,   losingSign<sinePi>},
    {"cospi",            define("f", CALL(special::cosPi)),                 {1, 2},   none,   cosinePi},
    {"asin",             define("f", CALL(std::asin)),                      {2, 2},   {2, 1}, monotone<-1, 1>},
    {"acos",             define("f", CALL(std::acos)),                      {2, 2},   {1, 1}, monotone<-1, 1>},
    {"atan",             define("f", CALL(std::atan)),                      {2, 2},   {2, 1}, monotone},
    {"atan2",            define("ff", CALL(std::atan2)),                    {3, 2},   {1, 1}, monotone},
    {"sinh",             define("f", CALL(std::sinh)),                      {3, 2},   {1, 1}, monotone},
    {"cosh",             define("f", CALL(std::cosh)),                      {2, 1},   {1, 1}, monotone},
    {"tanh",             define("f", CALL(std::tanh), kernels::tanh),       {2, 1},   {2, 1}, monotone},
    {"fast_tanhf",       define("f", CALL(std::tanh), kernels::tanh),       {4, 4},   {4, 4}, fastTanh},
    {"asinh",            define("f", CALL(std::asinh)),                     {3, 3},   {1, 1}, monotone},
    {"acosh",            define("f", CALL(std::acosh)),                     {4, 3},   {1, 1}, monotone<1>},
    {"atanh",            define("f", CALL(std::atanh)),                     {3, 2},   {1, 1}, monotone<-1, 1>},

    {"erf",              define("f", CALL(std::erf), kernels::erf),         {2, 2},   {4, 4}, monotone},
    {"erfc",             define("f", CALL(std::erfc)),                      {4, 5},   {2, 2}, monotone},
    {"erfcx",            define("f", CALL(special::erfcScaled)),            {4, 4},   {5, 7}, monotone},
    {"erfinv",           define("f", CALL(special::erfInverse)),            {2, 5},   {4, 4}, monotone<-1, 1>},
    {"erfcinv",          define("f", CALL(special::erfcInverse)),           {4, 6},   none,   monotone<2>},
    {"normcdf",          define("f", CALL(special::normalCdf)),             {5, 5},   none,   losingSign<monotone>},
    {"normcdfinv",       define("f", CALL(special::normalCdfInverse)),      {5, 8},   none,   monotone<1>},
    {"lgamma",           define("f", CALL(special::logGamma)),              {6, 4},   {4, 2}, logGamma},
    {"tgamma",           define("f", CALL(std::tgamma)),                    {11, 10}, {6, 6}, rules::gamma},
    {"j0",               define("f", ORDER(special::besselJ, 0)),           {9, 7},   {9, 7}, besselJ},
    {"j1",               define("f", ORDER(special::besselJ, 1)),           {9, 7},   {9, 7}, losingSign<besselJ>},
    {"jn",               define("if", CALL(special::besselJ)),              {9, 7},   none,   besselJn},
    {"y0",               define("f", ORDER(special::besselY, 0)),           {9, 7},   {9, 7}, besselY},
    {"y1",               define("f", ORDER(special::besselY, 1)),           {9, 7},   {9, 7}, besselY},
    {"yn",               define("if", CALL(special::besselY)),              {9, 7},   none,   besselYn},
    {"cyl_bessel_i0 i0", define("f", CALL(special::besselI0)),              {6, 6},   {6, 6}, monotone},
    {"cyl_bessel_i1 i1", define("f", CALL(special::besselI1)),              {6, 6},   {6, 6}, monotone},
});
// clang-format on

} // namespace

llvm::ArrayRef<RealFunction> realFunctions() { return table; }

} // namespace tilecheck
