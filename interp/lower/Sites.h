// What an op's location says about the Python source.
#pragma once

#include "support/SourceLoc.h"

#include "mlir/IR/Location.h"
#include "mlir/IR/Value.h"

#include <string>
#include <vector>

namespace tilecheck::lower {

struct Origin {
  /// `kernel.py:12:8` for the op, then for the calls that led to it, innermost first.
  std::vector<SourceLoc> lines;
  /// The variable that the op sets, or the name of a parameter.
  std::string variable;
  /// The innermost line in a function of Triton's own, if that is where the op is. It is not among
  /// `lines`.
  SourceLoc libraryLine;

  bool isInLibrary() const { return !libraryLine.empty(); }
};

/// The most callers that a site lists.
inline constexpr size_t maxCallers = 12;

Origin originOf(mlir::Location location);

/// The Python variable that holds `value`, or that it is a cast of. Empty if the IR does not say.
std::string variableOf(mlir::Value value);

} // namespace tilecheck::lower
