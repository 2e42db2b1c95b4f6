#include "emulator/ptx/lanes/Form.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace tilecheck::emulator::ptx {
namespace {

using llvm::StringRef;

template <typename T>
std::optional<T> lookUp(std::initializer_list<std::pair<StringRef, T>> table, StringRef name) {
  for (const auto &[key, value] : table)
    if (key == name)
      return value;
  return std::nullopt;
}

enum Family : uint8_t { Predicates = 1, Integers = 2, Floats = 4, Any = 7 };

struct Row {
  StringRef mnemonic;
  /// Which types the last type in the name may be.
  uint8_t families;
  Opcode opcode;
  /// The result, then the sources. `t` is the last type in the name, `d` the type before it, `w` is
  /// `t` or its double under `.wide`, `u` is u32 and `p` a predicate.
  StringRef signature;
  uint32_t allowed = 0;
  /// The name must have one of these.
  uint32_t required = 0;
};

constexpr uint32_t arithmetic = Rounded | FlushToZero | Saturate;
constexpr uint32_t halves = Low | High | Wide;
constexpr uint32_t extremum = FlushToZero | KeepNaN | XorSign | Magnitude;
constexpr uint32_t estimate = Approximate | FlushToZero;

// clang-format off
constexpr auto rows = std::to_array<Row>({
    {"mov",      Any,                   Opcode::Move,               "tt"},
    {"selp",     Integers | Floats,     Opcode::Select,             "tttp"},
    {"and",      Integers | Predicates, Opcode::And,                "ttt"},
    {"or",       Integers | Predicates, Opcode::Or,                 "ttt"},
    {"xor",      Integers | Predicates, Opcode::Xor,                "ttt"},
    {"not",      Integers | Predicates, Opcode::Not,                "tt"},
    {"cnot",     Integers,              Opcode::IsZero,             "tt"},
    {"lop3",     Integers,              Opcode::Lookup3,            "ttttu"},
    {"shl",      Integers,              Opcode::ShiftLeft,          "ttu"},
    {"shr",      Integers,              Opcode::ShiftRight,         "ttu"},
    {"shf",      Integers,              Opcode::FunnelShift,        "uuuu", Left | Right | Clamp | Wrap, Left | Right},
    {"prmt",     Integers,              Opcode::Permute,            "uuuu"},
    {"brev",     Integers,              Opcode::Reverse,            "tt"},
    {"bfe",      Integers,              Opcode::ExtractField,       "ttuu"},
    {"bfi",      Integers,              Opcode::InsertField,        "tttuu"},
    {"popc",     Integers,              Opcode::CountOnes,          "ut"},
    {"clz",      Integers,              Opcode::CountLeadingZeros,  "ut"},
    {"bfind",    Integers,              Opcode::FindTopBit,         "ut",   ShiftAmount},
    {"add",      Integers,              Opcode::Add,                "ttt",  Saturate},
    {"sub",      Integers,              Opcode::Subtract,           "ttt",  Saturate},
    {"mul",      Integers,              Opcode::Multiply,           "wtt",  halves, halves},
    {"mad",      Integers,              Opcode::Multiply,           "wttw", halves, halves},
    {"mul24",    Integers,              Opcode::Multiply24,         "ttt",  Low | High, halves},
    {"mad24",    Integers,              Opcode::Multiply24,         "tttt", Low | High, halves},
    {"div",      Integers,              Opcode::Divide,             "ttt"},
    {"rem",      Integers,              Opcode::Remainder,          "ttt"},
    {"sad",      Integers,              Opcode::AbsoluteDifference, "tttt"},
    {"dp4a",     Integers,              Opcode::Dot4,               "udtu"},
    {"abs",      Integers,              Opcode::Absolute,           "tt"},
    {"neg",      Integers,              Opcode::Negate,             "tt"},
    {"min",      Integers,              Opcode::Minimum,            "ttt"},
    {"max",      Integers,              Opcode::Maximum,            "ttt"},
    {"setp",     Integers | Floats,     Opcode::Compare,            "ptt",  FlushToZero},
    {"set",      Integers | Floats,     Opcode::Compare,            "dtt",  FlushToZero},
    {"cvt",      Integers | Floats,     Opcode::Convert,            "dt",   arithmetic | ToInteger | SaturateFinite | Relu},
    {"add",      Floats,                Opcode::Add,                "ttt",  arithmetic},
    {"sub",      Floats,                Opcode::Subtract,           "ttt",  arithmetic},
    {"mul",      Floats,                Opcode::Multiply,           "ttt",  arithmetic},
    {"fma",      Floats,                Opcode::Multiply,           "tttt", arithmetic | Relu, Rounded},
    {"mad",      Floats,                Opcode::Multiply,           "tttt", arithmetic, Rounded},
    {"div",      Floats,                Opcode::Divide,             "ttt",  estimate | Rounded | FullRange, Approximate | Rounded | FullRange},
    {"abs",      Floats,                Opcode::Absolute,           "tt",   FlushToZero},
    {"neg",      Floats,                Opcode::Negate,             "tt",   FlushToZero},
    {"min",      Floats,                Opcode::Minimum,            "ttt",  extremum},
    {"max",      Floats,                Opcode::Maximum,            "ttt",  extremum},
    {"copysign", Floats,                Opcode::CopySign,           "ttt"},
    {"testp",    Floats,                Opcode::Classify,           "pt"},
    {"rcp",      Floats,                Opcode::Reciprocal,         "tt",   estimate | Rounded, Approximate | Rounded},
    {"sqrt",     Floats,                Opcode::SquareRoot,         "tt",   estimate | Rounded, Approximate | Rounded},
    {"rsqrt",    Floats,                Opcode::ReciprocalRoot,     "tt",   estimate, Approximate},
    {"sin",      Floats,                Opcode::Sine,               "tt",   estimate, Approximate},
    {"cos",      Floats,                Opcode::Cosine,             "tt",   estimate, Approximate},
    {"lg2",      Floats,                Opcode::Log2,               "tt",   estimate, Approximate},
    {"ex2",      Floats,                Opcode::Exp2,               "tt",   estimate, Approximate},
    {"tanh",     Floats,                Opcode::Tanh,               "tt",   Approximate, Approximate},
});
// clang-format on

std::optional<Flag> findFlag(StringRef word) {
  return lookUp<Flag>({{"approx", Approximate},
                       {"full", FullRange},
                       {"ftz", FlushToZero},
                       {"sat", Saturate},
                       {"satfinite", SaturateFinite},
                       {"relu", Relu},
                       {"NaN", KeepNaN},
                       {"xorsign", XorSign},
                       {"abs", Magnitude},
                       {"lo", Low},
                       {"hi", High},
                       {"wide", Wide},
                       {"l", Left},
                       {"r", Right},
                       {"clamp", Clamp},
                       {"wrap", Wrap},
                       {"shiftamt", ShiftAmount}},
                      word);
}

std::optional<Rounding> findRounding(StringRef word) {
  using enum Rounding;
  return lookUp<Rounding>(
      {{"rn", NearestEven}, {"rna", NearestAway}, {"rz", TowardZero}, {"rm", Down}, {"rp", Up}},
      word);
}

std::optional<int> findRelations(StringRef word) {
  if (word.size() == 3 && word.consume_back("u")) {
    std::optional<int> ordered = findRelations(word);
    return ordered ? std::optional(*ordered | Unordered) : std::nullopt;
  }
  return lookUp<int>({{"eq", Equal},
                      {"ne", Less | Greater},
                      {"lt", Less},
                      {"le", Less | Equal},
                      {"gt", Greater},
                      {"ge", Greater | Equal},
                      {"lo", Less},
                      {"ls", Less | Equal},
                      {"hi", Greater},
                      {"hs", Greater | Equal},
                      {"num", Less | Equal | Greater},
                      {"nan", Unordered}},
                     word);
}

std::optional<int> findClasses(StringRef word) {
  // PTX counts the zeros as normal.
  return lookUp<int>({{"finite", Zero | Subnormal | Normal},
                      {"infinite", Infinite},
                      {"number", Zero | Subnormal | Normal | Infinite},
                      {"notanumber", NaN},
                      {"normal", Zero | Normal},
                      {"subnormal", Subnormal}},
                     word);
}

bool applyModifier(StringRef word, Form &form) {
  Operation &operation = form.operation;
  if (operation.opcode == Opcode::Compare || operation.opcode == Opcode::Classify) {
    bool compares = operation.opcode == Opcode::Compare;
    if (operation.accepted == 0) {
      operation.accepted = (compares ? findRelations(word) : findClasses(word)).value_or(0);
      return operation.accepted != 0;
    }
    auto join =
        lookUp<Opcode>({{"and", Opcode::And}, {"or", Opcode::Or}, {"xor", Opcode::Xor}}, word);
    if (compares && join) {
      form.join = join;
      return true;
    }
  }
  if (std::optional<Flag> flag = findFlag(word)) {
    operation.flags |= *flag;
    return true;
  }
  operation.flags |= word.consume_back("i") ? ToInteger : Rounded;
  std::optional<Rounding> rounding = findRounding(word);
  operation.rounding = rounding.value_or(Rounding::NearestEven);
  return rounding.has_value();
}

Family familyOf(Type type) {
  if (type.scalar == Scalar::I1)
    return Predicates;
  return type.isFloat() ? Floats : Integers;
}

constexpr PackedType predicate{{Scalar::I1}};

std::optional<PackedType> typeFor(char letter, const Form &form, PackedType last,
                                  PackedType other) {
  switch (letter) {
  case 'p': return predicate;
  case 'u': return PackedType{{Scalar::I32}};
  case 'd': return other;
  default: break;
  }
  if (letter == 't' || !form.operation.has(Wide))
    return last;
  if (last.width() > 32 || last.count != 1)
    return std::nullopt;
  return PackedType{{last.width() == 32 ? Scalar::I64 : Scalar::I32, last.element.isSigned}};
}

/// `cvt` is one name for several operations.
bool refineConversion(Form &form, StringRef to, StringRef from) {
  Operation &operation = form.operation;
  PackedType source = form.sources[0];
  if (form.result.count == 2 && source.count == 1)
    form.sources.push_back(source);
  if (to == "ue8m0x2") {
    operation.opcode = Opcode::ToScale;
    return source.element.isFloat() &&
           (operation.rounding == Rounding::TowardZero || operation.rounding == Rounding::Up);
  }
  if (from == "ue8m0x2") {
    operation.opcode = Opcode::FromScale;
    return to == "bf16x2";
  }
  // Hopper ignores `.ftz` on the way to f16.
  if (to == "f16")
    operation.flags &= ~FlushToZero;
  if (to == "tf32") {
    operation.flags |= ToTf32;
    return from == "f32";
  }
  if (source.element.isFloat() && !form.result.element.isFloat())
    return operation.has(ToInteger) && operation.rounding != Rounding::NearestAway;
  return form.result.count >= source.count && operation.rounding != Rounding::NearestAway &&
         form.result.width() > 1;
}

std::optional<Form> match(const Row &row, llvm::ArrayRef<StringRef> words) {
  Form form{.operation = {.opcode = row.opcode}};
  llvm::SmallVector<StringRef, 2> names;
  llvm::SmallVector<PackedType, 2> types;
  for (StringRef word : words) {
    if (std::optional<PackedType> type = findType(word)) {
      names.push_back(word);
      types.push_back(*type);
    } else if (!applyModifier(word, form)) {
      return std::nullopt;
    }
  }
  const Operation &operation = form.operation;
  if (types.size() != (row.signature.contains('d') ? 2 : 1) ||
      (familyOf(types.back().element) & row.families) == 0 || operation.has(~row.allowed) ||
      (row.required != 0 && !operation.has(row.required)))
    return std::nullopt;

  for (char letter : row.signature) {
    std::optional<PackedType> type = typeFor(letter, form, types.back(), types.front());
    if (!type)
      return std::nullopt;
    form.sources.push_back(*type);
  }
  form.result = form.sources.front();
  form.sources.erase(form.sources.begin());
  if (form.join)
    form.sources.push_back(predicate);

  if (row.opcode == Opcode::Convert)
    return refineConversion(form, names[0], names[1]) ? std::optional(form) : std::nullopt;
  bool needsTest = row.opcode == Opcode::Compare || row.opcode == Opcode::Classify;
  // Only `cvt` knows the types of less than 16 bits and rounds ties away from zero.
  bool isNarrow = types.back().element.width() < 16 && types.back().element.width() > 1;
  bool mixesKinds = row.opcode == Opcode::Dot4 && types.front().element.isFloat();
  if ((needsTest && operation.accepted == 0) || isNarrow || mixesKinds ||
      operation.rounding == Rounding::NearestAway)
    return std::nullopt;
  return form;
}

} // namespace

