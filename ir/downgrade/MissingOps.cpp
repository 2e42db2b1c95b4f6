// The ops, and the forms of ops, that some releases lack. The releases in the table are those whose
// wheels parse and compile each.
#include "ir/dialect/Ops.h"
#include "ir/downgrade/Downgrade.h"
#include "ir/downgrade/Replacements.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilecheck {
namespace {

bool hasScalarOperand(Operation *op) { return !isa<RankedTensorType>(op->getOperand(0).getType()); }

bool convertsBetweenHalves(Operation *op) {
  return tt::elementOf(op->getOperand(0).getType()).getIntOrFloatBitWidth() == 16 &&
         tt::elementOf(op->getResult(0).getType()).getIntOrFloatBitWidth() == 16;
}

template <tt::Precision... Precisions>
bool hasPrecision(Operation *op) {
  tt::Precision precision = cast<tt::DotOp>(op).getInputPrecision();
  return ((precision == Precisions) || ...);
}

bool isBeyondFirstScaledDot(Operation *op) {
  auto dot = cast<tt::DotScaledOp>(op);
  return !dot.getAScale() || dot.getBScale() || dot.getAElemType() >= tt::ScaledFormat::BF16 ||
         dot.getBElemType() > tt::ScaledFormat::E5M2;
}

bool packsAcrossK(Operation *op) {
  return !cast<tt::DotScaledOp>(op).getLhsKPack() || !cast<tt::DotScaledOp>(op).getRhsKPack();
}

struct Gap {
  StringRef op;
  /// The first release that has it, or the first that no longer does.
  Release release;
  bool (*replace)(Operation *) = nullptr;
  /// If only one form of the op is missing: what to call that form, and how to know it.
  StringRef form;
  bool (*hasForm)(Operation *) = nullptr;
  bool wasDropped = false;
};

const std::vector<Gap> &gaps() {
  static const std::vector<Gap> all{
      {.op = "tt.cat", .release = {3, 9}, .replace = replaceCat, .wasDropped = true},
      {"tt.approx_divf", {3, 9}, replaceApproximateDivision},
      {"tt.atomic_load", {3, 9}, replaceAtomicLoad},
      {"tt.atomic_store", {3, 9}, replaceAtomicStore},
      {"tt.atomic_poll", {3, 9}, replacePoll},
      {"tt.grid_dependency_wait", {3, 9}, replaceGridDependency},
      {"tt.grid_dependency_launch_dependents", {3, 9}, replaceGridDependency},
      {"tt.fp_to_fp", {3, 9}, replaceHalfConversion, "between f16 and bf16", convertsBetweenHalves},
      {"arith.negf", {3, 8}, replaceNegation},
      {"math.sincos", {3, 7}},
      {"math.clampf", {3, 6}},
      {"tt.dot",
       {3, 6},
       nullptr,
       "with bf16x3 or bf16x6",
       hasPrecision<tt::Precision::BF16x3, tt::Precision::BF16x6>},
      {"tt.unsplat", {3, 5}, replaceUnsplat},
      {"tt.map_elementwise", {3, 5}},
      {"scf.for",
       {3, 5},
       nullptr,
       "with unsigned bounds",
       [](Operation *op) { return cast<scf::ForOp>(op).getUnsignedCmp(); }},
      {"tt.histogram",
       {3, 4},
       replaceMaskedHistogram,
       "with a mask",
       [](Operation *op) { return op->getNumOperands() == 2; }},
      {"tt.dot_scaled", {3, 4}, nullptr, "that is not packed along K", packsAcrossK},
      {"tt.dot_scaled", {3, 3}, nullptr, "with these scales and formats", isBeyondFirstScaledDot},
      {"tt.gather", {3, 3}, replaceGather},
      {"tt.fp_to_fp", {3, 3}, replaceScalarConversion, "of a scalar", hasScalarOperand},
      {"tt.dot_scaled", {3, 2}},
      {"tt.assert", {3, 2}, replaceScalarAssert, "of a scalar", hasScalarOperand},
      {"ub.poison", {3, 2}, replacePoison},
      {"llvm.intr.assume", {3, 2}, replaceAssumption},
      {"tt.dot", {3, 0}, nullptr, "with tf32x3", hasPrecision<tt::Precision::TF32x3>},
      {"tt.dot",
       {3, 0},
       nullptr,
       "of batches",
       [](Operation *op) { return cast<tt::DotOp>(op).getType().getRank() == 3; }},
      {"tt.scan",
       {3, 0},
       nullptr,
       "in reverse or of several tensors",
       [](Operation *op) { return cast<tt::ScanOp>(op).getReverse() || op->getNumOperands() > 1; }},
      {"tt.trans",
       {3, 0},
       nullptr,
       "other than that of a matrix",
       [](Operation *op) {
         return !llvm::equal(cast<tt::TransOp>(op).getOrder(), ArrayRef{1, 0});
       }},
      {"tt.fp_to_fp",
       {3, 0},
       nullptr,
       "towards zero",
       [](Operation *op) { return cast<tt::FpToFpOp>(op).getRounding() == tt::RoundingMode::RTZ; }},
      {"tt.elementwise_inline_asm",
       {3, 0},
       nullptr,
       "with several results",
       [](Operation *op) { return op->getNumResults() != 1; }},
      {"tt.clampf", {3, 0}},
      {"tt.histogram", {3, 0}},
      {"tt.join", {3, 0}},
      {"tt.split", {3, 0}},
      {"tt.mulhiui", {3, 0}},
      {"tt.precise_divf", {3, 0}},
      {"tt.precise_sqrt", {3, 0}},
      {"arith.maximumf", {3, 0}},
      {"arith.minimumf", {3, 0}},
      {"math.ceil", {3, 0}},
      {"math.erf", {3, 0}},
      {"math.exp2", {3, 0}},
      {"math.floor", {3, 0}},
      {"math.fma", {3, 0}},
      {"math.log2", {3, 0}},
      {"math.rsqrt", {3, 0}},
      {"arith.maxnumf", {2, 2}, replaceExtremum},
      {"arith.minnumf", {2, 2}, replaceExtremum},
      {"arith.maxsi", {2, 2}, replaceIntegerExtremum},
      {"arith.maxui", {2, 2}, replaceIntegerExtremum},
      {"arith.minsi", {2, 2}, replaceIntegerExtremum},
      {"arith.minui", {2, 2}, replaceIntegerExtremum},
      {"tt.atomic_cas",
       {2, 2},
       nullptr,
       "of a tensor",
       [](Operation *op) { return !hasScalarOperand(op); }},
      {"tt.elementwise_inline_asm", {2, 2}},
      {"tt.reshape", {2, 2}, nullptr, "that keeps the order", [](Operation *op) {
         return !cast<tt::ReshapeOp>(op).getAllowReorder();
       }}};
  return all;
}

const Gap *gapAt(Operation *op, Release release) {
  for (const Gap &gap : gaps())
    if ((release < gap.release) != gap.wasDropped && gap.op == op->getName().getStringRef() &&
        (!gap.hasForm || gap.hasForm(op)))
      return &gap;
  return nullptr;
}

} // namespace

LogicalResult lacks(Operation *op, Release release, const Twine &what) {
  return op->emitError("Triton " + release.name() + " has no " + what);
}

LogicalResult replaceMissingOps(ModuleOp module, Release release) {
  replaceIndexType(module);
  // A replacement may hold an op that is missing too, though never one that leads back to it.
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    WalkResult result = module.walk([&](Operation *op) -> WalkResult {
      const Gap *gap = gapAt(op, release);
      hasChanged |= gap != nullptr;
      if (!gap || (gap->replace && gap->replace(op)))
        return success();
      return lacks(op, release, "`" + gap->op + (gap->form.empty() ? "`" : "` ") + gap->form);
    });
    if (result.wasInterrupted())
      return failure();
  }
  return success();
}

} // namespace tilecheck
