// The arithmetic of scalar registers.
#include "emulator/amdgcn/instructions/Bits.h"
#include "emulator/amdgcn/instructions/Instructions.h"

#include "llvm/Support/MathExtras.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using Rule = uint64_t (*)(uint64_t a, uint64_t b, bool &scc);

struct Opcode {
  /// The result, a colon and the sources. `w` is a word, `q` two, and `l` two with a sign. `=` is
  /// what the result's registers hold, and `k` and `j` are 16 bits with and without a sign.
  StringRef types;
  Rule rule;
  /// Whether SCC says that the result is not zero.
  bool tests = false;
};

constexpr int64_t signedOf(uint64_t word) { return static_cast<int32_t>(word); }

uint64_t withCarry(uint64_t sum, bool &scc) {
  scc = sum >> 32 != 0;
  return sum;
}
uint64_t withOverflow(int64_t sum, bool &scc) {
  scc = sum != signedOf(sum);
  return sum;
}

/// `field` has the offset in its low half and the width in its high one.
template <typename T>
uint64_t extract(T value, uint64_t field) {
  constexpr unsigned bits = 8 * sizeof value;
  unsigned width = std::min<unsigned>(field >> 16 & 0x7f, bits);
  T shifted = value >> field % bits;
  return width == 0            ? 0
         : std::is_signed_v<T> ? signExtend(shifted, width)
                               : zeroExtend(shifted, width);
}

#define RULE(...)                                                                                  \
  [](uint64_t a [[maybe_unused]], uint64_t b [[maybe_unused]],                                     \
     bool &scc [[maybe_unused]]) -> uint64_t { return __VA_ARGS__; }

