// What is found out about a program once, so that its launches need not.
#pragma once

#include "emulator/ptx/Program.h"

namespace tilecheck::emulator::ptx {

/// Makes row code of its operations, which must be final, and notes what a block needs to start.
void prepareToRun(Program &program);

} // namespace tilecheck::emulator::ptx
