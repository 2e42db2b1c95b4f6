// The names of the opcodes. Only files that name one include this, so a new op rebuilds few others.
#pragma once

#include "interp/plan/Traits.h"

namespace tilecheck {

enum class Opcode : uint8_t {
#define TILECHECK_OPCODE(name, traits) name,
#include "interp/plan/Opcodes.def"
};

} // namespace tilecheck