// clang-format off
llvm::StringMap<Opcode> makeTable() {
  llvm::StringMap<Opcode> table{
    {"s_mov_b32",       {"w:w",  RULE(a)}},
    {"s_mov_b64",       {"q:q",  RULE(a)}},
    {"s_movk_i32",      {"w:k",  RULE(a)}},
    {"s_cmov_b32",      {"w:w=", RULE(scc ? a : b)}},
    {"s_cmov_b64",      {"q:q=", RULE(scc ? a : b)}},
    {"s_cmovk_i32",     {"w:k=", RULE(scc ? a : b)}},
    {"s_cselect_b32",   {"w:ww", RULE(scc ? a : b)}},
    {"s_cselect_b64",   {"q:qq", RULE(scc ? a : b)}},

    {"s_add_u32",       {"w:ww", RULE(withCarry(a + b, scc))}},
    {"s_addc_u32",      {"w:ww", RULE(withCarry(a + b + scc, scc))}},
    {"s_sub_u32",       {"w:ww", RULE(withCarry(a - b, scc))}},
    {"s_subb_u32",      {"w:ww", RULE(withCarry(a - b - scc, scc))}},
    {"s_add_i32",       {"w:ww", RULE(withOverflow(signedOf(a) + signedOf(b), scc))}},
    {"s_addk_i32",      {"w:k=", RULE(withOverflow(signedOf(a) + signedOf(b), scc))}},
    {"s_sub_i32",       {"w:ww", RULE(withOverflow(signedOf(a) - signedOf(b), scc))}},
    {"s_lshl1_add_u32", {"w:ww", RULE(withCarry((a << 1) + b, scc))}},
    {"s_lshl2_add_u32", {"w:ww", RULE(withCarry((a << 2) + b, scc))}},
    {"s_lshl3_add_u32", {"w:ww", RULE(withCarry((a << 3) + b, scc))}},
    {"s_lshl4_add_u32", {"w:ww", RULE(withCarry((a << 4) + b, scc))}},
    {"s_mul_i32",       {"w:ww", RULE(a * b)}},
    {"s_mulk_i32",      {"w:k=", RULE(a * b)}},
    {"s_mul_hi_u32",    {"w:ww", RULE(a * b >> 32)}},
    {"s_mul_hi_i32",    {"w:ww", RULE(signedOf(a) * signedOf(b) >> 32)}},
    {"s_min_u32",       {"w:ww", RULE((scc = a < b) ? a : b)}},
    {"s_max_u32",       {"w:ww", RULE((scc = a >= b) ? a : b)}},
    {"s_min_i32",       {"w:ww", RULE((scc = signedOf(a) < signedOf(b)) ? a : b)}},
    {"s_max_i32",       {"w:ww", RULE((scc = signedOf(a) >= signedOf(b)) ? a : b)}},
    {"s_abs_i32",       {"w:w",  RULE(std::abs(signedOf(a))), true}},
    {"s_absdiff_i32",   {"w:ww", RULE(std::abs(signedOf(a - b))), true}},
    {"s_sext_i32_i8",   {"w:w",  RULE(signExtend(a, 8))}},
    {"s_sext_i32_i16",  {"w:w",  RULE(signExtend(a, 16))}},

    {"s_not_b32",       {"w:w",  RULE(~a), true}},
    {"s_not_b64",       {"q:q",  RULE(~a), true}},
    {"s_lshl_b32",      {"w:ww", RULE(a << b % 32), true}},
    {"s_lshl_b64",      {"q:qw", RULE(a << b % 64), true}},
    {"s_lshr_b32",      {"w:ww", RULE(a >> b % 32), true}},
    {"s_lshr_b64",      {"q:qw", RULE(a >> b % 64), true}},
    {"s_ashr_i32",      {"w:ww", RULE(signedOf(a) >> b % 32), true}},
    {"s_ashr_i64",      {"q:lw", RULE(static_cast<int64_t>(a) >> b % 64), true}},
    {"s_bfm_b32",       {"w:ww", RULE(((uint64_t{1} << a % 32) - 1) << b % 32)}},
    {"s_bfm_b64",       {"q:ww", RULE(((uint64_t{1} << a % 64) - 1) << b % 64)}},
    {"s_bfe_u32",       {"w:ww", RULE(extract<uint32_t>(a, b)), true}},
    {"s_bfe_i32",       {"w:ww", RULE(extract<int32_t>(a, b)), true}},
    {"s_bfe_u64",       {"q:qw", RULE(extract<uint64_t>(a, b)), true}},
    {"s_bfe_i64",       {"q:lw", RULE(extract<int64_t>(a, b)), true}},
    {"s_brev_b32",      {"w:w",  RULE(llvm::reverseBits<uint32_t>(a))}},
    {"s_brev_b64",      {"q:q",  RULE(llvm::reverseBits(a))}},
    {"s_bcnt0_i32_b32", {"w:w",  RULE(32 - std::popcount(a)), true}},
    {"s_bcnt0_i32_b64", {"w:q",  RULE(64 - std::popcount(a)), true}},
    {"s_bcnt1_i32_b32", {"w:w",  RULE(std::popcount(a)), true}},
    {"s_bcnt1_i32_b64", {"w:q",  RULE(std::popcount(a)), true}},
    {"s_ff0_i32_b32",   {"w:w",  RULE(lowestOne<uint32_t>(~a))}},
    {"s_ff0_i32_b64",   {"w:q",  RULE(lowestOne(~a))}},
    {"s_ff1_i32_b32",   {"w:w",  RULE(lowestOne(a))}},
    {"s_ff1_i32_b64",   {"w:q",  RULE(lowestOne(a))}},
    {"s_flbit_i32_b32", {"w:w",  RULE(leadingZeros<uint32_t>(a))}},
    {"s_flbit_i32_b64", {"w:q",  RULE(leadingZeros(a))}},
    {"s_flbit_i32",     {"w:w",  RULE(leadingSigns<uint32_t>(a))}},
    {"s_flbit_i32_i64", {"w:l",  RULE(leadingSigns(a))}},
    {"s_bitset0_b32",   {"w:w=", RULE(b & ~(uint64_t{1} << a % 32))}},
    {"s_bitset0_b64",   {"q:w=", RULE(b & ~(uint64_t{1} << a % 64))}},
    {"s_bitset1_b32",   {"w:w=", RULE(b | uint64_t{1} << a % 32)}},
    {"s_bitset1_b64",   {"q:w=", RULE(b | uint64_t{1} << a % 64)}},
    {"s_pack_ll_b32_b16", {"w:ww", RULE(b << 16 | (a & 0xffff))}},
    {"s_pack_lh_b32_b16", {"w:ww", RULE((b & 0xffff0000) | (a & 0xffff))}},
    {"s_pack_hh_b32_b16", {"w:ww", RULE((b & 0xffff0000) | a >> 16)}},

    {"s_bitcmp0_b32",   {":ww",  RULE(!isIn(a, b % 32)), true}},
    {"s_bitcmp0_b64",   {":qw",  RULE(!isIn(a, b % 64)), true}},
    {"s_bitcmp1_b32",   {":ww",  RULE(isIn(a, b % 32)), true}},
    {"s_bitcmp1_b64",   {":qw",  RULE(isIn(a, b % 64)), true}},
    {"s_cmp_eq_u64",    {":qq",  RULE(a == b), true}},
    {"s_cmp_lg_u64",    {":qq",  RULE(a != b), true}},
  };

  // `e` is EXEC, which gets the result while the destination gets what EXEC was.
  for (const auto &[name, rule] : std::initializer_list<std::pair<std::string, Rule>>{
           {"and", RULE(a & b)},    {"or", RULE(a | b)},     {"xor", RULE(a ^ b)},
           {"nand", RULE(~(a & b))}, {"nor", RULE(~(a | b))}, {"xnor", RULE(~(a ^ b))},
           {"andn2", RULE(a & ~b)}, {"orn2", RULE(a | ~b)},
           {"andn1", RULE(~a & b)}, {"orn1", RULE(~a | b)}}) {
    table["s_" + name + "_b32"] = {"w:ww", rule, true};
    table["s_" + name + "_b64"] = {"q:qq", rule, true};
    table["s_" + name + "_saveexec_b64"] = {"q:qe", rule, true};
  }
  for (const auto &[name, withSign, without] : std::initializer_list<std::tuple<std::string, Rule, Rule>>{
           {"eq", RULE(a == b), RULE(a == b)},
           {"lg", RULE(a != b), RULE(a != b)},
           {"lt", RULE(signedOf(a) < signedOf(b)), RULE(a < b)},
           {"le", RULE(signedOf(a) <= signedOf(b)), RULE(a <= b)},
           {"gt", RULE(signedOf(a) > signedOf(b)), RULE(a > b)},
           {"ge", RULE(signedOf(a) >= signedOf(b)), RULE(a >= b)}}) {
    table["s_cmp_" + name + "_i32"] = {":ww", withSign, true};
    table["s_cmp_" + name + "_u32"] = {":ww", without, true};
    table["s_cmpk_" + name + "_i32"] = {":wk", withSign, true};
    table["s_cmpk_" + name + "_u32"] = {":wj", without, true};
  }
  return table;
}
// clang-format on

