#include "interp/lower/Lowering.h"

#include "interp/lower/Outliner.h"
#include "interp/lower/Window.h"
#include "interp/lower/onchip/Buffers.h"
#include "interp/lower/onchip/Im2Col.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/ChannelOps.h"
#include "ir/dialect/GpuOps.h"
#include "ir/text/Limits.h"
#include "support/Text.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

static_assert(limits::tensorRank <= maxRank && limits::tensorElements <= maxLanes,
              "the reader is what keeps tiles within the engine's limits");

std::optional<Scalar> findInteger(IntegerType type) {
  for (Scalar scalar : {Scalar::I1, Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64})
    if (type.isSignless() && type.getWidth() == bitWidth(scalar))
      return scalar;
  return std::nullopt;
}

bool isSupportedLane(Type type) {
  if (auto pointer = dyn_cast<tt::PointerType>(type))
    return isSupportedLane(pointer.getPointee());
  return !isa<ShapedType>(type) && findScalar(type);
}

bool isSupportedBuffer(ttg::MemDescType buffer) {
  // A buffer with several stages may be larger than any tensor.
  constexpr size_t maxElements = 4 * maxLanes;
  size_t count = 1;
  for (int64_t size : buffer.getShape())
    count = llvm::SaturatingMultiply<size_t>(count, size);
  return count > 0 && count <= maxElements && buffer.getRank() <= maxRank &&
         isSupportedLane(buffer.getElementType());
}

/// The slots of a channel, which are held as a view of their barriers.
bool isSlots(Type type) {
  return isa<RankedTensorType>(type) && isa<nvws::TokenType>(tt::elementOf(type));
}

/// To any other op they would be a tensor.
bool misusesSlots(Operation *op) {
  return (llvm::any_of(op->getOperandTypes(), isSlots) ||
          llvm::any_of(op->getResultTypes(), isSlots)) &&
         op->getName().getDialectNamespace() != "nvws" && !isa<ttg::WarpSpecializeOp>(op);
}

bool isResponse(Type type) { return type.isSignlessInteger(128); }

/// Besides the ops of launch control, only those that pass values on can take a response.
bool misusesResponse(Operation *op) {
  return (llvm::any_of(op->getOperandTypes(), isResponse) ||
          llvm::any_of(op->getResultTypes(), isResponse)) &&
         !op->getName().getStringRef().starts_with("ttng.clc_") &&
         !isa<scf::IfOp, scf::WhileOp, tt::CallOp, ttg::WarpSpecializeOp, arith::SelectOp,
              ub::PoisonOp>(op) &&
         !(isa<scf::ForOp>(op) && !isResponse(op->getOperand(0).getType()));
}

bool isOnChip(Type type) {
  return isa<ttg::MemDescType, ttg::AsyncTokenType>(type) || isSlots(type) || isResponse(type);
}

bool isSupported(Type type) {
  if (auto buffer = dyn_cast<ttg::MemDescType>(type))
    return isSupportedBuffer(buffer);
  if (isOnChip(type))
    return true;
  if (auto im2col = dyn_cast<ttng::Im2ColDescriptorType>(type))
    return im2col.getBlock().getRank() == 2 &&
           isSupported(tt::DescriptorType::get(type.getContext(), im2col.getBlock()));
  if (RankedTensorType block = tt::blockOf(type)) {
    Type element = tt::withoutSign(block.getElementType());
    return block.getRank() > 0 && element.isIntOrFloat() && isSupportedLane(element);
  }
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.getRank() > 0 && isSupportedLane(tensor.getElementType());
  return isSupportedLane(type);
}

/// Whether a value takes several registers.
bool hasParts(Type type) { return tt::blockOf(type) || isa<ttng::Im2ColDescriptorType>(type); }

std::vector<TileType> partTypesOf(Type type) {
  if (isa<ttng::Im2ColDescriptorType>(type))
    return im2colTypes();
  RankedTensorType block = tt::blockOf(type);
  if (!block)
    return {tileTypeOf(type)};
  return isa<tt::DescriptorType>(type) ? Window::descriptorTypes(block.getRank())
                                       : Window::blockPointerTypes(block.getRank());
}

