#include "fuzz/reduce/rewrites/Ties.h"

#include "fuzz/reduce/Measure.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;

namespace tilecheck::reduce {
namespace {

class Ties {
public:
  explicit Ties(const Snapshot &base) : base(base) {
    forEachValue(base.module.root(), [&](Value value) {
      firsts[value] = dimensions.size();
      for (unsigned axis = 0; axis < rankOf(value); ++axis)
        dimensions.push_back({value, axis});
    });
    classes.grow(dimensions.size());
    for (Operation *op : base.ops)
      if (!tieControlFlow(op) && !tieMovedAxes(op))
        tieBySize(op);
  }

  std::vector<std::vector<Dimension>> groups() {
    classes.compress();
    std::vector<std::vector<Dimension>> all(classes.getNumClasses());
    for (auto [index, dimension] : llvm::enumerate(dimensions))
      all[classes[index]].push_back(dimension);
    return all;
  }

private:
  static unsigned rankOf(Value value) { return dimensionsOf(value.getType()).size(); }

  /// Does nothing unless the two exist and have one size.
  void tie(Value a, unsigned i, Value b, unsigned j) {
    if (i < rankOf(a) && j < rankOf(b) &&
        dimensionsOf(a.getType())[i] == dimensionsOf(b.getType())[j])
      tieInProportion(a, i, b, j);
  }

  void tieInProportion(Value a, unsigned i, Value b, unsigned j) {
    classes.join(firsts[a] + i, firsts[b] + j);
  }

  /// `b` lacks the axis `skipped` of `a`, if `a` has it.
  void tieAround(Value a, Value b, unsigned skipped = ~0U) {
    for (unsigned axis = 0; axis < rankOf(b); ++axis)
      tie(a, axis + (axis >= skipped), b, axis);
  }

  void tieEach(ValueRange some, ValueRange others) {
    for (auto [a, b] : llvm::zip(some, others))
      tieAround(a, b);
  }

  bool tieControlFlow(Operation *op) {
    Operation *parent = op->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      tieEach(loop.getInitArgs(), loop.getRegionIterArgs());
      tieEach(loop.getInitArgs(), loop.getResults());
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      tieEach(loop.getInits(), loop.getBeforeArguments());
      tieEach(loop.getInits(), loop.getYieldOp().getOperands());
      tieEach(loop.getResults(), loop.getAfterArguments());
      tieEach(loop.getResults(), loop.getConditionOp().getArgs());
    } else if (auto call = dyn_cast<tt::CallOp>(op); call && base.module.calleeOf(call)) {
      tt::FuncOp callee = base.module.calleeOf(call);
      callee.walk([&](tt::ReturnOp exit) {
        tieEach(op->getOperands(), callee.getArguments());
        tieEach(op->getResults(), exit.getOperands());
      });
    } else if (auto branch = dyn_cast<BranchOpInterface>(op)) {
      for (auto [index, block] : llvm::enumerate(op->getSuccessors()))
        tieEach(branch.getSuccessorOperands(index).getForwardedOperands(), block->getArguments());
    } else if (isTerminator(op) && !isa<scf::WhileOp>(parent)) {
      tieEach(op->getOperands(), parent->getResults());
    } else {
      return isTerminator(op);
    }
    return true;
  }

  bool tieMovedAxes(Operation *op) {
    if (auto expand = dyn_cast<tt::ExpandDimsOp>(op)) {
      tieAround(expand.getResult(), expand.getSource(), expand.getAxis());
    } else if (auto reduce = dyn_cast<tt::ReduceOp>(op)) {
      for (auto [source, result] : llvm::zip(op->getOperands(), op->getResults())) {
        tieAround(source, op->getOperand(0));
        tieAround(source, result, reduce.getAxis());
      }
    } else if (auto order = op->getAttrOfType<DenseI32ArrayAttr>("order");
               order && op->getName().getStringRef().ends_with("trans") &&
               op->getNumOperands() == 1 && op->getNumResults() == 1) {
      for (auto [axis, source] : llvm::enumerate(order.asArrayRef()))
        tie(op->getResult(0), axis, op->getOperand(0), source);
    } else if (isProduct(op)) {
      Value a = op->getOperand(0), b = op->getOperand(1), c = op->getOperand(2);
      unsigned rows = rankOf(c) - 2, columns = rows + 1;
      tie(a, rows, c, rows);
      tie(b, columns, c, columns);
      tie(a, columns, b, rows);
      for (Value factor : {a, b})
        tie(factor, 0, c, rows == 0 ? ~0U : 0);
      tieEach(c, op->getResults());
      if (auto scaled = dyn_cast<tt::DotScaledOp>(op))
        tieScaled(scaled);
    } else {
      return false;
    }
    return true;
  }

  /// An operand may hold two numbers in a byte, and each scale must go on serving as many numbers:
  /// the frontend makes no other groups.
  void tieScaled(tt::DotScaledOp op) {
    Value a = op.getA(), b = op.getB(), result = op->getResult(0);
    unsigned rows = rankOf(a) - 2, columns = rows + 1;
    tieInProportion(a, rows, result, rows);
    tieInProportion(b, columns, result, columns);
    tieInProportion(a, columns, b, rows);
    for (auto [scale, axis] :
         {std::pair<Value, unsigned>(op.getAScale(), rows), {op.getBScale(), columns}}) {
      if (!scale)
        continue;
      tieInProportion(scale, rows, result, axis);
      tieInProportion(scale, columns, a, columns);
      if (rows > 0)
        tie(scale, 0, result, 0);
    }
  }

  static bool isProduct(Operation *op) {
    StringRef name = op->getName().getStringRef();
    return (name.ends_with("dot") || name.ends_with("dot_scaled") || name.ends_with("mma")) &&
           op->getNumOperands() >= 3 && rankOf(op->getOperand(2)) >= 2;
  }

  /// Values of one rank are matched axis by axis, and others by their sizes, in order. A flattened
  /// tile shrinks with the longest axis of the tile.
  void tieBySize(Operation *op) {
    SmallVector<Value> values(op->getResults());
    llvm::append_range(values, op->getOperands());
    llvm::erase_if(values, [](Value value) { return rankOf(value) == 0; });
    for (Value other : llvm::drop_begin(values, std::min<size_t>(values.size(), 1))) {
      Value first = values.front();
      ArrayRef<int64_t> mine = dimensionsOf(first.getType()),
                        theirs = dimensionsOf(other.getType());
      if (isa<tt::ReshapeOp>(op) && (mine.size() == 1) != (theirs.size() == 1)) {
        tieFlattened(mine.size() == 1 ? first : other, mine.size() == 1 ? other : first);
      } else if (mine.size() == theirs.size()) {
        tieAround(first, other);
      } else {
        for (unsigned i = 0, j = 0; i < mine.size() && j < theirs.size();) {
          bool isMatch = mine[i] == theirs[j];
          tie(first, i, other, j);
          i += isMatch || mine.size() > theirs.size();
          j += isMatch || mine.size() < theirs.size();
        }
      }
    }
  }

  void tieFlattened(Value row, Value tile) {
    ArrayRef<int64_t> shape = dimensionsOf(tile.getType());
    tieInProportion(row, 0, tile, llvm::max_element(shape) - shape.begin());
  }

  const Snapshot &base;
  std::vector<Dimension> dimensions;
  /// The index in `dimensions` of each value's first.
  DenseMap<Value, unsigned> firsts;
  llvm::IntEqClasses classes;
};

} // namespace

std::vector<std::vector<Dimension>> findTies(const Snapshot &base) { return Ties(base).groups(); }

} // namespace tilecheck::reduce
