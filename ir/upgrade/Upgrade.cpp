#include "ir/upgrade/Upgrade.h"

#include "ir/dialect/Ops.h"
#include "ir/dialect/Rewriting.h"
#include "ir/upgrade/Meanings.h"

using namespace mlir;

namespace tilecheck {
namespace {

/// `"prefix" %a, %b {attributes} : types -> type` covers them all, as any part may be missing.
ParseResult parseRetiredOp(OpAsmParser &parser, OperationState &result) {
  std::string prefix;
  if (succeeded(parser.parseOptionalString(&prefix)))
    result.addAttribute("prefix", parser.getBuilder().getStringAttr(prefix));
  SMLoc start = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  if (parser.parseOperandList(operands) || parser.parseOptionalAttrDict(result.attributes))
    return failure();
  if (failed(parser.parseOptionalColon()))
    return operands.empty() ? success() : parser.parseColon();
  SmallVector<Type> types;
  bool isBracketed = succeeded(parser.parseOptionalLParen());
  if (parser.parseTypeList(types) || (isBracketed && parser.parseRParen()) ||
      parser.parseOptionalArrowTypeList(result.types))
    return failure();
  if (types.size() == 1)
    types.assign(operands.size(), Type(types.front()));
  return parser.resolveOperands(operands, types, start, result.operands);
}

class RetiredDialect : public Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RetiredDialect)

  explicit RetiredDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<RetiredDialect>()) {
    allowUnknownOperations();
  }

  static StringRef getDialectNamespace() { return "retired"; }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return parseRetiredOp;
  }
};

bool takeFlag(Operation *op, StringRef name) {
  auto flag = dyn_cast_if_present<BoolAttr>(op->removeDiscardableAttr(name));
  return flag && flag.getValue();
}

bool hasArity(Operation *op, unsigned operands, unsigned results) {
  return op->getNumOperands() == operands && op->getNumResults() == results &&
         op->getNumRegions() == 0 && op->getNumSuccessors() == 0;
}

/// Whether a value is in shared memory.
bool isBuffer(Value value) {
  Type type = value.getType();
  return !isa<RankedTensorType>(type) && type.getDialect().getNamespace() == "ttg";
}

/// The frontend of Triton 2.0 leaves the trial copy of a loop's body behind, as a block that
/// nothing leads to and that has no end.
bool isAbandoned(Block &block) {
  auto isUsedOutside = [&](Operation &op) {
    return llvm::any_of(op.getUsers(),
                        [&](Operation *user) { return !block.findAncestorOpInBlock(*user); });
  };
  return !block.isEntryBlock() && block.hasNoPredecessors() && !block.mightHaveTerminator() &&
         block.args_empty() && llvm::none_of(block, isUsedOutside);
}

void upgradeFunction(Operation *op) {
  if (Attribute type = op->removeDiscardableAttr("type"))
    setDefault(op, "function_type", type);
  for (Region &region : op->getRegions())
    for (Block &block : llvm::make_early_inc_range(region))
      if (isAbandoned(block)) {
        block.dropAllDefinedValueUses();
        block.erase();
      }
}

/// Triton also takes a tensor of rank 0 for the scalar.
void upgradeSplat(Operation *op) {
  if (!hasArity(op, 1, 1))
    return;
  auto tensor = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  if (tensor && tensor.getRank() == 0)
    op->setOperand(
        0, Rewriting(op).makeValue("tt.unsplat", op->getOperand(0), tensor.getElementType()));
}

void upgradeBroadcast(Operation *op) {
  if (!hasArity(op, 1, 1))
    return;
  Value source = op->getOperand(0);
  Type type = op->getResult(0).getType();
  Rewriting build(op);
  if (!isa<RankedTensorType>(source.getType())) {
    build.rename("tt.splat");
    return;
  }
  // A change of rank passed the verifier, but had a meaning only where it was folded away.
  Operation *maker = source.getDefiningOp();
  auto values = maker && nameOf(maker) == "arith.constant"
                    ? maker->getAttrOfType<SplatElementsAttr>("value")
                    : nullptr;
  if (values && tt::shapeOf(source.getType()).size() < tt::shapeOf(type).size() &&
      values.getElementType() == tt::elementOf(type))
    build.replace(build.makeValue("arith.constant", {}, type,
                                  {{"value", values.resizeSplat(cast<ShapedType>(type))}}));
}

