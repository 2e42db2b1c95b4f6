// Which ops and values a kernel's effects depend on, and the removal of the rest.
#pragma once

#include "ir/dialect/Ops.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/PointerUnion.h"

namespace tilecheck::reduce {

/// Whether `op` is there for what it does, and not for its results. An unknown op may be.
bool isEffect(mlir::Operation *op);

class Liveness {
public:
  /// An op or a value, as `void *`.
  using Set = llvm::DenseSet<const void *>;

  /// What `kernel` needs, and what the members of `pinned` need that are still in `module`.
  Liveness(mlir::ModuleOp module, tt::FuncOp kernel, const Set &pinned = {});

  bool contains(mlir::Operation *op) const { return live.contains(op); }
  bool contains(mlir::Value value) const { return live.contains(value.getAsOpaquePointer()); }

  /// Erases the other ops, and the other values that loops carry and branches yield.
  void sweep(mlir::ModuleOp module) const;

private:
  void mark(mlir::Operation *op);
  void mark(mlir::ValueRange values);
  void follow(mlir::Operation *op);
  void follow(mlir::Value value);

  Set live;
  std::vector<mlir::Operation *> pendingOps;
  std::vector<mlir::Value> pendingValues;
};

/// Whether only its parent decides if `op` stays.
inline bool isTerminator(mlir::Operation *op) {
  return op->hasTrait<mlir::OpTrait::IsTerminator>() ||
         (!op->isRegistered() && op == &op->getBlock()->back() && op->getNumResults() == 0);
}

} // namespace tilecheck::reduce
