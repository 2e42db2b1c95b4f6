#include "emulator/ptx/Loader.h"

#include "emulator/ptx/Fusion.h"
#include "emulator/ptx/Module.h"
#include "emulator/ptx/Preparation.h"
#include "emulator/ptx/Symbols.h"
#include "emulator/ptx/instructions/Instructions.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

constexpr size_t maxTextBytes = 64 << 20;
constexpr size_t maxStatements = 2'000'000;

class Loader {
public:
  Loader(Program &program, const Module &module)
      : program(program), module(module), symbols(program, decoder) {}

  Status load(const Function &entry) {
    program.interface.name = entry.head->name;
    program.capability = module.capability;
    program.interface.target = concat("cuda:", module.capability);
    for (const Statement &directive : entry.directives)
      TILECHECK_TRY(at(directive, followEntryDirective(directive)));
    for (const Variable &parameter : entry.head->variables)
      TILECHECK_TRY(at(*entry.head, symbols.declareKernelParameter(parameter)));
    // The array without a size goes last, after the kernel's own shared variables.
    std::vector<const Statement *> declarations = module.declarations;
    for (const Statement &statement : entry.body)
      if (isShared(statement))
        declarations.push_back(&statement);
    std::ranges::stable_partition(
        declarations, [](const Statement *each) { return each->variables.front().count != 0; });
    for (const Statement *statement : declarations)
      TILECHECK_TRY(at(*statement, declare(*statement)));

    TILECHECK_TRY(loadBody(entry));
    add(entry.body.back()).kind = Instruction::Kind::Exit;
    for (uint32_t index = 0; index < decoder.registerCount(); ++index)
      program.registerWidths.push_back(decoder.widthOf(index));
    return {};
  }

private:
  /// The labels of a scope, and the branches in it or within it that have not found theirs.
  struct Scope {
    std::map<std::string, uint32_t> labels;
    std::vector<std::pair<uint32_t, std::string>> branches;
    /// The lists of `.branchtargets`, by their labels.
    std::map<std::string, const Statement *> tables;
  };

  static bool isShared(const Statement &statement) {
    return statement.kind == Statement::Kind::Variables && statement.name == ".shared";
  }

  Status at(const Statement &statement, const Status &status) const {
    if (status || !status.failure().place.empty())
      return status;
    return Failure{status.failure().kind, status.failure().message, {program.path, statement.line}};
  }

  Status followEntryDirective(const Statement &directive) {
    uint64_t product = 1;
    std::vector<uint64_t> numbers = numbersOf(directive);
    for (uint64_t number : numbers)
      product = std::min<uint64_t>(product * std::min<uint64_t>(number, 1 << 16), 1 << 16);
    if (directive.name == ".reqntid" ||
        (directive.name == ".maxntid" && program.interface.threads == 0)) {
      if (numbers.empty() || product != numbers.front())
        return inconclusive("", "the emulator runs only blocks of one dimension");
      program.interface.threads = product;
    }
    if (directive.name == ".reqnctapercluster") {
      Grid &cluster = program.interface.cluster.emplace(Grid{1, 1, 1});
      for (auto [size, number] : llvm::zip(cluster, numbers))
        size = std::min<uint64_t>(number, 1 << 16);
    }
    return {};
  }

  Status declare(const Statement &statement) {
    for (const Variable &variable : statement.variables)
      TILECHECK_TRY(symbols.declare(variable));
    return {};
  }

  Instruction &add(const Statement &statement) {
    return program.instructions.emplace_back(Instruction{.line = statement.line, .origin = origin});
  }

  void noteOrigin(const Statement &directive) {
    std::vector<uint64_t> numbers = numbersOf(directive);
    auto file = numbers.size() < 3 ? module.files.end() : module.files.find(numbers[0]);
    // Line 0 is for code that belongs to no one line. The last that was named is the best guess.
    if (file == module.files.end() || numbers[1] == 0)
      return;
    auto [known, isNew] = origins.try_emplace(
        concat(file->second, ":", numbers[1], ":", numbers[2]), program.origins.size());
    if (isNew)
      program.origins.push_back(known->first);
    origin = known->second;
  }

  Status closeScope(bool endsFunction) {
    Scope scope = std::move(scopes.back());
    scopes.pop_back();
    symbols.closeScope();
    if (endsFunction)
      scope.labels[""] = program.instructions.size();
    for (const auto &[index, label] : scope.branches) {
      if (auto found = scope.labels.find(label); found != scope.labels.end())
        program.instructions[index].target = found->second;
      else if (endsFunction)
        return badInput({program.path, program.instructions[index].line},
                        concat("the PTX has no label `", printable(label), "`"));
      else
        scopes.back().branches.emplace_back(index, label);
    }
    return {};
  }

  Status loadBody(const Function &function) {
    calls.push_back(&function);
    for (const Statement &statement : function.body)
      TILECHECK_TRY(at(statement, loadStatement(statement, &statement == &function.body.back())));
    calls.pop_back();
    return {};
  }

