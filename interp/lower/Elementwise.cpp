// Constants, and the ops that work on each lane by itself.
#include "interp/lower/Lowering.h"
#include "interp/mathlib/LaneFunction.h"
#include "interp/plan/Opcode.h"
#include "support/Text.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

uint64_t bitsOf(const APInt &value) { return value.getZExtValue(); }
uint64_t bitsOf(const APFloat &value) { return bitsOf(value.bitcastToAPInt()); }

template <typename Number>
std::vector<uint64_t> lanesOf(DenseElementsAttr tensor) {
  if (tensor.isSplat())
    return {bitsOf(tensor.getSplatValue<Number>())};
  std::vector<uint64_t> lanes;
  for (const Number &value : tensor.getValues<Number>())
    lanes.push_back(bitsOf(value));
  return lanes;
}

Status lowerConstant(Lowering &lowering, arith::ConstantOp op) {
  ConstantBits bits;
  if (auto integer = dyn_cast<IntegerAttr>(op.getValue()))
    bits.lanes = {bitsOf(integer.getValue())};
  else if (auto real = dyn_cast<FloatAttr>(op.getValue()))
    bits.lanes = {bitsOf(real.getValue())};
  else if (auto integers = dyn_cast<DenseIntElementsAttr>(op.getValue()))
    bits.lanes = lanesOf<APInt>(integers);
  else if (auto reals = dyn_cast<DenseFPElementsAttr>(op.getValue()))
    bits.lanes = lanesOf<APFloat>(reals);
  else
    return lowering.unsupported(op, "kind of constant; write it as `dense<...>`");
  return lowering.direct(op, Opcode::Constant, std::move(bits));
}

Status lowerPoison(Lowering &lowering, ub::PoisonOp op) {
  for (Register part : lowering.define(op.getResult()))
    lowering.emit(Opcode::Poison, {}, part);
  return {};
}

template <typename Op, Opcode opcode>
Status lowerWrapping(Lowering &lowering, Op op) {
  if (!op.hasNoSignedWrap() && !op.hasNoUnsignedWrap())
    return lowering.direct(op, opcode);
  return lowering.direct(op, opcode, NoWrap{op.hasNoSignedWrap(), op.hasNoUnsignedWrap()});
}

template <typename Op, Opcode high>
Status lowerWideProduct(Lowering &lowering, Op op) {
  Register lhs = lowering[op.getLhs()];
  Register rhs = lowering[op.getRhs()];
  lowering.bind(op.getResults(),
                {lowering.binary(Opcode::MulI, lhs, rhs), lowering.binary(high, lhs, rhs)});
  return {};
}

Status lowerSumWithCarry(Lowering &lowering, arith::AddUIExtendedOp op) {
  Register lhs = lowering[op.getLhs()];
  Register sum = lowering.binary(Opcode::AddI, lhs, lowering[op.getRhs()]);
  lowering.bind(op.getResults(), {sum, lowering.compare(IntPredicate::ULT, sum, lhs)});
  return {};
}

Status lowerCmpI(Lowering &lowering, arith::CmpIOp op) {
  return lowering.direct(op, Opcode::CmpI, static_cast<IntPredicate>(op.getPredicate()));
}

Status lowerCmpF(Lowering &lowering, arith::CmpFOp op) {
  auto holdsFor = [&](double lhs) {
    return arith::applyCmpPredicate(op.getPredicate(), APFloat(lhs), APFloat(0.0));
  };
  return lowering.direct(op, Opcode::CmpF,
                         FloatPredicate{holdsFor(-1), holdsFor(0), holdsFor(1),
                                        holdsFor(std::numeric_limits<double>::quiet_NaN())});
}

Status lowerClamp(Lowering &lowering, tt::ClampFOp op) {
  return lowering.direct(op, Opcode::ClampF,
                         Clamp{op.getPropagateNan() == tt::NaNPropagation::All});
}

