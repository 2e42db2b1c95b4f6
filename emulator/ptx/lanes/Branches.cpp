#include "emulator/ptx/lanes/Branches.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

constexpr Type predicate{Scalar::I1};
constexpr Operand no{.type = predicate}, yes{.type = predicate, .constant = 1};

Operand negated(Operand operand) {
  operand.constant ^= 1;
  return operand;
}

class Flattener {
public:
  explicit Flattener(Decoder &decoder) : decoder(decoder) {}

  Result<Routine> flatten(std::span<const Statement> statements) {
    for (const Statement &statement : statements) {
      followScopes(statement);
      if (statement.kind == Statement::Kind::Label &&
          !labels.try_emplace({scopes.back(), statement.name}, Label{newPredicate(no)}).second)
        return refuse(statement.name, "is defined twice");
    }
    if (!labels.empty()) {
      running = newPredicate(yes);
      routine.restart = routine.code.size();
      repeats = newPredicate(no);
    }
    scopes = {0};
    scopeCount = 0;
    for (const Statement &statement : statements) {
      followScopes(statement);
      TILECHECK_TRY(decode(statement));
    }
    if (routine.repeats)
      emit(Opcode::Move, running, {no});
    TILECHECK_TRY(decoder.finish());
    return std::move(routine);
  }

private:
  struct Label {
    /// Whether the thread is on its way here.
    Operand isAwaited;
    bool isPassed = false;
  };

  static Failure refuse(const std::string &label, std::string_view why) {
    return inconclusive("", printable(concat("the PTX label `", label, "` ", why)));
  }

  void followScopes(const Statement &statement) {
    if (statement.kind == Statement::Kind::OpenScope)
      scopes.push_back(++scopeCount);
    else if (statement.kind == Statement::Kind::CloseScope && scopes.size() > 1)
      scopes.pop_back();
  }

  Operand emit(Opcode opcode, Operand destination, std::initializer_list<Operand> sources) {
    Operation operation{.opcode = opcode, .type = predicate, .destination = destination};
    for (const Operand &source : sources)
      operation.addSource(source);
    routine.code.push_back(operation);
    return destination;
  }

  Operand newPredicate(Operand value) {
    return emit(Opcode::Move, {predicate, decoder.addRegister(1)}, {value});
  }

  Operand whileRunning(Operand guard) {
    return emit(Opcode::And, {predicate, decoder.addRegister(1)}, {running, guard});
  }

  Status branch(const Statement &statement) {
    const std::string &name = statement.operands[0].name;
    auto scope = llvm::find_if(llvm::reverse(scopes),
                               [&](unsigned each) { return labels.contains({each, name}); });
    if (scope == scopes.rend())
      return refuse(name, "is not defined");
    Operand guard =
        TILECHECK_GET(statement.guard ? decoder.resolve(*statement.guard, {predicate}) : yes);
    const Label &label = labels.at({*scope, name});
    Operand isTaken = whileRunning(guard);
    emit(Opcode::Or, label.isAwaited, {label.isAwaited, isTaken});
    emit(Opcode::And, running, {running, negated(isTaken)});
    if (label.isPassed)
      routine.repeats = emit(Opcode::Or, repeats, {repeats, isTaken});
    return {};
  }

  Status decode(const Statement &statement) {
    if (statement.kind == Statement::Kind::Label) {
      Label &label = labels.at({scopes.back(), statement.name});
      label.isPassed = true;
      emit(Opcode::Or, running, {running, label.isAwaited});
      emit(Opcode::Move, label.isAwaited, {no});
      return {};
    }
    if ((statement.name == "bra" || statement.name == "bra.uni") && statement.operands.size() == 1)
      return branch(statement);
    if (labels.empty())
      return decoder.decode(statement, routine.code);
    std::vector<Operation> operations;
    TILECHECK_TRY(decoder.decode(statement, operations));
    for (Operation &operation : operations) {
      operation.guard = operation.guard ? whileRunning(*operation.guard) : running;
      routine.code.push_back(operation);
    }
    return {};
  }

  Decoder &decoder;
  Routine routine;
  /// By the number of their scope, and their name.
  std::map<std::pair<unsigned, std::string>, Label> labels;
  std::vector<unsigned> scopes{0};
  unsigned scopeCount = 0;
  Operand running, repeats;
};

} // namespace

Result<Routine> decodeRoutine(std::span<const Statement> statements, Decoder &decoder) {
  return Flattener(decoder).flatten(statements);
}

} // namespace tilecheck::emulator::ptx