  Status loadStatement(const Statement &statement, bool isLast) {
    if (++statementCount > maxStatements)
      return inconclusive("", concat("with its calls inlined, the PTX has more than the emulator's "
                                     "limit of ",
                                     maxStatements, " statements"));
    using enum Statement::Kind;
    switch (statement.kind) {
    case Instruction: return loadInstruction(statement);
    case Label:
      lastLabel = statement.name;
      scopes.back().labels[lastLabel] = program.instructions.size();
      return {};
    case Variables: return isShared(statement) && calls.size() == 1 ? Status() : declare(statement);
    case Directive:
      if (statement.name == ".loc")
        noteOrigin(statement);
      if (statement.name == ".branchtargets")
        scopes.back().tables[lastLabel] = &statement;
      return {};
    case OpenScope:
      scopes.emplace_back();
      symbols.openScope();
      break;
    case CloseScope: TILECHECK_TRY(closeScope(isLast)); break;
    default: break;
    }
    return decoder.decode(statement, program.operations);
  }

  /// What cannot be decoded matters only if a thread comes to it.
  Status loadInstruction(Statement statement) {
    StringRef mnemonic = StringRef(statement.name).split('.').first;
    size_t index = program.instructions.size();
    Instruction &instruction = add(statement);
    Status status = decodeGuard(statement, instruction);
    if (status && mnemonic == "call") {
      status = loadCall(statement);
      if (!status && program.instructions.size() != index + 1)
        return status;
    } else if (status && (mnemonic == "bra" || mnemonic == "ret" || mnemonic == "exit")) {
      status = loadJump(statement, mnemonic);
    } else if (status && mnemonic == "brx") {
      status = loadTableJump(statement);
    } else if (status) {
      for (Term &term : statement.operands)
        symbols.resolve(term);
      status = decodeOperation(statement, instruction);
    }
    if (!status) {
      Instruction &refused = program.instructions[index];
      refused.kind = Instruction::Kind::Other;
      refused.members.reset();
      refused.action = [what = printable(concat("`", statement.name,
                                                "`: ", status.failure().message))](Step &step) {
        return step.active == 0 ? Result<Flow>(Flow::Next) : step.unsupported(what);
      };
    }
    return {};
  }

  Status decodeGuard(const Statement &statement, Instruction &instruction) {
    if (!statement.guard)
      return {};
    instruction.guard = TILECHECK_GET(decoder.resolve(*statement.guard, pred));
    if (instruction.guard->isRegister())
      instruction.reads.push_back(instruction.guard->index);
    return {};
  }

  Status decodeOperation(const Statement &statement, Instruction &instruction) {
    Syntax syntax(statement, decoder, instruction, module.capability);
    TILECHECK_TRY(checkTarget(syntax));
    if (Action action = decodeInstruction(syntax)) {
      instruction.action = std::move(action);
      if (instruction.acquires)
        program.fences.emplace_back(program.instructions.size() - 1, *instruction.acquires);
      return syntax.finish();
    }
    instruction.firstOperation = program.operations.size();
    if (Status status = decoder.decodeInstruction(statement, program.operations); !status)
      return status.failure().cause == Cause::UnknownInstruction
                 ? inconclusive("", "it is not known")
                 : status;
    instruction.kind = Instruction::Kind::PerLane;
    instruction.operationCount = program.operations.size() - instruction.firstOperation;
    instruction.copies = syntax.mnemonic() == "mov" || syntax.mnemonic() == "selp";
    for (const Operation &operation :
         llvm::drop_begin(program.operations, instruction.firstOperation)) {
      for (const Operand &source : operation.sources())
        if (source.isRegister())
          instruction.reads.push_back(source.index);
      instruction.writes.push_back(operation.destination.index);
    }
    if (program.operations.back().has(Approximate | FullRange))
      program.approximations.emplace_back(program.instructions.size() - 1, statement.name);
    return {};
  }

  Status loadJump(const Statement &statement, StringRef mnemonic) {
    if (statement.operands.size() != (mnemonic == "bra" ? 1 : 0))
      return inconclusive("", "it has the wrong number of operands");
    bool exits = mnemonic == "exit" || (mnemonic == "ret" && calls.size() == 1);
    program.instructions.back().kind = exits ? Instruction::Kind::Exit : Instruction::Kind::Branch;
    if (!exits)
      scopes.back().branches.emplace_back(program.instructions.size() - 1,
                                          mnemonic == "bra" ? statement.operands[0].name : "");
    return {};
  }

  const Statement *findTable(const std::string &name) const {
    for (const Scope &scope : llvm::reverse(scopes))
      if (auto found = scope.tables.find(name); found != scope.tables.end())
        return found->second;
    return nullptr;
  }

