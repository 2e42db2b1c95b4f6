#include "ir/downgrade/GpuOps.h"

#include "ir/dialect/GpuTypes.h"
#include "ir/dialect/Layout.h"
#include "ir/dialect/Rewriting.h"
#include "ir/downgrade/Downgrade.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tilecheck {
namespace {

/// Names with spaces between them. One that ends in `*` stands for all that start so.
struct Dated {
  StringLiteral names;
  Releases releases;
};

/// The first entry that has an op's name counts.
constexpr Dated opDates[] = {
    {"ttg.inline_asm ttng.clc_try_cancel_sync amdg.scaled_downcast_*", {{3, 9}}},
    {"ttg.local_atomic_scatter_rmw ttng.async_shared_store ttng.clc_* ttng.cluster_barrier "
     "ttng.packed_arith amdg.update_tensor_descriptor",
     {{3, 8}}},
    {"ttg.warp_id ttg.local_gather ttg.local_scatter ttng.fence_mbarrier_init_release_cluster "
     "amdg.async_copy_local_to_global amdg.async_tdm_gather amdg.async_tdm_scatter "
     "amdg.async_tdm_intrinsic_wait amdg.cluster_barrier_* amdg.tdm_prefetch",
     {{3, 7}}},
    {"nvws.aref.buffer amdg.async_* amdg.memory_counter_wait amdg.scaled_upcast_* "
     "amdg.init_barrier amdg.wait_barrier amdg.arrive_barrier",
     {{3, 6}}},
    {"ttng.async_copy_mbarrier_arrive ttng.tc_gen5_commit nvws.descriptor_* nvws.warp_group.yield "
     "amdg.buffer_atomic_cas amdg.local_load_packed_tranposed gluon.set_auto_layout",
     {{3, 5}}},
    {"ttg.memdesc_reshape ttg.memdesc_reinterpret ttg.predicate_stage ttg.mask ttng.arrive_barrier "
     "ttng.async_tma_reduce ttng.tmem_subslice nvws.* amdg.concat amdg.in_thread_transpose",
     {{3, 4}}},
    {"ttg.fp4_to_fp ttg.global_scratch_alloc ttg.warp_specialize ttng.async_tma_gather "
     "ttng.async_tma_scatter ttng.tc_gen5_* ttng.tmem_* amdg.buffer_atomic_rmw "
     "amdg.buffer_load_to_local amdg.cond_barrier amdg.extract_slice",
     {{3, 3}}},
    {"amdg.buffer_* ttng.tensormap_*", {{3, 2}}},
    {"amdg.upcast_mxfp amdg.instruction_sched_hint", {{3, 2}, {3, 7}}},
    {"ttng.tensor_desc_to_tma_ptr", {{3, 3}, {3, 3}}},
    {"ttng.cluster_arrive ttng.cluster_wait", {{3, 0}, {3, 8}}}};

/// Attributes that change what an op does. Triton accepts and ignores those that it does not know.
struct DatedAttribute {
  StringLiteral ops;
  StringLiteral name;
  Release first;
};

constexpr DatedAttribute attributeDates[] = {
    {"ttng.async_tma_copy_global_to_local ttng.tc_gen5_mma", "multicast", {3, 7}},
    {"ttng.async_tma_gather ttng.tc_gen5_mma_scaled", "multicast", {3, 8}},
    {"ttng.tc_gen5_mma_scaled", "two_ctas", {3, 8}},
    {"ttng.tc_gen5_mma", "is_unsigned", {3, 8}},
    {"ttng.tmem_load", "redOp", {3, 7}},
    {"ttng.arrive_barrier ttng.barrier_expect", "fromCTA", {3, 9}},
    {"ttng.arrive_barrier", "multicastCTA", {3, 9}},
    {"ttng.tmem_subslice", "dim", {3, 9}}};

bool isAmong(Operation *op, StringRef names) {
  return llvm::any_of(llvm::split(names, ' '), [&](StringRef name) {
    return name.consume_back("*") ? nameOf(op).starts_with(name) : nameOf(op) == name;
  });
}

int32_t segmentSize(Operation *op, int index) {
  ArrayRef<int32_t> sizes = op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes");
  return sizes[index < 0 ? sizes.size() + index : index];
}

bool hasToken(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ttg::AsyncTokenType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<ttg::AsyncTokenType>);
}

