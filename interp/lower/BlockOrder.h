// The `if`s and loops in a region of several blocks, so that a tainted branch taints only
// what it decides, as it did before `scf` became `cf`.
#pragma once

#include "mlir/IR/Region.h"

namespace tilecheck::lower {

struct BlockOrder {
  explicit BlockOrder(mlir::Region &region);

  /// The blocks that a branch decides about lie from `first` up to `join`, where its paths meet.
  struct Span {
    mlir::Block *first = nullptr;
    mlir::Block *join = nullptr;
  };

  /// Those that can be reached, in reverse post-order.
  std::vector<mlir::Block *> blocks;
  /// By the block that ends in the branch. Without an entry, the span is the whole region.
  llvm::DenseMap<mlir::Block *, Span> spans;
  /// For each join, the values that its branches decide.
  llvm::DenseMap<mlir::Block *, llvm::SmallVector<mlir::Value>> decided;
};

} // namespace tilecheck::lower
