// Replaces values of some types with several values each, through calls, loops and branches.
#pragma once

#include "ir/dialect/Rewriting.h"

#include "mlir/IR/BuiltinOps.h"

namespace tilecheck {

class Flattener {
public:
  /// Gives the types of a value's parts, or nothing for a type that stays.
  using PartTypes = std::function<llvm::SmallVector<mlir::Type>(mlir::Type)>;

  explicit Flattener(PartTypes partTypes) : partTypes(std::move(partTypes)) {}

  bool isFlattened(mlir::Type type) const { return !partTypes(type).empty(); }

  /// Whether `op` only hands values on, so that `run` deals with it.
  static bool passesValuesOn(mlir::Operation *op);

  /// The ops that make and use such values are first rewritten in terms of these two.
  static mlir::Value pack(Rewriting &build, mlir::Type type, mlir::ValueRange parts);
  llvm::SmallVector<mlir::Value> unpack(Rewriting &build, mlir::ValueRange values) const;

  void run(mlir::ModuleOp module) const;

private:
  llvm::SmallVector<mlir::Type> flatTypes(mlir::TypeRange types) const;
  /// Makes the uses of `wholes` use `parts`.
  void redirect(Rewriting &build, mlir::ValueRange wholes, mlir::ValueRange parts) const;
  void flattenArguments(Rewriting &build, mlir::Block &block) const;
  void flattenSignature(mlir::Operation *op) const;
  void flattenOp(mlir::Operation *op) const;

  PartTypes partTypes;
};

} // namespace tilecheck
