// The numbers that a kernel's author wrote. The IR has them only as they were rounded.
#pragma once

#include "support/Scalar.h"

#include <optional>
#include <string_view>
#include <vector>

namespace tilecheck::accuracy {

/// The literals with a point or an exponent in a line of Python.
std::vector<double> floatsIn(std::string_view line);

/// What `value`, a number of `type`, was rounded from: one of `written`, or else a decimal that is
/// too short to round to it by chance. Nothing if it is taken to be exact.
std::optional<double> originalOf(double value, Scalar type, const std::vector<double> &written);

} // namespace tilecheck::accuracy
