// From the text of a kernel to its plan.
#pragma once

#include "interp/plan/Plan.h"
#include "support/Result.h"

#include <string_view>

namespace tilecheck {

struct Outline;

/// Reads `text`, which messages call `fileName`, and lowers the function named `entry`, or the only
/// public function if `entry` is empty. Invalid IR is an error. An op or type that the interpreter
/// does not model is inconclusive, by name. `target` is as for `Module::read`. `release`, such as
/// `3.6.0`, is that of the Triton that wrote the text, where it is known. `outline`, unless null,
/// is filled in.
Result<Plan> planKernel(std::string_view text, std::string_view fileName, std::string_view entry,
                        std::string_view target = {}, std::string_view release = {},
                        Outline *outline = nullptr);

} // namespace tilecheck
