// Gives the programs of a launch their turns, so that those that wait for each other finish.
#pragma once

#include "interp/engine/Machine.h"

namespace tilecheck {

/// Fails if an argument breaks a promise, or the grid is past the limit.
Status checkLaunch(const Machine &machine);

/// Runs the programs to their ends, in the order of the machine's schedule.
Status runPrograms(Machine &machine);

} // namespace tilecheck
