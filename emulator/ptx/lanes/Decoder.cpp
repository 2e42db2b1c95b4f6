#include "emulator/ptx/lanes/Decoder.h"

#include "emulator/ptx/lanes/Composite.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tilecheck::emulator::ptx {
namespace {

constexpr size_t maxScopeDepth = 64;
constexpr Type predicate{Scalar::I1};

template <typename... Parts>
Failure refuse(const Parts &...parts) {
  return inconclusive("", printable(concat(parts...)));
}

std::optional<Type> bitsType(unsigned width) {
  std::optional<PackedType> type = findType(width == 1 ? "pred" : concat("b", width));
  return type ? std::optional(type->element) : std::nullopt;
}

/// Element `position` of a packed operand.
Operand elementOf(Operand operand, unsigned position) {
  operand.offset = position * operand.type.width();
  if (!operand.isRegister())
    operand.constant >>= std::exchange(operand.offset, 0);
  return operand;
}

std::optional<uint64_t> constantBits(const Term &term, PackedType type) {
  bool isFloat = type.element.isFloat() && type.count == 1;
  if (term.kind == Term::Kind::Integer) {
    if (isFloat)
      return std::nullopt;
    return type.width() == 1 ? static_cast<uint64_t>(term.bits != 0) : term.bits;
  }
  Scalar written = term.kind == Term::Kind::Single ? Scalar::F32 : Scalar::F64;
  if (bitWidth(written) == type.width())
    return term.bits;
  if (!isFloat || type.width() < 32)
    return std::nullopt;
  Scalar wanted = type.element.scalar;
  return encodeFloat(roundTo(decodeFloat(term.bits, written), wanted), wanted);
}

} // namespace

uint32_t Decoder::addRegister(unsigned width) {
  widths.push_back(width);
  return widths.size() - 1;
}

uint32_t Decoder::declare(const std::string &name, unsigned width) {
  return alias(name, addRegister(width));
}

uint32_t Decoder::alias(const std::string &name, uint32_t index) {
  return scopes.back().registers[name] = index;
}

Operand Decoder::temporary(Type type) { return {type, addRegister(type.width())}; }

std::optional<uint32_t> Decoder::find(const std::string &name) {
  llvm::StringRef stem = llvm::StringRef(name).rtrim("0123456789");
  uint64_t number = 0;
  bool isNumbered = !llvm::StringRef(name).substr(stem.size()).getAsInteger(10, number);
  for (Scope &scope : llvm::reverse(scopes)) {
    if (auto found = scope.registers.find(name); found != scope.registers.end())
      return found->second;
    auto family = scope.families.find(stem.str());
    if (isNumbered && family != scope.families.end() && number < family->second.count)
      return scope.registers[name] = addRegister(family->second.width);
  }
  return std::nullopt;
}

Result<Operand> Decoder::resolve(const Term &term, PackedType type) {
  if (!term.parts.empty())
    return refuse("an operand is neither a register nor a constant");
  if (term.kind != Term::Kind::Name) {
    std::optional<uint64_t> bits = constantBits(term, type);
    if (!bits)
      return refuse("a constant does not suit the type");
    return Operand{.type = type.element, .constant = *bits};
  }
  std::optional<uint32_t> index = find(term.name);
  if (!index)
    return refuse("`", term.name, "` is not a known register");
  unsigned width = widths[*index];
  if (width < type.width() || (width != 1 && (type.width() == 1 || term.isNegated)))
    return refuse("`", term.name, "` has ", plural(width, "bit"), ", which does not suit its use");
  return Operand{type.element, *index, 0, static_cast<uint64_t>(term.isNegated)};
}

Result<Operand> Decoder::resolveDestination(const Term &term, PackedType type) {
  if (term.kind != Term::Kind::Name || term.isNegated)
    return refuse("the destination is not a register");
  if (term.name == "_")
    return Operand{type.element, addRegister(type.width())};
  return resolve(term, type);
}

void Decoder::emit(Operation operation, Operand destination, std::span<const Operand> sources) {
  operation.type = destination.type;
  operation.destination = destination;
  for (const Operand &source : sources)
    operation.addSource(source);
  steps.push_back(operation);
}

void Decoder::emit(Opcode opcode, Operand destination, std::initializer_list<Operand> sources) {
  emit(Operation{.opcode = opcode}, destination, std::span(sources));
}

