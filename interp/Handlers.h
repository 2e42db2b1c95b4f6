// Gives each instruction of a plan the code that carries it out.
#pragma once

#include "interp/engine/Executable.h"

namespace tilecheck {

Executable makeExecutable(const Plan &plan);

} // namespace tilecheck