Status lowerSelect(Lowering &lowering, arith::SelectOp op) {
  for (auto [ifTrue, ifFalse, result] :
       llvm::zip_equal(lowering.partsOf(op.getTrueValue()), lowering.partsOf(op.getFalseValue()),
                       lowering.define(op.getResult())))
    lowering.emit(Opcode::Select, {lowering[op.getCondition()], ifTrue, ifFalse}, result);
  return {};
}

Status lowerAddPtr(Lowering &lowering, tt::AddPtrOp op) {
  return lowering.direct(op, Opcode::AddPtr, Stride{byteWidth(pointeeOf(op.getType()))});
}

template <typename Op, bool isSigned>
Status lowerIndexCast(Lowering &lowering, Op op) {
  lowering.bind(op.getResult(),
                lowering.resize(lowering[op.getIn()], scalarOf(op.getType()), isSigned));
  return {};
}

/// For the bits of a float of type `type` whose sign is flipped, or nothing is: that float, and
/// whether it is negated. LLVM sees that too, so a product stays fusable.
std::optional<std::pair<Value, bool>> findFlippedFloat(Value bits, Type type) {
  auto flip = bits.getDefiningOp<arith::XOrIOp>();
  for (unsigned side = 0; flip && side < 2; ++side) {
    Operation *cast = flip->getOperand(side).getDefiningOp();
    APInt mask;
    if (isa_and_present<arith::BitcastOp, tt::BitcastOp>(cast) &&
        cast->getOperand(0).getType() == type &&
        matchPattern(flip->getOperand(1 - side), m_ConstantInt(&mask)) &&
        mask.getBitWidth() >= 16 && (mask.isZero() || mask.isSignMask()))
      return std::pair(cast->getOperand(0), mask.isSignMask());
  }
  return std::nullopt;
}

template <typename Op>
Status lowerBitcast(Lowering &lowering, Op op) {
  if (auto flipped = findFlippedFloat(op.getOperand(), op.getType());
      flipped && isFloat(scalarOf(op.getType()))) {
    Register value = lowering[flipped->first];
    lowering.bind(op.getResult(),
                  flipped->second ? lowering.compute(Opcode::NegF, value, lowering.typeOf(value))
                                  : value);
    return {};
  }
  if (scalarOf(op.getOperand().getType()) != scalarOf(op.getType()))
    return lowering.direct(op, Opcode::Bitcast);
  lowering.bind(op.getResult(), lowering[op.getOperand()]);
  return {};
}

Rounding roundingOf(arith::RoundingMode mode) {
  switch (mode) {
  case arith::RoundingMode::downward: return Rounding::Down;
  case arith::RoundingMode::upward: return Rounding::Up;
  case arith::RoundingMode::toward_zero: return Rounding::TowardZero;
  case arith::RoundingMode::to_nearest_away: return Rounding::NearestAway;
  default: return Rounding::NearestEven;
  }
}

Status lowerExtF(Lowering &lowering, arith::ExtFOp op) {
  return lowering.direct(op, Opcode::ConvertF, Conversion{});
}

Status lowerTruncF(Lowering &lowering, arith::TruncFOp op) {
  auto mode = op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even);
  return lowering.direct(op, Opcode::ConvertF, Conversion{roundingOf(mode)});
}

Status lowerFpToFp(Lowering &lowering, tt::FpToFpOp op) {
  Conversion conversion;
  if (op.getRounding() == tt::RoundingMode::RTZ)
    conversion.rounding = Rounding::TowardZero;
  // Rounding toward zero never overflows, and on a GPU it keeps an infinity.
  else if (isFloat8(scalarOf(op.getType())))
    conversion.overflow = Overflow::Saturate;
  return lowering.direct(op, Opcode::ConvertF, conversion);
}

std::vector<Scalar> scalarsOf(TypeRange types) {
  std::vector<Scalar> scalars;
  for (Type type : types)
    scalars.push_back(scalarOf(type));
  return scalars;
}

