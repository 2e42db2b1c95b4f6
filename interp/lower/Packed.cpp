// Blackwell's arithmetic on pairs of floats, which gives each lane what the plain op does.
#include "interp/lower/Lowering.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/NvidiaOps.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

Status lowerPacked(Lowering &lowering, ttng::PackedArithOp op) {
  using enum Opcode;
  // In the order of the op's keywords.
  constexpr std::array opcodes{AddF, SubF, MulF, Fma, MinNumF, MaxNumF};
  TileType type = tileTypeOf(op->getResult(0).getType());
  auto isAlike = [&](Value operand) { return lowering.typeOf(lowering[operand]) == type; };
  if (op.getOpKind() >= opcodes.size() || !llvm::all_of(op.getValues(), isAlike) ||
      !llvm::is_contained({Scalar::F32, Scalar::F16, Scalar::BF16}, type.element))
    return lowering.unsupported(op, "`ttng.packed_arith` on fp8, fp4 or mixed types");
  Opcode opcode = opcodes[op.getOpKind()];
  TILECHECK_TRY(lowering.expect(op.getValues().size() == (opcode == Fma ? 3U : 2U), op,
                                "needs three operands for `fma`, and else two"));
  return lowering.direct(op, opcode);
}

} // namespace

void addPackedRules(Rules &rules) { rules.add(lowerPacked); }

} // namespace tilecheck::lower
