// Asynchronous copies from pointers to shared memory, their groups and their waits.
#include "interp/lower/Amd.h"
#include "interp/lower/Memory.h"
#include "interp/lower/onchip/Buffers.h"
#include "interp/plan/Analysis.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/AmdOps.h"
#include "ir/dialect/Layout.h"
#include "ir/text/ChangedMeanings.h"
#include "support/Target.h"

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

/// Only the lanes of `written` change, unless that is null.
template <typename Op>
Status deliver(Lowering &lowering, Op op, Register value, Value written = {}) {
  Transfer transfer{Unit::Copies,
                    instructionsOf(lowering, lowering.typeOf(value), op.getContiguity()),
                    static_cast<bool>(written)};
  beginCopy(lowering, Unit::Copies);
  TILECHECK_TRY(writeBuffer(lowering, op, op.getBuffer(), value, transfer, written));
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
  // AMD's lowering branches around the lanes that are off.
  bool skipsLanes = !other && isForAmd(lowering.module);
  return deliver(lowering, op, emitLoad(lowering, type, access, other),
                 skipsLanes ? op.getMask() : Value());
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

/// Up to Triton 3.5 an `amd_mfma` layout has no depth, and `num` may count instructions.
bool hasOldMfma(const Module &module) {
  auto visit = [](tt::DotOp op) {
    std::optional<ttg::Layout> layout = ttg::Layout::of(op.getType().getEncoding());
    return WalkResult(
        failure(layout && layout->kind == "amd_mfma" && layout->integers("instrShape").size() < 3));
  };
  return module.root()->walk(visit).wasInterrupted();
}

/// NVIDIA's lowering reads only the count. AMD's reads the count or the tokens, so a text of
/// unknown age has to be right by both.
Backlog::Measure measureOf(const Lowering &lowering, ttg::AsyncWaitOp op) {
  using enum Backlog::Measure;
  if (!isForAmd(lowering.module) || op.getTokens().empty())
    return Groups;
  auto name = lowering.module.root()->getAttrOfType<StringAttr>("ttg.target");
  if (Result<Target> target = parseTarget(name ? name.strref() : "");
      target && target->info().mfmaVersion < 3)
    return AfterTokens;
  if (lowering.writer)
    return ignoresAmdWaitTokens(*lowering.writer) ? Groups : AfterTokens;
  return hasOldMfma(lowering.module) ? AfterTokens : GroupsOrTokens;
}

Status lowerWait(Lowering &lowering, ttg::AsyncWaitOp op) {
  Backlog::Measure measure = measureOf(lowering, op);
  Registers tokens =
      measure == Backlog::Measure::Groups ? Registers() : lowering.partsOf(op.getTokens());
  lowering.bind(op.getResult(), await(lowering, {Unit::Copies, measure, op.getNum()}, tokens));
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

void beginCopy(Lowering &lowering, Unit unit, Value barrier) {
  std::vector<Instruction> &code = lowering.plan.code;
  auto access = llvm::find_if(llvm::reverse(code),
                              [](const Instruction &each) { return accessesMemory(each.opcode); });
  TILECHECK_ASSERT(access != code.rend());
  auto after = access.base() - code.begin();
  Registers operands(access->operands.begin(), access->operands.end());
  if (barrier)
    operands.push_back(lowering[barrier]);
  lowering.emit(Opcode::BeginCopy, operands, {}, Transfer{unit});
  // Only the reshapes and selects of the same op can lie between, and no label points to those.
  std::rotate(code.begin() + after, code.end() - 1, code.end());
}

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
