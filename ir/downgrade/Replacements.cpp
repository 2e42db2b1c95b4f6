#include "ir/downgrade/Replacements.h"

#include "ir/dialect/Ops.h"
#include "ir/dialect/Rewriting.h"
#include "ir/text/Limits.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilecheck {
namespace {

/// The combiner of a reduction of one element never runs.
Value onlyElementOf(Rewriting &build, Value tile) {
  Type element = tt::elementOf(tile.getType());
  if (tt::shapeOf(tile.getType()).size() != 1)
    tile = build.makeValue("tt.reshape", tile, RankedTensorType::get({1}, element));
  return build
      .reduce(tile, element, 0,
              [](ValueRange left, ValueRange) { return SmallVector<Value>(left); })
      ->getResult(0);
}

Value bitcast(Rewriting &build, Value value, Type element) {
  Type type = tt::withElement(value.getType(), element);
  return value.getType() == type ? value : build.makeValue("tt.bitcast", value, type);
}

/// `tile` repeated along a new dimension `axis`, so that it has `shape`.
Value repeat(Rewriting &build, Value tile, ArrayRef<int64_t> shape, size_t axis) {
  return build.makeValue("tt.broadcast", expandDims(build, tile, axis),
                         cast<RankedTensorType>(tile.getType()).clone(shape));
}

/// An atomic update of `op`'s pointers, on their bits as integers. Null for other widths than
/// those that every target has atomics for.
Value updateBits(Rewriting &build, Operation *op, tt::Update update, Value value, Value mask) {
  Value pointers = op->getOperand(0);
  Type values = tt::pointeesOf(pointers.getType());
  Type element = tt::elementOf(values);
  if (!element.isIntOrFloat() || element.getIntOrFloatBitWidth() < 32)
    return {};
  Type integer = build.getIntegerType(element.getIntOrFloatBitWidth());
  Type bits = tt::withElement(values, integer);
  Type pointer = tt::PointerType::get(build.getContext(), integer, /*addressSpace=*/1);
  SmallVector<Value> operands{bitcast(build, pointers, pointer),
                              value ? bitcast(build, value, integer) : build.zero(bits)};
  if (mask)
    operands.push_back(mask);
  return bitcast(build,
                 build.makeValue("tt.atomic_rmw", operands, bits,
                                 {{"atomic_rmw_op", build.keyword(update)},
                                  {"sem", op->getAttr("sem")},
                                  {"scope", op->getAttr("scope")}}),
                 element);
}

} // namespace

/// Any value is a legal one for poison.
bool replacePoison(Operation *op) {
  Type type = op->getResult(0).getType();
  Type element = tt::elementOf(type);
  Rewriting build(op);
  if (tt::isAddress(element))
    build.replace(build.makeValue("tt.int_to_ptr",
                                  build.zero(tt::withElement(type, build.getI64Type())), type));
  else if (element.isIntOrIndexOrFloat())
    build.replace(build.zero(type));
  else
    return false;
  return true;
}

/// Subtracting from -0 also negates both zeros.
bool replaceNegation(Operation *op) {
  Type type = op->getResult(0).getType();
  auto real = dyn_cast<FloatType>(tt::elementOf(type));
  if (!real || real.getWidth() < 16)
    return false;
  Rewriting build(op);
  Value zero = build.constant(type, build.getFloatAttr(real, -0.0));
  build.replace(build.makeValue("arith.subf", {zero, op->getOperand(0)}, type));
  return true;
}

bool replaceApproximateDivision(Operation *op) {
  Rewriting(op).rename("arith.divf");
  return true;
}

/// A promise that is left out changes no defined result.
bool replaceAssumption(Operation *op) {
  op->erase();
  return true;
}

bool replaceUnsplat(Operation *op) {
  if (hasLayouts(op) && tt::shapeOf(op->getOperand(0).getType()).size() != 1)
    return false;
  Rewriting build(op);
  build.replace(onlyElementOf(build, op->getOperand(0)));
  return true;
}

bool replaceScalarConversion(Operation *op) {
  Rewriting build(op);
  Type line = RankedTensorType::get({1}, op->getResult(0).getType());
  Value converted = build.makeValue("tt.fp_to_fp", build.splat(op->getOperand(0), line), line,
                                    op->getAttrDictionary().getValue());
  build.replace(onlyElementOf(build, converted));
  return true;
}