/// The optional operands or results that `op` has, and the releases that have them.
SmallVector<std::pair<StringRef, Releases>> optionsOf(Operation *op) {
  SmallVector<std::pair<StringRef, Releases>> options;
  auto note = [&](bool isThere, StringRef what, Releases releases) {
    if (isThere)
      options.emplace_back(what, releases);
  };
  if (isAmong(op, "ttng.tmem_* ttng.tc_gen5_*"))
    note(hasToken(op), "with a token", {{3, 4}});
  if (isAmong(op, "nvws.aref.put.* nvws.aref.get.*")) {
    note(hasToken(op), "with a token", {{3, 5}});
    note(!hasToken(op), "with no token", {{3, 4}, {3, 4}});
    note(segmentSize(op, -1) == 0, "with no stage", {{3, 6}});
  } else if (nameOf(op) == "ttng.warp_group_dot") {
    note(op->getNumOperands() > 3, "that may ignore its accumulator", {{3, 2}});
  } else if (nameOf(op) == "ttng.wait_barrier") {
    note(segmentSize(op, 2) > 0, "with a predicate", {{3, 3}});
    note(segmentSize(op, 3) > 0, "with `deps`", {{3, 4}});
  } else if (nameOf(op) == "ttng.tc_gen5_commit") {
    note(segmentSize(op, 2) > 0, "with `descs`", {{3, 7}});
  } else if (nameOf(op) == "ttng.tmem_copy") {
    note(op->getNumOperands() > 2, "with a barrier", {{3, 3}, {3, 7}});
  } else if (nameOf(op) == "ttng.async_tma_copy_global_to_local") {
    note(isa<ttng::Im2ColDescriptorType>(op->getOperand(0).getType()), "for im2col", {{3, 7}});
  }
  return options;
}

/// Up to Triton 3.4, AMD's scheduler kept notes on ops, in attributes that no longer parse.
void dropInstructionCounts(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrDictionary()) {
    auto note = dyn_cast<OpaqueAttr>(attribute.getValue());
    if (note && note.getDialectNamespace() == "amdg" &&
        (note.getAttrData().starts_with("OpIdx<") ||
         note.getAttrData().starts_with("InstCounter<")))
      op->removeDiscardableAttr(attribute.getName());
  }
}

/// Triton 3.9 lets two ops change a layout where no element has to move for that. Earlier releases
/// have other ops for it.
void spellOutLayoutChange(Operation *op) {
  auto from = cast<RankedTensorType>(op->getOperand(0).getType());
  auto to = cast<RankedTensorType>(op->getResult(0).getType());
  if (from.getEncoding() == to.getEncoding() || !from.getEncoding() || !to.getEncoding())
    return;
  Rewriting build(op);
  if (nameOf(op) == "tt.broadcast")
    return op->setOperand(0, build.makeValue("ttg.convert_layout", op->getOperand(0),
                                             from.cloneWithEncoding(to.getEncoding())));
  std::optional<ttg::Layout> slice = ttg::Layout::of(from.getEncoding());
  if (!slice || slice->fields.get("parent") != to.getEncoding() || !op->getAttr("efficient_layout"))
    return;
  int64_t axis = slice->integer("dim").value_or(-1);
  if (axis < 0 || axis > from.getRank())
    return;
  SmallVector<int64_t> shape(from.getShape());
  shape.insert(shape.begin() + axis, 1);
  if (to.getShape() == ArrayRef(shape))
    build.replace(build.makeValue("tt.expand_dims", op->getOperand(0), to,
                                  build.getNamedAttr("axis", build.getI32IntegerAttr(axis))));
}

class Rewriter {
public:
  explicit Rewriter(Release release) : release(release) {}

