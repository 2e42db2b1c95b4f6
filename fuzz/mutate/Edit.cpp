#include "fuzz/mutate/Edit.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tilecheck::mutate {
namespace {

bool isInBody(Operation *op) {
  return op->getParentOfType<tt::ReduceOp>() || op->getParentOfType<tt::ScanOp>() ||
         op->getParentOfType<tt::MapOp>();
}

/// The functions that combiners call, directly or not.
SetVector<Operation *> combinerFunctions(ModuleOp module) {
  SetVector<Operation *> functions;
  SymbolTable symbols(module);
  auto add = [&](tt::CallOp call) {
    if (Operation *callee = symbols.lookup(call.getCallee()))
      functions.insert(callee);
  };
  module.walk([&](tt::CallOp call) {
    if (isInBody(call))
      add(call);
  });
  // The set grows on the way.
  for (size_t done = 0; done < functions.size();)
    functions[done++]->walk(add);
  return functions;
}

bool steers(OpOperand &use) {
  Operation *user = use.getOwner();
  Type element = tt::elementOf(use.get().getType());
  if (isa<scf::ForOp>(user) && use.getOperandNumber() < 3)
    return true;
  return !element.isIntOrFloat() ||
         (element.isInteger(1) && (isa<tt::LoadOp>(user) || user->getNumResults() == 0));
}

template <typename Item>
struct Choice {
  Item item;
  unsigned weight;
};

template <typename Item>
Item pickOrNull(generate::Random &random, const std::vector<Choice<Item>> &choices) {
  return choices.empty() ? Item() : random.pickWeighted(choices).item;
}

/// The frontend demands constants in some of a descriptor's operands.
bool mayChange(OpOperand &use) { return !isa<tt::MakeDescriptorOp>(use.getOwner()); }

} // namespace

Edit::Edit(reduce::Draft &draft, generate::Random &random) : draft(draft), random(random) {
  ModuleOp module = draft.module();
  reduce::Liveness liveness(module, draft.kernel());
  SetVector<Operation *> combiners = combinerFunctions(module), sources;
  module.getBodyRegion().walk([&](Operation *op) {
    auto function = op->getParentOfType<tt::FuncOp>();
    if (!function || !liveness.contains(op) || isInBody(op) || combiners.contains(function))
      return;
    ops.push_back(op);
    for (OpOperand &use : op->getOpOperands())
      if (Operation *source = use.get().getDefiningOp(); source && steers(use))
        sources.insert(source);
  });
  for (size_t index = 0; index < sources.size(); ++index)
    for (Value operand : sources[index]->getOperands())
      if (Operation *source = operand.getDefiningOp())
        sources.insert(source);
  steering.insert_range(sources);
}

unsigned Edit::weightOf(Operation *op) const {
  return steering.contains(op) || op->getNumOperands() == 0 ? 1 : 6;
}

Operation *Edit::pickOp(function_ref<bool(Operation *)> suits) {
  std::vector<Choice<Operation *>> found;
  for (Operation *op : ops)
    if (suits(op))
      found.push_back({op, weightOf(op)});
  return pickOrNull(random, found);
}

Value Edit::pickValue(function_ref<bool(Value)> suits) {
  constexpr unsigned favour = 4;
  std::vector<Choice<Value>> found;
  for (Operation *op : ops) {
    bool isFavoured = op->getNumRegions() > 0 || isa<tt::DotOp, tt::DotScaledOp, tt::CallOp>(op);
    for (Value value : op->getResults())
      if (!value.use_empty() && llvm::all_of(value.getUses(), mayChange) && suits(value))
        found.push_back({value, weightOf(op) * (isFavoured ? favour : 1)});
  }
  return pickOrNull(random, found);
}

