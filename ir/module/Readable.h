// Whether a text is IR that can be read.
#pragma once

#include "support/Result.h"

#include <string_view>

namespace tilecheck {

/// Fails as `Module::read` would. If this thread reads the same next, that takes no time.
Status checkReadable(std::string_view bytes, std::string_view fileName, std::string_view target);

} // namespace tilecheck
