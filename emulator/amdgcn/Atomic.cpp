#include "emulator/amdgcn/Atomic.h"

#include "emulator/amdgcn/alu/FloatRules.h"

namespace tilecheck::emulator::amdgcn {
namespace {

template <typename Float, auto rule>
U64 onFloats(U64 old, U64 value) {
  auto asFloat = [](BitsOf<Float> bits) { return std::bit_cast<Float>(bits); };
  return bitsOf<Float>(rule(asFloat(old), asFloat(value)));
}

template <Scalar type>
U64 addPairs(U64 old, U64 value) {
  auto sumAt = [&](unsigned shift) {
    double sum =
        decodeFloat(old >> shift & 0xffff, type) + decodeFloat(value >> shift & 0xffff, type);
    return encodeFloat(roundTo(sum, type), type) << shift;
  };
  return sumAt(0) | sumAt(16);
}

template <typename Signed>
void addIntegers(llvm::StringMap<Atomic> &table) {
  auto add = [&](const std::string &global, const std::string &lds, Atomic::Rule rule,
                 bool commutes = true) {
    Atomic atomic(sizeof(Signed), rule, commutes, global == "swap");
    table.try_emplace(global + (sizeof(Signed) == 8 ? "_x2" : ""), atomic);
    table.try_emplace(lds + (sizeof(Signed) == 8 ? "64" : "32"), atomic);
  };
  // clang-format off
  add("add",  "add_u", [](U64 a, U64 b) { return a + b; });
  add("sub",  "sub_u", [](U64 a, U64 b) { return a - b; });
  add("and",  "and_b", [](U64 a, U64 b) { return a & b; });
  add("or",   "or_b",  [](U64 a, U64 b) { return a | b; });
  add("xor",  "xor_b", [](U64 a, U64 b) { return a ^ b; });
  add("umin", "min_u", [](U64 a, U64 b) { return std::min(a, b); });
  add("umax", "max_u", [](U64 a, U64 b) { return std::max(a, b); });
  add("smin", "min_i", [](U64 a, U64 b) -> U64 { return std::min<Signed>(a, b); });
  add("smax", "max_i", [](U64 a, U64 b) -> U64 { return std::max<Signed>(a, b); });
  add("inc",  "inc_u", [](U64 a, U64 b) { return a >= b ? 0 : a + 1; }, false);
  add("dec",  "dec_u", [](U64 a, U64 b) { return a == 0 || a > b ? b : a - 1; }, false);
  add("swap", "wrxchg_b",   [](U64, U64 b) { return b; }, false);
  add("cmpswap", "cmpst_b", [](U64, U64 b) { return b; }, false);
  // clang-format on
}

llvm::StringMap<Atomic> makeTable() {
  // The adder of global memory flushes subnormal f32 numbers, and that of LDS keeps them.
  // clang-format off
  llvm::StringMap<Atomic> table{
    {"add_f32",     {4, onFloats<float, [](float a, float b) { return flushed(flushed(a) + flushed(b)); }>, false}},
    {"lds_add_f32", {4, onFloats<float, std::plus<>{}>, false}},
    {"add_f64",     {8, onFloats<double, std::plus<>{}>, false}},
    {"pk_add_f16",  {4, addPairs<Scalar::F16>, false}},
    {"pk_add_bf16", {4, addPairs<Scalar::BF16>, false}},
    {"min_f32",     {4, onFloats<float, extreme<float, false>>}},
    {"max_f32",     {4, onFloats<float, extreme<float, true>>}},
    {"min_f64",     {8, onFloats<double, extreme<double, false>>}},
    {"max_f64",     {8, onFloats<double, extreme<double, true>>}},
  };
  // clang-format on
  addIntegers<I32>(table);
  addIntegers<I64>(table);
  return table;
}

template <typename Word>
Change updateEach(const Atomic &atomic, const Places &places, const std::byte *values,
                  const std::byte *expected, LaneBytes &olds) {
  auto read = [](const std::byte *bytes) {
    Word word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  };
  Change change = Change::None;
  for (unsigned lane : Lanes(places.lanes)) {
    size_t at = lane * sizeof(Word);
    Word old = read(places[lane].bytes);
    std::memcpy(olds.data() + at, &old, sizeof old);
    Word result = atomic.rule(old, read(values + at));
    if (result == old || (expected && old != read(expected + at)))
      continue;
    std::memcpy(places[lane].bytes, &result, sizeof result);
    change = std::max(change, result == 0 ? Change::OnlyToZero : Change::Any);
  }
  return change;
}

} // namespace

const Atomic *Atomic::find(llvm::StringRef name) {
  static const llvm::StringMap<Atomic> table = makeTable();
  auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

Change Atomic::update(const Places &places, const std::byte *values, const std::byte *expected,
                      LaneBytes &olds) const {
  return (bytes == 4 ? updateEach<U32> : updateEach<U64>)(*this, places, values, expected, olds);
}

} // namespace tilecheck::emulator::amdgcn
