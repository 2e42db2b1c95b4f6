// Block pointers and descriptors as plain pointers. Both are windows on a strided tensor.
#include "ir/dialect/Ops.h"
#include "ir/downgrade/Downgrade.h"
#include "ir/downgrade/Flatten.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilecheck {
namespace {

using Values = SmallVector<Value>;

/// The parts of either, all integers but the base and of 64 bits.
struct Window {
  Window(Values all, size_t rank) : parts(std::move(all)), rank(rank) {}

  Value base() const { return parts.front(); }
  Value size(size_t axis) const { return parts[1 + axis]; }
  Value stride(size_t axis) const { return parts[1 + rank + axis]; }
  /// A block pointer's offsets, or the value with which a descriptor pads.
  MutableArrayRef<Value> rest() { return MutableArrayRef(parts).drop_front(1 + 2 * rank); }

  Values parts;
  size_t rank;
};

SmallVector<Type> partTypesOf(Type window) {
  RankedTensorType block = tt::blockOf(window);
  Type element = tt::withoutSign(block.getElementType());
  Type integer = IntegerType::get(window.getContext(), 64);
  if (isa<tt::PointerType>(window)) {
    SmallVector<Type> types(1 + 3 * block.getRank(), integer);
    types.front() = tt::baseOf(window);
    return types;
  }
  SmallVector<Type> types(2 + 2 * block.getRank(), integer);
  types.front() = tt::PointerType::get(window.getContext(), element, /*addressSpace=*/1);
  types.back() = element;
  return types;
}

struct MaskedAccess {
  Value pointers;
  /// Null if no dimension is checked.
  Value mask;
};

class Expansion : public Rewriting {
public:
  Expansion(Operation *op, const Flattener &flattener) : Rewriting(op), flattener(flattener) {}

  void expand(tt::MakeBlockPointerOp op) {
    Values parts(op->getOperands().drop_back(op.getOffsets().size()));
    parts.append(widen(op.getOffsets()));
    replace(Flattener::pack(*this, op.getType(), parts));
  }

  void expand(tt::AdvanceOp op) {
    Window window = windowOf(op.getPointer());
    for (auto [offset, step] : llvm::zip_equal(window.rest(), widen(op.getOffsets())))
      offset = arith::AddIOp::create(*this, offset, step);
    replace(Flattener::pack(*this, op.getType(), window.parts));
  }

  void expand(tt::LoadOp op) {
    Value mask = usePointers(op);
    if (std::optional<tt::Padding> padding = op.getPadding(); padding && mask)
      op.getOtherMutable().assign(paddingOf(op.getType(), *padding));
    op.removePaddingAttr();
  }

  void expand(tt::StoreOp op) { usePointers(op); }

  void expand(tt::MakeDescriptorOp op) {
    Values parts{op.getBase()};
    parts.append(widen(op.getShape()));
    llvm::append_range(parts, op.getStrides());
    parts.push_back(paddingOf(op.getBase().getType().getPointee(), op.getPadding()));
    replace(Flattener::pack(*this, op.getType(), parts));
  }

  template <typename Op>
  void expand(Op op) {
    Window window = windowOf(op.getDescriptor());
    ArrayRef<int64_t> block = op.getDescriptor().getType().getBlock().getShape();
    Values indices;
    if constexpr (requires { op.getRows(); }) {
      indices = widen(op.getRows());
      indices.append(blockIndices(widen(op.getColumn()), block.take_back()));
    } else {
      indices = blockIndices(widen(op.getOffsets()), block);
    }
    auto [pointers, mask] =
        locate(window, indices, llvm::to_vector(llvm::seq(static_cast<int32_t>(block.size()))));
    Type tile = tt::pointeesOf(pointers.getType());
    if constexpr (std::is_same_v<Op, tt::DescriptorReduceOp>) {
      makeValue("tt.atomic_rmw", {pointers, reshaped(op.getValue(), tile), mask}, tile,
                {{"atomic_rmw_op", keyword(updateOf(op).value_or(tt::Update::Add))},
                 {"sem", keyword(tt::Ordering::Relaxed)},
                 {"scope", keyword(tt::Scope::GPU)}});
      replace({});
    } else if constexpr (requires { op.getValue(); }) {
      make("tt.store", {pointers, reshaped(op.getValue(), tile), mask}, {});
      replace({});
    } else {
      replace(reshaped(load(pointers, mask, splat(window.rest().front(), tile)), op.getType()));
    }
  }