  /// `brx.idx` becomes a comparison and a branch for each label, and a fault for the lanes that
  /// are left. They take the place of the instruction that was added for it.
  Status loadTableJump(const Statement &statement) {
    if (statement.name != "brx.idx" && statement.name != "brx.idx.uni")
      return inconclusive("", "this form of it is not known");
    const Statement *table =
        statement.operands.size() == 2 ? findTable(statement.operands[1].name) : nullptr;
    if (!table)
      return inconclusive("", "it needs an index and a list of `.branchtargets`");

    Instruction beyond = std::move(program.instructions.back());
    program.instructions.pop_back();
    Term isChosen{.name = "(chosen)"};
    if (!decoder.find(isChosen.name))
      decoder.alias(isChosen.name, decoder.addRegister(1));
    Term guard = statement.guard.value_or(Term{.kind = Term::Kind::Integer, .bits = 1});
    for (auto [index, label] : llvm::enumerate(table->operands)) {
      Term number{.kind = Term::Kind::Integer, .bits = index};
      TILECHECK_TRY(
          loadInstruction({.line = statement.line,
                           .name = "setp.eq.and.u32",
                           .operands = {isChosen, statement.operands[0], number, guard}}));
      TILECHECK_TRY(loadInstruction(
          {.line = statement.line, .name = "bra", .guard = isChosen, .operands = {label}}));
    }
    beyond.action = [](Step &step) -> Result<Flow> {
      if (step.active == 0)
        return Flow::Next;
      return step.fault(Fault::IllegalOperand, "branches by an index past its list of targets");
    };
    program.instructions.push_back(std::move(beyond));
    return {};
  }

  /// The driver's functions. Nothing is printed.
  Status loadExternalCall(const std::string &name) {
    if (name != "vprintf" && name != "__assertfail")
      return inconclusive("", concat("the function `", name, "` is not in the PTX"));
    program.instructions.back().action = [fails = name != "vprintf"](Step &step) -> Result<Flow> {
      if (fails && step.active != 0)
        return step.fault(Fault::Trap, concat("fails an assertion in lane ", *step.lanes()));
      return Flow::Next;
    };
    return {};
  }

  /// Inlines the function. Its parameters become other names for the caller's variables.
  Status loadCall(const Statement &statement) {
    std::vector<Term> actuals;
    std::string name;
    for (const Term &term : statement.operands)
      if (term.kind == Term::Kind::List)
        llvm::append_range(actuals, term.parts);
      else if (name.empty())
        name = term.name;
    auto found = module.functions.find(name);
    if (found == module.functions.end() || found->second.body.empty())
      return loadExternalCall(name);
    const Function &callee = found->second;
    if (llvm::is_contained(calls, &callee))
      return inconclusive("", "it is recursive");
    std::vector<uint64_t> addresses;
    for (const Term &actual : actuals)
      if (std::optional<uint64_t> address = symbols.find(actual.name))
        addresses.push_back(*address);
    if (addresses.size() != actuals.size() || actuals.size() != callee.head->variables.size())
      return inconclusive("", "it does not pass a `.param` variable for each parameter");

    // The call itself becomes a branch past the body, for the lanes that fail its guard.
    size_t index = program.instructions.size() - 1;
    Instruction &skip = program.instructions.back();
    skip.kind = Instruction::Kind::Branch;
    skip.guard = skip.guard.value_or(Operand{.type = pred.element, .constant = 1});
    skip.guard->constant ^= 1;
    uint32_t callerOrigin = origin;
    symbols.openScope();
    for (auto [formal, address] : llvm::zip(callee.head->variables, addresses))
      symbols.alias(formal.name, address);
    if (Status status = loadBody(callee); !status) {
      add(statement);
      return status;
    }
    symbols.closeScope();
    origin = callerOrigin;
    program.instructions[index].target = program.instructions.size();
    return {};
  }

  Program &program;
  const Module &module;
  Decoder decoder;
  Symbols symbols;
  std::vector<Scope> scopes;
  /// The entry, and the functions that are being inlined.
  std::vector<const Function *> calls;
  std::map<std::string, uint32_t> origins;
  uint32_t origin = 0;
  std::string lastLabel;
  size_t statementCount = 0;
};

} // namespace

Result<SharedProgram> load(std::string_view text, const std::string &path, const std::string &entry,
                           bool mayFuse) {
  if (text.size() > maxTextBytes)
    return inconclusive(path, "the PTX is longer than the emulator's limit of 64 MiB");
  Result<std::vector<Statement>> statements = readStatements(text);
  if (!statements) {
    Failure failure = statements.failure();
    failure.place.file = path;
    if (!StringRef(text).contains(".entry"))
      return badInput(failure.place, concat("this is not a PTX module: ", failure.message));
    return failure;
  }
  Module module = TILECHECK_GET(outlineModule(*statements, path));
  const Function *function = TILECHECK_GET(findEntry(module, entry, path));
  auto program = std::make_shared<Program>(text, path);
  TILECHECK_TRY(Loader(*program, module).load(*function));
  if (mayFuse)
    fuseProducts(*program);
  prepareToRun(*program);
  return SharedProgram(std::move(program));
}

} // namespace tilecheck::emulator::ptx
