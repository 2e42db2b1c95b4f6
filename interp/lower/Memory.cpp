// Loads, stores and atomics, through pointers and block pointers.
#include "interp/lower/Memory.h"

#include "interp/lower/onchip/Buffers.h"
#include "interp/plan/Opcode.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

/// How long a poll with a timeout goes on. A GPU counts time, so any number is legal.
constexpr uint64_t pollsBeforeTimeout = 64;

constexpr AccessMode atomic{.isAtomic = true};

//===--- Pointers ----------------------------------------------------------------------------===//

MaskedAccess accessOf(Lowering &lowering, Value pointers, Value mask) {
  return {lowering[pointers], mask ? std::optional(lowering[mask]) : std::nullopt};
}

Status load(Lowering &lowering, Value result, const MaskedAccess &access,
            std::optional<Register> other, AccessMode mode) {
  lowering.bind(result, emitLoad(lowering, tileTypeOf(result.getType()), access, other, mode));
  return {};
}

Status store(Lowering &lowering, const MaskedAccess &access, Value value, AccessMode mode = {}) {
  lowering.emit(Opcode::Store, operandsToWrite(lowering, access, lowering[value]), {}, mode);
  return {};
}

//===--- Block pointers ----------------------------------------------------------------------===//

/// For `tt.load` and `tt.store`, which take either kind of pointer.
template <typename Op>
MaskedAccess accessOf(Lowering &lowering, Op op) {
  Type type = op.getPointer().getType();
  RankedTensorType block = tt::blockOf(type);
  if (!block)
    return accessOf(lowering, op.getPointer(), op.getMask());
  Window window = windowOf(lowering, op.getPointer());
  return locate(lowering, window, blockIndices(lowering, window.rest, block.getShape()),
                pointeeOf(type), op.getBoundaryCheck());
}

Status lowerLoad(Lowering &lowering, tt::LoadOp op) {
  std::optional<Register> other;
  if (op.getOther())
    other = lowering[op.getOther()];
  else if (auto padding = op.getPadding(); padding && tt::blockOf(op.getPointer().getType()))
    other = paddingOf(lowering, op.getType(), *padding);
  return load(lowering, op.getResult(), accessOf(lowering, op), other, {op.getIsVolatile()});
}

Status lowerStore(Lowering &lowering, tt::StoreOp op) {
  return store(lowering, accessOf(lowering, op), op.getValue());
}

Status lowerMakeBlockPointer(Lowering &lowering, tt::MakeBlockPointerOp op) {
  Window window{lowering[op.getBase()], lowering.partsOf(op.getShape()),
                lowering.partsOf(op.getStrides()),
                widen(lowering, lowering.partsOf(op.getOffsets()))};
  lowering.bind(op.getResult(), window.parts());
  return {};
}

Status lowerAdvance(Lowering &lowering, tt::AdvanceOp op) {
  Window window = windowOf(lowering, op.getPointer());
  for (auto [offset, step] :
       llvm::zip_equal(window.rest, widen(lowering, lowering.partsOf(op.getOffsets()))))
    offset = lowering.binary(Opcode::AddI, offset, step);
  lowering.bind(op.getResult(), window.parts());
  return {};
}

//===--- Atomics and barriers ----------------------------------------------------------------===//

/// A scalar that is true if any lane of `flags` is.
Register anyOf(Builder &builder, Register flags) {
  Shape shape = builder.shapeOf(flags);
  if (shape.empty())
    return flags;
  Register line = builder.reshape(flags, {static_cast<int64_t>(laneCount(shape))});
  Register lhs = builder.newRegister(numbers(Scalar::I1));
  Register rhs = builder.newRegister(numbers(Scalar::I1));
  Label head = builder.nextLabel();
  Register any = builder.compute(Opcode::Reduce, line, numbers(Scalar::I1), Body{{lhs, rhs}});
  builder.emit(Opcode::Return, builder.binary(Opcode::OrI, lhs, rhs), {});
  builder.attributeAt<Body>(head).end = builder.nextLabel();
  return any;
}