std::optional<PackedType> findType(std::string_view name) {
  StringRef word = name;
  unsigned count = word.consume_back("x2") ? 2 : 1;
  using enum Scalar;
  std::optional<Scalar> scalar = lookUp<Scalar>({{"pred", I1},
                                                 {"f16", F16},
                                                 {"bf16", BF16},
                                                 {"f32", F32},
                                                 {"tf32", F32},
                                                 {"f64", F64},
                                                 {"e4m3", F8E4M3FN},
                                                 {"e5m2", F8E5M2},
                                                 {"e2m1", F4E2M1},
                                                 {"ue8m0", I8}},
                                                word);
  bool isSigned = word.starts_with('s');
  if (!scalar && (word.consume_front("b") || word.consume_front("u") || word.consume_front("s")))
    scalar = lookUp<Scalar>({{"8", I8}, {"16", I16}, {"32", I32}, {"64", I64}}, word);
  if (!scalar || bitWidth(*scalar) * count > 64 || (scalar == I1 && count != 1))
    return std::nullopt;
  return PackedType{{*scalar, isSigned}, count};
}

std::optional<Form> findForm(std::string_view name) {
  llvm::SmallVector<StringRef> words;
  StringRef(name).split(words, '.');
  for (const Row &row : rows)
    if (row.mnemonic == words.front())
      if (std::optional<Form> form = match(row, llvm::ArrayRef(words).drop_front()))
        return form;
  return std::nullopt;
}

} // namespace tilecheck::emulator::ptx