  /// A choice between two windows is one between their parts.
  void expand(arith::SelectOp op) {
    Values parts = flattener.unpack(*this, op.getTrueValue());
    for (auto [part, other] : llvm::zip_equal(parts, flattener.unpack(*this, op.getFalseValue())))
      part = arith::SelectOp::create(*this, op.getCondition(), part, other);
    replace(Flattener::pack(*this, op.getType(), parts));
  }

  void expandPoison(Type type) {
    Values parts;
    for (Type part : partTypesOf(type))
      parts.push_back(makeValue("ub.poison", {}, part));
    replace(Flattener::pack(*this, type, parts));
  }

  static std::optional<tt::Update> updateOf(tt::DescriptorReduceOp op) {
    Type element = op.getDescriptor().getType().getBlock().getElementType();
    if (isa<FloatType>(element))
      return op.getKind() == tt::BlockUpdate::Add ? std::optional(tt::Update::FAdd) : std::nullopt;
    bool isUnsigned = element.isUnsignedInteger();
    switch (op.getKind()) {
    case tt::BlockUpdate::Add: return tt::Update::Add;
    case tt::BlockUpdate::Min: return isUnsigned ? tt::Update::UMin : tt::Update::Min;
    case tt::BlockUpdate::Max: return isUnsigned ? tt::Update::UMax : tt::Update::Max;
    case tt::BlockUpdate::And: return tt::Update::And;
    case tt::BlockUpdate::Or: return tt::Update::Or;
    case tt::BlockUpdate::Xor: return tt::Update::Xor;
    default: return std::nullopt;
    }
  }

private:
  Window windowOf(Value value) {
    return {flattener.unpack(*this, value), tt::blockOf(value.getType()).getShape().size()};
  }

  Values widen(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) -> Value {
      return arith::ExtSIOp::create(*this, tt::withElement(value.getType(), getI64Type()), value);
    });
  }

  Value reshaped(Value tile, Type type) {
    return tile.getType() == type ? tile : makeValue("tt.reshape", tile, type);
  }

  Value paddingOf(Type type, tt::Padding padding) {
    auto real = dyn_cast<FloatType>(tt::elementOf(type));
    if (real && padding == tt::Padding::NaN)
      return constant(type, getFloatAttr(real, APFloat::getQNaN(real.getFloatSemantics())));
    return zero(type);
  }

  Values blockIndices(ValueRange offsets, ArrayRef<int64_t> shape) {
    Values indices;
    for (auto [offset, size] : llvm::zip_equal(offsets, shape)) {
      Value steps = widen(range(size)).front();
      indices.push_back(arith::AddIOp::create(*this, splat(offset, steps.getType()), steps));
    }
    return indices;
  }

  /// Replaces the block pointer of a load or a store with a tile of pointers. Gives its mask.
  template <typename Op>
  Value usePointers(Op op) {
    Window window = windowOf(op.getPointer());
    ArrayRef<int64_t> shape = tt::blockOf(op.getPointer().getType()).getShape();
    auto [pointers, mask] =
        locate(window, blockIndices(window.rest(), shape), op.getBoundaryCheck());
    op.getPointerMutable().set(pointers);
    if (mask)
      op.getMaskMutable().assign(mask);
    op.setBoundaryCheck({});
    return mask;
  }

  MaskedAccess locate(const Window &window, ValueRange indices, ArrayRef<int32_t> checked) {
    SmallVector<int64_t> shape;
    for (Value index : indices)
      shape.push_back(tt::shapeOf(index.getType()).front());
    MaskedAccess access{splat(window.base(), RankedTensorType::get(shape, getI64Type())), {}};
    for (auto [axis, index] : llvm::enumerate(indices)) {
      Type line = index.getType();
      Value offsets = arith::MulIOp::create(*this, index, splat(window.stride(axis), line));
      access.pointers = makeValue("tt.addptr", {access.pointers, spread(offsets, shape, axis)},
                                  access.pointers.getType());
      if (!llvm::is_contained(checked, static_cast<int32_t>(axis)))
        continue;
      Value fromStart = arith::CmpIOp::create(*this, arith::CmpIPredicate::sge, index, zero(line));
      Value beforeEnd = arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, index,
                                              splat(window.size(axis), line));
      Value inside = spread(arith::AndIOp::create(*this, fromStart, beforeEnd), shape, axis);
      access.mask = access.mask ? arith::AndIOp::create(*this, access.mask, inside) : inside;
    }
    return access;
  }

  const Flattener &flattener;
};

