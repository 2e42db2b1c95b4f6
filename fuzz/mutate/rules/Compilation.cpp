#include "fuzz/mutate/rules/Rules.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilecheck::mutate {
namespace {

bool holdsDot(Operation *op) {
  return op->walk([](tt::DotOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

/// ptxas refuses most pairs of a cache modifier and an eviction policy, so an access gets one.
template <typename Access>
bool setCacheHint(Access access, tt::Caching cache, generate::Random &random) {
  tt::Eviction evict = tt::Eviction::Normal;
  if (random.percent(50)) {
    cache = tt::Caching::None;
    evict = random.oneOf({tt::Eviction::First, tt::Eviction::Last});
  }
  bool isNew = access.getCache() != cache || access.getEvict() != evict;
  access.setCache(cache);
  access.setEvict(evict);
  return isNew;
}

} // namespace

std::vector<tt::Precision> precisionsOf(const Target &target) {
  using enum tt::Precision;
  if (target.isCuda())
    return {IEEE, TF32, TF32x3, BF16x3, BF16x6};
  if (target.info().has(TargetInfo::Tf32))
    return {IEEE, TF32, BF16x3, BF16x6};
  return {IEEE, BF16x3, BF16x6};
}

void drawLoopAttribute(Edit &edit, Operation *loop) {
  generate::Random &random = edit.random;
  Builder build(loop);
  auto toggle = [&](StringRef name, Attribute value) {
    if (loop->getAttr(name) == value)
      loop->removeAttr(name);
    else
      loop->setAttr(name, value);
  };
  uint64_t choice = random.below(10);
  if (choice == 0 || isa<scf::WhileOp>(loop))
    toggle("llvm.loop_annotation",
           parseAttribute("#llvm.loop_annotation<licm = <disable = true>>", loop->getContext()));
  else if (choice == 1 && holdsDot(loop))
    toggle("tt.disallow_acc_multi_buffer", build.getUnitAttr());
  else if (choice == 2 && holdsDot(loop) && edit.target().capability() >= 90)
    toggle("tt.warp_specialize", build.getUnitAttr());
  else if (choice <= 4)
    toggle("tt.loop_unroll_factor", build.getI32IntegerAttr(random.oneOf({2, 2, 3, 4})));
  else if (choice <= 6)
    toggle("tt.flatten", build.getUnitAttr());
  else
    toggle("tt.num_stages", build.getI32IntegerAttr(random.oneOf({1, 2, 3, 3, 4})));
}

bool changeLoopAttribute(Edit &edit) {
  Operation *loop = edit.pickOp(llvm::IsaPred<scf::ForOp, scf::WhileOp>);
  if (loop)
    drawLoopAttribute(edit, loop);
  return loop != nullptr;
}

bool changeDotPrecision(Edit &edit) {
  auto dot = cast_if_present<tt::DotOp>(edit.pickOp([](Operation *op) {
    return isa<tt::DotOp>(op) && tt::elementOf(op->getOperand(0).getType()).isF32();
  }));
  if (!dot)
    return false;
  std::vector<tt::Precision> others = precisionsOf(edit.target());
  std::erase(others, dot.getInputPrecision());
  dot.setInputPrecision(edit.random.pick(others));
  return true;
}

bool changeCacheHint(Edit &edit) {
  using enum tt::Caching;
  Operation *op = edit.pickOp([](Operation *each) {
    auto load = dyn_cast<tt::LoadOp>(each);
    return !each->hasAttr("cachePolicy") && (load ? !load.getIsVolatile() : isa<tt::StoreOp>(each));
  });
  if (auto load = dyn_cast_if_present<tt::LoadOp>(op))
    return setCacheHint(load, edit.random.oneOf({CA, CG, CV}), edit.random);
  return op &&
         setCacheHint(cast<tt::StoreOp>(op), edit.random.oneOf({WB, CG, CS, WT}), edit.random);
}

bool changeOptions(Edit &edit) {
  generate::Random &random = edit.random;
  CompileOptions &options = edit.draft.launch().options;
  CompileOptions before = options;
  auto draw = [&](unsigned chance, const char *name, std::initializer_list<json::Value> values) {
    if (random.percent(chance))
      options.insert_or_assign(name, random.oneOf(values));
  };
  draw(40, "num_warps", {1, 2, 4, 4, 8, 8});
  draw(40, "num_stages", {1, 2, 3, 4});
  draw(15, "enable_fp_fusion", {false, true});
  if (edit.target().capability() == 90 || edit.target().capability() == 100)
    draw(5, "num_ctas", {2});
  if (!edit.target().isCuda() && holdsDot(edit.draft.module())) {
    draw(30, "matrix_instr_nonkdim", {16, 32});
    draw(edit.target().info().mfmaVersion == 3 ? 30 : 0, "kpack", {2});
  }
  return options != before;
}

} // namespace tilecheck::mutate