/// f32 holds either exactly, so there is still one rounding.
bool replaceHalfConversion(Operation *op) {
  Rewriting build(op);
  Type type = op->getResult(0).getType();
  Value wide =
      build.makeValue("arith.extf", op->getOperand(0), tt::withElement(type, build.getF32Type()));
  if (cast<tt::FpToFpOp>(op).getRounding() == tt::RoundingMode::RTZ)
    op->setOperand(0, wide);
  else
    build.replace(build.makeValue("arith.truncf", wide, type));
  return true;
}

bool replaceScalarAssert(Operation *op) {
  Rewriting build(op);
  op->setOperand(0, build.splat(op->getOperand(0), RankedTensorType::get({1}, build.getI1Type())));
  return true;
}

/// The order of the result is as open as that of `tt.cat`.
bool replaceCat(Operation *op) {
  if (hasLayouts(op))
    return false;
  Rewriting build(op);
  Value halves = build.stack(op->getOperand(0), op->getOperand(1), 0);
  build.replace(build.makeValue("tt.reshape", halves, op->getResult(0).getType(),
                                {{"allow_reorder", build.getUnitAttr()}}));
  return true;
}

/// Masked-off lanes are counted in bin 0, and then taken out of it.
bool replaceMaskedHistogram(Operation *op) {
  if (hasLayouts(op))
    return false;
  auto histogram = cast<tt::HistogramOp>(op);
  Rewriting build(op);
  Type bins = histogram.getType();
  Type count = tt::elementOf(bins);
  Value mask = histogram.getMask();
  Value source = arith::SelectOp::create(build, mask, histogram.getSource(),
                                         build.zero(histogram.getSource().getType()));
  Type counts = tt::withElement(mask.getType(), count);
  Value isOff = arith::SelectOp::create(build, mask, build.zero(counts), build.integer(counts, 1));
  Value off = reduceWith(build, isOff, 0, "arith.addi");
  Value numbers = build.range(tt::shapeOf(bins).front());
  Value isFirst = arith::CmpIOp::create(build, arith::CmpIPredicate::eq, numbers,
                                        build.zero(numbers.getType()));
  Value excess = arith::SelectOp::create(build, isFirst, build.splat(off, bins), build.zero(bins));
  build.replace(arith::SubIOp::create(build, build.makeValue("tt.histogram", source, bins), excess)
                    ->getResults());
  return true;
}

bool replaceAtomicLoad(Operation *op) {
  Rewriting build(op);
  Value old = updateBits(build, op, tt::Update::Add, {}, cast<tt::AtomicLoadOp>(op).getMask());
  if (old)
    build.replace(old);
  return static_cast<bool>(old);
}

bool replaceAtomicStore(Operation *op) {
  auto store = cast<tt::AtomicStoreOp>(op);
  Rewriting build(op);
  if (!updateBits(build, op, tt::Update::Exch, store.getValue(), store.getMask()))
    return false;
  op->erase();
  return true;
}

/// The assembly that `gdc_wait` and `gdc_launch_dependents` gave before they had ops.
bool replaceGridDependency(Operation *op) {
  Rewriting build(op);
  std::string text = isa<tt::GridWaitOp>(op) ? "wait" : "launch_dependents";
  build.make("tt.elementwise_inline_asm", {}, build.getI32Type(),
             {{"asm_string", build.getStringAttr("griddepcontrol." + text + "; // $0")},
              {"constraints", build.getStringAttr("=r")},
              {"pure", build.getBoolAttr(false)},
              {"packed_element", build.getI32IntegerAttr(1)}});
  op->erase();
  return true;
}

/// Each lane is read until it has been seen to hold its value once.
bool replacePoll(Operation *op) {
  auto poll = cast<tt::AtomicPollOp>(op);
  if (poll.getTimeout() || hasLayouts(op) ||
      tt::elementOf(poll.getExpected().getType()).getIntOrFloatBitWidth() < 32)
    return false;
  Rewriting build(op);
  Type flags = poll.getType();
  Value all = build.integer(flags, -1);
  auto test = [&](OpBuilder &inside, Location, ValueRange waiting) {
    OpBuilder::InsertionGuard guard(build);
    build.setInsertionPointToEnd(inside.getBlock());
    Value seen = updateBits(build, op, tt::Update::Add, {}, waiting[0]);
    Value differs =
        arith::CmpIOp::create(build, arith::CmpIPredicate::ne, seen, poll.getExpected());
    Value stillWaiting = arith::SelectOp::create(build, waiting[0], differs, build.zero(flags));
    Value goesOn = stillWaiting;
    while (isa<RankedTensorType>(goesOn.getType()))
      goesOn = reduceWith(build, goesOn, 0, "arith.ori");
    scf::ConditionOp::create(build, goesOn, stillWaiting);
  };
  scf::WhileOp::create(build, flags, all, test,
                       [](OpBuilder &inside, Location location, ValueRange waiting) {
                         scf::YieldOp::create(inside, location, waiting);
                       });
  build.replace(all);
  return true;
}

