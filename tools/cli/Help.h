// What `--help` says below the flags.
#pragma once

#include "tools/cli/Options.h"

namespace tilecheck {

/// An example and the exit codes. For Help, those of the program as a whole.
const char *helpFooter(Options::Command command);

} // namespace tilecheck
