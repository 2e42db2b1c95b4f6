#include "interp/ops/AffineResults.h"

#include "interp/ops/LaneLoops.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Affine.h"

namespace tilecheck {
namespace {

using Form = std::optional<Affine>;

std::optional<PossibleOrders> ordersOf(const Affine &a, const Affine &b, const Shape &shape,
                                       bool isUnsigned) {
  Form difference = a.plus(b, -1);
  if (!difference || (isUnsigned && (a.extremes(shape).first < 0 || b.extremes(shape).first < 0)))
    return std::nullopt;
  auto [lo, hi] = difference->extremes(shape);
  return PossibleOrders{.less = lo < 0, .equal = lo <= 0 && hi >= 0, .greater = hi > 0};
}

Form compare(const Affine &a, const Affine &b, const Shape &shape, IntOrders holds) {
  std::optional<PossibleOrders> may = ordersOf(a, b, shape, holds.isUnsigned);
  if (!may || (holds.mayGive(true, *may) && holds.mayGive(false, *may)))
    return std::nullopt;
  return Affine{holds.mayGive(true, *may) ? -1 : 0};
}

/// The lower or the higher of two tiles, if one is that in every lane.
Form extreme(const Affine &a, const Affine &b, const Shape &shape,
             bool PossibleOrders::*passedOver) {
  std::optional<PossibleOrders> may = ordersOf(a, b, shape, /*isUnsigned=*/false);
  if (!may || (may->less && may->greater))
    return std::nullopt;
  return (*may).*passedOver ? b : a;
}

/// The quotient, if it is the same in every lane, as when indices are wrapped at a size that they
/// do not reach.
Form quotient(const Affine &a, const Affine &b, const Shape &shape) {
  auto [lo, hi] = a.extremes(shape);
  if (!b.isConstant() || b.base <= 0 || lo < 0)
    return std::nullopt;
  int64_t first = static_cast<int64_t>(lo) / b.base;
  return hi - Int128{first} * b.base < b.base ? Form(Affine{first}) : std::nullopt;
}

Form binaryForm(const Instruction &instruction, const Affine &a, const Affine &b,
                const TileType &type) {
  switch (instruction.opcode) {
  case Opcode::AddI: return a.plus(b, 1);
  case Opcode::SubI: return a.plus(b, -1);
  case Opcode::AddPtr: return a.plus(b, instruction.get<Stride>().bytes);
  case Opcode::MulI:
    return a.isConstant()   ? Affine().plus(b, a.base)
           : b.isConstant() ? Affine().plus(a, b.base)
                            : std::nullopt;
  case Opcode::ShlI:
    return b.isConstant() && b.base >= 0 && b.base + 1 < bitWidth(type.element)
               ? Affine().plus(a, int64_t{1} << b.base)
               : std::nullopt;
  case Opcode::DivSI:
  case Opcode::DivUI: return quotient(a, b, type.shape);
  case Opcode::RemSI:
  case Opcode::RemUI: {
    Form times = quotient(a, b, type.shape);
    return times ? a.plus(*times, -b.base) : std::nullopt;
  }
  case Opcode::MinSI: return extreme(a, b, type.shape, &PossibleOrders::greater);
  case Opcode::MaxSI: return extreme(a, b, type.shape, &PossibleOrders::less);
  case Opcode::CmpI: return compare(a, b, type.shape, IntOrders(instruction.get<IntPredicate>()));
  default: return std::nullopt;
  }
}

Form formOf(Frame &frame, const Instruction &instruction, const TileType &type) {
  if (const auto *flags = std::get_if<NoWrap>(&instruction.attribute); flags && flags->asUnsigned)
    return std::nullopt;
  // A shift may move the bits of a float, which keep its expression.
  if (instruction.opcode == Opcode::ShlI && frame[instruction.operands[0]].exprs)
    return std::nullopt;
  Form a = Affine::of(frame[instruction.operands[0]]);
  if (!a || instruction.opcode == Opcode::ExtSI || instruction.opcode == Opcode::TruncI)
    return a;
  if (instruction.opcode == Opcode::ExtUI)
    return a->extremes(type.shape).first >= 0 ? a : std::nullopt;
  Form b = instruction.operands.size() == 2 ? Affine::of(frame[instruction.operands[1]]) : Form();
  return b ? binaryForm(instruction, *a, *b, type) : std::nullopt;
}

} // namespace

[[gnu::flatten]] bool setAffineResult(Frame &frame, const Instruction &instruction) {
  const TileType &type = frame.resultType(instruction);
  Form form = formOf(frame, instruction, type);
  std::optional<Tile> tile = form ? form->toTile(type.element, type.shape) : std::nullopt;
  if (!tile)
    return false;
  if (instruction.opcode == Opcode::AddPtr)
    tile->origin = frame[instruction.operands[0]].origin;
  frame.setResult(instruction, std::move(*tile));
  return true;
}

} // namespace tilecheck