bool isTile(Type type) { return isa<ShapedType>(type) || hasParts(type) || isOnChip(type); }

/// Whether `op` makes or takes a tensor, and can be set aside in a body.
bool isTileArithmetic(Operation *op) {
  bool isPure = isa<tt::SplatOp, tt::UnsplatOp, tt::BroadcastOp, tt::ExpandDimsOp, tt::FpToFpOp,
                    tt::MakeRangeOp, tt::ReshapeOp, tt::JoinOp, tt::SplitOp, tt::BitcastOp,
                    ttg::ConvertLayoutOp, gluon::SetAutoLayoutOp, ttng::PackedArithOp>(op) ||
                isa<arith::ArithDialect>(op->getDialect());
  return isPure && (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
                    llvm::any_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>));
}

constexpr const char *tensorInBody = "use of a tensor in the body of a reduce, scan or map";

/// Triton never sets these. They would make results legal that the oracle knows nothing of.
bool hasFastMath(Operation *op) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  arith::FastMathFlagsAttr flags = flagged ? flagged.getFastMathFlagsAttr() : nullptr;
  return flags && bitEnumContainsAny(flags.getValue(), ~arith::FastMathFlags::contract);
}

/// Shortens each group to its dimension. False if the groups do not tile it.
bool fitGroups(std::vector<int64_t> &groups, const Shape &shape) {
  for (size_t axis = 0; axis < groups.size(); ++axis) {
    int64_t size = shape.empty() ? 1 : shape[axis];
    groups[axis] = std::min(groups[axis], size);
    if (size % groups[axis] != 0)
      return false;
  }
  return true;
}

Ordering orderingOf(Operation *op, std::optional<Release> writer) {
  constexpr Release firstWithBarriers{3, 9};
  auto order = op->getAttrOfType<tt::OrderingAttr>("sem");
  if (!order)
    return {};
  auto attribute = op->getAttrOfType<tt::ScopeAttr>("scope");
  tt::Scope scope = attribute ? attribute.getValue() : tt::Scope::GPU;
  bool hasBoth = order.getValue() == tt::Ordering::AcquireRelease;
  return {.acquires = hasBoth || order.getValue() == tt::Ordering::Acquire,
          .releases = hasBoth || order.getValue() == tt::Ordering::Release,
          .scope = scope == tt::Scope::CTA   ? Ordering::Scope::Cta
                   : scope == tt::Scope::GPU ? Ordering::Scope::Gpu
                                             : Ordering::Scope::System,
          .hasBarriers = writer >= firstWithBarriers};
}

} // namespace

std::optional<Scalar> findScalar(Type type) {
  return TypeSwitch<Type, std::optional<Scalar>>(tt::elementOf(type))
      .Case(findInteger)
      .Case<IndexType, tt::PointerType>([](auto) { return Scalar::I64; })
      .Case([](Float8E4M3FNType) { return Scalar::F8E4M3FN; })
      .Case([](Float8E5M2Type) { return Scalar::F8E5M2; })
      .Case([](Float8E4M3FNUZType) { return Scalar::F8E4M3FNUZ; })
      .Case([](Float8E5M2FNUZType) { return Scalar::F8E5M2FNUZ; })
      .Case([](Float16Type) { return Scalar::F16; })
      .Case([](BFloat16Type) { return Scalar::BF16; })
      .Case([](Float32Type) { return Scalar::F32; })
      .Case([](Float64Type) { return Scalar::F64; })
      .Default([](Type) { return std::nullopt; });
}

Scalar scalarOf(Type type) { return findScalar(type).value(); }

TileType tileTypeOf(Type type) {
  if (isResponse(type))
    return responseType();
  if (isOnChip(type))
    return isa<ttg::AsyncTokenType>(type) ? numbers(Scalar::I64) : viewType();
  return {scalarOf(type), tt::isAddress(tt::elementOf(type)), tt::shapeOf(type).vec()};
}

Scalar pointeeOf(Type type) {
  if (RankedTensorType block = tt::blockOf(type))
    return scalarOf(tt::withoutSign(block.getElementType()));
  return scalarOf(tt::pointeesOf(type));
}

