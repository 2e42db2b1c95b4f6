// What an op's location says about the Python source.
#pragma once

#include "mlir/IR/Location.h"

#include <string>
#include <vector>

namespace tilecheck::lower {

struct Origin {
  /// `kernel.py:12:8` for the op, then for the calls that led to it, innermost first.
  std::vector<std::string> lines;
  /// The variable that the op sets, or the name of a parameter.
  std::string variable;
};

/// The most callers that a site lists.
inline constexpr size_t maxCallers = 12;

Origin originOf(mlir::Location location);

} // namespace tilecheck::lower
