// Warp-group dots, and the dots and copies of tensor memory. Each is a Dot or a DotScaled between
// reads and writes of buffers, so it has the bounds of the op that it was made from.
#include "interp/lower/Tiles.h"
#include "interp/lower/onchip/Buffers.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/Layout.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

constexpr Transfer inPipeline{Unit::Pipeline};

Status expectProduct(Lowering &lowering, Operation *op, const Shape &a, const Shape &b,
                     const Shape &c) {
  return lowering.expect(a.size() == 2 && b.size() == 2 && a[1] == b[0] && c == Shape{a[0], b[1]},
                         op, "needs matrices of M x K, K x N and M x N");
}

Result<Register> multiply(Lowering &lowering, Operation *op, RegisterList operands,
                          Accuracy accuracy) {
  TileType c = lowering.typeOf(operands[2]);
  TILECHECK_TRY(expectProduct(lowering, op, lowering.shapeOf(operands[0]),
                              lowering.shapeOf(operands[1]), c.shape));
  for (Register operand : operands) {
    TileType type = lowering.typeOf(operand);
    TILECHECK_TRY(lowering.expect(!type.isPointer && isFloat(type.element) == isFloat(c.element),
                                  op, "needs operands that are all floats or all integers"));
  }
  return lowering.compute(Opcode::Dot, operands, c, accuracy);
}

/// `accumulator`, or zero unless `isUsed`, which may be null.
Register startOf(Lowering &lowering, Register accumulator, Value isUsed) {
  if (!isUsed)
    return accumulator;
  TileType type = lowering.typeOf(accumulator);
  return lowering.compute(Opcode::Select,
                          {lowering[isUsed], accumulator, lowering.constant(type, 0)}, type);
}

//===--- Warp groups -------------------------------------------------------------------------===//

/// Each dot is a group of its own, and one that is not asynchronous waits for all groups.
Status lowerWarpGroupDot(Lowering &lowering, ttng::WarpGroupDotOp op) {
  auto read = [&](Value operand) {
    return isa<ttg::MemDescType>(operand.getType()) ? readBuffer(lowering, operand, {Unit::Dots})
                                                    : lowering[operand];
  };
  TileType type = tileTypeOf(op.getType());
  Register c = lowering.compute(Opcode::Chain, lowering[op.getC()], type);
  Register result = TILECHECK_GET(
      multiply(lowering, op, {read(op.getA()), read(op.getB()), startOf(lowering, c, op.getUseC())},
               {precisionOf(op.getInputPrecision()), op.getMaxNumImpreciseAcc()}));
  commit(lowering, Unit::Dots);
  if (op.getIsAsync())
    result = lowering.compute(Opcode::Defer, result, type);
  else
    await(lowering, {Unit::Dots});
  lowering.bind(op.getResult(), result);
  return {};
}

Status lowerWarpGroupWait(Lowering &lowering, ttng::WarpGroupDotWaitOp op) {
  await(lowering, {Unit::Dots, Backlog::Measure::Groups, op.getPendings()});
  lowering.bind(op.getOutputs(), lowering.partsOf(op.getValues()));
  return {};
}

//===--- Tensor memory -----------------------------------------------------------------------===//

/// Reads scales as a matrix of `rows`. A buffer of another shape holds them as tcgen05.cp takes
/// them: in blocks of 128 x 4, each stored as 32 x 4 x 4 with the rows' high bits in the middle.
Result<Register> readScales(Lowering &lowering, Operation *op, Value buffer, int64_t rows) {
  Register scales = readBuffer(lowering, buffer, inPipeline);
  Shape shape = lowering.shapeOf(scales);
  if (shape.size() == 2 && shape[0] == rows)
    return scales;
  auto count = static_cast<int64_t>(laneCount(shape));
  TILECHECK_TRY(lowering.expect(rows % 128 == 0 && count % (4 * rows) == 0, op,
                                "needs scales that are a matrix, or blocks of 128 x 4"));
  Register blocks = lowering.reshape(scales, {rows / 128, count / rows / 4, 32, 4, 4});
  return lowering.reshape(lowering.transpose(blocks, {0, 3, 2, 1, 4}), {rows, count / rows});
}

void arriveAfterPipeline(Lowering &lowering, Value barrier, ValueRange multicast = {}) {
  lowering.emit(Opcode::Arrive, lowering[barrier], {},
                Arrival{.count = committersOf(lowering, multicast), .after = Unit::Pipeline});
}

Status lowerCopy(Lowering &lowering, ttng::TmemCopyOp op) {
  Shape shape = contentsOf(op.getBuffer()).shape;
  TILECHECK_TRY(lowering.expect(shape.size() == 2, op, "needs a matrix to copy to"));
  std::optional<ttg::Layout> layout = ttg::Layout::of(op.getBuffer().getType().getLayout());
  if (shape != contentsOf(op.getSource()).shape && !(layout && layout->kind.contains("scales")))
    return lowering.unsupported(op, "`ttng.tmem_copy` that changes the shape of what is no scale");
  Register value = TILECHECK_GET(readScales(lowering, op, op.getSource(), shape[0]));
  TILECHECK_TRY(writeBuffer(lowering, op, op.getBuffer(), value, inPipeline));
  if (op.getBarrier())
    arriveAfterPipeline(lowering, op.getBarrier());
  return {};
}

