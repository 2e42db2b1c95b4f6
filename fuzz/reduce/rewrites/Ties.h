// Which dimensions of a kernel's values must have one size.
#pragma once

#include "fuzz/reduce/Draft.h"

namespace tilecheck::reduce {

struct Dimension {
  mlir::Value value;
  unsigned axis = 0;
};

/// Every dimension, in one group with those that it is tied to. For an op that it does not know it
/// guesses from the sizes, so a change to a group may still fail to verify.
std::vector<std::vector<Dimension>> findTies(const Snapshot &base);

} // namespace tilecheck::reduce