Value Edit::pickVisible(Operation *user, Type type, Value except) {
  std::vector<Choice<Value>> found;
  auto add = [&](ValueRange values, unsigned weight) {
    for (Value value : values)
      if (value.getType() == type && value != except)
        found.push_back({value, weight});
  };
  for (Operation *at = user; !isa<tt::FuncOp>(at); at = at->getParentOp()) {
    for (Operation *op = at->getPrevNode(); op; op = op->getPrevNode())
      if (nameOf(op) != "ub.poison")
        add(op->getResults(), weightOf(op));
    add(at->getBlock()->getArguments(), 4);
  }
  return pickOrNull(random, found);
}

void Edit::refine(Value value, function_ref<Value(Rewriting &)> make) {
  // A walk gives the uses in the order of the text.
  std::vector<OpOperand *> uses;
  value.getParentRegion()->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (use.get() == value)
        uses.push_back(&use);
  });
  if (random.percent(25))
    uses = {random.pick(uses)};
  Rewriting build = reduce::buildAfter(value);
  Value refined = make(build);
  for (OpOperand *use : uses)
    use->set(refined);
}

Value Edit::opaque(Rewriting &build, int64_t value) {
  Type i32 = build.getI32Type();
  if (draft.kernel().getBody().isAncestor(build.getBlock()->getParent()))
    return draft.addArgument(i32, CaseArgument{Number(value)});
  Value programs =
      build.makeValue("tt.get_num_programs", {}, i32, {{"axis", build.getI32IntegerAttr(0)}});
  return apply(build, "arith.minsi", {programs, build.integer(i32, 1)});
}

bool isArithmetic(Type type) {
  Type element = tt::elementOf(type);
  return element.isSignlessIntOrFloat() &&
         element.getIntOrFloatBitWidth() >= (element.isFloat() ? 16 : 8);
}

bool isWideFloat(Type type) { return isa<Float32Type, Float64Type>(tt::elementOf(type)); }

bool holdsFloats(Type type) { return tt::elementOf(type).isFloat(); }

Value number(Rewriting &build, Type type, double value) {
  if (holdsFloats(type))
    return build.constant(type, build.getFloatAttr(tt::elementOf(type), value));
  return build.integer(type, static_cast<int64_t>(value));
}

Value apply(Rewriting &build, StringRef name, ValueRange operands) {
  return build.makeValue(name, operands, operands[0].getType());
}

Value isLess(Rewriting &build, Value left, Value right) {
  if (holdsFloats(left.getType()))
    return arith::CmpFOp::create(build, arith::CmpFPredicate::OLT, left, right);
  return arith::CmpIOp::create(build, arith::CmpIPredicate::slt, left, right);
}

Value transpose(Rewriting &build, Value tile, ArrayRef<int32_t> order) {
  TILECHECK_ASSERT(order.size() == tt::shapeOf(tile.getType()).size());
  auto type = cast<RankedTensorType>(tile.getType());
  auto shape = llvm::map_to_vector(order, [&](int32_t axis) { return type.getDimSize(axis); });
  return build.makeValue("tt.trans", tile, type.clone(shape),
                         {{"order", build.getDenseI32ArrayAttr(order)}});
}

void setCombiner(Operation *op, StringRef combiner) {
  Region &region = op->getRegion(0);
  region.dropAllReferences();
  region.getBlocks().clear();
  Type element = tt::elementOf(op->getOperand(0).getType());
  Rewriting build(op);
  Block *body = build.createBlock(&region, {}, {element, element}, {op->getLoc(), op->getLoc()});
  build.make((nameOf(op) + ".return").str(), apply(build, combiner, body->getArguments()), {});
}

StringRef pickCombiner(generate::Random &random, Type type) {
  if (tt::elementOf(type).isBF16())
    return "arith.addf";
  if (holdsFloats(type))
    return random.oneOf({"arith.addf", "arith.addf", "arith.maxnumf", "arith.minnumf",
                         "arith.maximumf", "arith.minimumf"});
  return random.oneOf({"arith.addi", "arith.addi", "arith.muli", "arith.andi", "arith.ori",
                       "arith.xori", "arith.maxsi", "arith.minsi", "arith.maxui", "arith.minui"});
}

} // namespace tilecheck::mutate
