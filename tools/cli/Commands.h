// What each command does.
#pragma once

#include "tools/cli/Options.h"

namespace tilecheck {

/// `print` takes the lines that the kernel prints, and those of `--print`.
Verdict perform(const Options &options, const std::function<void(std::string_view)> &print);

} // namespace tilecheck
