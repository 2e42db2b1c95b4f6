#include "interp/plan/Traits.h"

namespace tilecheck {

using namespace trait;

const Traits opcodeTraits[]{
#define TILECHECK_OPCODE(name, traits) traits,
#include "interp/plan/Opcodes.def"
};

} // namespace tilecheck
