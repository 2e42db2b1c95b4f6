#include "fuzz/reduce/rewrites/Values.h"

#include "interp/lower/Lowering.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tilecheck::reduce {
namespace {

Operation *anchorOf(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? op : &value.getParentBlock()->front();
}

/// The op that casts one kind of number to another; empty if they are the same.
std::optional<StringRef> castBetween(Type from, Type to) {
  if (from == to)
    return "";
  if (!from.isIntOrFloat() || !to.isIntOrFloat())
    return std::nullopt;
  unsigned fromBits = from.getIntOrFloatBitWidth(), toBits = to.getIntOrFloatBitWidth();
  if (from.isInteger() && to.isInteger())
    return fromBits < toBits ? "arith.extsi" : "arith.trunci";
  // fp8 has conversions of its own.
  if ((from.isFloat() && fromBits < 16) || (to.isFloat() && toBits < 16))
    return std::nullopt;
  if (from.isInteger() || to.isInteger())
    return from.isInteger() ? "arith.sitofp" : "arith.fptosi";
  if (fromBits == toBits)
    return std::nullopt;
  return fromBits < toBits ? "arith.extf" : "arith.truncf";
}

/// The op that gives a value of type `from` the shape of `to`; empty if it has that shape.
std::optional<StringRef> reshapeBetween(Type from, Type to) {
  auto source = dyn_cast<RankedTensorType>(from), target = dyn_cast<RankedTensorType>(to);
  if (tt::withElement(to, tt::elementOf(from)) == from)
    return "";
  if (!source || !target)
    return target ? std::optional<StringRef>("tt.splat") : std::nullopt;
  if (source.getEncoding() || target.getEncoding())
    return source.getShape() == target.getShape() ? std::optional<StringRef>("ttg.convert_layout")
                                                  : std::nullopt;
  if (source.getNumElements() == target.getNumElements())
    return "tt.reshape";
  auto stretches = [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; };
  if (std::ranges::equal(source.getShape(), target.getShape(), stretches))
    return "tt.broadcast";
  return std::nullopt;
}

} // namespace

void addReplacements(const Snapshot &base, Edits &edits, unsigned alternatives,
                     const Replacement &replacement) {
  auto add = [&](Value value) {
    // A pass may rely on a combiner's laws, so a wrong result is its fault only while they hold.
    if (base.constraints.needs != Needs::Kernel && isInBody(value))
      return;
    for (unsigned index = 0; index < alternatives && !value.use_empty(); ++index)
      edits.push_back({base.rankOf(value), [=](Draft &draft) {
                         Value other = replacement(draft, value, index);
                         if (!other)
                           return false;
                         // What was built may itself use the value.
                         Operation *maker = other.getDefiningOp();
                         draft[value].replaceUsesWithIf(
                             other, [&](OpOperand &use) { return use.getOwner() != maker; });
                         return true;
                       }});
  };
  for (Operation *op : base.ops) {
    llvm::for_each(op->getResults(), add);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), add);
  }
}

Rewriting buildAt(Draft &draft, Value value) { return Rewriting(anchorOf(draft[value])); }

Rewriting buildAfter(Value value) {
  Operation *op = value.getDefiningOp();
  return Rewriting(op ? op->getNextNode() : anchorOf(value));
}

std::vector<Value> ancestorsOf(const Snapshot &base, Value value) {
  SetVector<Value> found;
  found.insert(value);
  for (size_t index = 0; index < found.size(); ++index) {
    if (Operation *op = found[index].getDefiningOp())
      op->walk([&](Operation *inner) { found.insert_range(inner->getOperands()); });
    else
      found.insert_range(Value(found[index]).getParentBlock()->getParentOp()->getOperands());
  }
  std::vector<Value> ancestors;
  for (Value each : llvm::drop_begin(found))
    if (base.dominance.properlyDominates(each, anchorOf(value)))
      ancestors.push_back(each);
  std::ranges::stable_sort(ancestors, std::greater(),
                           [&](Value each) { return base.rankOf(each); });
  return ancestors;
}

