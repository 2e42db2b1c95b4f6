#include "interp/synthesize/Synthesize.h"

#include "interp/plan/Opcode.h"
#include "interp/synthesize/Blame.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using namespace inputs;

/// Gives each missing argument a zero or an empty buffer, and says which those were.
llvm::SmallBitVector addPlaceholders(Case &target, const Signature &signature) {
  size_t count = signature.parameters.size();
  target.arguments.resize(count);
  llvm::SmallBitVector missing(count);
  for (auto [position, parameter] : llvm::enumerate(signature.parameters)) {
    if (!std::holds_alternative<CaseArgument::Missing>(target.arguments[position].value))
      continue;
    missing.set(position);
    if (parameter.kind == Parameter::Kind::Value) {
      target.arguments[position].value = Number(int64_t{0});
      continue;
    }
    std::string name = target.freshBufferName(parameter.name);
    target.buffers.push_back({.name = name, .type = parameter.type, .shape = {0}});
    target.arguments[position].value = CaseArgument::Address{name};
  }
  return missing;
}

bool readsGrid(const Plan &plan) {
  return llvm::any_of(plan.code, [](const Instruction &instruction) {
    return instruction.opcode == Opcode::ProgramId || instruction.opcode == Opcode::NumPrograms;
  });
}

void adopt(Case &target, const Problem &problem, TriedGuess &attempt) {
  TILECHECK_ASSERT(attempt.launch.arguments.size() == target.arguments.size());
  target.grid = attempt.guess.grid;
  for (unsigned position : problem.missing.set_bits()) {
    const Argument &argument = attempt.launch.arguments[position];
    auto &value = target.arguments[position].value;
    if (auto *address = std::get_if<CaseArgument::Address>(&value)) {
      address->offset = argument.offset;
      target.buffers[*argument.buffer] = std::move(attempt.launch.buffers[*argument.buffer]);
    } else {
      value = std::get<Number>(attempt.guess.values[position]);
    }
  }
}

/// Lines of flags, and then what flags cannot say.
std::vector<std::string> describeChoices(const Problem &problem, const TriedGuess &attempt) {
  constexpr size_t lineLength = 100;
  std::vector<std::string> lines{concat("made up with --seed ", problem.seed, ":")};
  std::vector<std::string> remarks;
  auto addFlag = [&](const std::string &flag) {
    if (lines.back().size() + flag.size() >= lineLength)
      lines.emplace_back("made up:");
    lines.back() += " " + flag;
  };
  auto [x, y, z] = attempt.guess.grid;
  if (problem.isGridMissing)
    addFlag(concat("--grid ", x, y * z > 1 ? concat(",", y) : "", z > 1 ? concat(",", z) : ""));
  for (unsigned position : problem.missing.set_bits()) {
    const Parameter &parameter = problem.parameter(position);
    const Argument &argument = attempt.launch.arguments[position];
    const auto *fill = std::get_if<Fill>(&attempt.guess.values[position]);
    if (!fill) {
      addFlag(concat("--arg ", parameter.name, "=",
                     spell(std::get<Number>(attempt.guess.values[position]))));
      continue;
    }
    size_t count = attempt.launch.buffers[*argument.buffer].elementCount();
    addFlag(concat("--arg '", parameter.name, "=", problem.spell(position, *fill, count), "'"));
    if (fill->type != parameter.type)
      remarks.push_back(concat("the made-up ", parameter.name, " holds ", nameOf(fill->type)));
    if (argument.offset != 0)
      remarks.push_back(
          concat(parameter.name, " points ", argument.offset, " bytes into its made-up buffer"));
  }
  if (attempt.guess.stopsShort)
    remarks.emplace_back("the made-up grid is kept small, and may cover only part of the work");
  if (attempt.guess.overrun)
    remarks.push_back(
        concat("the made-up grid ends early, since ", attempt.guess.overrun->message));
  const Quality &quality = attempt.quality;
  if (!attempt.seen.fault && quality.reachedStores && quality.reachedStores < quality.stores)
    remarks.push_back(concat("the made-up inputs reach only ", quality.reachedStores, " of the ",
                             quality.stores, " ops that store"));
  llvm::append_range(lines, remarks);
  return lines;
}

} // namespace

Result<Synthesized> synthesizeInputs(Case &target, const Plan &plan,
                                     const SynthesisSettings &settings) {
  llvm::SmallBitVector missing = addPlaceholders(target, plan.signature);
  bool isGridMissing = !settings.hasGrid && readsGrid(plan);
  if (missing.none() && !isGridMissing)
    return Synthesized();
  Launch given = TILECHECK_GET(bind(target, plan.signature));

  Problem problem(plan, std::move(given), missing, isGridMissing, settings.seed, settings.run);
  TriedGuess attempt = search(problem);
  Synthesized synthesized{describeChoices(problem, attempt), findExcuse(problem, attempt)};
  adopt(target, problem, attempt);
  return synthesized;
}

} // namespace tilecheck
