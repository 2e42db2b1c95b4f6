// Gives the reductions of Triton 2.0 the body that its lowering to LLVM gave them.
#include "ir/dialect/Rewriting.h"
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
  SmallVector<Value> tiles{op->getOperand(0)};
  SmallVector<Type> results{op->getResult(0).getType()};
  Type element = tt::elementOf(tiles[0].getType());
  if (!kind.compare.empty()) {
    tiles.push_back(build.spread(build.range(shape[dimension]), shape, dimension));
    results.insert(results.begin(), tt::withElement(results[0], element));
  }
  Operation *reduce =
      build.reduce(tiles, results, dimension, [&](ValueRange left, ValueRange right) {
        SmallVector<Value> combined{build.makeValue(kind.combine, {left[0], right[0]}, element)};
        if (!kind.compare.empty())
          combined.push_back(betterIndex(build, kind, left, right));
        return combined;
      });
  build.replace(reduce->getResults().back());
  return success();
}

} // namespace tilecheck
