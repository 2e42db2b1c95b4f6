// A plan made ready to run: each instruction with its facts and the function that carries it out.
#pragma once

#include "interp/engine/RowCode.h"
#include "interp/plan/Analysis.h"
#include "interp/plan/BodyFacts.h"
#include "support/Result.h"

#include <unordered_map>

namespace tilecheck {

class Frame;
struct Step;

/// Carries out one instruction: reads its operands from the frame and sets its results.
using Handler = Status (*)(Frame &, const Instruction &);

/// Does just what the instruction's handler would, or nothing and gives false. It never fails: a
/// fault is left for the handler to report.
using FastPath = bool (*)(Frame &, const Instruction &);

/// A client's hook, which runs the instructions that it has asked for in place of their handlers.
class Interceptor {
public:
  virtual ~Interceptor() = default;
  virtual Status handle(Frame &frame, const Instruction &instruction) = 0;
};

/// `makeExecutable` fills it in.
struct Executable {
  const Plan &plan;
  std::vector<InstructionFacts> facts;
  std::shared_ptr<const Step[]> steps;
  /// The results of the instructions that are invariant in a program, but not in the launch.
  std::vector<Register> programInvariants;
  /// What the frame calls. Null for control flow, which it carries out itself.
  std::vector<Handler> handlers;
  /// The same, before any was intercepted.
  std::vector<Handler> ownHandlers;
  /// Where an instruction has a fast path, its handler is `runFastOrPlain`.
  std::vector<Handler> plainHandlers;
  std::vector<FastPath> fastPaths;
  std::unordered_map<Label, BodyFacts> bodies;
  std::unordered_map<Label, std::optional<RowCode>> rowCode;
  /// The most additions that a term of a reduction or a scan passes through under any layout.
  uint32_t deepestSum = 0;

  /// Hands the instruction over to the machine's `interceptor`. The others pay nothing for it.
  void intercept(Label label);
  Label labelOf(const Instruction &instruction) const { return &instruction - plan.code.data(); }
  const InstructionFacts &factsOf(const Instruction &instruction) const {
    return facts[labelOf(instruction)];
  }
  const BodyFacts &bodyFactsOf(const Instruction &owner) const { return bodies.at(labelOf(owner)); }
};

/// For an instruction that has a fast path.
Status runFastOrPlain(Frame &frame, const Instruction &instruction);

} // namespace tilecheck