  LogicalResult rewrite(Operation *op) {
    if (release >= Release{3, 5})
      dropInstructionCounts(op);
    if (release < Release{3, 9} && isAmong(op, "tt.broadcast tt.reshape")) {
      spellOutLayoutChange(op);
      return success();
    }
    if (!op->isRegistered() || !isAmong(op, "ttg.* ttng.* nvws.* amdg.* gluon.* gpu.*"))
      return success();
    if (isAmong(op, "gpu.barrier ttg.barrier")) {
      rewriteBarrier(op);
    } else if (isNeedless(op)) {
      op->erase();
    } else if (failed(check(op))) {
      return failure();
    } else if (isAmong(op, "ttng.tc_gen5_mma*")) {
      return rewriteMma(op);
    } else if (isAmong(op, "ttng.async_tma_*") && op->getNumOperands() > 0) {
      return rewriteTma(op);
    } else {
      respell(op);
    }
    return success();
  }

  /// Last, since `rewrite` looks at the ops that this changes, and adds some.
  void finish(Operation *op) {
    if (bypassed.erase(op) && op->use_empty())
      op->erase();
    else if (nameOf(op) == "ttng.reinterpret_tensor_descriptor" && release < Release{3, 4})
      Rewriting(op).rename("tt.reinterpret_tensor_descriptor");
  }

private:
  LogicalResult refuse(Operation *op, const Twine &what = "") const {
    return lacks(op, release, "`" + nameOf(op) + (what.isTriviallyEmpty() ? "`" : "` ") + what);
  }

  /// Up to Triton 3.8 each load and store of tensor memory waited for itself.
  bool isNeedless(Operation *op) const {
    return (nameOf(op) == "ttng.tmem_wait" && release < Release{3, 9}) ||
           (nameOf(op) == "amdg.instruction_sched_hint" && release >= Release{3, 8});
  }

  LogicalResult check(Operation *op) const {
    const Dated *dated =
        llvm::find_if(opDates, [&](const Dated &entry) { return isAmong(op, entry.names); });
    if (dated != std::end(opDates) && !dated->releases.contains(release))
      return refuse(op);
    for (const DatedAttribute &attribute : attributeDates)
      if (release < attribute.first && isAmong(op, attribute.ops) && op->getAttr(attribute.name))
        return refuse(op, "with `" + attribute.name + "`");
    for (auto [what, releases] : optionsOf(op))
      if (!releases.contains(release))
        return refuse(op, what);
    return success();
  }

  /// `gpu.barrier` orders all memory, so it can stand for any other.
  void rewriteBarrier(Operation *op) const {
    constexpr int32_t local = 1;
    constexpr int32_t all = 31;
    Rewriting build(op);
    if (release >= Release{3, 7}) {
      if (nameOf(op) == "gpu.barrier")
        build.rename("ttg.barrier")->setAttr("addrSpace", build.getI32IntegerAttr(all));
    } else if (nameOf(op) == "ttg.barrier") {
      bool isLocal = op->removeAttr("addrSpace") == build.getI32IntegerAttr(local);
      build.rename(isLocal && release == Release{3, 6} ? "ttg.local_barrier" : "gpu.barrier");
    }
  }