/// Each lane is read until it has been seen to hold its value once.
Status lowerPoll(Lowering &lowering, tt::AtomicPollOp op) {
  Register expected = lowering[op.getExpected()];
  TileType flags = tileTypeOf(op.getType());
  TileType counter = numbers(Scalar::I32);
  Register waiting = lowering.newRegister(flags);
  Register polls = lowering.newRegister(counter);
  lowering.move({lowering.constant(flags, 1), lowering.constant(counter, 1)}, {waiting, polls});

  Construct loop(lowering);
  Register seen = lowering.compute(Opcode::Load, {lowering[op.getPointer()], waiting, expected},
                                   lowering.typeOf(expected), atomic);
  Register stillWaiting = lowering.compare(IntPredicate::NE, seen, expected);
  Register goesOn = anyOf(lowering, stillWaiting);
  if (op.getTimeout()) {
    Register limit = lowering.constant(counter, pollsBeforeTimeout);
    goesOn =
        lowering.binary(Opcode::AndI, goesOn, lowering.compare(IntPredicate::SLT, polls, limit));
  }
  Label test = loop.skipUnless(goesOn);
  // A counter that nothing reads would hide from the engine that the loop only waits.
  Register nextPoll =
      op.getTimeout() ? lowering.binary(Opcode::AddI, polls, lowering.constant(counter, 1)) : polls;
  lowering.move({stillWaiting, nextPoll}, {waiting, polls});
  loop.repeat();

  loop.land(test);
  Registers result = lowering.define(op.getResult());
  lowering.move(lowering.compare(IntPredicate::EQ, seen, expected), result);
  loop.merge(result);
  return {};
}

void addAtomicRules(Rules &rules) {
  rules.add(+[](Lowering &lowering, tt::AtomicRMWOp op) {
    return lowering.direct(op, Opcode::AtomicRMW, atomicKindOf(op.getAtomicRmwOp()));
  });
  rules.addDirect<tt::AtomicCASOp>(Opcode::AtomicCAS);
  rules.add(+[](Lowering &lowering, tt::AtomicLoadOp op) {
    return load(lowering, op.getResult(), accessOf(lowering, op.getPointer(), op.getMask()),
                std::nullopt, atomic);
  });
  rules.add(+[](Lowering &lowering, tt::AtomicStoreOp op) {
    return store(lowering, accessOf(lowering, op.getPointer(), op.getMask()), op.getValue(),
                 atomic);
  });
  rules.add(lowerPoll);
  rules.addDirect<tt::BarrierOp>(Opcode::Barrier);
  rules.add(+[](Lowering &lowering, tt::SpaceBarrierOp op) {
    return op.ordersGlobalMemory() ? lowering.direct(op, Opcode::Barrier) : Status();
  });
  // One kernel runs at a time, so there is no other grid to wait for or to start.
  rules.add(lowerToNothing<tt::GridWaitOp>);
  rules.add(lowerToNothing<tt::GridLaunchOp>);
}

} // namespace

Window windowOf(Lowering &lowering, Value value) {
  return Window::fromParts(lowering.partsOf(value), tt::blockOf(value.getType()).getRank());
}

Register paddingOf(Lowering &lowering, Type type, tt::Padding padding) {
  uint64_t bits = 0;
  if (auto real = dyn_cast<FloatType>(tt::elementOf(type)); real && padding == tt::Padding::NaN)
    bits = APFloat::getQNaN(real.getFloatSemantics()).bitcastToAPInt().getZExtValue();
  return lowering.constant(numbers(scalarOf(type)), bits);
}

Register emitLoad(Builder &builder, const TileType &type, const MaskedAccess &access,
                  std::optional<Register> other, AccessMode mode) {
  Shape shape = builder.shapeOf(access.pointers);
  Registers operands{access.pointers};
  if (access.mask) {
    operands.push_back(*access.mask);
    if (other)
      operands.push_back(builder.broadcast(builder.toNumbers(*other), shape));
  }
  Register value = builder.compute(Opcode::Load, operands, numbers(type.element, shape), mode);
  return builder.fromNumbers(builder.reshape(value, type.shape), type);
}

Registers operandsToWrite(Builder &builder, const MaskedAccess &access, Register value) {
  Registers operands{access.pointers,
                     builder.reshape(builder.toNumbers(value), builder.shapeOf(access.pointers))};
  if (access.mask)
    operands.push_back(*access.mask);
  return operands;
}

AtomicKind atomicKindOf(tt::Update update) {
  switch (update) {
  case tt::Update::And: return AtomicKind::And;
  case tt::Update::Or: return AtomicKind::Or;
  case tt::Update::Xor: return AtomicKind::Xor;
  case tt::Update::Add: return AtomicKind::Add;
  case tt::Update::FAdd: return AtomicKind::FAdd;
  case tt::Update::Max: return AtomicKind::Max;
  case tt::Update::Min: return AtomicKind::Min;
  case tt::Update::UMax: return AtomicKind::UMax;
  case tt::Update::UMin: return AtomicKind::UMin;
  case tt::Update::Exch: break;
  }
  return AtomicKind::Swap;
}

void addMemoryRules(Rules &rules) {
  rules.add(lowerLoad);
  rules.add(lowerStore);
  rules.add(lowerMakeBlockPointer);
  rules.add(lowerAdvance);
  addAtomicRules(rules);
}

} // namespace tilecheck::lower
