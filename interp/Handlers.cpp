#include "interp/Handlers.h"

#include "interp/fast/FastPath.h"
#include "interp/ops/Handler.h"
#include "interp/ops/LaneLoops.h"
#include "interp/plan/Opcode.h"

namespace tilecheck {
namespace {

Handler handlerOf(Opcode opcode) {
  for (auto family : {sourceHandler, integerHandler, floatHandler, conversionHandler, selectHandler,
                      applyHandler, shapeHandler, indexingHandler, loadStoreHandler, atomicHandler,
                      dotHandler, combineHandler, checkHandler, onChipBufferHandler, queueHandler,
                      phaseHandler, tensorMapHandler, scatterHandler, launchControlHandler})
    if (Handler handler = family(opcode))
      return handler;
  return nullptr;
}

FastPath fastPathOf(const Plan &plan, const Instruction &instruction) {
  for (auto family : {fastAccess, fastCombine})
    if (FastPath path = family(plan, instruction))
      return path;
  return nullptr;
}

/// A thread adds its own lanes in a chain, the threads of a warp form a tree, and the totals of the
/// warps may form a chain again. Triton makes its layouts for the kernel's tiles, and spreads the
/// largest over at least one warp. Only a slice of a layout of higher rank puts more than a vector
/// of a smaller tile in one thread, and no more than fits the registers.
uint32_t deepestSumOf(const Plan &plan) {
  constexpr size_t lanesPerWarp = 32, vector = 16, registers = 256, acrossThreads = 48;
  // IR that has layouts can have any.
  size_t threads = plan.threads ? 1 : lanesPerWarp;
  size_t chain = vector;
  for (const TileType &type : plan.registers)
    chain =
        std::max({chain, laneCount(type.shape) / threads, type.shape.size() > 1 ? registers : 0});
  return chain + acrossThreads;
}

} // namespace

Executable makeExecutable(const Plan &plan) {
  Executable made{.plan = plan, .facts = analyze(plan), .deepestSum = deepestSumOf(plan)};
  TILECHECK_ASSERT(plan.parameters.size() == plan.signature.parameters.size());
  bool hasCopies = llvm::any_of(
      plan.code, [](const Instruction &each) { return each.opcode == Opcode::BeginCopy; });
  std::shared_ptr<Step[]> steps = makeSteps(plan, made.facts);
  made.steps = steps;
  for (const Instruction &instruction : plan.code) {
    Label label = made.labelOf(instruction);
    static_cast<LaneOp &>(steps[label]) = laneOpOf(plan, instruction);
    steps[label].shortcut = shortcutOf(steps[label]);
    if (made.facts[label].invariance == Invariance::InProgram)
      made.programInvariants.push_back(instruction.results[0]);
    made.plainHandlers.push_back(handlerOf(instruction.opcode));
    made.fastPaths.push_back(fastPathOf(plan, instruction));
    made.handlers.push_back(made.fastPaths.back() ? runFastOrPlain : made.plainHandlers.back());
    if (Handler watcher = hasCopies ? handlerAmongCopies(instruction.opcode) : nullptr)
      made.handlers.back() = watcher;
    if (std::holds_alternative<Body>(instruction.attribute)) {
      made.bodies.try_emplace(label, plan, label);
      made.rowCode.emplace(label, compileRows(plan, label));
    }
  }
  made.ownHandlers = made.handlers;
  return made;
}

} // namespace tilecheck
