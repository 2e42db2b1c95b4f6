// AMD's buffer ops, its ops on registers, and its hints to the instruction scheduler.
#include "interp/lower/Amd.h"

#include "interp/lower/Memory.h"
#include "interp/lower/Upcast.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/AmdOps.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

//===--- Buffer ops --------------------------------------------------------------------------===//

template <typename Op>
MaskedAccess accessOf(Lowering &lowering, Op op) {
  Value mask;
  if constexpr (requires { op.getMask(); })
    mask = op.getMask();
  return bufferAccess(lowering, op.getBase(), op.getOffsets(), mask);
}

Status lowerBufferLoad(Lowering &lowering, amdg::BufferLoadOp op) {
  TileType type = tileTypeOf(op.getType());
  Register zero = lowering.constant(numbers(type.element), 0);
  Register value = emitLoad(lowering, type, accessOf(lowering, op), zero);
  if (op.getMask() && op.getOther())
    value = lowering.compute(Opcode::Select,
                             {lowering[op.getMask()], value, lowering[op.getOther()]}, type);
  lowering.bind(op.getResult(), value);
  return {};
}

Status lowerBufferStore(Lowering &lowering, amdg::BufferStoreOp op) {
  lowering.emit(Opcode::Store,
                operandsToWrite(lowering, accessOf(lowering, op), lowering[op.getValue()]), {},
                AccessMode());
  return {};
}

Status lowerBufferUpdate(Lowering &lowering, amdg::BufferAtomicRMWOp op) {
  AtomicKind kind = atomicKindOf(op.getAtomicRmwOp());
  if (isFloat(scalarOf(op.getType())) && (kind == AtomicKind::Max || kind == AtomicKind::Min))
    kind = kind == AtomicKind::Max ? AtomicKind::FMax : AtomicKind::FMin;
  bool isForFloats =
      kind == AtomicKind::FAdd || kind == AtomicKind::FMax || kind == AtomicKind::FMin;
  if (kind != AtomicKind::Swap && isForFloats != isFloat(scalarOf(op.getType())))
    return lowering.unsupported(op, "update for this element type");
  Registers operands = operandsToWrite(lowering, accessOf(lowering, op), lowering[op.getValue()]);
  lowering.emit(Opcode::AtomicRMW, operands, lowering.define(op.getResult()), kind);
  return {};
}

Status lowerBufferSwap(Lowering &lowering, amdg::BufferAtomicCASOp op) {
  MaskedAccess access = accessOf(lowering, op);
  lowering.require(access.mask.value(), "a buffer offset is negative, or 2 GiB or more");
  lowering.emit(Opcode::AtomicCAS,
                {access.pointers, lowering[op.getExpected()], lowering[op.getValue()]},
                lowering.define(op.getResult()));
  return {};
}

//===--- Registers ---------------------------------------------------------------------------===//

/// Whether `part` has the rank and the lanes of `whole`.
bool isAlike(const TileType &part, const TileType &whole) {
  return part.shape.size() == whole.shape.size() && part.element == whole.element &&
         part.isPointer == whole.isPointer;
}

Status lowerExtractSlice(Lowering &lowering, amdg::ExtractSliceOp op) {
  Register value = lowering[op.getSource()];
  TileType type = lowering.typeOf(value), slice = tileTypeOf(op.getType());
  ArrayRef<int64_t> starts = op.getStaticOffsets();
  if (!isAlike(slice, type) || starts.size() != type.shape.size())
    return lowering.unsupported(op, "slice of another rank or element type");
  for (unsigned axis = 0; axis < starts.size(); ++axis) {
    int64_t size = slice.shape[axis];
    if (starts[axis] < 0 || starts[axis] > type.shape[axis] - size)
      return lowering.unsupported(op, "slice that reaches out of its tensor");
    Shape line(starts.size(), 1);
    line[axis] = type.shape[axis] = size;
    Register indices =
        lowering.compute(Opcode::Iota, {}, numbers(Scalar::I32, {size}), Start{starts[axis]});
    indices = lowering.broadcast(lowering.reshape(indices, line), type.shape);
    value = lowering.compute(Opcode::Gather, {value, indices}, type, Axis{axis});
  }
  lowering.bind(op.getResult(), value);
  return {};
}

