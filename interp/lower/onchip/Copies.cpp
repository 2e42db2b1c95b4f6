// Asynchronous copies from pointers to shared memory, their groups and their waits.
#include "interp/lower/Amd.h"
#include "interp/lower/Memory.h"
#include "interp/lower/onchip/Buffers.h"
#include "ir/dialect/AmdOps.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

/// The instructions that each thread takes for a copy on AMD, if `contiguity` is their width.
uint32_t instructionsOf(const Lowering &lowering, const TileType &tile, uint32_t contiguity) {
  return llvm::divideCeil(laneCount(tile.shape),
                          size_t{std::max(contiguity, 1U)} * lowering.threads);
}

/// Without the attribute, the width of a copy follows from layouts and from alignment.
template <typename Op>
bool hasCopyOfUnknownWidth(const Module &module) {
  auto visit = [](Op op) { return WalkResult(success(op.getContiguity() > 1)); };
  return module.root()->walk(visit).wasInterrupted();
}

template <typename Op>
Status checkCopy(Lowering &lowering, Op op, Value lanes, Value pointer) {
  TileType type = contentsOf(op.getBuffer());
  return lowering.expect(type.shape == lowering.shapeOf(lowering[lanes]) &&
                             type.element == pointeeOf(pointer.getType()) &&
                             (!op.getOther() || tileTypeOf(op.getOther().getType()) == type),
                         op, "needs a buffer with the shape and the element type of what it loads");
}

template <typename Op>
Status deliver(Lowering &lowering, Op op, Register value) {
  Transfer transfer{Unit::Copies,
                    instructionsOf(lowering, lowering.typeOf(value), op.getContiguity())};
  TILECHECK_TRY(writeBuffer(lowering, op, op.getBuffer(), value, transfer));
  lowering.emit(Opcode::Commit, {}, lowering.define(op.getToken()),
                Backlog{Unit::Copies, Backlog::Measure::Instructions});
  return {};
}

Status lowerCopy(Lowering &lowering, ttg::AsyncCopyOp op) {
  TILECHECK_TRY(checkCopy(lowering, op, op.getPointer(), op.getPointer()));
  TileType type = contentsOf(op.getBuffer());
  MaskedAccess access{lowering[op.getPointer()], std::nullopt};
  if (op.getMask())
    access.mask = lowering[op.getMask()];
  // cp.async fills with zeros whatever `other` says. The pipeliner adds a select for other values.
  std::optional<Register> other;
  if (op.getOther())
    other = isForAmd(lowering.module) ? lowering[op.getOther()]
                                      : lowering.constant(numbers(type.element), 0);
  return deliver(lowering, op, emitLoad(lowering, type, access, other));
}

Status lowerBufferCopy(Lowering &lowering, amdg::BufferLoadToLocalOp op) {
  TILECHECK_TRY(checkCopy(lowering, op, op.getOffsets(), op.getBase()));
  TileType type = contentsOf(op.getBuffer());
  MaskedAccess access = bufferAccess(lowering, op.getBase(), op.getOffsets(), op.getMask());
  Register value = emitLoad(lowering, type, access, lowering.constant(numbers(type.element), 0));
  if (op.getMask() && op.getOther())
    value = lowering.compute(Opcode::Select,
                             {lowering[op.getMask()], value, lowering[op.getOther()]}, type);
  return deliver(lowering, op, value);
}

/// NVIDIA's lowering reads only the count. AMD's works out a count from the tokens, if it has any.
Status lowerWait(Lowering &lowering, ttg::AsyncWaitOp op) {
  if (isForAmd(lowering.module) && !op.getTokens().empty())
    return lowering.direct(op, Opcode::Await, Backlog{Unit::Copies, Backlog::Measure::AfterTokens});
  lowering.bind(op.getResult(),
                await(lowering, {Unit::Copies, Backlog::Measure::Groups, op.getNum()}));
  return {};
}

Status lowerInstructionWait(Lowering &lowering, amdg::AsyncWaitOp op) {
  if (op.getNumInst() != 0 && (hasCopyOfUnknownWidth<ttg::AsyncCopyOp>(lowering.module) ||
                               hasCopyOfUnknownWidth<amdg::BufferLoadToLocalOp>(lowering.module)))
    return lowering.unsupported(op, "`amdg.async_wait` that counts the instructions of copies "
                                    "without a `contiguity`");
  lowering.bind(op.getResult(),
                await(lowering, {Unit::Copies, Backlog::Measure::Instructions, op.getNumInst()}));
  return {};
}

} // namespace

void addCopyRules(Rules &rules) {
  rules.add(lowerCopy);
  rules.add(lowerBufferCopy);
  rules.add(+[](Lowering &lowering, ttg::AsyncCommitOp op) {
    lowering.bind(op.getResult(), commit(lowering, Unit::Copies));
    return Status();
  });
  rules.add(lowerWait);
  rules.add(lowerInstructionWait);
}

} // namespace tilecheck::lower
