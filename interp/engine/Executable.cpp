#include "interp/engine/Executable.h"

namespace tilecheck {
namespace {

Handler handlerOf(Opcode opcode) {
  for (auto family :
       {sourceHandler, integerHandler, floatHandler, conversionHandler, selectHandler, applyHandler,
        shapeHandler, indexingHandler, loadStoreHandler, atomicHandler, dotHandler, combineHandler,
        checkHandler, chipMemoryHandler, queueHandler, phaseHandler, tensorMapHandler})
    if (Handler handler = family(opcode))
      return handler;
  return nullptr;
}

} // namespace

Executable::Executable(const Plan &plan) : plan(plan), facts(analyze(plan)) {
  handlers.reserve(plan.code.size());
  for (const Instruction &instruction : plan.code) {
    handlers.push_back(handlerOf(instruction.opcode));
    if (std::holds_alternative<Body>(instruction.attribute))
      bodies.try_emplace(labelOf(instruction), plan, labelOf(instruction));
  }
}

} // namespace tilecheck
