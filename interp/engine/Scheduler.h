// Gives the programs of a launch their turns, so that those that wait for each other finish.
#pragma once

#include "interp/engine/Machine.h"

namespace tilecheck {

/// Runs every program to its end, in the order of the machine's schedule.
Status runPrograms(Machine &machine);

} // namespace tilecheck