/// Compares each index with each place along the axis, and keeps the bits where they are equal.
bool replaceGather(Operation *op) {
  auto gather = cast<tt::GatherOp>(op);
  Type element = tt::elementOf(gather.getType());
  size_t axis = gather.getAxis();
  int64_t places = gather.getSource().getType().getDimSize(axis);
  if (hasLayouts(op) || !element.isIntOrFloat() ||
      std::cmp_greater(gather.getType().getNumElements() * places, limits::tensorElements))
    return false;
  Rewriting build(op);
  SmallVector<int64_t> shape(gather.getType().getShape());
  shape.insert(shape.begin() + axis + 1, places);
  Value indices = gather.getIndices();
  if (unsigned width = tt::elementOf(indices.getType()).getIntOrFloatBitWidth(); width != 32)
    indices = build.makeValue(width < 32 ? "arith.extsi" : "arith.trunci", indices,
                              tt::withElement(indices.getType(), build.getI32Type()));
  Value bits =
      bitcast(build, gather.getSource(), build.getIntegerType(element.getIntOrFloatBitWidth()));
  bits = repeat(build, bits, shape, axis);
  indices = repeat(build, indices, shape, axis + 1);
  Value isWanted = arith::CmpIOp::create(build, arith::CmpIPredicate::eq, indices,
                                         build.spread(build.range(places), shape, axis + 1));
  Value wanted = arith::SelectOp::create(build, isWanted, bits, build.zero(bits.getType()));
  build.replace(bitcast(build, reduceWith(build, wanted, axis + 1, "arith.ori"), element));
  return true;
}

bool replaceExtremum(Operation *op) {
  Rewriting build(op);
  Value a = op->getOperand(0);
  Value b = op->getOperand(1);
  auto beats = isa<arith::MaxNumFOp>(op) ? arith::CmpFPredicate::OGT : arith::CmpFPredicate::OLT;
  Value isNaN = arith::CmpFOp::create(build, arith::CmpFPredicate::UNE, a, a);
  Value takesB = arith::OrIOp::create(build, isNaN, arith::CmpFOp::create(build, beats, b, a));
  build.replace(arith::SelectOp::create(build, takesB, b, a)->getResults());
  return true;
}

bool replaceIntegerExtremum(Operation *op) {
  Rewriting build(op);
  Value a = op->getOperand(0);
  Value b = op->getOperand(1);
  bool isSigned = isa<arith::MaxSIOp, arith::MinSIOp>(op);
  Value isLess = arith::CmpIOp::create(
      build, isSigned ? arith::CmpIPredicate::slt : arith::CmpIPredicate::ult, a, b);
  if (isa<arith::MaxSIOp, arith::MaxUIOp>(op))
    std::swap(a, b);
  build.replace(arith::SelectOp::create(build, isLess, a, b)->getResults());
  return true;
}

void replaceIndexType(ModuleOp module) {
  bool isLocal = true;
  SmallVector<Value> values;
  module.walk([&](Operation *op) {
    SmallVector<Value> own(op->getOperands());
    llvm::append_range(own, op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(own, region.empty() ? Region::BlockArgListType() : region.getArguments());
    for (Value value : own) {
      if (!tt::elementOf(value.getType()).isIndex())
        continue;
      values.push_back(value);
      isLocal &= value.getType().isIndex() &&
                 llvm::is_contained({"arith", "scf"}, op->getName().getDialectNamespace());
    }
  });
  if (!isLocal || values.empty())
    return;
  Type wide = IntegerType::get(module.getContext(), 64);
  for (Value value : values) {
    value.setType(wide);
    if (auto constant = value.getDefiningOp<arith::ConstantOp>())
      constant.setValueAttr(
          IntegerAttr::get(wide, cast<IntegerAttr>(constant.getValue()).getValue()));
  }
  module.walk([&](Operation *op) {
    if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op) ||
        !op->getResult(0).getType().isInteger())
      return;
    unsigned from = op->getOperand(0).getType().getIntOrFloatBitWidth();
    unsigned to = op->getResult(0).getType().getIntOrFloatBitWidth();
    StringRef extension = isa<arith::IndexCastOp>(op) ? "arith.extsi" : "arith.extui";
    if (from == to)
      Rewriting(op).replace(op->getOperand(0));
    else
      Rewriting(op).rename(from < to ? extension : "arith.trunci");
  });
}

} // namespace tilecheck
