#include "interp/engine/Executable.h"

#include "interp/engine/Frame.h"

namespace tilecheck {
namespace {

Handler handlerOf(Opcode opcode) {
  for (auto family :
       {sourceHandler, integerHandler, floatHandler, conversionHandler, selectHandler, applyHandler,
        shapeHandler, indexingHandler, loadStoreHandler, atomicHandler, dotHandler, combineHandler,
        checkHandler, onChipBufferHandler, queueHandler, phaseHandler, tensorMapHandler})
    if (Handler handler = family(opcode))
      return handler;
  return nullptr;
}

FastPath fastPathOf(const Plan &plan, const Instruction &instruction) {
  for (auto family : {fastAccess, fastElementwise, fastCombine, fastDot})
    if (FastPath path = family(plan, instruction))
      return path;
  return nullptr;
}

} // namespace

Executable::Executable(const Plan &plan) : plan(plan), facts(analyze(plan)) {
  TILECHECK_ASSERT(plan.parameters.size() == plan.signature.parameters.size());
  for (const Instruction &instruction : plan.code) {
    plainHandlers.push_back(handlerOf(instruction.opcode));
    fastPaths.push_back(fastPathOf(plan, instruction));
    handlers.push_back(fastPaths.back() ? runFastOrPlain : plainHandlers.back());
    if (std::holds_alternative<Body>(instruction.attribute)) {
      Label label = labelOf(instruction);
      bodies.try_emplace(label, plan, label);
      rowCode.emplace(label, RowCode::of(plan, label));
    }
  }
}

Status runFastOrPlain(Frame &frame, const Instruction &instruction) {
  const Executable &executable = frame.machine.executable;
  Label label = executable.labelOf(instruction);
  if (frame.machine.settings.usesFastPaths && executable.fastPaths[label](frame, instruction))
    return {};
  return executable.plainHandlers[label](frame, instruction);
}

} // namespace tilecheck
