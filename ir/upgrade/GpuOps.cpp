#include "ir/upgrade/GpuOps.h"

#include "ir/dialect/Layout.h"
#include "ir/dialect/Rewriting.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tilecheck {
namespace {

constexpr StringLiteral operandSizes = "operandSegmentSizes";

bool isPlain(Operation *op) { return op->getNumRegions() == 0 && op->getNumSuccessors() == 0; }

bool isSharedTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  std::optional<ttg::Layout> layout = ttg::Layout::of(tensor ? tensor.getEncoding() : nullptr);
  return layout && layout->isForSharedMemory() && tensor.hasStaticShape();
}

/// `i` for i32, `h` for i16, `p` for i1, `b` for a buffer, `t` for a token, and `x` for the rest.
char sortOf(Type type) {
  if (isa<ttg::MemDescType, ttg::AsyncTokenType>(type))
    return isa<ttg::MemDescType>(type) ? 'b' : 't';
  if (type.isInteger(32) || type.isInteger(16))
    return type.isInteger(32) ? 'i' : 'h';
  return type.isInteger(1) ? 'p' : 'x';
}

SmallVector<int32_t> sizesIn(Operation *op, StringRef name) {
  return SmallVector<int32_t>(op->getAttrOfType<DenseI32ArrayAttr>(name).asArrayRef());
}

/// Generic form has no sizes of segments if the op had at most one segment that could be empty.
/// `sorts` has a letter for each segment; a capital stands for any number of values.
void restoreSizes(Operation *op, StringRef name, TypeRange types, StringRef sorts) {
  if (llvm::any_of(sizesIn(op, name), [](int32_t size) { return size != 0; }))
    return;
  SmallVector<int32_t> sizes;
  for (char sort : sorts) {
    int32_t &size = sizes.emplace_back(0);
    for (; !types.empty() && sortOf(types.front()) == llvm::toLower(sort) &&
           (size == 0 || llvm::isUpper(sort));
         types = types.drop_front())
      ++size;
  }
  op->setAttr(name, Builder(op).getDenseI32ArrayAttr(sizes));
}

void restoreSizes(Operation *op) {
  static const llvm::StringMap<StringRef> operands{
      {"ttng.wait_barrier", "bipB"},
      {"ttng.async_tma_copy_global_to_local", "xIHbbp"},
      {"ttng.tc_gen5_mma", "bbbtppBP"},
      {"ttng.tc_gen5_mma_scaled", "bbbtbbppBP"},
      {"ttng.tc_gen5_commit", "bpB"},
      {"nvws.aref.put.enter", "xii"},
      {"nvws.aref.get.enter", "xii"},
      {"nvws.aref.put.exit", "xti"},
      {"nvws.aref.get.exit", "xti"},
      {"amdg.buffer_store", "xxxix"},
      {"amdg.async_tdm_copy_local_to_global", "xIbb"},
      {"amdg.async_tdm_gather", "xxibib"}};
  StringRef name = nameOf(op);
  if (StringRef sorts = operands.lookup(name); !sorts.empty())
    restoreSizes(op, operandSizes, op->getOperandTypes(), sorts);
  else if (name == "ttng.tmem_load")
    restoreSizes(op, "resultSegmentSizes", op->getResultTypes(), "xtx");
}

/// The compute capability was the only word on the target, and AMD's backend wrote one too.
void upgradeModule(Operation *op) {
  auto capability = dyn_cast_if_present<IntegerAttr>(op->removeAttr("ttg.compute-capability"));
  auto threads = op->getAttrOfType<IntegerAttr>("ttg.threads-per-warp");
  if (capability && (!threads || threads.getValue() == 32))
    setDefault(
        op, "ttg.target",
        Builder(op).getStringAttr("cuda:" + llvm::toString(capability.getValue(), 10, false)));
}

void upgradeLocalBarrier(Operation *op) {
  constexpr int32_t local = 1;
  if (!isPlain(op))
    return;
  Rewriting build(op);
  build.rename("ttg.barrier")->setAttr("addrSpace", build.getI32IntegerAttr(local));
}

/// Since Triton 3.7, generic form has the captures on the op that holds the partitions.
void upgradePartitions(Operation *op) {
  Operation *parent = op->getParentOp();
  if (nameOf(parent) != "ttg.warp_specialize" || parent->getNumOperands() != 0)
    return;
  parent->setOperands(op->getOperands());
  op->setOperands({});
}

void upgradeDotAsync(Operation *op) {
  if (!isPlain(op))
    return;
  Rewriting build(op);
  build.rename("ttng.warp_group_dot")->setAttr("isAsync", build.getBoolAttr(true));
}

/// Up to Triton 3.4 a product was asynchronous if it had a barrier, and up to 3.3 that barrier had
/// no predicate. The barriers and their predicates are the last two segments.
void upgradeMma(Operation *op) {
  SmallVector<int32_t> sizes = sizesIn(op, operandSizes);
  int32_t barriers = sizes[sizes.size() - 2];
  Rewriting build(op);
  if (barriers > 0)
    op->setAttr("is_async", build.getUnitAttr());
  if (barriers == 1 && sizes.back() == 0) {
    op->insertOperands(op->getNumOperands(),
                       build.constant(build.getI1Type(), build.getBoolAttr(true)));
    sizes.back() = 1;
    op->setAttr(operandSizes, build.getDenseI32ArrayAttr(sizes));
  }
}

