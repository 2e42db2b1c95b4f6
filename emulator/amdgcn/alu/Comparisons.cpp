#include "emulator/amdgcn/alu/Opcodes.h"
#include "support/Scalar.h"

namespace tilecheck::emulator::amdgcn {
namespace {

/// `wanted` has a bit each for less, equal, greater and unordered.
template <typename T>
U32 compare(T a, T b, U32 wanted) {
  return wanted & (a < b ? 1 : a == b ? 2 : a > b ? 4 : 8);
}

/// `wanted` has a bit for each class: the two kinds of NaN, and then from minus infinity up.
template <typename Float, Scalar type>
U32 isOfClass(Float value, U32 wanted) {
  using Limits = std::numeric_limits<Float>;
  using Bits = std::conditional_t<sizeof(Float) == 4, U32, U64>;
  Float size = std::abs(value), smallest = type == Scalar::F16 ? 0x1p-14F : Limits::min();
  U32 rank = size == 0 ? 0 : size < smallest ? 1 : size <= Limits::max() ? 2 : 3;
  U32 isQuiet = std::bit_cast<Bits>(value) >> (Limits::digits - 2) & 1;
  return wanted >> (std::isnan(value) ? isQuiet : std::signbit(value) ? 5 - rank : 6 + rank) & 1;
}

} // namespace

Opcodes comparisonOpcodes() {
  // In the order of their bits.
  constexpr std::array floatTests{"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                  "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
  constexpr std::array integerTests{"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};
  const Opcodes byType{
      {"f16", {"m:hhc", loopOf<compare<float>>()}},  {"f32", {"m:ffc", loopOf<compare<float>>()}},
      {"f64", {"m:ddc", loopOf<compare<double>>()}}, {"i16", {"m:ssc", loopOf<compare<I32>>()}},
      {"u16", {"m:uuc", loopOf<compare<U32>>()}},    {"i32", {"m:wwc", loopOf<compare<I32>>()}},
      {"u32", {"m:wwc", loopOf<compare<U32>>()}},    {"i64", {"m:llc", loopOf<compare<I64>>()}},
      {"u64", {"m:qqc", loopOf<compare<U64>>()}}};
  Opcodes table;
  for (std::string stem : {"v_cmp_", "v_cmpx_"}) {
    for (const auto &[type, opcode] : byType) {
      U32 wanted = 0;
      for (const char *test :
           type[0] == 'f' ? std::span<const char *const>(floatTests) : integerTests)
        table[stem + test + "_" + type.str()] = {opcode.types, opcode.loop, nullptr, wanted++};
    }
    // As bits, an f32 is not flushed.
    table[stem + "class_f16"] = {"m:hw", loopOf<isOfClass<float, Scalar::F16>>()};
    table[stem + "class_f32"] = {"m:ww", loopOf<isOfClass<float, Scalar::F32>>()};
    table[stem + "class_f64"] = {"m:dw", loopOf<isOfClass<double, Scalar::F64>>()};
  }
  return table;
}

} // namespace tilecheck::emulator::amdgcn
