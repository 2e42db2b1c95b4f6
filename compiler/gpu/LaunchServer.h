// The side of a launch that holds the driver, in a child process.
#pragma once

#include "support/ChildProcess.h"
#include "support/Target.h"

namespace tilecheck {

/// Names the device, then serves one LaunchRequest after another until any step of one fails. It
/// reports after each step: an empty message, or the failure's kind in one byte and then its words.
void serveLaunches(Channel &channel, Target::Backend backend);

} // namespace tilecheck