Status Decoder::decodeVectorMove(const Statement &statement, const Form &form) {
  bool unpacks = statement.operands[0].kind == Term::Kind::Vector;
  const std::vector<Term> &parts = statement.operands[unpacks ? 0 : 1].parts;
  std::optional<Type> type = bitsType(form.result.width() / parts.size());
  if (!type || (parts.size() != 2 && parts.size() != 4))
    return refuse("the vector does not fill the type");
  Operand whole = TILECHECK_GET(unpacks ? resolve(statement.operands[1], form.result)
                                        : resolveDestination(statement.operands[0], form.result));
  whole.type = *type;
  for (auto [position, term] : llvm::enumerate(parts)) {
    Operand part =
        TILECHECK_GET(unpacks ? resolveDestination(term, {*type}) : resolve(term, {*type}));
    Operand element = elementOf(whole, position);
    emit(Opcode::Move, unpacks ? part : element, {unpacks ? element : part});
  }
  return {};
}

Status Decoder::decodeComparison(const Term &target, const Form &form,
                                 std::span<const Operand> sources) {
  bool isPacked = form.sources[0].count == 2;
  bool setsPredicates = form.result.width() == 1;
  bool isPair = target.kind == Term::Kind::Pair && setsPredicates;
  if (isPacked && setsPredicates && !isPair)
    return refuse("a packed comparison sets two predicates");
  PackedType result = form.result;
  if (isPacked && !setsPredicates && result.count == 1) {
    if (result.width() != 32 || result.element.isFloat())
      return refuse("a packed comparison sets two halves");
    result = {{Scalar::I16}, 2};
  }

  for (unsigned position = 0; position < (isPair ? 2 : result.count); ++position) {
    Operand destination =
        TILECHECK_GET(resolveDestination(isPair ? target.parts[position] : target, result));
    unsigned element = isPacked ? position : 0;
    Operation compare = form.operation;
    if (position != element)
      compare.accepted ^= Less | Equal | Greater | Unordered;
    Operand truth = setsPredicates && !form.join ? destination : temporary(predicate);
    emit(compare, truth,
         std::array{elementOf(sources[0], element), elementOf(sources[1], element)});
    if (form.join)
      emit(*form.join, setsPredicates ? destination : truth, {truth, sources[2]});
    if (!setsPredicates) {
      Type type = result.element;
      Operand yes{.type = type, .constant = type.isFloat() ? encodeFloat(1, type.scalar) : ~0ULL};
      emit(Opcode::Select, elementOf(destination, position), {yes, Operand{type}, truth});
    }
  }
  return {};
}

Status Decoder::decodeElementwise(const Term &target, const Form &form,
                                  std::span<const Operand> sources) {
  Operand destination = TILECHECK_GET(resolveDestination(target, form.result));
  Type whole = bitsType(widths[destination.index]).value_or(form.result.element);
  bool isWider = whole.width() > form.result.width();
  bool extends = isWider && form.result.count == 1 && !form.result.element.isFloat();
  if (isWider && !extends)
    emit(Opcode::Move, {whole, destination.index}, {Operand{whole}});

  Opcode opcode = form.operation.opcode;
  // A conversion that packs two sources puts the first in the upper half.
  bool packs = (opcode == Opcode::Convert || opcode == Opcode::ToScale) && sources.size() == 2;
  for (unsigned position = 0; position < form.result.count; ++position) {
    std::vector<Operand> elements;
    for (auto [source, type] : llvm::zip(sources, form.sources))
      elements.push_back(type.count == 2 ? elementOf(source, position) : source);
    if (packs)
      elements = {sources[1 - position]};
    emit(form.operation, elementOf(destination, position), elements);
  }
  if (extends)
    steps.back().destination.type.scalar = whole.scalar;
  return {};
}

/// An instruction reads all its operands before it writes any. Where it becomes several
/// operations, a source that one of them overwrites is copied first.
void Decoder::protect(Operand &source, std::vector<Operation> &code) {
  auto overwrites = [&](const Operation &step) { return step.destination.index == source.index; };
  if (std::none_of(steps.begin(), steps.end() - 1, overwrites))
    return;
  Operation copy{.type = source.type, .destination = temporary(source.type), .line = steps[0].line};
  copy.addSource(source);
  code.push_back(copy);
  source = copy.destination;
}

