// Gathers, scatters and atomics in shared memory.
#include "interp/lower/Memory.h"
#include "interp/lower/onchip/Buffers.h"
#include "interp/plan/Opcode.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

template <typename Op>
Status checkShapes(Lowering &lowering, Op op, Value data) {
  TILECHECK_TRY(lowering.expect(op.getBuffer().getType().isInSharedMemory(), op,
                                "needs a buffer in shared memory"));
  TileType type = contentsOf(op.getBuffer());
  Shape shape = lowering.shapeOf(lowering[op.getIndices()]);
  if (op.getAxis() < std::min(type.shape.size(), shape.size()))
    type.shape[op.getAxis()] = shape[op.getAxis()];
  return lowering.expect(
      op.getAxis() < shape.size() && type.shape == shape && tileTypeOf(data.getType()) == type, op,
      "needs indices and values with the buffer's size in every dimension but its axis");
}

/// The whole buffer is read, and only the lanes that are picked can give poison.
Status lowerGather(Lowering &lowering, ttg::LocalGatherOp op) {
  TILECHECK_TRY(checkShapes(lowering, op, op.getResult()));
  lowering.emit(Opcode::Gather, {readBuffer(lowering, op.getBuffer()), lowering[op.getIndices()]},
                lowering.define(op.getResult()), Axis{op.getAxis()});
  return {};
}

/// The row-major position in the buffer that each lane goes to.
template <typename Op>
Register positionsOf(Lowering &lowering, Op op, Register mask) {
  Shape whole = contentsOf(op.getBuffer()).shape;
  Register index = lowering.resize(lowering[op.getIndices()], Scalar::I64, /*isSigned=*/false);
  Shape shape = lowering.shapeOf(index);
  Register isInside =
      lowering.compare(IntPredicate::ULT, index, lowering.constantLike(index, whole[op.getAxis()]));
  lowering.require(lowering.compute(Opcode::Select,
                                    {mask, isInside, lowering.constantLike(mask, 1)},
                                    lowering.typeOf(mask)),
                   "an index is out of the bounds of its buffer");
  Register position = lowering.constant(numbers(Scalar::I64, shape), 0);
  for (size_t d = 0; d < shape.size(); ++d) {
    Register along = index;
    if (d != op.getAxis()) {
      Shape line(shape.size(), 1);
      line[d] = shape[d];
      along = lowering.compute(Opcode::Iota, {}, numbers(Scalar::I64, {shape[d]}), Start{0});
      along = lowering.broadcast(lowering.reshape(along, line), shape);
    }
    position = lowering.binary(Opcode::MulI, position, lowering.constantLike(position, whole[d]));
    position = lowering.binary(Opcode::AddI, position, along);
  }
  return position;
}

/// Changes the lanes of the buffer that are reached, from `before`. `old`, unless null, gets what
/// each lane found.
template <typename Op>
void scatter(Lowering &lowering, Op op, Register before, AtomicKind kind, Transfer transfer,
             Value mask = {}, Value old = {}) {
  TileType contents = contentsOf(op.getBuffer());
  Register value = lowering[op.getValue()];
  Register isOn =
      mask ? lowering[mask] : lowering.constant(numbers(Scalar::I1, lowering.shapeOf(value)), 1);
  Registers results{lowering.newRegister(contents),
                    lowering.newRegister(numbers(Scalar::I1, contents.shape))};
  if (old)
    results.append(lowering.define(old));
  lowering.emit(Opcode::Scatter, {before, positionsOf(lowering, op, isOn), value, isOn}, results,
                kind);
  lowering.emit(Opcode::WriteOnChip, {lowering[op.getBuffer()], results[0], results[1]}, {},
                transfer);
}

Status lowerScatter(Lowering &lowering, ttg::LocalScatterOp op) {
  TILECHECK_TRY(checkShapes(lowering, op, op.getValue()));
  scatter(lowering, op, lowering.constant(contentsOf(op.getBuffer()), 0), AtomicKind::Swap,
          {.indexing = Transfer::Indexing::Scatter});
  return {};
}

Status lowerAtomic(Lowering &lowering, ttg::LocalAtomicOp op) {
  TILECHECK_TRY(checkShapes(lowering, op, op.getValue()));
  TileType type = tileTypeOf(op.getValue().getType());
  TILECHECK_TRY(
      lowering.expect(tileTypeOf(op.getType()) == type &&
                          (!op.getMask() || lowering.shapeOf(lowering[op.getMask()]) == type.shape),
                      op, "needs a result and a mask with the shape of its values"));
  AtomicKind kind = atomicKindOf(op.getAtomicRmwOp());
  if (kind != AtomicKind::Swap &&
      (type.isPointer || (kind == AtomicKind::FAdd) != isFloat(type.element)))
    return lowering.unsupported(op, "update for this element type");
  // No schedule changes the order of the partitions, and any of them may have come last.
  if (kind == AtomicKind::Swap && hasOp<ttg::WarpSpecializeOp>(lowering.module))
    return lowering.unsupported(op, "exchange in shared memory in a kernel with partitions");
  Transfer transfer{.indexing = Transfer::Indexing::Atomic};
  Value old = op.getResult();
  if (old.use_empty()) {
    lowering.emit(Opcode::Poison, {}, lowering.define(old));
    old = {};
  }
  scatter(lowering, op, readBuffer(lowering, op.getBuffer(), transfer), kind, transfer,
          op.getMask(), old);
  return {};
}

} // namespace

void addIndexedRules(Rules &rules) {
  rules.add(lowerGather);
  rules.add(lowerScatter);
  rules.add(lowerAtomic);
}

} // namespace tilecheck::lower