bool isInBody(Value value) {
  Region *region = value.getParentRegion();
  return region->getParentOfType<tt::ReduceOp>() || region->getParentOfType<tt::ScanOp>() ||
         region->getParentOfType<tt::MapOp>();
}

bool isPlain(Type type) {
  Type element = tt::elementOf(type);
  return element.isSignlessIntOrFloat() || tt::isAddress(element);
}

bool canConvert(Type from, Type to) {
  return isPlain(from) && isPlain(to) && castBetween(tt::elementOf(from), tt::elementOf(to)) &&
         reshapeBetween(from, to);
}

Value convert(Rewriting &build, Value value, Type type) {
  if (!canConvert(value.getType(), type))
    return {};
  Type element = tt::elementOf(type);
  if (StringRef cast = castBetween(tt::elementOf(value.getType()), element).value_or("");
      !cast.empty())
    value = build.makeValue(cast, value, tt::withElement(value.getType(), element));
  StringRef reshape = reshapeBetween(value.getType(), type).value_or("");
  return reshape.empty() ? value : build.makeValue(reshape, value, type);
}

Value smallNumber(Rewriting &build, Type type, unsigned number) {
  Type element = tt::elementOf(type);
  if (element.isFloat())
    return build.constant(type, build.getFloatAttr(element, number));
  return build.constant(type,
                        IntegerAttr::get(element, APInt(element.getIntOrFloatBitWidth(), number)));
}

Type pointerTo(Type type) {
  return tt::PointerType::get(type.getContext(), tt::elementOf(type), 1);
}

Value laneNumbers(Rewriting &build, Type like) {
  auto tensor = dyn_cast<RankedTensorType>(like);
  if (!tensor || (tensor.getEncoding() && tensor.getRank() > 1))
    return {};
  Value range = build.range(tensor.getNumElements());
  RankedTensorType type = tensor.clone(build.getI32Type());
  if (tensor.getRank() > 1)
    return build.makeValue("tt.reshape", range, type);
  range.setType(type);
  return range;
}

Value consecutivePointers(Rewriting &build, Value base, Type like) {
  if (!isa<RankedTensorType>(like))
    return base;
  Value offsets = laneNumbers(build, like);
  if (!offsets)
    return {};
  Value bases = build.splat(base, like);
  return build.makeValue("tt.addptr", {bases, offsets}, bases.getType());
}

bool storeToNewBuffer(Draft &draft, Value value, Part part) {
  Type type = value.getType(), element = tt::elementOf(type);
  std::optional<Scalar> scalar = lower::findScalar(type);
  if (!scalar || !element.isIntOrFloat())
    return false;
  Rewriting build = buildAfter(value);
  // Triton's frontend keeps an i1 in an i8.
  if (*scalar == Scalar::I1) {
    scalar = Scalar::I8;
    element = build.getI8Type();
    value = build.makeValue("arith.extui", value, tt::withElement(type, element));
  }
  int64_t lanes = llvm::product_of(tt::shapeOf(type));
  int64_t programs = part == Part::PerProgram ? draft.launch().grid[0] : 1;
  constexpr int64_t mostLanes = 1 << 24;
  if (lanes * programs > mostLanes)
    return false;
  Value base = draft.addBuffer(element, {.type = *scalar,
                                         .shape = {programs * lanes},
                                         .bytes = Bytes(programs * lanes * byteWidth(*scalar))});
  if (programs > 1) {
    Type i32 = build.getI32Type();
    Value start =
        build.makeValue("tt.get_program_id", {}, i32, {{"axis", build.getI32IntegerAttr(0)}});
    if (lanes > 1)
      start = build.makeValue("arith.muli", {start, build.integer(i32, lanes)}, i32);
    base = build.makeValue("tt.addptr", {base, start}, base.getType());
  }
  Value pointers = consecutivePointers(build, base, type);
  return pointers && build.make("tt.store", {pointers, value}, {});
}

} // namespace tilecheck::reduce
