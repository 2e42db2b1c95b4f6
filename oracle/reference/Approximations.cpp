#include "oracle/reference/Approximations.h"

#include "interp/mathlib/Edges.h"
#include "interp/memory/Containment.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// A tf32 dot is not among them: the interpreter's one result has its truncation already.
bool isApproximate(const Plan &plan, const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::DivF: return plan.registers[instruction.results[0]].element != Scalar::F64;
  case Opcode::Apply: return instruction.get<Callee>().function->mayApproximate();
  case Opcode::Dot:
    return instruction.get<Accuracy>().precision > DotPrecision::TF32 &&
           plan.registers[instruction.operands[0]].element == Scalar::F32;
  default: return false;
  }
}

/// Without the quotients of two constants. Triton 3.9 spells `x / c` as `x * approx_divf(1, c)`,
/// which is how the hardware divides anyway, so the two errors do not add up as their ranges do.
std::vector<Label> approximationsIn(const Plan &plan) {
  std::vector<Label> labels;
  std::vector<bool> isConstant(plan.registers.size());
  for (auto [label, instruction] : llvm::enumerate(plan.code)) {
    const std::vector<Register> &in = instruction.operands;
    if (instruction.opcode == Opcode::Constant)
      isConstant[instruction.results[0]] = true;
    else if (isApproximate(plan, instruction) &&
             !(in.size() == 2 && isConstant[in[0]] && isConstant[in[1]]))
      labels.push_back(label);
  }
  return labels;
}

/// The edges that ops take in turn.
using Edges = std::array<Edge, 2>;

Plan withEdges(Plan plan, llvm::ArrayRef<Label> labels, Edges edges) {
  auto typesOf = [&](const std::vector<Register> &values) {
    std::vector<Scalar> types;
    types.reserve(values.size());
    for (Register value : values)
      types.push_back(plan.registers[value].element);
    return types;
  };
  for (auto [index, label] : llvm::enumerate(labels)) {
    Edge edge = edges[index % edges.size()];
    Instruction &instruction = plan.code[label];
    if (auto *accuracy = std::get_if<Accuracy>(&instruction.attribute)) {
      accuracy->edge = edge;
      continue;
    }
    std::vector<Scalar> results = typesOf(instruction.results);
    auto function = instruction.opcode == Opcode::DivF ? approximateDivision(results[0])
                                                       : instruction.get<Callee>().function;
    instruction.opcode = Opcode::Apply;
    instruction.attribute = Callee{
        functionAtEdge(function, typesOf(instruction.operands), results, edge), function->pack()};
  }
  return plan;
}

/// If so, no choice that the variant has can give a wrong result.
bool isWithin(const LegalResults &variant, const LegalResults &reference) {
  return std::ranges::equal(
      variant.buffers, reference.buffers, [](const LegalBuffer &now, const LegalBuffer &old) {
        return (old.taints & taint::undetermined) ||
               (!(now.taints & taint::undetermined) && isWithin(now.stored, old.stored));
      });
}

std::optional<Verdict> findMismatch(Reference &reference, const Plan &plan, Launch launch) {
  RunSettings settings = reference.settings.run;
  settings.print = nullptr;
  settings.checksRaces = false;
  if (!interpret(plan, launch, settings))
    return std::nullopt;
  Result<Verdict> verdict = reference.examine(launch.buffers, Reference::Origin::Interpreter);
  if (!verdict || !verdict->wrongElements() ||
      (verdict->excuse && verdict->excuse->kind == Excuse::Kind::UnfixedOrder))
    return std::nullopt;
  return std::move(*verdict);
}

} // namespace

bool hasApproximations(const Plan &plan) { return !approximationsIn(plan).empty(); }

std::optional<Verdict> findLostPrecision(Reference &reference, const Plan &plan,
                                         const Launch &launch, const LegalResults &variant) {
  std::vector<Label> labels = approximationsIn(plan);
  if (labels.empty() || isWithin(variant, reference.legal))
    return std::nullopt;
  const Subject &subject = reference.subject;
  // Errors that all go one way cancel in a difference or a quotient.
  using enum Edge;
  for (Edges edges : {Edges{High, High}, {Low, Low}, {High, Low}, {Mixed, Mixed}}) {
    auto mismatchWith = [&](llvm::ArrayRef<Label> chosen) {
      return findMismatch(reference, withEdges(plan, chosen, edges), launch);
    };
    std::optional<Verdict> verdict = mismatchWith(labels);
    // A range that rests on sampled orders may not hold even the reference's own edges.
    if (!verdict ||
        findMismatch(reference, withEdges(subject.plan, approximationsIn(subject.plan), edges),
                     subject.launch))
      continue;
    // The culprit ends the shortest list of them that gives a mismatch.
    size_t harmless = 0, harmful = labels.size();
    while (harmful - harmless > 1) {
      size_t middle = (harmless + harmful) / 2;
      (mismatchWith(llvm::ArrayRef(labels).take_front(middle)) ? harmful : harmless) = middle;
    }
    const Site &site = plan.sites[plan.code[labels[harmless]].site];
    verdict->source.approximation = {site.op, site.place()};
    return verdict;
  }
  return std::nullopt;
}

} // namespace tilecheck
