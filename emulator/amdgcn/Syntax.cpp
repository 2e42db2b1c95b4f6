#include "emulator/amdgcn/Syntax.h"

#include "emulator/amdgcn/Program.h"

#include "llvm/ADT/StringSwitch.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using Kind = Operand::Kind;

/// Up to the first space or comma that no bracket encloses.
StringRef takeWord(StringRef &text) {
  size_t end = 0;
  for (int depth = 0; end < text.size() && (depth > 0 || (text[end] != ' ' && text[end] != ','));
       ++end)
    depth += (text[end] == '(' || text[end] == '[') - (text[end] == ')' || text[end] == ']');
  StringRef word = text.take_front(end);
  text = text.drop_front(end).ltrim(", ");
  return word;
}

bool unwrap(StringRef &word, StringRef open, StringRef close) {
  return word.ends_with(close) && word.consume_front(open) && word.consume_back(close);
}

std::optional<Operand> findSpecial(StringRef word) {
  auto scalars = [](unsigned first, unsigned count) {
    return Operand{.kind = Kind::Scalar,
                   .index = static_cast<uint16_t>(first),
                   .count = static_cast<uint16_t>(count)};
  };
  return llvm::StringSwitch<std::optional<Operand>>(word)
      .Case("off", Operand())
      .Case("vcc", scalars(vccRegister, 2))
      .Case("vcc_lo", scalars(vccRegister, 1))
      .Case("vcc_hi", scalars(vccRegister + 1, 1))
      .Case("exec", scalars(execRegister, 2))
      .Case("exec_lo", scalars(execRegister, 1))
      .Case("exec_hi", scalars(execRegister + 1, 1))
      .Case("m0", scalars(m0Register, 1))
      .Case("src_shared_base", Operand{.kind = Kind::Integer, .bits = window::shared})
      .Case("src_private_base", Operand{.kind = Kind::Integer, .bits = window::local})
      .Default(std::nullopt);
}

} // namespace

Syntax::Syntax(StringRef text, uint64_t encoding, uint64_t nextAddress, Program &program)
    : encoding(encoding), nextAddress(nextAddress), program(program), name(takeWord(text)) {
  if (auto [stem, last] = name.rsplit('_');
      last == "e32" || last == "e64" || last == "sdwa" || last == "dpp") {
    name = stem;
    suffix = last;
  }
  while (!text.empty())
    if (StringRef word = takeWord(text); !parseOperand(word))
      modifiers.push_back(word);
}

/// Such as `v3`, `s[4:7]` or `a[0:15]`.
bool Syntax::parseRegisters(StringRef word, Operand &operand) {
  char file = word.front();
  word = word.drop_front();
  unwrap(word, "[", "]");
  auto [from, to] = word.split(':');
  uint16_t first = 0, last = 0;
  if (!StringRef("sva").contains(file) || from.getAsInteger(10, first) ||
      (to.empty() ? from : to).getAsInteger(10, last))
    return false;
  operand.kind = file == 's' ? Kind::Scalar : Kind::Vector;
  operand.index = first + (file == 'a' ? program.firstAccumulator : 0);
  operand.count = last - first + 1;
  unsigned end = file == 's'   ? program.scalarCount
                 : file == 'v' ? std::min(program.firstAccumulator, program.vectorRegisters)
                               : program.vectorRegisters;
  exceedsRegisters |= operand.index + operand.count > end;
  return true;
}

bool Syntax::parseOperand(StringRef word) {
  Operand operand;
  bool isNumber = word.size() > 1 && llvm::isDigit(word[1]);
  bool negates = unwrap(word, "neg(", ")") || (!isNumber && word.consume_front("-"));
  bool isAbsolute = unwrap(word, "|", "|");
  bool extendsSign = unwrap(word, "sext(", ")");
  unwrap(word, "lit(", ")");
  int64_t integer = 0;
  double real = 0;
  if (word.empty())
    return false;
  if (!llvm::isAlpha(word.front())) {
    if (!word.getAsInteger(0, integer))
      operand = {.kind = word.starts_with("0x") ? Kind::Literal : Kind::Integer,
                 .bits = static_cast<uint64_t>(integer)};
    else if (!word.getAsDouble(real))
      operand = {.kind = Kind::Real, .bits = std::bit_cast<uint64_t>(real)};
    else
      return false;
  } else if (!parseRegisters(word, operand)) {
    std::optional<Operand> special = findSpecial(word);
    if (!special)
      return false;
    operand = *special;
  }
  operand.negates = negates;
  operand.isAbsolute = isAbsolute;
  operand.extendsSign = extendsSign;
  operands.push_back(operand);
  return true;
}

