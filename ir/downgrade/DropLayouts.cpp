// Makes TTIR of TTGIR whose shared memory only ever hands one tensor from one op to another.
#include "ir/dialect/GpuTypes.h"
#include "ir/dialect/Ops.h"
#include "ir/dialect/Rewriting.h"
#include "ir/downgrade/Downgrade.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tilecheck {
namespace {

/// An op that is not registered has not been verified, so its name says nothing of its operands.
bool isOneOf(Operation *op, std::initializer_list<StringRef> names) {
  return op->isRegistered() && llvm::is_contained(names, nameOf(op));
}

bool belongsToGpuDialect(StringRef name) {
  return llvm::is_contained({"ttg", "ttng", "nvws", "amdg", "rocdl", "nvvm", "nvg", "gluon"},
                            name.split('.').first);
}

void dropEncodings(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](RankedTensorType type) { return type.dropEncoding(); });
  replacer.addReplacement([](DenseElementsAttr values) -> Attribute {
    auto type = dyn_cast<RankedTensorType>(values.getType());
    return type ? values.reshape(type.dropEncoding()) : values;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

void dropAttributes(Operation *op) {
  for (NamedAttribute attribute : llvm::to_vector(op->getDiscardableAttrs())) {
    StringRef name = attribute.getName();
    if (belongsToGpuDialect(name) || name.starts_with("loop.") || name.starts_with("allocation.") ||
        llvm::is_contained({"async_task_id", "tt.scheduled_max_stage", "tt.self_latency"}, name))
      op->removeDiscardableAttr(name);
  }
  // Such a reshape is right only in the layouts that were chosen for it, or in row-major order.
  if (op->removeAttr("efficient_layout"))
    op->removeAttr("allow_reorder");
}

/// Operand `index` of an op with optional operands, or null.
Value optionalOperand(Operation *op, size_t index) {
  ArrayRef<int32_t> sizes = op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes");
  return sizes[index] == 0 ? Value() : op->getOperand(llvm::sum_of(sizes.take_front(index)));
}

void replaceBufferOp(Operation *op) {
  Rewriting build(op);
  bool isStore = nameOf(op) == "amdg.buffer_store";
  Value offsets = op->getOperand(isStore ? 2 : 1);
  Value bases = build.splat(op->getOperand(isStore ? 1 : 0), offsets.getType());
  Value pointers = build.makeValue("tt.addptr", {bases, offsets}, bases.getType());
  Type tile = tt::pointeesOf(pointers.getType());
  NamedAttrList attributes;
  for (StringRef name : {"cache", "cachePolicy", "atomic_rmw_op", "sem", "scope"})
    if (Attribute value = op->getAttr(name))
      attributes.set(name, value);

  if (nameOf(op) == "amdg.buffer_load") {
    Value mask = optionalOperand(op, 3);
    Value other = optionalOperand(op, 4);
    // The hardware gives zero for a lane that is masked off.
    if (mask && !other && tt::elementOf(tile).isIntOrFloat())
      other = build.zero(tile);
    Value loaded = build.load(pointers, mask, mask ? other : Value());
    for (NamedAttribute attribute : attributes)
      loaded.getDefiningOp()->setAttr(attribute.getName(), attribute.getValue());
    build.replace(loaded);
  } else if (nameOf(op) == "amdg.buffer_atomic_cas") {
    build.replace(build.makeValue("tt.atomic_cas", {pointers, op->getOperand(2), op->getOperand(3)},
                                  tile, attributes));
  } else {
    SmallVector<Value> operands{pointers, op->getOperand(isStore ? 0 : 2)};
    if (Value mask = optionalOperand(op, 4))
      operands.push_back(mask);
    build.replace(build
                      .make(isStore ? "tt.store" : "tt.atomic_rmw", operands, op->getResultTypes(),
                            attributes)
                      ->getResults());
  }
}

/// With its exponent and mantissa at the bottom of an f16's exponent and the top of its mantissa,
/// an e2m1 number is 2^-14 times its value, subnormals included.
void replaceFp4Conversion(Operation *op) {
  auto bytes = cast<RankedTensorType>(op->getOperand(0).getType());
  size_t axis = op->getAttrOfType<IntegerAttr>("axis").getInt();
  if (axis >= bytes.getShape().size())
    return;
  Rewriting build(op);
  Type words = bytes.clone(build.getI16Type());
  Value both = build.makeValue("arith.extui", op->getOperand(0), words);
  auto apply = [&](StringRef name, Value value, int64_t operand) {
    return build.makeValue(name, {value, build.integer(words, operand)}, words);
  };
  SmallVector<Value> halves;
  for (Value nibble : {both, apply("arith.shrui", both, 4)}) {
    Value sign = apply("arith.shli", apply("arith.andi", nibble, 8), 12);
    Value rest = apply("arith.shli", apply("arith.andi", nibble, 7), 9);
    halves.push_back(build.makeValue("arith.ori", {sign, rest}, words));
  }
  auto result = cast<RankedTensorType>(op->getResult(0).getType());
  Value bits = build.makeValue("tt.reshape", build.stack(halves[0], halves[1], axis + 1),
                               result.clone(build.getI16Type()));
  Type singles = result.clone(build.getF32Type());
  Value small = build.makeValue(
      "arith.extf", build.makeValue("tt.bitcast", bits, result.clone(build.getF16Type())), singles);
  Value value = build.makeValue(
      "arith.mulf", {small, build.constant(singles, build.getF32FloatAttr(0x1p14F))}, singles);
  build.replace(result == singles ? value : build.makeValue("arith.truncf", value, result));
}

/// Whether an op orders only shared memory, or only guides the scheduler.
bool doesNothingInTTIR(Operation *op) {
  if (auto barrier = dyn_cast<tt::SpaceBarrierOp>(op))
    return !barrier.ordersGlobalMemory();
  return op->use_empty() &&
         llvm::is_contained({"ttg.local_barrier", "ttg.local_dealloc", "ttng.fence_async_shared",
                             "amdg.instruction_sched_hint", "rocdl.sched.barrier",
                             "rocdl.sched.group.barrier", "rocdl.s.setprio"},
                            nameOf(op));
}

void replaceRegisterOp(Operation *op) {
  if (isOneOf(op, {"ttg.convert_layout", "gluon.set_auto_layout", "amdg.in_thread_transpose",
                   "ttng.warp_group_dot_wait"}))
    Rewriting(op).replace(op->getOperands());
  else if (isOneOf(op, {"amdg.buffer_load", "amdg.buffer_store", "amdg.buffer_atomic_rmw",
                        "amdg.buffer_atomic_cas"}))
    replaceBufferOp(op);
  else if (isOneOf(op, {"ttg.fp4_to_fp"}))
    replaceFp4Conversion(op);
  else if (doesNothingInTTIR(op))
    op->erase();
}

bool isView(Operation *op) { return isOneOf(op, {"ttg.memdesc_trans", "ttg.memdesc_reshape"}); }

/// `buffer` and its views, if each of their uses but `write` is a read that comes after `write`.
SmallVector<Value> viewsOnlyReadAfter(Value buffer, Operation *write,
                                      const DominanceInfo &dominance) {
  SmallVector<Value> views{buffer};
  for (size_t i = 0; i < views.size(); ++i) {
    for (Operation *user : views[i].getUsers()) {
      if (isView(user))
        views.push_back(user->getResult(0));
      else if (user != write && !(isOneOf(user, {"ttg.local_load", "ttng.warp_group_dot"}) &&
                                  dominance.properlyDominates(write, user)))
        return {};
    }
  }
  return views;
}

/// The tensor that a buffer, or a view of one, holds wherever it is read.
class Contents {
public:
  explicit Contents(ModuleOp module) {
    DominanceInfo dominance(module);
    module.walk([&](Operation *alloc) {
      if (!isOneOf(alloc, {"ttg.local_alloc"}))
        return;
      Value buffer = alloc->getResult(0);
      Operation *write = alloc;
      for (Operation *user : buffer.getUsers())
        if (alloc->getNumOperands() == 0 && isOneOf(user, {"ttg.local_store"}))
          write = user;
      if (write->getNumOperands() > 0)
        for (Value view : viewsOnlyReadAfter(buffer, write, dominance))
          writes.insert({view, write});
    });
  }

  bool has(Value buffer) const {
    return isa<RankedTensorType>(buffer.getType()) || writes.contains(buffer);
  }

  Value of(Rewriting &build, Value buffer) const {
    if (isa<RankedTensorType>(buffer.getType()))
      return buffer;
    SmallVector<Operation *> views;
    for (Value view = buffer; isView(view.getDefiningOp()); view = views.back()->getOperand(0))
      views.push_back(view.getDefiningOp());
    Value tile = writes.lookup(buffer)->getOperand(0);
    for (Operation *view : llvm::reverse(views)) {
      Type type =
          RankedTensorType::get(cast<ttg::MemDescType>(view->getResult(0).getType()).getShape(),
                                tt::elementOf(tile.getType()));
      tile = view->hasAttr("order")
                 ? build.makeValue("tt.trans", tile, type, {{"order", view->getAttr("order")}})
                 : build.makeValue("tt.reshape", tile, type);
    }
    return tile;
  }

  /// Erases the views and the buffers that have no reader left.
  void eraseUnread() {
    for (auto [buffer, write] : llvm::reverse(writes)) {
      if (buffer.hasOneUse() && *buffer.user_begin() == write)
        write->erase();
      if (buffer.use_empty())
        buffer.getDefiningOp()->erase();
    }
  }

private:
  /// For each buffer that is written once, and then for its views: the op that writes it, whose
  /// first operand is the tensor.
  llvm::MapVector<Value, Operation *> writes;
};

void replaceWarpGroupDot(Operation *op, const Contents &contents) {
  Rewriting build(op);
  Value a = contents.of(build, op->getOperand(0));
  Value b = contents.of(build, op->getOperand(1));
  Value c = op->getOperand(2);
  if (op->getNumOperands() == 4)
    c = build.makeValue("arith.select", {op->getOperand(3), c, build.zero(c.getType())},
                        c.getType());
  NamedAttrList attributes(op->getAttrDictionary());
  attributes.erase("isAsync");
  build.replace(build.makeValue("tt.dot", {a, b, c}, c.getType(), attributes));
}

void replaceReaders(ModuleOp module) {
  Contents contents(module);
  module.walk([&](Operation *op) {
    if (isOneOf(op, {"ttg.local_load"}) && contents.has(op->getOperand(0))) {
      Rewriting build(op);
      build.replace(contents.of(build, op->getOperand(0)));
    } else if (isOneOf(op, {"ttng.warp_group_dot"}) && contents.has(op->getOperand(0)) &&
               contents.has(op->getOperand(1))) {
      replaceWarpGroupDot(op, contents);
    }
  });
  contents.eraseUnread();
}

/// The op to blame. Allocations and views are left over only because of some op that uses them.
Operation *findLeftover(ModuleOp module) {
  Operation *first = nullptr;
  Operation *cause = nullptr;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto function = dyn_cast<tt::FuncOp>(op);
    bool takesBuffer = function && llvm::any_of(function.getArgumentTypes(), [](Type type) {
                         return belongsToGpuDialect(type.getDialect().getNamespace());
                       });
    if (!takesBuffer && (!belongsToGpuDialect(nameOf(op)) || isa<tt::SpaceBarrierOp>(op)))
      return;
    first = first ? first : op;
    if (!cause && !nameOf(op).ends_with("_alloc") && !nameOf(op).starts_with("ttg.memdesc_"))
      cause = op;
  });
  return cause ? cause : first;
}

} // namespace

LogicalResult dropLayouts(ModuleOp module) {
  dropEncodings(module);
  module.walk(dropAttributes);
  module.walk(replaceRegisterOp);
  replaceReaders(module);
  if (Operation *op = findLeftover(module))
    return op->emitError() << "this `" << nameOf(op) << "` cannot be said in TTIR";
  return verify(module);
}

} // namespace tilecheck
