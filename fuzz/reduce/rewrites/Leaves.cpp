// Rewrites that replace a value with one that needs nothing before it.
#include "fuzz/reduce/rewrites/Values.h"
#include "interp/Interpreter.h"
#include "interp/lower/Lower.h"
#include "interp/lower/Lowering.h"
#include "ir/dialect/GpuTypes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilecheck::reduce {
namespace {

/// Whether a parameter of the kernel could stand in its place.
bool isInKernel(const Snapshot &base, Value value) {
  return !isInBody(value) && value.getParentRegion()->getParentOfType<tt::FuncOp>() == base.kernel;
}

bool isParameter(const Snapshot &base, Value value) {
  return isa<BlockArgument>(value) && value.getParentBlock()->getParentOp() == base.kernel;
}

bool holdsNumbers(Value value) { return tt::elementOf(value.getType()).isSignlessIntOrFloat(); }

/// A scalar pointer of `type`: the parameter that `value` comes from, whose hints may matter, or
/// else a new one.
Value basePointerFor(Draft &draft, Value value, Type type) {
  for (Value each : ancestorsOf(draft.base, value))
    if (isParameter(draft.base, each) && each.getType() == type)
      return draft[each];
  return draft.base.constraints.needs == Needs::Kernel ? draft.addArgument(type) : Value();
}

/// Lanes of `type` that differ from each other (0), from trip to trip of the loop around `value`
/// (1), or both (2). Null where there is no such thing.
Value varying(Draft &draft, Rewriting &build, Value value, Type type, unsigned way) {
  auto loop = value.getParentRegion()->getParentOfType<scf::ForOp>();
  if (way > 0 && (!loop || value == loop.getInductionVar()))
    return {};
  Value trip = way > 0 ? draft[loop.getInductionVar()] : Value();
  if (!tt::isAddress(tt::elementOf(type))) {
    Value numbers = way == 0 ? laneNumbers(build, type) : way == 1 ? trip : Value();
    return numbers ? convert(build, numbers, type) : numbers;
  }
  Value base = basePointerFor(draft, value, tt::elementOf(type));
  if (!base)
    return {};
  if (trip)
    base = build.makeValue("tt.addptr", {base, trip}, base.getType());
  return way == 1 ? build.splat(base, type) : consecutivePointers(build, base, type);
}

/// What the interpreter last computed for `value`, or none if the kernel cannot be run.
std::optional<Buffer> observe(const Snapshot &base, Value value) {
  Draft probe(base);
  if (!storeToNewBuffer(probe, probe[value], Part::Shared))
    return std::nullopt;
  Result<Case> written = probe.write();
  if (!written)
    return std::nullopt;
  Result<Plan> plan =
      planKernel({.text = written->kernelText, .entry = written->entry, .target = written->target});
  if (!plan)
    return std::nullopt;
  // The run writes to its buffers, so it needs a copy.
  Result<Launch> launch = bind(*written, plan->signature);
  if (!launch || !interpret(*plan, *launch, {}))
    return std::nullopt;
  return std::move(launch->buffers.back());
}

/// None for a NaN, which has no one spelling.
std::optional<Number> numberOf(uint64_t bits, Scalar type) {
  if (!isFloat(type))
    return type == Scalar::I1 ? Number(bits != 0) : Number(signExtend(bits, bitWidth(type)));
  double value = decodeFloat(bits, type);
  return std::isnan(value) ? std::nullopt : std::optional<Number>(value);
}

Value seenValue(Draft &draft, Value value, unsigned alternative) {
  Operation *op = value.getDefiningOp();
  if (!holdsNumbers(value) || !isInKernel(draft.base, value) || isParameter(draft.base, value) ||
      (op && op->getNumOperands() == 0 && isa<RankedTensorType>(value.getType())))
    return {};
  std::optional<Buffer> seen = observe(draft.base, value);
  if (!seen)
    return {};
  Type type = value.getType(), element = tt::elementOf(type);
  size_t width = byteWidth(seen->type);
  uint64_t first = seen->bitsAt(0, width);
  bool isUniform = llvm::all_of(llvm::seq(seen->elementCount()), [&](size_t lane) {
    return seen->bitsAt(lane * width, width) == first;
  });
  Rewriting build = buildAt(draft, value);
  if (alternative == 0 && isUniform) {
    APInt bits(element.getIntOrFloatBitWidth(), first);
    auto real = dyn_cast<FloatType>(element);
    return build.constant(
        type, real ? TypedAttr(FloatAttr::get(real, APFloat(real.getFloatSemantics(), bits)))
                   : IntegerAttr::get(element, bits));
  }
  // The compiler cannot fold an argument or a load.
  if (std::optional<Number> number = numberOf(first, lower::scalarOf(type));
      alternative == 1 && isUniform && number && !isFloat8(seen->type))
    return build.splat(draft.addArgument(element, CaseArgument{*number}), type);
  if (alternative != (isUniform ? 2 : 0) || element.isInteger(1))
    return {};
  seen->name.clear();
  Value pointers = consecutivePointers(build, draft.addBuffer(element, std::move(*seen)), type);
  return pointers ? build.load(pointers, {}, {}) : pointers;
}

} // namespace

void useArgument(const Snapshot &base, Edits &edits) {
  addReplacements(base, edits, 1, [](Draft &draft, Value value, unsigned) -> Value {
    Type type = value.getType(), element = tt::elementOf(type);
    if (auto buffer = dyn_cast<ttg::MemDescType>(type); buffer && buffer.getIsMutable())
      return buildAt(draft, value)
          .makeValue(buffer.isInSharedMemory() ? "ttg.local_alloc" : "ttng.tmem_alloc", {}, type);
    if (!isInKernel(draft.base, value) || !isPlain(type) || isParameter(draft.base, value))
      return {};
    Value scalar =
        tt::isAddress(element) ? basePointerFor(draft, value, element) : draft.addArgument(element);
    return buildAt(draft, value).splat(scalar, type);
  });
}

void useLoad(const Snapshot &base, Edits &edits) {
  addReplacements(base, edits, 2, [](Draft &draft, Value value, unsigned alternative) -> Value {
    Type type = value.getType();
    if (!isInKernel(draft.base, value) || !holdsNumbers(value) || !value.getDefiningOp() ||
        !isa<RankedTensorType>(type) || tt::elementOf(type).isInteger(1))
      return {};
    Rewriting build = buildAt(draft, value);
    Type pointers = cast<RankedTensorType>(type).clone(pointerTo(type));
    Value from = alternative == 0 ? build.splat(basePointerFor(draft, value, pointerTo(type)), type)
                                  : varying(draft, build, value, pointers, 1);
    return from ? build.load(from, {}, {}) : from;
  });
}

void useConstant(const Snapshot &base, Edits &edits) {
  addReplacements(base, edits, 2, [](Draft &draft, Value value, unsigned number) -> Value {
    if (!holdsNumbers(value))
      return {};
    Rewriting build = buildAt(draft, value);
    return smallNumber(build, value.getType(), number);
  });
}

void useVaryingValue(const Snapshot &base, Edits &edits) {
  addReplacements(base, edits, 3, [](Draft &draft, Value value, unsigned way) -> Value {
    if (!isInKernel(draft.base, value) || !isPlain(value.getType()))
      return {};
    Rewriting build = buildAt(draft, value);
    return varying(draft, build, value, value.getType(), way);
  });
}

void useSeenValues(const Snapshot &base, Edits &edits) {
  addReplacements(base, edits, 3, seenValue);
}

} // namespace tilecheck::reduce