Operand Syntax::next() {
  require(operandsLeft() != 0);
  return operandsLeft() == 0 ? Operand() : operands[taken++];
}

Operand Syntax::noted(Operand operand) {
  RegisterSpan span = operand.span();
  for (unsigned number = span.first; number < span.first + span.count; ++number) {
    auto *part = llvm::find_if(registers, [&](auto each) { return each.word == number / 64; });
    if (part == registers.end())
      part = &registers.emplace_back(RegisterBits{number / 64});
    part->bits |= uint64_t{1} << number % 64;
  }
  return operand;
}

// An instruction on integers takes a Real as the bits of an f32 or an f64.
Operand Syntax::source(Scalar type, bool isSigned, unsigned count) {
  Operand operand = noted(next());
  bool isWide = bitWidth(type) == 64;
  require(operand.isRegister() ? operand.count == count : operand.kind != Kind::Off);
  if (operand.kind == Kind::Real) {
    Scalar format = isWide                                  ? Scalar::F64
                    : isFloat(type) && bitWidth(type) == 16 ? type
                                                            : Scalar::F32;
    operand.bits = encodeFloat(roundTo(std::bit_cast<double>(operand.bits), format), format);
  } else if (operand.kind == Kind::Literal && isWide) {
    require(operand.bits >> 32 == 0);
    operand.bits = type == Scalar::F64 ? operand.bits << 32
                   : isSigned          ? signExtend(operand.bits, 32)
                                       : operand.bits;
  }
  if (!isWide)
    operand.bits = zeroExtend(operand.bits, 32);
  return operand;
}

Operand Syntax::uniform(Scalar type, bool isSigned) {
  Operand operand = source(type, isSigned);
  require(!operand.isVector() && !operand.isModified());
  return operand;
}

Operand Syntax::any() {
  Operand operand = noted(next());
  require(!operand.isModified());
  return operand;
}

Operand Syntax::optional(Kind kind, unsigned count) {
  Operand operand = any();
  require(operand.kind == Kind::Off || (operand.kind == kind && operand.count == count));
  return operand;
}

Operand Syntax::scalars(unsigned count) { return noted(loaded(Kind::Scalar, count)); }
Operand Syntax::vectors(unsigned count) { return noted(loaded(Kind::Vector, count)); }

Operand Syntax::loaded(Kind kind, unsigned count) {
  Operand operand = next();
  require(operand.kind == kind && operand.count == count && !operand.isModified());
  return operand;
}

Operand Syntax::implied(unsigned first, unsigned count) {
  return noted({.kind = Kind::Scalar,
                .index = static_cast<uint16_t>(first),
                .count = static_cast<uint16_t>(count)});
}

const StringRef *Syntax::find(StringRef modifier) const {
  return llvm::find_if(modifiers,
                       [&](StringRef each) { return each.split(':').first == modifier; });
}

std::optional<StringRef> Syntax::takeText(StringRef modifier) {
  const StringRef *found = find(modifier);
  if (found == modifiers.end())
    return std::nullopt;
  StringRef value = found->split(':').second;
  modifiers.erase(found);
  return value;
}

int64_t Syntax::takeNumber(StringRef modifier, int64_t otherwise) {
  if (std::optional<StringRef> text = takeText(modifier))
    require(!text->getAsInteger(0, otherwise));
  return otherwise;
}

unsigned Syntax::takeList(StringRef modifier, unsigned otherwise, unsigned width) {
  std::optional<StringRef> text = takeText(modifier);
  if (!text)
    return otherwise;
  unsigned list = 0, shift = 0;
  for (char each : *text)
    if (llvm::isDigit(each))
      list |= (each - '0') << std::exchange(shift, shift + width);
  return list;
}

uint16_t Syntax::takeImmediate() {
  llvm::erase_if(modifiers, [](StringRef each) { return each.contains('('); });
  return encoding;
}

uint32_t Syntax::index() const { return program.instructions.size() - 1; }

const char *Syntax::finish() {
  require(operandsLeft() == 0 && modifiers.empty());
  return problem;
}

} // namespace tilecheck::emulator::amdgcn
