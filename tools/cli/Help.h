// What `--help` says below the flags.
#pragma once

#include <string>

namespace tilecheck {

/// An example and the exit codes. For no command, those of the program as a whole.
std::string helpFooter(std::string_view command);

} // namespace tilecheck
