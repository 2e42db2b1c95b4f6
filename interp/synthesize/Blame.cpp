#include "interp/synthesize/Blame.h"

#include "interp/plan/Opcode.h"
#include "support/List.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::inputs {
namespace {

/// What the poison in `value` depends on, if it comes straight from the op at `site`: through ops
/// that cannot drop it, from one whose first operand plays no part.
std::optional<Sources> sourcesOfPoison(const DataFlow &flow, Register value, uint32_t site) {
  using enum Opcode;
  std::vector<Register> pending{value};
  std::set<Register> seen;
  while (!pending.empty()) {
    std::optional<Label> label = flow[pending.back()].writer;
    pending.pop_back();
    if (!label)
      continue;
    const Instruction &writer = flow.plan.code[*label];
    Opcode opcode = writer.opcode;
    if (writer.site == site && opcode == Poison)
      return flow.none();
    if (writer.site == site && hasAny(opcode, trait::Shifts | trait::Divides)) {
      // The smallest number divided by -1 is poison too, and so is a shift that wraps.
      const RegisterFlow &second = flow[writer.operands[1]];
      bool isShift = hasAny(opcode, trait::Shifts);
      unsigned width = bitWidth(flow.plan.registers[writer.results[0]].element);
      if (second.constant && (isShift ? uint64_t(*second.constant) >= width : !*second.constant))
        return flow.none();
    }
    if ((isElementwise(opcode) && opcode != Select && opcode != Apply) || keepsNumbers(opcode))
      for (Register operand : writer.operands)
        if (seen.insert(operand).second)
          pending.push_back(operand);
  }
  return std::nullopt;
}

Sources sourcesOfFault(const Problem &problem, const Fault &fault) {
  const DataFlow &flow = problem.flow;
  if (!fault.label)
    return fault.rival ? problem.read : flow.steering;
  const Instruction &instruction = problem.plan.code[*fault.label];
  if (!accessesMemory(instruction.opcode))
    return flow.inputsOf(*fault.label);
  Sources sources = flow.placeOf(*fault.label);
  if (!fault.poisonSite) {
    // The size of a synthesized buffer is never the cause, but the limit on it is.
    if (fault.failure.kind != Failure::Kind::Undefined)
      sources |= problem.facts[*fault.label].roots;
    return sources;
  }
  if (writesMemory(instruction.opcode))
    if (std::optional<Sources> poison =
            sourcesOfPoison(flow, instruction.operands[1], *fault.poisonSite))
      return sources | *poison;
  return flow.inputsOf(*fault.label);
}

bool dependsOnGrid(const Problem &problem, const Fault &fault, const Sources &sources) {
  // Every grid has the first program.
  bool dependsOnOthers = fault.program != 0 || fault.rival || !fault.label;
  for (unsigned axis = 0; axis < axisCount; ++axis)
    if (sources.test(problem.flow.bit(gridAlong(axis))) ||
        (dependsOnOthers && sources.test(problem.flow.bit(programAlong(axis)))))
      return problem.isGridMissing;
  return false;
}

/// "give --arg for n, x, or --grid", or nothing if neither would help.
std::string adviceOn(const Problem &problem, const Sources &sources, bool namesGrid) {
  std::vector<std::string> names;
  Sources synthesized = sources & problem.missing;
  for (unsigned position : synthesized.set_bits())
    names.push_back(problem.parameter(position).name);
  if (names.empty())
    return namesGrid ? "give --grid" : "";
  return concat("give --arg for ", listOf(names), namesGrid ? ", or --grid" : "");
}

std::string placeOf(const Problem &problem) { return concat("@", problem.plan.signature.name); }

Failure nothingStored(const Problem &problem, const TriedGuess &attempt) {
  std::string place = placeOf(problem);
  if (attempt.quality.stores == 0)
    return inconclusive(place, "the kernel has no op that stores, so a launch shows nothing");
  Sources sources = problem.flow.none();
  for (auto [label, instruction] : llvm::enumerate(problem.plan.code))
    if (writesMemory(instruction.opcode))
      sources |= problem.flow.placeOf(label);
  std::string advice = adviceOn(problem, sources, dependsOnGrid(problem, {}, sources));
  return inconclusive(place, concat("nothing is stored with any inputs that were made up",
                                    advice.empty() ? "" : "; ", advice));
}

} // namespace

std::optional<Failure> findExcuse(const Problem &problem, const TriedGuess &attempt) {
  const std::optional<Fault> &fault = attempt.seen.fault;
  if (!fault && attempt.quality.reachedStores)
    return std::nullopt;
  Sources sources = fault ? sourcesOfFault(problem, *fault) : problem.flow.steering;
  for (unsigned position : problem.missing.set_bits())
    if (problem.uses[position].isAddress && sources.test(position))
      return inconclusive(placeOf(problem), concat("the kernel takes addresses from ",
                                                   printable(problem.parameter(position).name),
                                                   ", and a case cannot hold addresses as data"));
  if (!fault)
    return nothingStored(problem, attempt);

  Failure failure = fault->failure;
  std::string advice = adviceOn(problem, sources, dependsOnGrid(problem, *fault, sources));
  if (advice.empty())
    return failure.kind == Failure::Kind::Undefined ? std::nullopt : std::optional(failure);
  failure.kind = Failure::Kind::Inconclusive;
  failure.message = concat("no inputs were found on which the kernel runs; with the best, ",
                           failure.message, "; ", advice);
  return failure;
}

} // namespace tilecheck::inputs
