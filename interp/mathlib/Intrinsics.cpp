// The library functions that stand for one PTX instruction, or a few: arithmetic and conversions
// with a rounding mode, the fast_* approximations, and the integer intrinsics.
#include "interp/mathlib/Call.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

struct Intrinsic {
  std::string names;
  /// The result, then the operands, as the constraints of their registers.
  std::string signature;
  /// `t` and `u` are spare registers of 32 bits.
  std::string code;
};

std::vector<Intrinsic> plainIntrinsics() {
  // The multipliers are log2(e), log2(10), ln(2) and log10(2).
  // clang-format off
  return {
      {"fast_sinf",     "ff",   "sin.approx.f32 $0, $1;"},
      {"fast_cosf",     "ff",   "cos.approx.f32 $0, $1;"},
      {"fast_tanf",     "ff",   "sin.approx.f32 t, $1; cos.approx.f32 u, $1; div.approx.f32 $0, t, u;"},
      {"fast_expf",     "ff",   "mul.rn.f32 t, $1, 0f3FB8AA3B; ex2.approx.f32 $0, t;"},
      {"fast_exp10f",   "ff",   "mul.rn.f32 t, $1, 0f40549A78; ex2.approx.f32 $0, t;"},
      {"fast_log2f",    "ff",   "lg2.approx.f32 $0, $1;"},
      {"fast_logf",     "ff",   "lg2.approx.f32 t, $1; mul.f32 $0, t, 0f3F317218;"},
      {"fast_log10f",   "ff",   "lg2.approx.f32 t, $1; mul.f32 $0, t, 0f3E9A209B;"},
      {"fast_powf",     "fff",  "lg2.approx.f32 t, $1; mul.rn.f32 t, t, $2; ex2.approx.f32 $0, t;"},
      {"fast_fdividef", "fff",  "div.approx.f32 $0, $1, $2;"},
      {"rcp64h",        "dd",   "rcp.approx.ftz.f64 $0, $1;"},
      {"saturatef",     "ff",   "cvt.sat.f32.f32 $0, $1;"},
      {"byte_perm",     "rrrr", "and.b32 t, $3, 0x7777; prmt.b32 $0, $1, $2, t;"},
      {"brev",          "rr",   "brev.b32 $0, $1;"},
      {"brevll",        "ll",   "brev.b64 $0, $1;"},
      {"mulhi",         "rrr",  "mul.hi.s32 $0, $1, $2;"},
      {"umulhi",        "rrr",  "mul.hi.u32 $0, $1, $2;"},
      {"mul64hi",       "lll",  "mul.hi.s64 $0, $1, $2;"},
      {"umul64hi",      "lll",  "mul.hi.u64 $0, $1, $2;"},
      {"mul24",         "rrr",  "mul24.lo.s32 $0, $1, $2;"},
      {"umul24",        "rrr",  "mul24.lo.u32 $0, $1, $2;"},
      {"sad",           "rrrr", "sad.s32 $0, $1, $2, $3;"},
      {"usad",          "rrrr", "sad.u32 $0, $1, $2, $3;"},
      {"hadd",          "rrr",  "and.b32 t, $1, $2; xor.b32 u, $1, $2; shr.s32 u, u, 1; add.s32 $0, t, u;"},
      {"uhadd",         "rrr",  "and.b32 t, $1, $2; xor.b32 u, $1, $2; shr.u32 u, u, 1; add.s32 $0, t, u;"},
      {"rhadd",         "rrr",  "or.b32 t, $1, $2; xor.b32 u, $1, $2; shr.s32 u, u, 1; sub.s32 $0, t, u;"},
      {"urhadd",        "rrr",  "or.b32 t, $1, $2; xor.b32 u, $1, $2; shr.u32 u, u, 1; sub.s32 $0, t, u;"},
      {"int_as_float uint_as_float", "fr", "mov.b32 $0, $1;"},
      {"float_as_int float_as_uint", "rf", "mov.b32 $0, $1;"},
      {"longlong_as_double", "dl",  "mov.b64 $0, $1;"},
      {"double_as_longlong", "ld",  "mov.b64 $0, $1;"},
      {"hiloint2double",     "drr", "mov.b64 $0, {$2, $1};"},
      {"double2loint",       "rd",  "mov.b64 {$0, _}, $1;"},
      {"double2hiint",       "rd",  "mov.b64 {_, $0}, $1;"},
  };
  // clang-format on
}

