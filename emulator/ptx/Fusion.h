// Fuses products into sums, as `ptxas` does where neither names a rounding mode.
#pragma once

#include "emulator/ptx/Program.h"

namespace tilecheck::emulator::ptx {

void fuseProducts(Program &program);

} // namespace tilecheck::emulator::ptx
