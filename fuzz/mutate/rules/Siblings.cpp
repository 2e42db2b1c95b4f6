#include "fuzz/mutate/rules/Rules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace tilecheck::mutate {
namespace {

struct Family {
  bool (*takes)(Type operand);
  std::vector<StringRef> names;
};

bool isAny(Type) { return true; }

/// An op belongs to the first family that has its name and takes its first operand.
const Family *familyOf(Operation *op) {
  static const std::vector<Family> families{
      {isWideFloat,
       {"arith.addf", "arith.subf", "arith.mulf", "arith.divf", "arith.maxnumf", "arith.minnumf",
        "arith.maximumf", "arith.minimumf"}},
      {isArithmetic, {"arith.addf", "arith.subf", "arith.mulf"}},
      {isWideFloat,
       {"math.exp", "math.exp2", "math.log", "math.log2", "math.sin", "math.cos", "math.sqrt",
        "math.rsqrt", "math.erf", "math.absf", "math.floor", "math.ceil"}},
      {isArithmetic,
       {"arith.addi", "arith.subi", "arith.muli", "arith.andi", "arith.ori", "arith.xori",
        "arith.minsi", "arith.maxsi", "arith.minui", "arith.maxui"}},
      {isArithmetic, {"arith.divsi", "arith.remsi", "arith.divui", "arith.remui"}},
      {isArithmetic, {"arith.shli", "arith.shrsi", "arith.shrui"}},
      {isAny, {"arith.andi", "arith.ori", "arith.xori"}},
      {isArithmetic, {"arith.extsi", "arith.extui"}},
      {isArithmetic, {"arith.sitofp", "arith.uitofp"}},
      {isArithmetic, {"arith.fptosi", "arith.fptoui"}},
  };
  for (const Family &family : families)
    if (llvm::is_contained(family.names, nameOf(op)) && family.takes(op->getOperand(0).getType()))
      return &family;
  return nullptr;
}

template <typename Item>
Item pickOther(generate::Random &random, std::vector<Item> items, Item present) {
  std::erase(items, present);
  return random.pick(items);
}

/// The axes along which `op` could work and keep its types.
std::vector<int32_t> axesOf(Operation *op) {
  std::vector<int32_t> axes;
  if (!isa<tt::ReduceOp, tt::ScanOp>(op))
    return axes;
  ArrayRef<int64_t> shape = tt::shapeOf(op->getOperand(0).getType());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    SmallVector<int64_t> rest(shape);
    rest.erase(rest.begin() + axis);
    if (isa<tt::ScanOp>(op) || ArrayRef(rest) == tt::shapeOf(op->getResult(0).getType()))
      axes.push_back(static_cast<int32_t>(axis));
  }
  return axes;
}

} // namespace

bool swapSibling(Edit &edit) {
  Operation *op = edit.pickOp([](Operation *each) { return familyOf(each) != nullptr; });
  if (!op)
    return false;
  // The old op's flags and hints are not the new one's.
  Rewriting build(op);
  build.replace(build.makeValue(pickOther(edit.random, familyOf(op)->names, nameOf(op)),
                                op->getOperands(), op->getResult(0).getType()));
  return true;
}

bool changePredicate(Edit &edit) {
  Operation *op = edit.pickOp(llvm::IsaPred<arith::CmpIOp, arith::CmpFOp>);
  if (auto compare = dyn_cast_if_present<arith::CmpIOp>(op)) {
    using enum arith::CmpIPredicate;
    compare.setPredicate(pickOther(edit.random, {eq, ne, slt, sle, sgt, sge, ult, ule, ugt, uge},
                                   compare.getPredicate()));
  } else if (auto floats = dyn_cast_if_present<arith::CmpFOp>(op)) {
    using enum arith::CmpFPredicate;
    floats.setPredicate(
        pickOther(edit.random, {OEQ, UNE, OLT, OLE, OGT, OGE}, floats.getPredicate()));
  }
  return op != nullptr;
}

bool changeCombiner(Edit &edit) {
  Operation *op = edit.pickOp([](Operation *each) {
    return isa<tt::ReduceOp, tt::ScanOp>(each) && each->getNumOperands() == 1 &&
           isArithmetic(each->getOperand(0).getType());
  });
  if (!op)
    return false;
  StringRef combiner = pickCombiner(edit.random, op->getOperand(0).getType());
  if (nameOf(&op->getRegion(0).front().front()) == combiner)
    return false;
  setCombiner(op, combiner);
  return true;
}

bool changeAxis(Edit &edit) {
  Operation *op = edit.pickOp([](Operation *each) {
    return isa<tt::ScanOp, tt::ProgramIdOp, tt::NumProgramsOp>(each) || axesOf(each).size() > 1;
  });
  if (!op)
    return false;
  std::vector<int32_t> axes = op->getNumOperands() ? axesOf(op) : std::vector{0, 1, 2};
  if (auto scan = dyn_cast<tt::ScanOp>(op); scan && (axes.size() == 1 || edit.random.percent(50))) {
    scan.setReverse(!scan.getReverse());
    return true;
  }
  auto present = static_cast<int32_t>(op->getAttrOfType<IntegerAttr>("axis").getInt());
  op->setAttr("axis", Builder(op).getI32IntegerAttr(pickOther(edit.random, axes, present)));
  return true;
}

} // namespace tilecheck::mutate