/// Adds the functions whose names end in `suffix`, which is PTX's rounding `mode`.
void addRounding(std::vector<Intrinsic> &table, std::string_view suffix, std::string_view mode) {
  struct Kind {
    std::string_view name;
    std::string_view type;
    char constraint;
  };
  constexpr auto kinds = std::to_array<Kind>({{"float", "f32", 'f'},
                                              {"double", "f64", 'd'},
                                              {"int", "s32", 'r'},
                                              {"uint", "u32", 'r'},
                                              {"ll", "s64", 'l'},
                                              {"ull", "u64", 'l'}});
  for (const Kind &real : std::span(kinds).first(2)) {
    auto add = [&](std::string name, std::string_view mnemonic, size_t arity) {
      std::string_view operands = std::string_view("$0, $1, $2, $3").substr(0, 2 + 4 * arity);
      table.push_back({std::move(name) += suffix, std::string(arity + 1, real.constraint),
                       concat(mnemonic, ".", mode, ".", real.type, " ", operands, ";")});
    };
    for (std::string_view mnemonic : {"rcp", "sqrt"})
      add(concat(real.constraint, mnemonic), mnemonic, 1);
    for (std::string_view mnemonic : {"add", "sub", "mul", "div"})
      add(concat(real.constraint, mnemonic), mnemonic, 2);
    add(real.constraint == 'f' ? "fmaf" : "fma", "fma", 3);

    auto convert = [&](const Kind &from, const Kind &to, std::string_view toInteger) {
      table.push_back({concat(from.name, "2", to.name, suffix),
                       concat(to.constraint, from.constraint),
                       concat("cvt.", mode, toInteger, ".", to.type, ".", from.type, " $0, $1;")});
    };
    for (const Kind &integer : std::span(kinds).subspan(2)) {
      convert(real, integer, "i");
      convert(integer, real, "");
    }
    if (real.constraint == 'd')
      convert(real, kinds[0], "");
  }
}

const std::vector<Intrinsic> &intrinsics() {
  static const std::vector<Intrinsic> table = [] {
    std::vector<Intrinsic> rows = plainIntrinsics();
    addRounding(rows, "_rn", "rn");
    addRounding(rows, "_rz", "rz");
    addRounding(rows, "_rd", "rm");
    addRounding(rows, "_ru", "rp");
    return rows;
  }();
  return table;
}

char constraintFor(Scalar type) {
  switch (type) {
  case Scalar::I32: return 'r';
  case Scalar::I64: return 'l';
  case Scalar::F32: return 'f';
  case Scalar::F64: return 'd';
  default: return '?';
  }
}

} // namespace

LaneFunctionPtr findIntrinsic(const Call &call) {
  std::string signature(1, constraintFor(call.result));
  std::string constraints = "=" + signature;
  for (Scalar type : call.operands) {
    signature += constraintFor(type);
    constraints += concat(",", signature.back());
  }
  for (const Intrinsic &intrinsic : intrinsics()) {
    if (intrinsic.signature != signature || !call.isOneOf(intrinsic.names))
      continue;
    Result<LaneFunctionPtr> function =
        compileInlineAssembly(".reg .b32 t, u;" + intrinsic.code, constraints, 1, call.operands,
                              {&call.result, 1}, Flushing::Optional);
    return function ? *function : nullptr;
  }
  return nullptr;
}

} // namespace tilecheck
