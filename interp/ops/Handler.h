// The families of ops. Each has a file that gives their meaning and their rule for ranges.
#pragma once

#include "interp/engine/Executable.h"

namespace tilecheck {

// Each gives null for an opcode of another family.
Handler sourceHandler(Opcode opcode);
Handler integerHandler(Opcode opcode);
Handler floatHandler(Opcode opcode);
Handler conversionHandler(Opcode opcode);
Handler selectHandler(Opcode opcode);
Handler applyHandler(Opcode opcode);
Handler shapeHandler(Opcode opcode);
Handler indexingHandler(Opcode opcode);
Handler loadStoreHandler(Opcode opcode);
Handler atomicHandler(Opcode opcode);
Handler dotHandler(Opcode opcode);
Handler combineHandler(Opcode opcode);
Handler checkHandler(Opcode opcode);
Handler onChipBufferHandler(Opcode opcode);
Handler queueHandler(Opcode opcode);
Handler phaseHandler(Opcode opcode);
Handler tensorMapHandler(Opcode opcode);
Handler scatterHandler(Opcode opcode);
Handler launchControlHandler(Opcode opcode);

/// Takes the place of the handler of an access to global memory, in a plan with asynchronous
/// copies.
Handler handlerAmongCopies(Opcode opcode);

} // namespace tilecheck
