// What `--help` says below the flags.
#pragma once

#include <string_view>

namespace tilecheck {

/// An example and the exit codes. For no command, those of the program as a whole.
const char *helpFooter(std::string_view command);

} // namespace tilecheck