void upgradeTmemSubslice(Operation *op) {
  if (Attribute column = op->removeAttr("N"))
    op->setAttr("offset", column);
}

/// Up to Triton 3.3 a copy took the address of a tensor map. Its block is the copy's last buffer,
/// or one row of it.
void upgradeTma(Operation *op) {
  if (op->getNumOperands() < 2 || !tt::isAddress(op->getOperand(0).getType()))
    return;
  Value map = op->getOperand(0);
  Operation *cast = map.getDefiningOp();
  if (cast && nameOf(cast) == "ttng.tensor_desc_to_tma_ptr" && cast->getNumOperands() == 1)
    return op->setOperand(0, cast->getOperand(0));

  auto buffers = llvm::filter_to_vector(op->getOperandTypes(), llvm::IsaPred<ttg::MemDescType>);
  if (buffers.empty())
    return;
  auto buffer = llvm::cast<ttg::MemDescType>(buffers.back());
  SmallVector<int64_t> shape(buffer.getShape());
  if (shape.empty())
    return;
  if (isa<RankedTensorType>(op->getOperand(1).getType()))
    shape.front() = 1;
  auto block = RankedTensorType::get(shape, buffer.getElementType(), buffer.getLayout());
  op->setOperand(0, Rewriting(op).makeValue("ttng.reinterpret_tensor_descriptor", map,
                                            tt::DescriptorType::get(op->getContext(), block)));
}

/// Whether `tensor` and its transposes go only into products and changes of layout.
bool isOnlyRead(Value tensor) {
  SmallVector<Operation *> users(tensor.getUsers());
  llvm::SmallPtrSet<Operation *, 4> seen;
  while (!users.empty()) {
    Operation *user = users.pop_back_val();
    if (!isPlain(user) || user->getNumResults() != 1)
      return false;
    bool isShared = isSharedTensor(user->getResult(0).getType());
    if (nameOf(user) == "tt.trans" && isShared) {
      if (seen.insert(user).second)
        llvm::append_range(users, user->getUsers());
    } else if (isShared || (nameOf(user) != "tt.dot" && nameOf(user) != "ttg.convert_layout")) {
      return false;
    }
  }
  return true;
}

/// Up to Triton 2.3 a buffer was a tensor, and changes of layout filled and read it. Users come
/// after what they use, so each finds its operand already a buffer.
void upgradeSharedTensor(Operation *op) {
  if (!isPlain(op) || op->getNumOperands() == 0 || op->getNumResults() != 1)
    return;
  bool readsBuffer = llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ttg::MemDescType>);
  Value result = op->getResult(0);
  bool isConversion = nameOf(op) == "ttg.convert_layout";
  if (nameOf(op) == "tt.dot") {
    if (readsBuffer)
      Rewriting(op).rename("ttng.warp_group_dot");
  } else if (!isSharedTensor(result.getType())) {
    if (readsBuffer && isConversion)
      Rewriting(op).rename("ttg.local_load");
  } else if (isConversion ? isOnlyRead(result) : readsBuffer) {
    auto tensor = cast<RankedTensorType>(result.getType());
    MLIRContext *context = op->getContext();
    result.setType(ttg::MemDescType::get(context, tensor.getShape(), tensor.getElementType(),
                                         tensor.getEncoding(), ttg::SharedMemoryAttr::get(context),
                                         /*isMutable=*/false, tensor.getShape()));
    Rewriting(op).rename(isConversion ? "ttg.local_alloc" : "ttg.memdesc_trans");
  }
}

void upgradeUpcast(Operation *op) { setDefault(op, "fastMath", Builder(op).getBoolAttr(false)); }

void upgrade(Operation *op) {
  static const llvm::StringMap<void (*)(Operation *)> rules{
      {"builtin.module", upgradeModule},
      {"tt.dot", upgradeSharedTensor},
      {"tt.trans", upgradeSharedTensor},
      {"ttg.convert_layout", upgradeSharedTensor},
      {"ttg.local_barrier", upgradeLocalBarrier},
      {"ttg.warp_specialize.partitions", upgradePartitions},
      {"ttng.dot_async", upgradeDotAsync},
      {"ttng.tc_gen5_mma", upgradeMma},
      {"ttng.tc_gen5_mma_scaled", upgradeMma},
      {"ttng.tmem_subslice", upgradeTmemSubslice},
      {"ttng.async_tma_copy_global_to_local", upgradeTma},
      {"ttng.async_tma_copy_local_to_global", upgradeTma},
      {"ttng.async_tma_reduce", upgradeTma},
      {"ttng.async_tma_gather", upgradeTma},
      {"ttng.async_tma_scatter", upgradeTma},
      {"amdg.upcast_mxfp", upgradeUpcast}};
  restoreSizes(op);
  if (auto rule = rules.lookup(nameOf(op)))
    rule(op);
}

} // namespace

void upgradeGpuOps(ModuleOp module) {
  module.walk(upgrade);
  module.walk([](Operation *op) {
    if (nameOf(op) == "ttng.tensor_desc_to_tma_ptr" && op->use_empty())
      op->erase();
  });
}

} // namespace tilecheck
