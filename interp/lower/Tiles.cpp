// The ops that make, rearrange, combine or multiply whole tiles.
#include "interp/lower/Tiles.h"

#include "interp/plan/Opcode.h"
#include "support/Text.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

template <typename Op, Opcode opcode>
Status lowerWithAxis(Lowering &lowering, Op op) {
  return lowering.direct(op, opcode, Axis{static_cast<unsigned>(op.getAxis())});
}

Status lowerRange(Lowering &lowering, tt::MakeRangeOp op) {
  return lowering.direct(op, Opcode::Iota, Start{op.getStartAttr().getInt()});
}

Status lowerReshape(Lowering &lowering, tt::ReshapeOp op) {
  // The pass that adds `efficient_layout` has fixed the layout, and relies on row-major order.
  bool mayReorder = op.getAllowReorder() && !op.getEfficientLayout();
  return lowering.direct(op, mayReorder ? Opcode::Shuffle : Opcode::Reshape);
}

Status lowerTrans(Lowering &lowering, tt::TransOp op) {
  ArrayRef<int32_t> order = op.getOrder();
  return lowering.direct(op, Opcode::Trans, Permutation{{order.begin(), order.end()}});
}

Status lowerDot(Lowering &lowering, tt::DotOp op) {
  return lowering.direct(op, Opcode::Dot,
                         Accuracy{precisionOf(op.getInputPrecision()), op.getMaxNumImpreciseAcc()});
}

Status lowerDotScaled(Lowering &lowering, tt::DotScaledOp op) {
  auto typeOf = [](Value scale) { return scale ? scale.getType() : Type(); };
  ScaledOperand a = TILECHECK_GET(
      describeScaled(lowering, op, op.getAElemType(), typeOf(op.getAScale()), op.getLhsKPack()));
  ScaledOperand b = TILECHECK_GET(
      describeScaled(lowering, op, op.getBElemType(), typeOf(op.getBScale()), op.getRhsKPack()));
  return lowering.direct(op, Opcode::DotScaled, Scaling{a, b, op.getFastMath()});
}

Status lowerWithBody(Lowering &lowering, Operation *op, Opcode opcode, Body body) {
  Region &region = op->getRegion(0);
  Registers parameters = lowering.newRegisters(region.getArgumentTypes());
  body.parameters.assign(parameters.begin(), parameters.end());
  SmallVector<Type> returned;
  for (Type type : op->getResultTypes())
    returned.append(body.pack, tt::elementOf(type));

  Label head = lowering.nextLabel();
  TILECHECK_TRY(lowering.direct(op, opcode, std::move(body)));
  llvm::SaveAndRestore inBody(lowering.isInBody, true);
  Registers results = TILECHECK_GET(lowering.lowerRegion(region, parameters, returned));
  lowering.emit(Opcode::Return, results, {});
  lowering.attributeAt<Body>(head).end = lowering.nextLabel();
  return {};
}

Status lowerReduce(Lowering &lowering, tt::ReduceOp op) {
  return lowerWithBody(lowering, op, Opcode::Reduce, {.axis = op.getAxis()});
}

Status lowerScan(Lowering &lowering, tt::ScanOp op) {
  return lowerWithBody(lowering, op, Opcode::Scan,
                       {.axis = op.getAxis(), .isReverse = op.getReverse()});
}

Status lowerMap(Lowering &lowering, tt::MapOp op) {
  return lowerWithBody(lowering, op, Opcode::Map, {.pack = op.getPack()});
}

} // namespace

DotPrecision precisionOf(tt::Precision precision) {
  switch (precision) {
  case tt::Precision::TF32: return DotPrecision::TF32;
  case tt::Precision::TF32x3: return DotPrecision::TF32x3;
  case tt::Precision::BF16x3: return DotPrecision::BF16x3;
  case tt::Precision::BF16x6: return DotPrecision::BF16x6;
  case tt::Precision::IEEE: break;
  }
  return DotPrecision::IEEE;
}

Result<ScaledOperand> describeScaled(Lowering &lowering, Operation *op, tt::ScaledFormat format,
                                     Type scale, bool isPackedAlongK) {
  if (Scalar type = scale ? scalarOf(scale) : Scalar::I8;
      type != Scalar::I8 && type != Scalar::F8E4M3FN)
    return lowering.unsupported(op, concat("scales of type `", nameOf(type), "`"));
  auto as = [&](Scalar type) { return ScaledOperand{type, scale != nullptr, isPackedAlongK}; };
  switch (format) {
  case tt::ScaledFormat::E4M3: return as(Scalar::F8E4M3FN);
  case tt::ScaledFormat::E5M2: return as(Scalar::F8E5M2);
  case tt::ScaledFormat::E2M1: return as(Scalar::F4E2M1);
  case tt::ScaledFormat::BF16: return as(Scalar::BF16);
  case tt::ScaledFormat::FP16: return as(Scalar::F16);
  default: return lowering.unsupported(op, concat("format `", stringifyEnum(format).str(), "`"));
  }
}

void addTileRules(Rules &rules) {
  rules.add(lowerWithAxis<tt::ProgramIdOp, Opcode::ProgramId>);
  rules.add(lowerWithAxis<tt::NumProgramsOp, Opcode::NumPrograms>);
  rules.add(lowerWithAxis<tt::GatherOp, Opcode::Gather>);
  rules.add(lowerRange);
  rules.add(lowerReshape);
  rules.add(lowerTrans);
  rules.addDirect<tt::SplatOp, tt::BroadcastOp>(Opcode::Broadcast);
  rules.addDirect<tt::UnsplatOp, tt::ExpandDimsOp>(Opcode::Reshape);
  rules.addDirect<tt::CatOp>(Opcode::Cat);
  rules.addDirect<tt::JoinOp>(Opcode::Join);
  rules.addDirect<tt::SplitOp>(Opcode::Split);
  rules.addDirect<tt::HistogramOp>(Opcode::Histogram);
  rules.add(lowerDot);
  rules.add(lowerDotScaled);
  rules.add(lowerReduce);
  rules.add(lowerScan);
  rules.add(lowerMap);
}

} // namespace tilecheck::lower
