#include "interp/ops/AffineResults.h"

#include "interp/ops/LaneLoops.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Affine.h"

namespace tilecheck {
namespace {

// Each function turns its `a` into the form of the result, or gives false.

std::optional<PossibleOrders> ordersOf(Affine a, const Affine &b, const Shape &shape) {
  if (!a.add(b, -1))
    return std::nullopt;
  auto [lo, hi] = a.extremes(shape);
  return PossibleOrders{.less = lo < 0, .equal = lo <= 0 && hi >= 0, .greater = hi > 0};
}

bool compare(Affine &a, const Affine &b, const Shape &shape, IntOrders holds) {
  if (holds.isUnsigned && (a.extremes(shape).first < 0 || b.extremes(shape).first < 0))
    return false;
  std::optional<PossibleOrders> may = ordersOf(a, b, shape);
  if (!may || (holds.mayGive(true, *may) && holds.mayGive(false, *may)))
    return false;
  a = {holds.mayGive(true, *may) ? -1 : 0};
  return true;
}

/// The lower or the higher of two tiles, if one is that in every lane.
bool takeExtreme(Affine &a, const Affine &b, const Shape &shape, bool PossibleOrders::*yields) {
  std::optional<PossibleOrders> may = ordersOf(a, b, shape);
  if (!may || (may->less && may->greater))
    return false;
  if ((*may).*yields)
    a = b;
  return true;
}

bool scale(Affine &a, const Affine &form, int64_t factor) {
  Affine product;
  bool fits = product.add(form, factor);
  a = product;
  return fits;
}

/// Only a quotient that is the same in every lane, as when indices are wrapped at a size that they
/// do not reach.
bool divide(Affine &a, const Affine &b, const Shape &shape, Opcode opcode) {
  auto [lo, hi] = a.extremes(shape);
  if (!b.isConstant() || b.base <= 0 || lo < 0)
    return false;
  int64_t quotient = static_cast<int64_t>(lo) / b.base;
  if (hi - Int128{quotient} * b.base >= b.base)
    return false;
  if (opcode == Opcode::RemSI || opcode == Opcode::RemUI)
    return a.add(b, -quotient);
  a = {quotient};
  return true;
}

bool combine(Affine &a, const Affine &b, const Instruction &instruction, const TileType &type) {
  switch (instruction.opcode) {
  case Opcode::AddI: return a.add(b, 1);
  case Opcode::SubI: return a.add(b, -1);
  case Opcode::AddPtr: return a.add(b, instruction.get<Stride>().bytes);
  case Opcode::MulI:
    return a.isConstant() ? scale(a, b, a.base) : b.isConstant() && scale(a, a, b.base);
  case Opcode::ShlI:
    return b.isConstant() && b.base >= 0 && b.base < bitWidth(type.element) - 1 &&
           scale(a, a, int64_t{1} << b.base);
  case Opcode::DivSI:
  case Opcode::DivUI:
  case Opcode::RemSI:
  case Opcode::RemUI: return divide(a, b, type.shape, instruction.opcode);
  case Opcode::MinSI: return takeExtreme(a, b, type.shape, &PossibleOrders::greater);
  case Opcode::MaxSI: return takeExtreme(a, b, type.shape, &PossibleOrders::less);
  case Opcode::CmpI: return compare(a, b, type.shape, IntOrders(instruction.get<IntPredicate>()));
  default: return false;
  }
}

} // namespace

[[gnu::flatten, gnu::hot]] bool setAffineResult(Frame &frame, const Instruction &instruction) {
  Opcode opcode = instruction.opcode;
  const Tile &first = frame[instruction.operands.front()],
             &last = frame[instruction.operands.back()];
  const auto *flags = std::get_if<NoWrap>(&instruction.attribute);
  // A shift may move the bits of a float, which keep its expression.
  if (!Affine::describes(first) || !Affine::describes(last) || (flags && flags->asUnsigned) ||
      (opcode == Opcode::ShlI && first.exprs))
    return false;
  const TileType &type = frame.resultType(instruction);
  uint32_t origin = opcode == Opcode::AddPtr ? first.origin : Tile::anyBuffer;
  Affine form = Affine::formOf(first);
  bool isAffine =
      opcode == Opcode::ExtSI || opcode == Opcode::TruncI ||
      (opcode == Opcode::ExtUI ? form.extremes(type.shape).first >= 0
                               : combine(form, Affine::formOf(last), instruction, type));
  Tile &result = frame[instruction.results[0]];
  if (!isAffine || !form.assignTo(result, type.element, type.shape))
    return false;
  result.origin = origin;
  return true;
}

} // namespace tilecheck