std::vector<int64_t> readHint(DictionaryAttr attributes, StringRef name, size_t count) {
  mlir::Attribute hint = attributes ? attributes.get(name) : nullptr;
  std::vector<int64_t> values;
  auto append = [&](const APInt &value) { values.push_back(value.trySExtValue().value_or(0)); };
  if (auto number = dyn_cast_if_present<IntegerAttr>(hint)) {
    while (values.size() < count)
      append(number.getValue());
  } else if (auto list = dyn_cast_if_present<DenseIntElementsAttr>(hint)) {
    if (static_cast<size_t>(list.size()) == count)
      llvm::for_each(list, append);
  }
  if (llvm::any_of(values, [](int64_t value) { return value < 1; }))
    values.clear();
  return values;
}

void Rules::addDirect(StringRef name, Opcode opcode) {
  byName[name] = [opcode](Lowering &lowering, Operation *op) {
    return lowering.direct(op, opcode);
  };
}

const Rules::Rule *Rules::find(Operation *op) const {
  if (!op->isRegistered())
    return nullptr;
  auto rule = byName.find(op->getName().getStringRef());
  if (rule == byName.end())
    rule = byName.find(op->getName().getDialectNamespace());
  return rule == byName.end() ? nullptr : &rule->second;
}

Lowering::Lowering(const Module &module) : module(module) {
  addElementwiseRules(rules);
  addTileRules(rules);
  addMemoryRules(rules);
  addDescriptorRules(rules);
  addAmdRules(rules);
  addUpcastRules(rules);
  addControlRules(rules);
  addBufferRules(rules);
  addViewRules(rules);
  addIndexedRules(rules);
  addLaunchControlRules(rules);
  addPackedRules(rules);
  addThreadRules(rules);
  addCopyRules(rules);
  addBarrierRules(rules);
  addTmaRules(rules);
  addProductRules(rules);
  addPartitionRules(rules);
  addChannelRules(rules);
}

Status Lowering::lowerBlock(Block &block) {
  if (outliner)
    outliner->beginBlock(block);
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::IsTerminator>())
      TILECHECK_TRY(lowerOp(&op));
  if (outliner)
    outliner->endBlock(block);
  return {};
}

Status Lowering::lowerOp(Operation *op) {
  const Rules::Rule *rule = rules.find(op);
  if (!rule)
    return unsupported(op, concat("op `", op->getName().getStringRef().str(), "`"));
  if (hasFastMath(op))
    return unsupported(op, "`fastmath` flags");
  if (misusesSlots(op))
    return unsupported(op, "use of `!nvws.token` outside the ops of its channel");
  if (misusesResponse(op))
    return unsupported(op, "type `i128`");
  // The rule for a channel checks its buffers, and nothing can pass a channel on.
  if (!isa<nvws::ArefCreateOp>(op))
    for (Type type : op->getResultTypes())
      TILECHECK_TRY(checkType(op, type));
  if (isInBody && isTileArithmetic(op))
    return lowerTileInBody(*rule, op);
  if (!isa<tt::CallOp>(op))
    TILECHECK_TRY(checkFitsBody(op));

  enter(op);
  uint32_t own = site;
  if (outliner)
    outliner->beginOp(op);
  writeScratch(*this, op);
  TILECHECK_TRY((*rule)(*this, op));
  site = own;
  lowerHints(op);
  if (outliner)
    outliner->endOp(op);
  return {};
}

Status Lowering::lowerTileInBody(const Rules::Rule &rule, Operation *op) {
  enter(op);
  Label first = nextLabel();
  TILECHECK_TRY(rule(*this, op));
  bodyTiles.setAside(*this, first);
  for (Value result : op->getResults()) {
    if (isTile(result.getType()))
      continue;
    std::optional<Register> scalar = bodyTiles.compute(*this, (*this)[result]);
    if (!scalar)
      return unsupported(op, tensorInBody);
    bind(result, *scalar);
  }
  return {};
}

