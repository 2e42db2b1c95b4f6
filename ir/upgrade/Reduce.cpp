// Gives the reductions of Triton 2.0 the body that its lowering to LLVM gave them.
#include "ir/Rewriting.h"
#include "ir/dialect/Types.h"
#include "ir/upgrade/Upgrade.h"

using namespace mlir;

namespace tilecheck {
namespace {

struct Kind {
  StringLiteral combine;
  /// For a reduction to an index: the comparison, and its predicate that says "is better than".
  StringLiteral compare = "";
  int64_t predicate = 0;
};

// The numbers are those of arith's predicates.
constexpr int64_t slt = 2;
constexpr int64_t sgt = 4;
constexpr int64_t ult = 6;
constexpr int64_t ugt = 8;
constexpr int64_t ogt = 2;
constexpr int64_t olt = 4;

/// In the order of `redOp`, which counts from 1.
constexpr std::array<Kind, 15> kinds{{{"arith.addi"},
                                      {"arith.addf"},
                                      {"arith.minsi"},
                                      {"arith.maxsi"},
                                      {"arith.minui"},
                                      {"arith.maxui"},
                                      {"arith.minsi", "arith.cmpi", slt},
                                      {"arith.maxsi", "arith.cmpi", sgt},
                                      {"arith.minui", "arith.cmpi", ult},
                                      {"arith.maxui", "arith.cmpi", ugt},
                                      {"arith.minnumf"},
                                      {"arith.maxnumf"},
                                      {"arith.minnumf", "arith.cmpf", olt},
                                      {"arith.maxnumf", "arith.cmpf", ogt},
                                      {"arith.xori"}}};

/// The index of the better value, or the lower index if neither is better.
Value betterIndex(Rewriting &build, const Kind &kind, ValueRange left, ValueRange right) {
  Type index = build.getI32Type();
  Value result = build.makeValue("arith.minsi", {left[1], right[1]}, index);
  for (auto [winner, loser] : {std::pair(right, left), std::pair(left, right)}) {
    Value wins = build.makeValue(kind.compare, {winner[0], loser[0]}, build.getI1Type(),
                                 {{"predicate", build.getI64IntegerAttr(kind.predicate)}});
    result = build.makeValue("arith.select", {wins, winner[1], result}, index);
  }
  return result;
}

void fillBody(Rewriting &build, const Kind &kind, Operation *reduce) {
  Block *body = build.createBlock(&reduce->getRegion(0));
  for (int side = 0; side < 2; ++side)
    for (Type type : reduce->getOperandTypes())
      body->addArgument(tt::elementOf(type), build.getUnknownLoc());
  ValueRange left = body->getArguments().take_front(reduce->getNumOperands());
  ValueRange right = body->getArguments().take_back(reduce->getNumOperands());
  SmallVector<Value> results{build.makeValue(kind.combine, {left[0], right[0]}, left[0].getType())};
  if (!kind.compare.empty())
    results.push_back(betterIndex(build, kind, left, right));
  build.make("tt.reduce.return", results, {});
}

} // namespace

LogicalResult upgradeReduce(Operation *op) {
  auto number = op->getAttrOfType<IntegerAttr>("redOp");
  auto axis = op->getAttrOfType<IntegerAttr>("axis");
  if (op->getNumOperands() != 1 || op->getNumResults() != 1 || !number || !axis)
    return op->emitError("a `tt.reduce` with no body needs one operand, `redOp` and `axis`");
  uint64_t kindIndex = number.getValue().getLimitedValue() - 1;
  if (kindIndex >= kinds.size())
    return op->emitError("`redOp` must be from 1 to ") << kinds.size();
  const Kind &kind = kinds[kindIndex];
  ArrayRef<int64_t> shape = tt::shapeOf(op->getOperand(0).getType());
  uint64_t dimension = axis.getValue().getLimitedValue();
  if (dimension >= shape.size())
    return op->emitError("`tt.reduce` needs a tensor that has the axis ") << axis;

  Rewriting build(op);
  OperationState state(op->getLoc(), "tt.reduce", op->getOperands(), op->getResultTypes(),
                       {{"axis", axis}});
  state.addRegion();
  if (!kind.compare.empty()) {
    state.addOperands(build.spread(build.range(shape[dimension]), shape, dimension));
    Type element = tt::elementOf(op->getOperand(0).getType());
    auto indices = dyn_cast<RankedTensorType>(state.types[0]);
    state.types.insert(state.types.begin(), indices ? Type(indices.clone(element)) : element);
  }
  Operation *reduce = build.OpBuilder::create(state);
  fillBody(build, kind, reduce);
  build.replace(reduce->getResults().back());
  return success();
}

} // namespace tilecheck
