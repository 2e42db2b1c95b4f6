// Rewrites that change types throughout a kernel.
#include "fuzz/reduce/Measure.h"
#include "fuzz/reduce/rewrites/Ties.h"
#include "fuzz/reduce/rewrites/Values.h"
#include "ir/dialect/GpuTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tilecheck::reduce {
namespace {

/// A tensor of no dimensions is its element.
Type withShape(Type type, ArrayRef<int64_t> shape) {
  MLIRContext *context = type.getContext();
  if (auto buffer = dyn_cast<ttg::MemDescType>(type)) {
    SmallVector<int64_t> whole(buffer.getAllocShape());
    for (auto [size, before, after] :
         llvm::zip(llvm::reverse(whole), llvm::reverse(buffer.getShape()), llvm::reverse(shape)))
      size = size == before ? after : size;
    return ttg::MemDescType::get(context, shape, buffer.getElementType(), buffer.getLayout(),
                                 buffer.getSpace(), buffer.getIsMutable(), whole);
  }
  if (auto descriptor = dyn_cast<tt::DescriptorType>(type))
    return tt::DescriptorType::get(context, descriptor.getBlock().clone(shape));
  if (auto pointer = dyn_cast<tt::PointerType>(type))
    return tt::PointerType::get(context, tt::blockOf(type).clone(shape), pointer.getAddressSpace());
  return shape.empty() ? tt::elementOf(type) : cast<RankedTensorType>(type).clone(shape);
}

/// The constant's first lane, in its new type.
void mendConstant(arith::ConstantOp op) {
  Attribute lane = op.getValue();
  if (auto lanes = dyn_cast<DenseElementsAttr>(lane))
    lane = *lanes.value_begin<Attribute>();
  Rewriting build(op);
  Type element = tt::elementOf(op.getType());
  if (auto real = dyn_cast<FloatAttr>(lane))
    build.replace(
        build.constant(op.getType(), build.getFloatAttr(element, real.getValueAsDouble())));
  else if (auto whole = dyn_cast<IntegerAttr>(lane))
    build.replace(build.constant(
        op.getType(),
        IntegerAttr::get(element, whole.getValue().sextOrTrunc(
                                      element.isIndex() ? 64 : element.getIntOrFloatBitWidth()))));
}

/// Brings an op in line with the new types of its values.
void mend(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (constant.getValue().getType() != constant.getType())
      mendConstant(constant);
  } else if (auto range = dyn_cast<tt::MakeRangeOp>(op)) {
    ArrayRef<int64_t> shape = tt::shapeOf(op->getResult(0).getType());
    Rewriting build(op);
    if (shape.empty())
      build.replace(build.integer(build.getI32Type(), range.getStartAttr().getInt()));
    else
      range.setEnd(range.getStart() + shape.front());
  } else if (auto function = dyn_cast<tt::FuncOp>(op); function && !function.isExternal()) {
    SmallVector<Type> results(function.getResultTypes());
    function.walk([&](tt::ReturnOp exit) { results = llvm::to_vector(exit.getOperandTypes()); });
    function.setType(
        FunctionType::get(op->getContext(), function.front().getArgumentTypes(), results));
  } else if (op->getNumOperands() == 1 && op->getNumResults() == 1 && !isa<tt::TransOp>(op) &&
             (isa<CastOpInterface, tt::FpToFpOp, tt::BitcastOp, tt::SplatOp, tt::BroadcastOp,
                  tt::ReshapeOp, tt::ExpandDimsOp, tt::ReduceOp>(op) ||
              op->getName().getStringRef() == "ttg.convert_layout")) {
    Rewriting build(op);
    Value source = op->getOperand(0);
    Type type = op->getResult(0).getType();
    if (source.getType() == type)
      build.replace(source);
    else if (source.getType() == tt::elementOf(type) && !isa<tt::SplatOp>(op))
      build.replace(build.splat(source, type));
  }
}

bool mendAll(Draft &draft) {
  draft.module().walk(mend);
  return true;
}

void replaceTypes(Draft &draft, AttrTypeReplacer &replacer) {
  forEachValue(draft.module(),
               [&](Value value) { value.setType(replacer.replace(value.getType())); });
}

/// Renumbers the axes that the op of `dimension`'s value, and its users, name.
void renumberAxes(Draft &draft, const Dimension &dimension) {
  auto renumber = [&](Operation *op) {
    if (auto axis = op->getAttrOfType<IntegerAttr>("axis"); axis && axis.getInt() > dimension.axis)
      op->setAttr("axis", IntegerAttr::get(axis.getType(), axis.getInt() - 1));
  };
  Value value = draft[dimension.value];
  if (auto expand = value.getDefiningOp<tt::ExpandDimsOp>())
    renumber(expand);
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    if (isa<tt::ReduceOp, tt::ScanOp, tt::GatherOp>(user) && use.getOperandNumber() == 0)
      renumber(user);
    if (auto transposition = dyn_cast<tt::TransOp>(user)) {
      SmallVector<int32_t> order;
      for (int32_t axis : transposition.getOrder())
        if (std::cmp_not_equal(axis, dimension.axis))
          order.push_back(axis - std::cmp_greater(axis, dimension.axis));
      transposition.setOrder(order);
    }
  }
}