/// Sets `results` to what `function` makes of the operands of `op`.
Status apply(Lowering &lowering, Operation *op, ValueRange results,
             Result<std::shared_ptr<const LaneFunction>> function) {
  if (!function)
    return lowering.module.failureAt(op, function.failure().kind, function.failure().message);
  Registers inputs;
  for (Value operand : op->getOperands())
    inputs.push_back(lowering.toNumbers(lowering[operand]));
  Registers outputs;
  for (Type type : results.getTypes())
    outputs.push_back(lowering.newRegister(numbers(scalarOf(type), tt::shapeOf(type))));
  lowering.emit(Opcode::Apply, inputs, outputs, Callee{*function, (*function)->pack()});
  for (auto [result, output] : llvm::zip_equal(results, outputs))
    lowering.bind(result, lowering.fromNumbers(output, tileTypeOf(result.getType())));
  return {};
}

Status applyLibrary(Lowering &lowering, Operation *op, StringRef name, Value result) {
  return apply(
      lowering, op, result,
      findLibraryFunction(name, scalarsOf(op->getOperandTypes()), scalarOf(result.getType())));
}

Status lowerByName(Lowering &lowering, Operation *op) {
  return applyLibrary(lowering, op, op->getName().getStringRef(), op->getResult(0));
}

Status lowerSinCos(Lowering &lowering, math::SincosOp op) {
  TILECHECK_TRY(applyLibrary(lowering, op, math::SinOp::getOperationName(), op.getSin()));
  return applyLibrary(lowering, op, math::CosOp::getOperationName(), op.getCos());
}

/// NVIDIA's `div.approx`, and AMD's product with a reciprocal that flushes. The reciprocal of a
/// constant is that of `arith.divf`, unless it or the constant is subnormal.
Status lowerApproxDiv(Lowering &lowering, tt::ApproxDivFOp op) {
  APFloat divisor(0.0F);
  bool isPlainReciprocal = matchPattern(op->getOperand(0), m_OneFloat()) &&
                           matchPattern(op->getOperand(1), m_ConstantFloat(&divisor)) &&
                           divisor.isNormal() && ilogb(divisor) < 126;
  if (scalarOf(op.getType()) != Scalar::F32 || isPlainReciprocal)
    return lowering.direct(op, Opcode::DivF);
  return applyLibrary(lowering, op, "__nv_fast_fdividef", op.getResult());
}

Status lowerExtern(Lowering &lowering, tt::ExternOp op) {
  return applyLibrary(lowering, op, op.getSymbol(), op.getResult());
}

Status lowerInlineAsm(Lowering &lowering, tt::InlineAsmOp op) {
  if (op.getOutputs().empty())
    return lowering.unsupported(op, "inline assembly with no result");
  unsigned pack = op.getPackedElement();
  if (size_t lanes = laneCount(tt::shapeOf(op.getType(0))); lanes % pack != 0)
    return lowering.unsupported(
        op, concat("inline assembly that takes ", plural(lanes, "element"), " in packs of ", pack));
  return apply(lowering, op, op.getOutputs(),
               compileInlineAssembly(op.getAsmString(), op.getConstraints(), pack,
                                     scalarsOf(op.getOperandTypes()),
                                     scalarsOf(op.getResultTypes())));
}

void addIntegerRules(Rules &rules) {
  rules.add(lowerWrapping<arith::AddIOp, Opcode::AddI>);
  rules.add(lowerWrapping<arith::SubIOp, Opcode::SubI>);
  rules.add(lowerWrapping<arith::MulIOp, Opcode::MulI>);
  rules.add(lowerWrapping<arith::ShLIOp, Opcode::ShlI>);
  rules.add(lowerWideProduct<arith::MulSIExtendedOp, Opcode::MulHiSI>);
  rules.add(lowerWideProduct<arith::MulUIExtendedOp, Opcode::MulHiUI>);
  rules.add(lowerSumWithCarry);
  rules.add(lowerCmpI);
  rules.addDirect<arith::ShRSIOp>(Opcode::ShrSI);
  rules.addDirect<arith::ShRUIOp>(Opcode::ShrUI);
  rules.addDirect<arith::DivSIOp>(Opcode::DivSI);
  rules.addDirect<arith::DivUIOp>(Opcode::DivUI);
  rules.addDirect<arith::RemSIOp>(Opcode::RemSI);
  rules.addDirect<arith::RemUIOp>(Opcode::RemUI);
  rules.addDirect<arith::CeilDivSIOp>(Opcode::CeilDivSI);
  rules.addDirect<arith::CeilDivUIOp>(Opcode::CeilDivUI);
  rules.addDirect<arith::FloorDivSIOp>(Opcode::FloorDivSI);
  rules.addDirect<tt::MulHiUIOp>(Opcode::MulHiUI);
  rules.addDirect<arith::AndIOp>(Opcode::AndI);
  rules.addDirect<arith::OrIOp>(Opcode::OrI);
  rules.addDirect<arith::XOrIOp>(Opcode::XorI);
  rules.addDirect<arith::MinSIOp>(Opcode::MinSI);
  rules.addDirect<arith::MaxSIOp>(Opcode::MaxSI);
  rules.addDirect<arith::MinUIOp>(Opcode::MinUI);
  rules.addDirect<arith::MaxUIOp>(Opcode::MaxUI);
  rules.addDirect<math::AbsIOp>(Opcode::AbsI);
}

