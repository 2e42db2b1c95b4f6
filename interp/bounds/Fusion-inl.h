// The ways to fuse a product into an addition or a subtraction.
#if defined(TILECHECK_FUSION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_FUSION_INL
#undef TILECHECK_FUSION_INL
#else
#define TILECHECK_FUSION_INL
#endif

#include "interp/bounds/Cursor-inl.h"
#include "interp/bounds/Elementwise.h"
#include "interp/plan/Opcode.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

struct Addends {
  RangeReader left, right;
  ExprReader leftExprs, rightExprs;
  bool subtracts;

  explicit Addends(const FloatOp &op)
      : left(op.operands[0]), right(op.operands[1]), leftExprs(op.operands[0]),
        rightExprs(op.operands[1]), subtracts(op.instruction.opcode == Opcode::SubF) {}

  template <typename V>
  Range<V> second(Cursor<V> at) const {
    return subtracts ? negated(at.read(right)) : at.read(right);
  }

  /// Calls `visit(source, product, addend)` for each operand that may have one of `kinds`.
  template <typename V, typename Visit>
  void forEachFusion(Cursor<V> at, ExprKinds kinds, Visit visit) const {
    if (leftExprs.mayHave(kinds))
      visit(leftExprs, at.product(leftExprs), second(at));
    if (rightExprs.mayHave(kinds))
      visit(rightExprs, subtracts ? negated(at.product(rightExprs)) : at.product(rightExprs),
            at.read(left));
  }
};

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
