// Fuses products into sums, as `ptxas` does where neither names a rounding mode.
#pragma once

#include "emulator/Program.h"

namespace tilecheck::emulator {

void fuseProducts(Program &program);

} // namespace tilecheck::emulator
