#include "fuzz/mutate/rules/Rules.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilecheck::mutate {
namespace {

/// Whether the frontend would take any value of the operand's type.
bool isFree(OpOperand &use) {
  Operation *op = use.getOwner();
  if (!reduce::isPlain(use.get().getType()))
    return false;
  // A loop's step must be positive.
  if (isa<scf::ForOp>(op))
    return use.getOperandNumber() != 2;
  StringRef dialect = op->getName().getDialectNamespace();
  return dialect == "arith" || dialect == "math" ||
         isa<scf::YieldOp, scf::IfOp, tt::DotOp, tt::LoadOp, tt::StoreOp, tt::AtomicRMWOp,
             tt::AddPtrOp, tt::SplatOp, tt::BroadcastOp, tt::ReduceOp, tt::ScanOp, tt::JoinOp,
             tt::TransOp, tt::CallOp, tt::ExternOp, tt::DescriptorStoreOp>(op);
}

OpOperand *pickUse(Edit &edit, function_ref<bool(OpOperand &)> suits) {
  Operation *op =
      edit.pickOp([&](Operation *each) { return llvm::any_of(each->getOpOperands(), suits); });
  if (!op)
    return nullptr;
  std::vector<OpOperand *> uses;
  for (OpOperand &use : op->getOpOperands())
    if (suits(use))
      uses.push_back(&use);
  return edit.random.pick(uses);
}

/// The number that a constant is filled with, or null.
TypedAttr laneOf(Value value) {
  Attribute attribute;
  if (!isArithmetic(value.getType()) || !matchPattern(value, m_Constant(&attribute)))
    return {};
  if (auto splat = dyn_cast<SplatElementsAttr>(attribute))
    attribute = splat.getSplatValue<Attribute>();
  return isa<IntegerAttr, FloatAttr>(attribute) ? cast<TypedAttr>(attribute) : TypedAttr();
}

TypedAttr neighbourOf(TypedAttr lane, generate::Random &random) {
  if (auto real = dyn_cast<FloatAttr>(lane)) {
    double value = real.getValueAsDouble();
    return FloatAttr::get(lane.getType(),
                          random.oneOf({0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.0, -value, 2 * value}));
  }
  APInt value = cast<IntegerAttr>(lane).getValue(), zero = APInt::getZero(value.getBitWidth());
  return IntegerAttr::get(lane.getType(),
                          random.oneOf({zero, zero + 1, zero - 1, zero + 3, -value, value + 1,
                                        value - 1, value.shl(1), value.ashr(1), value.ashr(1)}));
}

} // namespace

bool changeConstant(Edit &edit) {
  OpOperand *use = pickUse(edit, [](OpOperand &each) {
    return (isFree(each) || isa<scf::ForOp>(each.getOwner())) && laneOf(each.get());
  });
  if (!use)
    return false;
  TypedAttr present = laneOf(use->get()), lane = neighbourOf(present, edit.random);
  if (lane == present ||
      (!isFree(*use) && !cast<IntegerAttr>(lane).getValue().isStrictlyPositive()))
    return false;
  use->set(Rewriting(use->getOwner()).constant(use->get().getType(), lane));
  return true;
}

bool replaceOperand(Edit &edit) {
  OpOperand *use = pickUse(edit, isFree);
  Value other = use ? edit.pickVisible(use->getOwner(), use->get().getType(), use->get()) : Value();
  if (!other)
    return false;
  use->set(other);
  return true;
}

bool swapOperands(Edit &edit) {
  auto firstOf = [](Operation *op) { return nameOf(op) == "arith.select" ? 1U : 0U; };
  Operation *op = edit.pickOp([&](Operation *each) {
    if (each->getNumOperands() < 2 ||
        (each->getName().getDialectNamespace() != "arith" && !isa<tt::DotOp, tt::JoinOp>(each)))
      return false;
    Value first = each->getOperand(firstOf(each)), second = each->getOperand(firstOf(each) + 1);
    return first != second && first.getType() == second.getType();
  });
  if (!op)
    return false;
  unsigned index = firstOf(op);
  Value first = op->getOperand(index);
  op->setOperand(index, op->getOperand(index + 1));
  op->setOperand(index + 1, first);
  return true;
}

} // namespace tilecheck::mutate
