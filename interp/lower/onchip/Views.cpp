// Views of the buffers in shared and tensor memory.
#include "interp/lower/onchip/Buffers.h"
#include "interp/lower/onchip/Placement.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/Sequence.h"

#include <numeric>

using namespace mlir;

namespace tilecheck::lower {
namespace {

Status expectSameElements(Lowering &lowering, Operation *op, Value source, Value result) {
  return lowering.expect(cast<ttg::MemDescType>(source.getType()).getElementType() ==
                             cast<ttg::MemDescType>(result.getType()).getElementType(),
                         op, "cannot change the element type");
}

Registers constants(Builder &builder, ArrayRef<int32_t> values) {
  return llvm::map_to_vector(
      values, [&](int32_t value) { return builder.constant(numbers(Scalar::I32), value); });
}

/// Without `dim`, Triton 3.9 slices the second dimension, and earlier releases the last.
Status lowerTmemSubslice(Lowering &lowering, ttng::TmemSubsliceOp op) {
  ArrayRef<int64_t> from = op.getSource().getType().getShape(), to = op.getType().getShape();
  TILECHECK_TRY(lowering.expect(from.size() >= 2 && from.size() == to.size() &&
                                    op.getDim().value_or(1) < from.size(),
                                op, "needs a dimension of a matrix, or of its stages"));
  SmallVector<int32_t> offsets(from.size());
  offsets[op.getDim().value_or(from[1] != to[1] ? 1 : from.size() - 1)] =
      static_cast<int32_t>(op.getOffset());
  return takeBox(lowering, op, op.getSource(), constants(lowering, offsets), op.getResult());
}

Status lowerTrans(Lowering &lowering, ttg::MemDescTransOp op) {
  TILECHECK_TRY(expectSameElements(lowering, op, op.getSource(), op.getResult()));
  Shape shape = contentsOf(op.getSource()).shape;
  std::vector<unsigned> order(op.getOrder().begin(), op.getOrder().end());
  TILECHECK_TRY(lowering.expect(
      std::ranges::is_permutation(order, llvm::to_vector(llvm::seq<unsigned>(shape.size()))) &&
          llvm::equal(llvm::map_range(order, [&](unsigned d) { return shape[d]; }),
                      op.getType().getShape()),
      op, "needs an order that permutes the source's shape into the result's"));
  return lowering.direct(op, Opcode::Subview, Selection{shape, shape, order});
}

Status lowerReshape(Lowering &lowering, ttg::MemDescReshapeOp op) {
  TILECHECK_TRY(expectSameElements(lowering, op, op.getSource(), op.getResult()));
  TILECHECK_TRY(lowering.expect(laneCount(contentsOf(op.getSource()).shape) ==
                                    laneCount(contentsOf(op.getResult()).shape),
                                op, "cannot change the number of elements"));
  lowering.bind(op.getResult(), lowering[op.getSource()]);
  return {};
}

Status lowerReinterpret(Lowering &lowering, ttg::MemDescReinterpretOp op) {
  ttg::MemDescType from = op.getSource().getType(), to = op.getType();
  TileType contents = contentsOf(op.getResult());
  if (contentsOf(op.getSource()) == contents && from.getLayout() == to.getLayout() &&
      from.getAllocShape().take_back(from.getRank()) == from.getShape()) {
    lowering.bind(op.getResult(), lowering[op.getSource()]);
    return {};
  }
  Placement placement = placementOf(to);
  if (placement.stageBytes == 0 || from.getSpace() != to.getSpace() ||
      to.getAllocShape().take_back(to.getRank()) != to.getShape() || !arePaddedAlike(from, to))
    return lowering.unsupported(op,
                                "`ttg.memdesc_reinterpret` to this layout, or to other padding");
  return lowering.direct(op, Opcode::Reinterpret,
                         Extent{.element = slotTypeOf(to),
                                .shape = contents.shape,
                                .placement = std::move(placement)});
}

} // namespace

Status takeBox(Lowering &lowering, Operation *op, Value source, RegisterList offsets,
               Value result) {
  TILECHECK_TRY(expectSameElements(lowering, op, source, result));
  Selection box{contentsOf(source).shape, contentsOf(result).shape, {}};
  size_t rank = box.shape.size();
  TILECHECK_TRY(lowering.expect(offsets.size() == rank, op, "needs an offset for each dimension"));
  box.sizes.insert(box.sizes.begin(), rank - std::min(rank, box.sizes.size()), 1);
  TILECHECK_TRY(lowering.expect(std::ranges::equal(box.sizes, box.shape, std::less_equal()), op,
                                "needs a result that fits in its source"));
  box.order.resize(rank);
  std::iota(box.order.begin(), box.order.end(), 0);
  Registers operands{lowering[source]};
  llvm::append_range(operands, offsets);
  lowering.emit(Opcode::Subview, operands, lowering.define(result), std::move(box));
  return {};
}

Status takeSlot(Lowering &lowering, Operation *op, Value source, Register index, Value result) {
  Registers offsets{index};
  offsets.resize(std::max<size_t>(contentsOf(source).shape.size(), 1),
                 lowering.constantLike(index, 0));
  return takeBox(lowering, op, source, offsets, result);
}

void addViewRules(Rules &rules) {
  rules.add(+[](Lowering &lowering, ttg::MemDescIndexOp op) {
    return takeSlot(lowering, op, op.getSource(), lowering[op.getIndex()], op.getResult());
  });
  rules.add(+[](Lowering &lowering, ttg::MemDescSubsliceOp op) {
    return takeBox(lowering, op, op.getSource(), constants(lowering, op.getOffsets()),
                   op.getResult());
  });
  rules.add(+[](Lowering &lowering, ttg::MemDescSubviewOp op) {
    return takeBox(lowering, op, op.getSource(), lowering.partsOf(op.getOffsets()), op.getResult());
  });
  rules.add(lowerTmemSubslice);
  rules.add(lowerTrans);
  rules.add(lowerReshape);
  rules.add(lowerReinterpret);
}

} // namespace tilecheck::lower
