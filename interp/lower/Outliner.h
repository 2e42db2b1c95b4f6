// Writes down the outline of a kernel while it is lowered.
#pragma once

#include "interp/lower/Lowering.h"
#include "interp/plan/Outline.h"

namespace tilecheck::lower {

class Outliner {
public:
  Outliner(const Lowering &lowering, Outline &outline) : lowering(lowering), outline(outline) {}

  /// After `Lowering::enter`.
  void beginOp(mlir::Operation *op);
  void endOp(mlir::Operation *op);
  /// Once its arguments are bound.
  void beginBlock(mlir::Block &block);
  void endBlock(mlir::Block &block);

private:
  uint32_t add(mlir::Value value);
  std::vector<uint32_t> find(mlir::ValueRange values) const;

  const Lowering &lowering;
  Outline &outline;
  std::vector<uint32_t> openOps;
  std::vector<uint32_t> openBlocks;
  llvm::DenseMap<mlir::Value, uint32_t> known;
};

} // namespace tilecheck::lower