/// The copies of TTGIR can take addresses instead, and `rewriteGpuOpsFor` sees to that.
bool onlyCopiesTakeDescriptors(ModuleOp module) {
  bool hasCopies = false;
  bool hasOthers = false;
  module.walk([&](Operation *op) {
    if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<tt::DescriptorType>))
      (nameOf(op).starts_with("ttng.async_tma_") ? hasCopies : hasOthers) = true;
  });
  return hasCopies && !hasOthers;
}

/// Whether `release` has descriptors that can do all that the module asks of them.
bool keepsDescriptors(ModuleOp module, Release release) {
  bool keeps = release >= Release{3, 3} || onlyCopiesTakeDescriptors(module);
  module.walk([&](Operation *op) {
    auto maker = dyn_cast<tt::MakeDescriptorOp>(op);
    keeps &= !(release < Release{3, 4} && isa<tt::DescriptorReduceOp>(op)) &&
             !(release < Release{3, 5} && maker && maker.getPadding() == tt::Padding::NaN);
  });
  return keeps;
}

/// The first of the types of `op`'s operands and results that is to be flattened, if any.
Type windowIn(Operation *op, const Flattener &flattener) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  // A kernel's parameters are fixed by whoever launches it.
  if (auto function = dyn_cast<tt::FuncOp>(op); function && function.isPublic())
    llvm::append_range(types, function.getArgumentTypes());
  const auto *found = llvm::find_if(types, [&](Type type) { return flattener.isFlattened(type); });
  return found == types.end() ? Type() : *found;
}

bool isExpandable(Operation *op, Type window) {
  RankedTensorType block = tt::blockOf(window);
  auto reduce = dyn_cast<tt::DescriptorReduceOp>(op);
  Type element = block.getElementType();
  // The narrower floats have no NaN to pad with.
  bool isNumber =
      element.isInteger() || (element.isFloat() && element.getIntOrFloatBitWidth() >= 8);
  return block.getRank() > 0 && isNumber && !block.getEncoding() && !hasLayouts(op) &&
         (!reduce || Expansion::updateOf(reduce));
}

bool expand(Operation *op, Type window, const Flattener &flattener) {
  if (!isExpandable(op, window))
    return false;
  Expansion expansion(op, flattener);
  if (nameOf(op) == "ub.poison") {
    expansion.expandPoison(window);
    return true;
  }
  return TypeSwitch<Operation *, bool>(op)
      .Case<tt::MakeBlockPointerOp, tt::AdvanceOp, tt::LoadOp, tt::StoreOp, tt::MakeDescriptorOp,
            tt::DescriptorLoadOp, tt::DescriptorStoreOp, tt::DescriptorReduceOp,
            tt::DescriptorGatherOp, tt::DescriptorScatterOp, arith::SelectOp>([&](auto known) {
        expansion.expand(known);
        return true;
      })
      .Default([](Operation *other) { return Flattener::passesValuesOn(other); });
}

} // namespace

LogicalResult expandWindows(ModuleOp module, Release release) {
  bool expandsBlockPointers = release >= Release{3, 8};
  bool expandsDescriptors = !keepsDescriptors(module, release);
  if (!expandsBlockPointers && !expandsDescriptors)
    return success();
  Flattener flattener([&](Type type) {
    bool isExpanded = isa<tt::PointerType>(type) ? expandsBlockPointers : expandsDescriptors;
    return isExpanded && tt::blockOf(type) ? partTypesOf(type) : SmallVector<Type>();
  });
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    Type window = windowIn(op, flattener);
    if (!window || expand(op, window, flattener))
      return success();
    return lacks(op, release,
                 Twine(isa<tt::PointerType>(window) ? "block pointers" : "such descriptors") +
                     ", and this `" + nameOf(op) + "` cannot do without them");
  });
  if (result.wasInterrupted())
    return failure();
  flattener.run(module);
  return success();
}

} // namespace tilecheck
