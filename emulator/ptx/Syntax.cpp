#include "emulator/ptx/Syntax.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace tilecheck::emulator::ptx {

namespace {

/// Memory instructions move bits, whatever their type says.
Type bitsOf(unsigned width) { return findType(concat("b", width)).value_or(pred).element; }

} // namespace

Syntax::Syntax(const Statement &statement, Decoder &decoder, Instruction &instruction,
               unsigned capability)
    : capability(capability), statement(statement), decoder(decoder), instruction(instruction) {
  StringRef(statement.name).split(modifiers, '.');
  first = takeNext();
}

void Syntax::require(bool holds, std::string_view otherwise) {
  if (!holds && mistake.empty())
    mistake = otherwise;
}

StringRef Syntax::takeAny(llvm::ArrayRef<StringRef> choices) {
  auto *found = std::ranges::find_first_of(modifiers, choices);
  if (found == modifiers.end())
    return {};
  StringRef word = *found;
  modifiers.erase(found);
  return word;
}

StringRef Syntax::takeOne(llvm::ArrayRef<StringRef> choices) {
  StringRef word = takeAny(choices);
  require(!word.empty(), "this form of it is not known");
  return word.empty() ? choices.front() : word;
}

StringRef Syntax::takeNext() { return takeOne({modifiers.empty() ? "" : modifiers.front()}); }

StringRef Syntax::takeTypeName() {
  auto *found = llvm::find_if(modifiers, [](StringRef word) { return findType(word); });
  require(found != modifiers.end(), "its type is not known");
  return found == modifiers.end() ? "b32" : takeAny({*found});
}

Space Syntax::takeSpace() {
  StringRef word = takeAny({"global", "const", "shared", "shared::cta", "shared::cluster", "local",
                            "param", "param::entry", "param::func"});
  if (word.starts_with("shared"))
    return word.ends_with("cluster") ? Space::Cluster : Space::Shared;
  if (word == "global" || word == "const")
    return Space::Global;
  return word == "local" ? Space::Local : Space::Generic;
}

unsigned Syntax::takeVectorSize() {
  StringRef word = takeAny({"v2", "v4", "v8"});
  return word.empty() ? 1 : word.back() - '0';
}

Ordering Syntax::takeOrdering() {
  take("weak");
  auto scope = llvm::StringSwitch<Scope>(takeAny({"cta", "cluster", "gpu", "sys"}))
                   .Case("cta", Scope::Block)
                   .Case("cluster", Scope::Cluster)
                   .Case("sys", Scope::System)
                   .Default(has("volatile") ? Scope::System : Scope::Device);
  StringRef word = takeAny({"volatile", "relaxed", "acquire", "release", "acq_rel", "sc"});
  bool isBoth = word == "acq_rel" || word == "sc";
  return {!word.empty(), isBoth || word == "acquire", isBoth || word == "release", scope};
}

bool Syntax::takeCacheHints() {
  bool hasPolicy = take("L2::cache_hint");
  takeAny({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  take("nc");
  llvm::erase_if(modifiers, [](StringRef word) {
    return word.starts_with("L1::") || word.starts_with("L2::");
  });
  return hasPolicy;
}

const Term &Syntax::next() {
  static const Term missing{.kind = Term::Kind::Integer};
  require(operandsLeft() > 0, "it has too few operands");
  return operandsLeft() > 0 ? statement.operands[taken++] : missing;
}

bool Syntax::nextIsPredicate() {
  std::optional<uint32_t> index =
      operandsLeft() > 0 ? decoder.find(statement.operands[taken].name) : std::nullopt;
  return index && decoder.widthOf(*index) == 1;
}

Operand Syntax::sourceFrom(const Term &term, PackedType type) {
  Result<Operand> operand = decoder.resolve(term, type);
  if (!operand) {
    require(false, operand.failure().message);
    return {};
  }
  if (operand->isRegister())
    instruction.reads.push_back(operand->index);
  operand->type.scalar = bitsOf(type.width()).scalar;
  return *operand;
}

Operand Syntax::destinationFrom(const Term &term, PackedType type) {
  Result<Operand> operand = decoder.resolveDestination(term, type);
  if (!operand) {
    require(false, operand.failure().message);
    return {};
  }
  instruction.writes.push_back(operand->index);
  operand->type = bitsOf(decoder.widthOf(operand->index));
  return *operand;
}

llvm::ArrayRef<Term> Syntax::nextVector(size_t count) {
  const Term &term = next();
  llvm::ArrayRef<Term> parts =
      term.kind == Term::Kind::Vector ? llvm::ArrayRef(term.parts) : llvm::ArrayRef(term);
  require(parts.size() == count, "a vector has the wrong size");
  return parts;
}

Operands Syntax::sources(PackedType type, size_t count) {
  return llvm::map_to_vector<4>(nextVector(count),
                                [&](const Term &term) { return sourceFrom(term, type); });
}

Operands Syntax::destinations(PackedType type, size_t count) {
  return llvm::map_to_vector<4>(nextVector(count),
                                [&](const Term &term) { return destinationFrom(term, type); });
}

std::array<Operand, 2> Syntax::wideSource() {
  const Term &term = next();
  return {sourceFrom(term, b64), sourceFrom({.name = upperHalfOf(term.name)}, b64)};
}

std::pair<Operand, std::optional<Operand>> Syntax::destinationAndPredicate() {
  const Term &term = next();
  if (term.kind != Term::Kind::Pair)
    return {destinationFrom(term, b32), std::nullopt};
  return {destinationFrom(term.parts[0], b32), destinationFrom(term.parts[1], pred)};
}

uint64_t Syntax::constant() {
  const Term &term = next();
  require(term.kind == Term::Kind::Integer, "an operand must be a constant");
  return term.bits;
}

Address Syntax::address(Space space, Operands *coordinates) {
  const Term &term = next();
  require(term.kind == Term::Kind::Address, "an operand must be an address");
  Address address{space, {b64.element}};
  for (const Term &part : term.parts) {
    if (part.kind == Term::Kind::Integer) {
      address.offset += part.bits;
    } else if (part.kind == Term::Kind::Vector && coordinates) {
      for (const Term &coordinate : part.parts)
        coordinates->push_back(sourceFrom(coordinate, {{Scalar::I32, /*isSigned=*/true}}));
    } else {
      require(!address.base.isRegister(), "an address has two registers");
      std::optional<uint32_t> index = decoder.find(part.name);
      address.base = sourceFrom(part, index && decoder.widthOf(*index) == 32 ? b32 : b64);
    }
  }
  return address;
}

void Syntax::gather(std::optional<Operand> members) {
  instruction.members = members.value_or(Operand{.constant = allLanes});
}

Status Syntax::finish() {
  if (!modifiers.empty())
    require(false, concat("its modifier `.", modifiers.front(), "` is not known"));
  require(operandsLeft() == 0, "it has too many operands");
  return mistake.empty() ? Status() : inconclusive("", mistake);
}

} // namespace tilecheck::emulator::ptx