Status Decoder::decodeComposite(const Statement &statement, std::vector<Operation> &code) {
  std::vector<Statement> parts = expandComposite(statement);
  if (parts.empty())
    return Failure{.kind = Failure::Kind::Inconclusive,
                   .message = "it is not a per-lane instruction that tilecheck knows",
                   .cause = Cause::UnknownInstruction};
  if (std::string carry(carryRegister); !find(carry))
    scopes.front().registers[carry] = addRegister(1);
  scopes.emplace_back();
  Status status;
  for (const Statement &part : parts)
    if (status)
      status = part.kind == Statement::Kind::Registers ? decodeDeclaration(part)
                                                       : decodeInstruction(part, code);
  scopes.pop_back();
  return status;
}

Status Decoder::decodeInstruction(const Statement &statement, std::vector<Operation> &code) {
  auto [known, isNew] = forms.try_emplace(statement.name);
  std::optional<Form> &form = known->second;
  if (isNew)
    form = findForm(statement.name);
  const std::vector<Term> &terms = statement.operands;
  if (!form || (terms.size() != form->sources.size() + 1 && !expandComposite(statement).empty()))
    return decodeComposite(statement, code);
  if (terms.size() != form->sources.size() + 1)
    return refuse("it is known with ", plural(form->sources.size() + 1, "operand"), " only");
  std::optional<Operand> guard;
  if (statement.guard)
    guard = TILECHECK_GET(resolve(*statement.guard, {predicate}));

  steps.clear();
  // The registers that the statement reads, as opposed to temporaries between its steps.
  std::vector<uint32_t> named{guard ? guard->index : Operand::noRegister};
  auto isVector = [](const Term &term) { return term.kind == Term::Kind::Vector; };
  if (form->operation.opcode == Opcode::Move && llvm::any_of(terms, isVector)) {
    TILECHECK_TRY(decodeVectorMove(statement, *form));
    for (const Operation &step : steps)
      named.push_back(step.sources()[0].index);
  } else {
    std::vector<Operand> sources;
    for (auto [term, type] : llvm::zip(llvm::drop_begin(terms), form->sources)) {
      sources.push_back(TILECHECK_GET(resolve(term, type)));
      named.push_back(sources.back().index);
    }
    TILECHECK_TRY(form->operation.opcode == Opcode::Compare
                      ? decodeComparison(terms[0], *form, sources)
                      : decodeElementwise(terms[0], *form, sources));
  }

  for (Operation &step : steps) {
    step.line = statement.line;
    for (Operand &source : std::span(step.sourceStorage).first(step.sourceCount))
      if (llvm::is_contained(named, source.index))
        protect(source, code);
    if (guard)
      protect(step.guard.emplace(*guard), code);
  }
  llvm::append_range(code, steps);
  return {};
}

Status Decoder::decodeDeclaration(const Statement &statement) {
  bool isWide = statement.name == ".b128";
  std::optional<PackedType> type =
      findType(isWide ? "b64" : llvm::StringRef(statement.name).substr(1));
  if (!type)
    return refuse("PTX registers of type `", statement.name, "` are not supported");
  auto add = [&](const std::string &name, uint64_t count) {
    if (count == 0)
      declare(name, type->width());
    else
      scopes.back().families[name] = {count, type->width()};
  };
  for (const Term &term : statement.operands) {
    add(term.name, term.bits);
    if (isWide)
      add(upperHalfOf(term.name), term.bits);
  }
  return {};
}

Status Decoder::decode(const Statement &statement, std::vector<Operation> &code) {
  switch (statement.kind) {
  case Statement::Kind::Registers: return decodeDeclaration(statement);
  case Statement::Kind::Entry:
  case Statement::Kind::Function: return refuse("a PTX function is not supported here");
  case Statement::Kind::Variables:
  case Statement::Kind::Directive:
    return refuse("the PTX directive `", statement.name, "` is not supported");
  case Statement::Kind::Label:
    return refuse("the PTX label `", statement.name, "` is not supported, nor are branches");
  case Statement::Kind::OpenScope:
    if (scopes.size() > maxScopeDepth)
      return refuse("PTX scopes nest deeper than the limit of ", maxScopeDepth);
    scopes.emplace_back();
    return {};
  case Statement::Kind::CloseScope:
    if (scopes.size() == 1)
      return refuse("a `}` in the PTX has no `{`");
    scopes.pop_back();
    return {};
  case Statement::Kind::Instruction: break;
  }
  if (Status status = decodeInstruction(statement, code); !status)
    return refuse("cannot run the PTX instruction `", statement.name,
                  "`: ", status.failure().message);
  return {};
}

Status Decoder::finish() const {
  return scopes.size() == 1 ? Status() : refuse("a `{` in the PTX has no `}`");
}

} // namespace tilecheck::emulator::ptx