  LogicalResult rewriteMma(Operation *op) {
    if (release >= Release{3, 5})
      return success();
    int32_t barriers = segmentSize(op, -2);
    if (op->removeAttr("is_async") && barriers == 0)
      return refuse(op, "that is asynchronous and has no barrier");
    if (release == Release{3, 4} || barriers == 0)
      return success();
    Operation *pred = op->getOperands().back().getDefiningOp();
    if (barriers > 1 || !pred || nameOf(pred) != "arith.constant" ||
        pred->getAttr("value") != Builder(op).getBoolAttr(true))
      return refuse(op, "whose barriers have predicates");
    op->eraseOperand(op->getNumOperands() - 1);
    SmallVector<int32_t> sizes(
        op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes").asArrayRef());
    sizes.back() = 0;
    op->setAttr("operandSegmentSizes", Builder(op).getDenseI32ArrayAttr(sizes));
    bypassed.insert(pred);
    return success();
  }

  /// Up to Triton 3.3 a copy takes the address of a tensor map, and a descriptor has no layout.
  /// After that it takes a descriptor with the layout of its buffer.
  LogicalResult rewriteTma(Operation *op) {
    Value descriptor = op->getOperand(0);
    RankedTensorType block = tt::blockOf(descriptor.getType());
    Operation *cast = descriptor.getDefiningOp();
    bool isCast = cast && nameOf(cast) == "ttng.reinterpret_tensor_descriptor";
    Rewriting build(op);
    if (release >= Release{3, 4}) {
      if (!isCast || block.getEncoding())
        return success();
      auto buffers = llvm::filter_to_vector(op->getOperandTypes(), llvm::IsaPred<ttg::MemDescType>);
      block = block.cloneWithEncoding(llvm::cast<ttg::MemDescType>(buffers.back()).getLayout());
      op->setOperand(0, build.makeValue(nameOf(cast), cast->getOperand(0),
                                        tt::DescriptorType::get(op->getContext(), block)));
    } else if (isCast && (block.getEncoding() || release < Release{3, 3})) {
      op->setOperand(0, cast->getOperand(0));
    } else if (release == Release{3, 3}) {
      constexpr int globalSpace = 1;
      Type address = tt::PointerType::get(op->getContext(), build.getI8Type(), globalSpace);
      op->setOperand(0, build.makeValue("ttng.tensor_desc_to_tma_ptr", descriptor, address));
    } else {
      return refuse(op, "on a descriptor");
    }
    if (isCast)
      bypassed.insert(cast);
    return success();
  }

  /// An op that gets a name that we do not have is printed in generic form, which Triton reads too.
  void respell(Operation *op) const {
    StringRef name = nameOf(op);
    Rewriting build(op);
    if (name == "ttng.tmem_subslice" && release < Release{3, 9}) {
      op->setAttr("N", op->removeAttr("offset"));
    } else if (name == "ttng.cluster_arrive" && !op->getAttr("relaxed")) {
      op->setAttr("relaxed", build.getBoolAttr(false));
    } else if (name == "amdg.local_load_packed_tranposed" && release >= Release{3, 9}) {
      build.rename("amdg.local_load_packed_transposed");
    } else if (name.starts_with("ttng.tensormap_") && release < Release{3, 4}) {
      build.rename(("tt.experimental_" + name.split('.').second).str());
    } else if (name == "ttg.memdesc_trans" && release < Release{3, 3}) {
      build.rename("tt.trans");
    } else if (name == "amdg.upcast_mxfp" && release < Release{3, 3}) {
      build.rename("ttg.upcast_mxfp");
    } else if (name == "ttng.warp_group_dot_wait" && release < Release{3, 2}) {
      build.rename("ttng.dot_wait");
    } else if (name == "ttng.warp_group_dot" && release < Release{3, 2}) {
      bool isAsync = op->removeAttr("isAsync") == build.getBoolAttr(true);
      op = build.rename(isAsync ? "ttng.dot_async" : "tt.dot");
      op->removeAttr("isAsync");
      // Neither had a default, and our printer leaves defaults out.
      for (StringRef required : {"inputPrecision", "maxNumImpreciseAcc"})
        if (isAsync)
          op->setDiscardableAttr(("old." + required).str(), op->removeAttr(required));
    }
  }

  Release release;
  /// Ops that have lost a user, and go if it was their last.
  llvm::DenseSet<Operation *> bypassed;
};

} // namespace

LogicalResult rewriteGpuOpsFor(ModuleOp module, Release release) {
  Rewriter rewriter(release);
  if (module.walk([&](Operation *op) { return WalkResult(rewriter.rewrite(op)); }).wasInterrupted())
    return failure();
  module.walk([&](Operation *op) { rewriter.finish(op); });
  return success(succeeded(rewriteViewsFor(module, release)) &&
                 succeeded(rewriteLayoutsFor(module, release)));
}

} // namespace tilecheck