int64_t sizeOf(const Dimension &dimension) {
  return dimensionsOf(dimension.value.getType())[dimension.axis];
}

/// Triton's frontend refuses smaller dots, so what they set off would be no bug that a user can
/// meet.
int64_t leastSizeOf(const Dimension &dimension) {
  constexpr int64_t smallestDot = 16;
  constexpr unsigned operandsBeforeScales = 3;
  bool isOfDot = llvm::any_of(dimension.value.getUses(), [](OpOperand &use) {
    return isa<tt::DotOp, tt::DotScaledOp>(use.getOwner()) &&
           use.getOperandNumber() < operandsBeforeScales;
  });
  return isOfDot && dimension.axis + 2 >= dimensionsOf(dimension.value.getType()).size()
             ? smallestDot
             : 1;
}

} // namespace

void halveDimension(const Snapshot &base, Edits &edits) {
  std::vector<std::vector<Dimension>> groups = findTies(base);
  for (size_t rank = 0; rank < groups.size(); ++rank)
    for (int64_t divisor : {16, 4, 2})
      edits.push_back({rank, [divisor, group = groups[rank]](Draft &draft) {
                         if (llvm::any_of(group, [&](const Dimension &each) {
                               return sizeOf(each) % divisor ||
                                      sizeOf(each) / divisor < leastSizeOf(each);
                             }))
                           return false;
                         for (auto [original, axis] : group) {
                           Value value = draft[original];
                           SmallVector<int64_t> shape(dimensionsOf(value.getType()));
                           shape[axis] /= divisor;
                           value.setType(withShape(value.getType(), shape));
                         }
                         return mendAll(draft);
                       }});
}

void dropUnitDimension(const Snapshot &base, Edits &edits) {
  for (const std::vector<Dimension> &group : findTies(base)) {
    DenseSet<Value> values;
    auto canGo = [&](const Dimension &each) {
      auto tensor = dyn_cast<RankedTensorType>(each.value.getType());
      return tensor && !tensor.getEncoding() && sizeOf(each) == 1 &&
             values.insert(each.value).second;
    };
    if (!llvm::all_of(group, canGo))
      continue;
    edits.push_back({0, [group](Draft &draft) {
                       for (const Dimension &each : group) {
                         renumberAxes(draft, each);
                         SmallVector<int64_t> shape(dimensionsOf(each.value.getType()));
                         shape.erase(shape.begin() + each.axis);
                         draft[each.value].setType(withShape(each.value.getType(), shape));
                       }
                       return mendAll(draft);
                     }});
  }
}

void simplifyTypes(const Snapshot &base, Edits &edits) {
  SetVector<Type> unusual;
  forEachValue(base.module.root(), [&](Value value) {
    if (Type numbers = numbersOf(value.getType()); numbers.isSignlessIntOrFloat() &&
                                                   numbers.getIntOrFloatBitWidth() != 32 &&
                                                   !numbers.isInteger(1))
      unusual.insert(numbers);
  });
  for (Type type : unusual)
    edits.push_back({0, [type](Draft &draft) {
                       Builder builder(type.getContext());
                       Type plain =
                           type.isInteger() ? Type(builder.getI32Type()) : builder.getF32Type();
                       AttrTypeReplacer replacer;
                       replacer.addReplacement([&](Type each) {
                         return each == type ? std::optional(plain) : std::nullopt;
                       });
                       // The numbers in a layout have types too.
                       replacer.addReplacement(
                           [](Attribute each) { return std::pair(each, WalkResult::skip()); });
                       replaceTypes(draft, replacer);
                       return mendAll(draft);
                     }});
}

void dropLayouts(const Snapshot &base, Edits &edits) {
  ModuleOp root = base.module.root();
  auto warps = root->getAttrOfType<IntegerAttr>("ttg.num-warps");
  if (!warps)
    return;
  // The TTIR stage may or may not keep what fails.
  for (const char *stage : {"", "ttgir"})
    edits.push_back({0, [=](Draft &draft) {
                       Case &launch = draft.launch();
                       launch.firstStage = stage;
                       launch.options.insert_or_assign("num_warps", warps.getInt());
                       if (auto ctas = root->getAttrOfType<IntegerAttr>("ttg.num-ctas"))
                         launch.options.insert_or_assign("num_ctas", ctas.getInt());
                       return draft.dropsLayouts = true;
                     }});
}

void mergeLayouts(const Snapshot &base, Edits &edits) {
  SetVector<std::pair<Attribute, int64_t>> layouts;
  forEachValue(base.module.root(), [&](Value value) {
    if (auto tensor = dyn_cast<RankedTensorType>(value.getType()); tensor && tensor.getEncoding())
      layouts.insert({tensor.getEncoding(), tensor.getRank()});
  });
  for (auto [index, from] : llvm::enumerate(layouts))
    for (auto to : layouts)
      if (from != to && from.second == to.second)
        edits.push_back({index, [old = from.first, kept = to.first](Draft &draft) {
                           AttrTypeReplacer replacer;
                           replacer.addReplacement([&](Attribute each) {
                             return each == old ? std::optional(std::pair(kept, WalkResult::skip()))
                                                : std::nullopt;
                           });
                           replaceTypes(draft, replacer);
                           return mendAll(draft);
                         }});
}

} // namespace tilecheck::reduce