void upgradeTrans(Operation *op) {
  setDefault(op, "order", Builder(op).getDenseI32ArrayAttr({1, 0}));
  if (hasArity(op, 1, 1) && isBuffer(op->getOperand(0)))
    Rewriting(op).rename("ttg.memdesc_trans");
}

void upgradeDot(Operation *op) {
  if (!hasArity(op, 3, 1))
    return;
  Rewriting build(op);
  for (auto [operand, flag] : llvm::zip(op->getOpOperands(), std::array{"transA", "transB"})) {
    auto matrix = dyn_cast<RankedTensorType>(operand.get().getType());
    if (takeFlag(op, flag) && matrix && matrix.getRank() == 2)
      operand.set(build.makeValue("tt.trans", operand.get(),
                                  matrix.clone({matrix.getDimSize(1), matrix.getDimSize(0)}),
                                  {{"order", build.getDenseI32ArrayAttr({1, 0})}}));
  }
  // Up to Triton 3.1 this op also stood for a synchronous product of warp groups.
  if (isBuffer(op->getOperand(1)))
    build.rename("ttng.warp_group_dot");
}

void upgradeScaledDot(Operation *op) {
  setDefault(op, "fastMath", Builder(op).getBoolAttr(false));
  // At first only the right operand's scale was optional, so generic form had no sizes.
  auto &sizes = cast<tt::DotScaledOp>(op).getProperties().operandSegmentSizes;
  if (sizes[0] == 0)
    sizes = {1, 1, 1, 1, op->getNumOperands() == 5 ? 1 : 0};
}

/// Before atomics had these, Triton put fences around them.
void upgradeAtomic(Operation *op) {
  setDefault(op, "sem", Rewriting(op).keyword(tt::Ordering::AcquireRelease));
  setDefault(op, "scope", Rewriting(op).keyword(tt::Scope::GPU));
}

void upgradeScan(Operation *op) { setDefault(op, "reverse", Builder(op).getBoolAttr(false)); }

void upgradeConversion(Operation *op) {
  if (!hasArity(op, 1, 1))
    return;
  auto from = dyn_cast<FloatType>(tt::elementOf(op->getOperand(0).getType()));
  auto to = dyn_cast<FloatType>(tt::elementOf(op->getResult(0).getType()));
  if (from && to && to.getWidth() < from.getWidth())
    setDefault(op, "rounding", Rewriting(op).keyword(tt::RoundingMode::RTNE));
}

/// Integers were printed as unsigned.
void upgradePrint(Operation *op) {
  Builder build(op);
  if (op->getNumOperands() == 0)
    op->removeAttr("isSigned");
  setDefault(op, "hex", build.getBoolAttr(false));
  setDefault(op, "isSigned",
             build.getDenseI32ArrayAttr(SmallVector<int32_t>(op->getNumOperands())));
}

void upgradeAssert(Operation *op) {
  for (StringRef name : {"file", "func", "line"})
    op->removeAttr(name);
  if (!hasArity(op, 1, 0))
    return;
  // The condition had to be a tensor, even in a combiner, where the interpreter has none.
  if (Operation *splat = op->getOperand(0).getDefiningOp();
      isa_and_present<tt::SplatOp>(splat) && hasArity(splat, 1, 1) &&
      isa<tt::ReduceOp, tt::ScanOp>(op->getParentOp()) && splat->getBlock() == op->getBlock() &&
      splat->isBeforeInBlock(op) && splat->hasOneUse())
    Rewriting(splat).replace(splat->getOperand(0));
  Type type = op->getOperand(0).getType();
  if (!tt::elementOf(type).isSignlessInteger() || tt::elementOf(type).isInteger(1))
    return;
  Rewriting build(op);
  constexpr int64_t notEqual = 1;
  op->setOperand(0, build.makeValue("arith.cmpi", {op->getOperand(0), build.integer(type, 0)},
                                    tt::maskFor(type),
                                    {{"predicate", build.getI64IntegerAttr(notEqual)}}));
}

/// Up to Triton 3.2 the descriptor was the address of a tensor map.
void upgradeDescriptorAccess(Operation *op) {
  ValueRange tiles = op->getNumResults() == 1 ? ValueRange(op->getResults()) : op->getOperands();
  if (op->getNumOperands() < 2 || !tt::isAddress(op->getOperand(0).getType()))
    return;
  auto tile = dyn_cast<RankedTensorType>(tiles[op->getNumResults() == 1 ? 0 : 1].getType());
  if (!tile)
    return;
  Type descriptor = tt::DescriptorType::get(op->getContext(), tile.dropEncoding());
  op->setOperand(0, Rewriting(op).makeValue("ttng.reinterpret_tensor_descriptor", op->getOperand(0),
                                            descriptor));
}

