// Cluster launch control. A response is two i64: whether a program was cancelled, and its number.
#include "interp/lower/onchip/Buffers.h"
#include "interp/plan/Opcode.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

/// The number in a response that has cancelled nothing may be any.
Register requestCancel(Builder &builder) {
  TileType word = numbers(Scalar::I64);
  Register program = builder.compute(Opcode::Cancel, {}, word);
  Register isCancelled = builder.compare(IntPredicate::SGE, program, builder.constant(word, 0));
  Register number = builder.compute(
      Opcode::Select, {isCancelled, program, builder.compute(Opcode::Unspecified, {}, word)}, word);
  Register flag = builder.resize(isCancelled, Scalar::I64, /*isSigned=*/false);
  Register pair =
      builder.compute(Opcode::Join, {builder.broadcast(flag, {1}), builder.broadcast(number, {1})},
                      numbers(Scalar::I64, {1, 2}));
  return builder.reshape(pair, responseType().shape);
}

Register wordOf(Lowering &lowering, Value response, size_t index) {
  TileType word = numbers(Scalar::I64, {1});
  Registers words{lowering.newRegister(word), lowering.newRegister(word)};
  lowering.emit(Opcode::Split, lowering.reshape(lowering[response], {1, 2}), words);
  return lowering.reshape(words[index], {});
}

Status lowerTryCancel(Lowering &lowering, ttng::TryCancelOp op) {
  constexpr uint32_t responseBytes = 16;
  return writeBuffer(lowering, op, op.getBuffer(), requestCancel(lowering),
                     {.weight = responseBytes}, op.getBarrier());
}

Status lowerTryCancelAtOnce(Lowering &lowering, ttng::TryCancelSyncOp op) {
  TILECHECK_TRY(
      lowering.expect(tileTypeOf(op.getType()) == responseType(), op, "needs a result of two i64"));
  lowering.bind(op.getResult(), requestCancel(lowering));
  return {};
}

Status lowerLoadResult(Lowering &lowering, ttng::LoadCancelResultOp op) {
  TILECHECK_TRY(lowering.expect(contentsOf(op.getSource()) == responseType(), op,
                                "needs a buffer of two i64"));
  lowering.bind(op.getResult(), readBuffer(lowering, op.getSource()));
  return {};
}

Status lowerIsCancelled(Lowering &lowering, ttng::IsCanceledOp op) {
  lowering.bind(op.getResult(), lowering.resize(wordOf(lowering, op.getSource(), 0), Scalar::I1));
  return {};
}

Status lowerProgramId(Lowering &lowering, ttng::CanceledProgramIdOp op) {
  Register number = lowering.resize(wordOf(lowering, op.getSource(), 1), Scalar::I32);
  auto last = static_cast<unsigned>(op.getDim());
  for (unsigned axis = 0; axis <= last; ++axis) {
    Register count = lowering.compute(Opcode::NumPrograms, {}, numbers(Scalar::I32), Axis{axis});
    number = lowering.binary(axis < last ? Opcode::DivUI : Opcode::RemUI, number, count);
  }
  lowering.bind(op.getResult(), number);
  return {};
}

} // namespace

Status emitUnlessCancelled(Lowering &lowering, llvm::function_ref<Status()> body) {
  if (!hasOp<ttng::TryCancelOp, ttng::TryCancelSyncOp>(lowering.module))
    return body();
  Construct construct(lowering);
  Label branch =
      construct.skipUnless(lowering.compute(Opcode::IsLaunched, {}, numbers(Scalar::I1)));
  TILECHECK_TRY(body());
  construct.land(branch);
  construct.merge({});
  return {};
}

void addLaunchControlRules(Rules &rules) {
  rules.add(lowerTryCancel);
  rules.add(lowerTryCancelAtOnce);
  rules.add(lowerLoadResult);
  rules.add(lowerIsCancelled);
  rules.add(lowerProgramId);
}

} // namespace tilecheck::lower
