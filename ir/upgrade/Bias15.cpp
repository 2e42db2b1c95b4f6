// Triton 2.x had an fp8 format that is f16 with one bit of exponent less. Only its widening has one
// meaning: 2.0 narrows with no limit, 2.1 limits to 1.875 and 2.2 to 1.75.
#include "ir/dialect/Ops.h"
#include "ir/dialect/Rewriting.h"
#include "ir/upgrade/Upgrade.h"

using namespace mlir;

namespace tilecheck {
namespace {

bool isBias15(Type type) { return isa<Float8E4M3B11FNUZType>(tt::elementOf(type)); }

bool onlyMovesOrWidens(Operation *op) {
  bool gives = llvm::any_of(op->getResultTypes(), isBias15);
  if (isa<tt::FpToFpOp>(op))
    return !gives;
  return (!gives && llvm::none_of(op->getOperandTypes(), isBias15)) ||
         isa<tt::LoadOp, tt::StoreOp, tt::BitcastOp, tt::SplatOp, tt::ExpandDimsOp, tt::BroadcastOp,
             tt::ReshapeOp, tt::TransOp, tt::CallOp, tt::ReturnOp>(op) ||
         op->getName().getDialectNamespace() == "scf" ||
         llvm::is_contained({"arith.select", "ttg.convert_layout"}, nameOf(op));
}

void widen(tt::FpToFpOp op) {
  Rewriting build(op);
  auto tileOf = [&](Type element) { return tt::withElement(op.getType(), element); };
  Type words = tileOf(build.getI16Type());
  auto apply = [&](StringRef name, Value value, int64_t operand) {
    return build.makeValue(name, {value, build.integer(words, operand)}, words);
  };
  Value bits = build.makeValue("arith.extui", op.getSource(), words);
  Value sign = apply("arith.shli", apply("arith.andi", bits, 0x80), 8);
  Value magnitude = apply("arith.shli", apply("arith.andi", bits, 0x7F), 7);
  Value value =
      build.makeValue("tt.bitcast", build.makeValue("arith.ori", {sign, magnitude}, words),
                      tileOf(build.getF16Type()));
  // Every other float that Triton converts to is reached from f32, exactly or with one rounding.
  if (value.getType() != op.getType())
    value = build.makeValue("arith.extf", value, tileOf(build.getF32Type()));
  unsigned width = tt::elementOf(op.getType()).getIntOrFloatBitWidth();
  if (value.getType() != op.getType())
    value = width > 32 ? build.makeValue("arith.extf", value, op.getType())
                       : build.makeValue("tt.fp_to_fp", value, op.getType(),
                                         {{"rounding", build.keyword(tt::RoundingMode::RTNE)}});
  build.replace(value);
}

} // namespace

void upgradeBias15(ModuleOp module) {
  SmallVector<tt::FpToFpOp> widenings;
  WalkResult result = module.walk([&](Operation *op) {
    if (auto conversion = dyn_cast<tt::FpToFpOp>(op);
        conversion && isBias15(conversion.getSource().getType()))
      widenings.push_back(conversion);
    return onlyMovesOrWidens(op) ? WalkResult::advance() : WalkResult::interrupt();
  });
  if (result.wasInterrupted())
    return;
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [](Float8E4M3B11FNUZType type) { return IntegerType::get(type.getContext(), 8); });
  // A number of this type among the attributes of some op has no bearing on values.
  replacer.addReplacement([](FloatAttr number) { return std::pair(number, WalkResult::skip()); });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  llvm::for_each(widenings, widen);
}

} // namespace tilecheck