Result<Register> productOf(Lowering &lowering, ttng::MmaOp op, Registers operands) {
  for (size_t factor : {0, 1})
    if (op.getIsUnsigned() && lowering.typeOf(operands[factor]).element == Scalar::I8)
      operands[factor] = lowering.resize(operands[factor], Scalar::I16, /*isSigned=*/false);
  // The instruction has no other way to multiply f32, and no limit on fp8 sums.
  return multiply(lowering, op, operands, {DotPrecision::TF32, ~uint32_t{0}});
}

/// Adds the scales of the left or the right factor to `operands`, and unpacks its `shape`.
Result<ScaledOperand> addScales(Lowering &lowering, ttng::MmaScaledOp op, DotOperand which,
                                Registers &operands, Shape &shape) {
  bool isLeft = which == DotOperand::A;
  size_t outer = isLeft ? 0 : 1;
  TileType factor = lowering.typeOf(operands[outer]);
  int64_t lines = lowering.shapeOf(operands[2])[outer];
  Value buffer = isLeft ? op.getAScale() : op.getBScale();
  shape = factor.shape;
  bool isPackedAlongK = shape[outer] == lines;
  ScaledOperand layout = TILECHECK_GET(
      describeScaled(lowering, op, isLeft ? op.getAType() : op.getBType(),
                     cast<ttg::MemDescType>(buffer.getType()).getElementType(), isPackedAlongK));
  TILECHECK_TRY(lowering.expect(factor.element == layout.format ||
                                    (factor.element == Scalar::I8 && bitWidth(layout.format) <= 8),
                                op, "has an operand whose element type cannot hold its format"));
  if (layout.format == Scalar::F4E2M1)
    shape[isPackedAlongK ? 1 - outer : outer] *= 2;
  Register scales = TILECHECK_GET(readScales(lowering, op, buffer, lines));
  TILECHECK_TRY(lowering.expect(shape[1 - outer] % lowering.shapeOf(scales)[1] == 0, op,
                                "needs scales that each cover an equal part of K"));
  operands.push_back(scales);
  return layout;
}

Result<Register> productOf(Lowering &lowering, ttng::MmaScaledOp op, Registers operands) {
  TileType c = lowering.typeOf(operands[2]);
  auto isMatrix = [&](Register operand) { return lowering.shapeOf(operand).size() == 2; };
  TILECHECK_TRY(lowering.expect(llvm::all_of(operands, isMatrix) && isFloat(c.element), op,
                                "needs matrices, and floats to add to"));
  Shape aShape;
  Shape bShape;
  ScaledOperand a = TILECHECK_GET(addScales(lowering, op, DotOperand::A, operands, aShape));
  ScaledOperand b = TILECHECK_GET(addScales(lowering, op, DotOperand::B, operands, bShape));
  TILECHECK_TRY(expectProduct(lowering, op, aShape, bShape, c.shape));
  return lowering.compute(Opcode::DotScaled, operands, c, Scaling{a, b});
}

template <typename Op>
Status lowerMma(Lowering &lowering, Op op) {
  SmallVector<Value> multicast;
  if (op.getMulticast()) {
    multicast = {op.getA(), op.getB()};
    if constexpr (requires { op.getAScale(); })
      multicast.append({op.getAScale(), op.getBScale()});
  }
  bindIdleToken(lowering, op.getToken());
  return emitIf(lowering, op.getPred(), [&]() -> Status {
    auto read = [&](Value buffer) { return readBuffer(lowering, buffer, inPipeline); };
    Register result = TILECHECK_GET(productOf(
        lowering, op,
        {read(op.getA()), read(op.getB()), startOf(lowering, read(op.getD()), op.getUseD())}));
    TILECHECK_TRY(writeBuffer(lowering, op, op.getD(), result, inPipeline));
    for (auto [barrier, predicate] : llvm::zip_equal(op.getBarriers(), op.getBarrierPreds()))
      TILECHECK_TRY(emitIf(lowering, predicate, [&] {
        arriveAfterPipeline(lowering, barrier, multicast);
        return Status();
      }));
    if (!op.getIsAsync())
      await(lowering, {Unit::Pipeline, Backlog::Measure::Instructions});
    return {};
  });
}

} // namespace

void addProductRules(Rules &rules) {
  rules.add(lowerWarpGroupDot);
  rules.add(lowerWarpGroupWait);
  rules.add(lowerCopy);
  rules.add(lowerMma<ttng::MmaOp>);
  rules.add(lowerMma<ttng::MmaScaledOp>);
}

} // namespace tilecheck::lower
