// Accesses through tensor descriptors, for the ops of TTIR and for the TMA copies that they become.
#pragma once

#include "interp/lower/Memory.h"

namespace tilecheck::lower {

/// The scalar that a load gives outside the tensor.
Register paddingIn(Lowering &lowering, const Window &descriptor, mlir::RankedTensorType block);

/// One op's access: a block, or the rows of a gather or a scatter.
class DescriptorAccess {
public:
  /// `needed` is what a tensor map behind the descriptor must be, but for its element size.
  template <typename Op>
  DescriptorAccess(Lowering &lowering, Op op, MapFormat needed = {})
      : DescriptorAccess(lowering, op, op.getDescriptor(), std::move(needed)) {
    if constexpr (requires { op.getRows(); }) {
      rows = lowering[op.getRows()];
      offsets = {lowering[op.getColumn()]};
    } else {
      offsets = lowering.partsOf(op.getOffsets());
    }
  }

  /// For an op whose last offset counts half bytes.
  void halveLastOffset();

  // The tile has as many lanes as the access, in any shape.
  Register read(const Shape &shape);
  void store(Register value);
  Status reduce(tt::BlockUpdate update, Register value);

private:
  DescriptorAccess(Lowering &lowering, mlir::Operation *op, mlir::Value descriptor,
                   MapFormat needed);

  MaskedAccess footprintIn(const Window &descriptor);
  /// The operands of a write, after an instruction for what TMA spills beside it.
  Registers prepareWrite(Register value);

  Lowering &lowering;
  mlir::Operation *op;
  mlir::RankedTensorType block;
  Scalar element;
  Window window;
  std::optional<Register> rows;
  /// With `rows`, only that of the column.
  Registers offsets;
};

} // namespace tilecheck::lower