#undef RULE

Operand takeSource(Syntax &syntax, char type, const Operand &target) {
  switch (type) {
  case '=': return target;
  case 'e': return syntax.implied(execRegister, 2);
  case 'w': return syntax.uniform(Scalar::I32);
  case 'q':
  case 'l': return syntax.uniform(Scalar::I64, type == 'l');
  default:
    uint64_t bits = syntax.uniform(Scalar::I32).bits;
    return {.kind = Operand::Kind::Integer,
            .bits = type == 'k' ? zeroExtend(signExtend(bits, 16), 32) : zeroExtend(bits, 16)};
  }
}

} // namespace

Action decodeScalarAlu(Syntax &syntax) {
  static const llvm::StringMap<Opcode> table = makeTable();
  const Opcode *opcode = lookUp(table, syntax.mnemonic());
  if (!opcode)
    return {};
  auto [result, types] = opcode->types.split(':');
  Operand target = result.empty() ? Operand() : syntax.scalars(result == "w" ? 1 : 2);
  std::array<Operand, 2> sources;
  for (auto [type, source] : llvm::zip(types, sources))
    source = takeSource(syntax, type, target);
  return [=, savesExec = types.ends_with("e")](Wave &wave) {
    uint64_t second = wave.read(sources[1]);
    uint64_t value = opcode->rule(wave.read(sources[0]), second, wave.scc);
    if (opcode->tests)
      wave.scc = (target.count == 1 ? zeroExtend(value, 32) : value) != 0;
    if (target.isScalar())
      wave.write(target, savesExec ? second : value);
    if (savesExec)
      wave.setPair(execRegister, value);
  };
}

} // namespace tilecheck::emulator::amdgcn