/// In Triton 2.1 `tl.maximum` and `tl.max` call libdevice, which later frontends never ask for
/// these.
void upgradeExtern(Operation *op, bool isPure) {
  static const llvm::StringMap<StringRef> extremes{
      {"__nv_fmaxf", "arith.maxnumf"}, {"__nv_fmax", "arith.maxnumf"},
      {"__nv_max", "arith.maxsi"},     {"__nv_llmax", "arith.maxsi"},
      {"__nv_umax", "arith.maxui"},    {"__nv_ullmax", "arith.maxui"},
      {"__nv_fminf", "arith.minnumf"}, {"__nv_fmin", "arith.minnumf"},
      {"__nv_min", "arith.minsi"},     {"__nv_llmin", "arith.minsi"},
      {"__nv_umin", "arith.minui"},    {"__nv_ullmin", "arith.minui"}};
  Rewriting build(op);
  auto symbol = op->getAttrOfType<StringAttr>("symbol");
  if (StringRef name = symbol ? extremes.lookup(symbol) : ""; !name.empty())
    build.replace(build.makeValue(name, op->getOperands(), op->getResult(0).getType()));
  else
    build.rename("tt.extern_elementwise")->setAttr("pure", build.getBoolAttr(isPure));
}

LogicalResult upgradeRetired(Operation *op, StringRef name) {
  if (auto properties = dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute()))
    for (NamedAttribute property : properties)
      op->setDiscardableAttr(property.getName(), property.getValue());
  if (name == "reduce")
    return upgradeReduce(op);
  Rewriting build(op);
  if (name == "view" && hasArity(op, 1, 1)) {
    build.rename("tt.reshape")->setAttr("allow_reorder", build.getUnitAttr());
  } else if (name == "printf" && hasArity(op, op->getNumOperands(), 0)) {
    upgradePrint(build.rename("tt.print"));
  } else if (name.contains("_ele") && hasArity(op, op->getNumOperands(), 1)) {
    upgradeExtern(op, /*isPure=*/!name.starts_with("impure"));
  } else if (name == "experimental_interleave" && hasArity(op, 2, 1) &&
             isa<RankedTensorType>(op->getOperand(0).getType())) {
    Value pairs = build.stack(op->getOperand(0), op->getOperand(1),
                              tt::shapeOf(op->getOperand(0).getType()).size());
    build.replace(build.makeValue("tt.reshape", pairs, op->getResult(0).getType()));
  } else {
    return op->emitError() << "`tt." << name << "` has the wrong operands or results";
  }
  return success();
}

LogicalResult upgrade(Operation *op) {
  static const llvm::StringMap<void (*)(Operation *)> rules{
      {"tt.func", upgradeFunction},
      {"tt.splat", upgradeSplat},
      {"tt.broadcast", upgradeBroadcast},
      {"tt.trans", upgradeTrans},
      {"tt.dot", upgradeDot},
      {"tt.dot_scaled", upgradeScaledDot},
      {"tt.atomic_rmw", upgradeAtomic},
      {"tt.atomic_cas", upgradeAtomic},
      {"tt.scan", upgradeScan},
      {"tt.fp_to_fp", upgradeConversion},
      {"tt.print", upgradePrint},
      {"tt.assert", upgradeAssert},
      {"tt.descriptor_load", upgradeDescriptorAccess},
      {"tt.descriptor_store", upgradeDescriptorAccess}};
  StringRef name = nameOf(op);
  if (name.consume_front("retired."))
    return upgradeRetired(op, name);
  if (name == "tt.reduce" && op->getNumRegions() == 0)
    return upgradeReduce(op);
  if (name == "builtin.module")
    op->removeAttr(oldE4M3Mark);
  else if (auto rule = rules.lookup(name))
    rule(op);
  return success();
}

} // namespace

void loadRetiredOps(MLIRContext &context) { context.loadDialect<RetiredDialect>(); }

LogicalResult upgradeOps(ModuleOp module) {
  return failure(
      module.walk([](Operation *op) { return WalkResult(upgrade(op)); }).wasInterrupted());
}

} // namespace tilecheck