Register concatenate(Builder &builder, Register first, Register second, unsigned axis) {
  Shape whole = builder.shapeOf(first);
  whole[axis] *= 2;
  return builder.reshape(alternate(builder, first, second, axis), whole);
}

/// The sources fill a grid in row-major order, so neighbours are joined along the last axis first.
Status lowerConcat(Lowering &lowering, amdg::ConcatOp op) {
  Registers parts = lowering.partsOf(op.getSources());
  TileType whole = tileTypeOf(op.getType());
  bool fits = !parts.empty() && llvm::all_equal(op.getSources().getTypes()) &&
              isAlike(lowering.typeOf(parts[0]), whole);
  for (unsigned axis = whole.shape.size(); fits && axis-- > 0;) {
    while (parts.size() % 2 == 0 && lowering.shapeOf(parts[0])[axis] < whole.shape[axis]) {
      for (size_t pair = 0; pair < parts.size() / 2; ++pair)
        parts[pair] = concatenate(lowering, parts[2 * pair], parts[2 * pair + 1], axis);
      parts.resize(parts.size() / 2);
    }
  }
  if (!fits || parts.size() != 1 || lowering.shapeOf(parts[0]) != whole.shape)
    return lowering.unsupported(op, "sources that do not fill the result in powers of two");
  lowering.bind(op.getResult(), parts);
  return {};
}

Status lowerLayoutChange(Lowering &lowering, amdg::InThreadTransposeOp op) {
  TileType type = tileTypeOf(op.getType());
  Register source = lowering[op.getSource()];
  if (!isAlike(lowering.typeOf(source), type) || lowering.shapeOf(source) != type.shape)
    return lowering.unsupported(op, "change of shape or element type");
  lowering.bind(op.getResult(), source);
  return {};
}

//===--- Scheduling --------------------------------------------------------------------------===//

// A wait on the counter of global loads may finish some async copies. Which ones depends on how
// many instructions each became.
constexpr const char *countedWait = "wait for a number of load instructions";

Status lowerCounterWait(Lowering &lowering, amdg::MemoryCounterWaitOp op) {
  return op.getLoad() ? lowering.unsupported(op, countedWait) : Status();
}

Status lowerWaitCount(Lowering &lowering, rocdl::WaitCountOp op) {
  constexpr uint32_t loadCounter = 0xC00F;
  bool waitsForLoads = (op.getBitfield() & loadCounter) != loadCounter;
  return waitsForLoads ? lowering.unsupported(op, countedWait) : Status();
}

template <typename... Ops>
void addHints(Rules &rules) {
  (rules.add(+[](Lowering &, Ops) { return Status(); }), ...);
}

} // namespace

/// As BufferOpsEmitter.cpp has it: the offset in bytes is an unsigned 32-bit number, and the
/// resource spans just under 2 GiB.
MaskedAccess bufferAccess(Lowering &lowering, Value base, Value offsets, Value mask) {
  constexpr uint64_t reach = 0x7ffffffe;
  Register elements = lowering[offsets];
  Register width = lowering.constantLike(elements, byteWidth(pointeeOf(base.getType())));
  Register bytes = lowering.binary(Opcode::MulI, elements, width);
  Register isActive =
      lowering.compare(IntPredicate::ULT, bytes, lowering.constantLike(bytes, reach));
  if (mask)
    isActive = lowering.binary(Opcode::AndI, isActive, lowering[mask]);
  Register bases = lowering.broadcast(lowering[base], lowering.shapeOf(bytes));
  return {lowering.compute(Opcode::AddPtr, {bases, bytes}, lowering.typeOf(bases), Stride{1}),
          isActive};
}

void addAmdRules(Rules &rules) {
  rules.add(lowerBufferLoad);
  rules.add(lowerBufferStore);
  rules.add(lowerBufferUpdate);
  rules.add(lowerBufferSwap);
  rules.add(lowerExtractSlice);
  rules.add(lowerConcat);
  rules.add(lowerLayoutChange);
  rules.add(lowerCounterWait);
  rules.add(lowerWaitCount);
  addHints<amdg::CondBarrierOp, amdg::SchedHintOp, rocdl::BarrierOp, rocdl::SetPrioOp,
           rocdl::SchedBarrierOp, rocdl::SchedGroupBarrierOp, rocdl::IglpOp, rocdl::FenceOp>(rules);
}

} // namespace tilecheck::lower