void Lowering::lowerHints(Operation *op) {
  DictionaryAttr attributes = op->getRawDictionaryAttrs();
  if (attributes.empty() || op->getNumResults() != 1)
    return;
  Value value = op->getResult(0);
  if (hasParts(value.getType()) || isOnChip(value.getType()) ||
      (isInBody && isTile(value.getType())))
    return;
  TileType type = tileTypeOf(value.getType());
  size_t count = std::max<size_t>(type.shape.size(), 1);
  Promise promise{readHint(attributes, "tt.divisibility", count),
                  readHint(attributes, "tt.contiguity", count),
                  readHint(attributes, "tt.constancy", count),
                  type.isPointer ? byteWidth(pointeeOf(value.getType())) : 1};
  if (promise.divisibility.empty() && promise.contiguity.empty() && promise.constancy.empty())
    return;
  if (!isFloat(type.element) && fitGroups(promise.contiguity, type.shape) &&
      fitGroups(promise.constancy, type.shape))
    bind(value, compute(Opcode::Hint, (*this)[value], type, std::move(promise)));
}

void Lowering::enter(Operation *op) {
  auto [known, isNew] = origins.try_emplace(op->getLoc());
  if (isNew)
    known->second = originOf(op->getLoc());
  const Origin &origin = known->second;

  Site next{op->getName().getStringRef().str(), {}, {}, module.placeOf(op), origin.variable};
  if (!origin.lines.empty()) {
    next.source = origin.lines.front();
    next.callers.assign(origin.lines.begin() + 1, origin.lines.end());
  }
  if (!calls.empty()) {
    const Site &call = plan.sites[calls.back()];
    if (origin.isInLibrary() && next.source.empty()) {
      next.source = call.source;
      next.variable = call.variable;
    } else {
      next.callers.push_back(call.place());
    }
    llvm::append_range(next.callers, call.callers);
    next.callers.resize(std::min(next.callers.size(), maxCallers));
  }
  if (next.source.empty())
    next.source = origin.libraryLine;
  if (next.variable.empty() && isa<tt::StoreOp, tt::AtomicRMWOp>(op))
    next.variable = variableOf(op->getOperand(1));
  next.ordering = orderingOf(op, writer);
  site = static_cast<uint32_t>(plan.sites.size());
  plan.sites.push_back(std::move(next));
}

Status Lowering::checkType(Operation *op, Type type) const {
  if (isSupported(type))
    return {};
  std::string name;
  llvm::raw_string_ostream(name) << type;
  return unsupported(op, concat("type `", name, "`"));
}

Status Lowering::checkFitsBody(Operation *op) const {
  if (isInBody &&
      (llvm::any_of(op->getOperandTypes(), isTile) || llvm::any_of(op->getResultTypes(), isTile)))
    return unsupported(op, tensorInBody);
  if (isInBody && llvm::is_contained({"ttng", "nvws"}, op->getName().getDialectNamespace()))
    return unsupported(op, "use of asynchronous work in the body of a reduce, scan or map");
  return {};
}

Failure Lowering::unsupported(Operation *op, std::string_view what) const {
  return module.failureAt(op, Failure::Kind::Inconclusive, concat("unsupported ", what));
}

Status Lowering::expect(bool holds, Operation *op, std::string_view what) const {
  if (holds)
    return {};
  return module.failureAt(op,
                          module.isOfFork() ? Failure::Kind::Inconclusive : Failure::Kind::Error,
                          concat("'", op->getName().getStringRef().str(), "' op ", what));
}

Registers Lowering::partsOf(ValueRange values) const {
  Registers parts;
  for (Value value : values)
    parts.append(bound.at(value));
  return parts;
}

Registers Lowering::newRegisters(TypeRange types) {
  Registers parts;
  for (Type type : types)
    for (TileType &part : partTypesOf(type))
      parts.push_back(newRegister(std::move(part)));
  return parts;
}

void Lowering::bind(ValueRange values, RegisterList parts) {
  for (Value value : values) {
    size_t count = hasParts(value.getType()) ? partTypesOf(value.getType()).size() : 1;
    bound[value] = Registers(parts.take_front(count));
    parts = parts.drop_front(count);
  }
}

Registers Lowering::define(ValueRange values) {
  Registers parts = newRegisters(values.getTypes());
  bind(values, parts);
  return parts;
}

Status Lowering::direct(Operation *op, Opcode opcode, Attribute attribute) {
  emit(opcode, partsOf(op->getOperands()), define(op->getResults()), std::move(attribute));
  return {};
}

} // namespace tilecheck::lower
