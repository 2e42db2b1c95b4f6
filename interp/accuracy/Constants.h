// The numbers that a kernel's author wrote. The IR has them only as they were rounded.
#pragma once

#include "support/Scalar.h"

#include <optional>
#include <string_view>
#include <vector>

namespace tilecheck::accuracy {

/// The literals in a line of Python that a float type may have rounded, and quotients such as
/// `1/3`.
std::vector<double> numbersIn(std::string_view line);

struct Candidates {
  /// Those on the constant's line, and those that the launch was given.
  std::vector<double> near;
  /// They count only for a constant that looks rounded.
  std::vector<double> far;
};

/// What `value`, a number of `type`, was rounded from: a candidate, or else a decimal that is too
/// short to round to it by chance. It is `value` if that looks exact, and nothing if it is unknown.
std::optional<double> originalOf(double value, Scalar type, const Candidates &candidates);

} // namespace tilecheck::accuracy