void addFloatRules(Rules &rules) {
  rules.addDirect<arith::AddFOp>(Opcode::AddF);
  rules.addDirect<arith::SubFOp>(Opcode::SubF);
  rules.addDirect<arith::MulFOp>(Opcode::MulF);
  rules.addDirect<arith::DivFOp>(Opcode::DivF);
  rules.add(lowerApproxDiv);
  rules.addDirect<tt::PreciseDivFOp>(Opcode::PreciseDivF);
  rules.addDirect<arith::RemFOp>(Opcode::RemF);
  rules.addDirect<math::FmaOp>(Opcode::Fma);
  rules.addDirect<arith::NegFOp>(Opcode::NegF);
  rules.addDirect<math::AbsFOp>(Opcode::AbsF);
  rules.addDirect<arith::MinNumFOp>(Opcode::MinNumF);
  rules.addDirect<arith::MaxNumFOp>(Opcode::MaxNumF);
  rules.addDirect<arith::MinimumFOp>(Opcode::MinimumF);
  rules.addDirect<arith::MaximumFOp>(Opcode::MaximumF);
  rules.add(lowerClamp);
  rules.add(lowerCmpF);
}

void addConversionRules(Rules &rules) {
  rules.addDirect<arith::ExtSIOp>(Opcode::ExtSI);
  rules.addDirect<arith::ExtUIOp>(Opcode::ExtUI);
  rules.addDirect<arith::TruncIOp>(Opcode::TruncI);
  rules.addDirect<arith::SIToFPOp>(Opcode::SIToFP);
  rules.addDirect<arith::UIToFPOp>(Opcode::UIToFP);
  rules.addDirect<arith::FPToSIOp>(Opcode::FPToSI);
  rules.addDirect<arith::FPToUIOp>(Opcode::FPToUI);
  rules.addDirect<tt::PtrToIntOp>(Opcode::PtrToInt);
  rules.addDirect<tt::IntToPtrOp>(Opcode::IntToPtr);
  rules.add(lowerIndexCast<arith::IndexCastOp, /*isSigned=*/true>);
  rules.add(lowerIndexCast<arith::IndexCastUIOp, /*isSigned=*/false>);
  rules.add(lowerBitcast<arith::BitcastOp>);
  rules.add(lowerBitcast<tt::BitcastOp>);
  rules.add(lowerExtF);
  rules.add(lowerTruncF);
  rules.add(lowerFpToFp);
}

} // namespace

void addElementwiseRules(Rules &rules) {
  addIntegerRules(rules);
  addFloatRules(rules);
  addConversionRules(rules);
  rules.add(lowerConstant);
  rules.add(lowerPoison);
  rules.add(lowerSelect);
  rules.add(lowerAddPtr);
  rules.add(lowerSinCos);
  rules.add(lowerExtern);
  rules.add(lowerInlineAsm);
  rules.add(+[](Lowering &lowering, tt::PreciseSqrtOp op) { return lowerByName(lowering, op); });
  rules.addFallback(math::MathDialect::getDialectNamespace(), lowerByName);
}

} // namespace tilecheck::lower
