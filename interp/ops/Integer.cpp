// Integer and pointer arithmetic over tiles. IntegerRules.h has the meaning of each op.
#include "interp/ops/AddressTaints.h"
#include "interp/ops/AffineResults.h"
#include "interp/ops/Handler.h"
#include "interp/ops/LaneLoops.h"
#include "interp/ops/PackedFloats.h"
#include "interp/plan/Opcode.h"
#include "interp/range/IntegerRules.h"

namespace tilecheck {
namespace {

/// `x * 0`, `x & 0` and `x | ~0` do not depend on x, whatever taints it has.
void clearAbsorbedTaints(const Elementwise &in, Tile &result, int64_t absorbing) {
  for (size_t lane = 0; lane < in.count(); ++lane)
    for (const Tile *operand : {&in[0], &in[1]})
      if (operand->integer(lane) == absorbing && operand->isCertainAt(lane))
        result.setTaints(lane, result.taintsAt(lane) & operand->taintsAt(lane));
}

template <typename Op>
void poisonWrappedLanes(const Elementwise &in, Tile &result, const NoWrap &flags) {
  unsigned width = bitWidth(result.type);
  for (size_t lane = 0; lane < in.count(); ++lane) {
    int64_t a = in[0].integer(lane);
    int64_t b = in[1].integer(lane);
    if ((flags.asSigned && !fitsIn(Op::exact(a, b), width)) ||
        (flags.asUnsigned && Op::exact(zeroExtend(a, width), zeroExtend(b, width)) >> width))
      in.poison(result, lane);
  }
}

template <typename Op>
Status binary(Frame &frame, const Instruction &instruction) {
  if (setAffineResult(frame, instruction))
    return {};
  Elementwise in(frame, instruction);
  Tile result = in.result();
  unsigned width = bitWidth(result.type);
  if (!in.compute(result))
    for (size_t lane = 0; lane < in.count(); ++lane)
      if (integer::isPoison<Op>(in[0].integer(lane), in[1].integer(lane), width))
        in.poison(result, lane);
  if (in.hasTaints()) {
    refineAddressTaints(instruction, in, result);
    if constexpr (requires { Op::absorbing; })
      clearAbsorbedTaints(in, result, Op::absorbing);
  }
  if constexpr (requires { Op::exact(0, 0); })
    if (const auto *noWrap = std::get_if<NoWrap>(&instruction.attribute))
      poisonWrappedLanes<Op>(in, result, *noWrap);
  if (in.hasRanges())
    result.setRanges([&](size_t lane) {
      return integer::boundOf<Op>(in[0].intRange(lane), in[1].intRange(lane), width);
    });
  if (frame.machine.followsFloatBits() && in.hasExprs())
    carryFloats(instruction.opcode, in, result);
  frame.setResult(instruction, std::move(result));
  return {};
}

Status absolute(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = in.result();
  in.compute(result);
  if (in.hasRanges())
    result.setRanges([&](size_t lane) {
      IntRange x = in[0].intRange(lane);
      Int128 lo = std::max({Int128{0}, Int128{x.lo}, -Int128{x.hi}});
      return wrapped(lo, std::max(-Int128{x.lo}, Int128{x.hi}), bitWidth(result.type));
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

IntRange boundComparison(const IntRange &a, const IntRange &b, IntOrders holds) {
  auto ends = [&](const IntRange &x) -> std::pair<Int128, Int128> {
    if (!holds.isUnsigned)
      return {x.lo, x.hi};
    if (x.lo < 0 && x.hi >= 0)
      return {0, ~uint64_t{0}};
    return {static_cast<uint64_t>(x.lo), static_cast<uint64_t>(x.hi)};
  };
  auto [aLo, aHi] = ends(a);
  auto [bLo, bHi] = ends(b);
  bool differInKnownBits = (a.bits ^ b.bits) & ~(a.unknown | b.unknown);
  bool isEquality = holds.less == holds.greater;
  PossibleOrders may{.less = aLo < bHi,
                     .equal = aLo <= bHi && bLo <= aHi && !(isEquality && differInKnownBits),
                     .greater = aHi > bLo};
  return truthRange(holds.mayGive(true, may), holds.mayGive(false, may));
}

Status compare(Frame &frame, const Instruction &instruction) {
  if (setAffineResult(frame, instruction))
    return {};
  Elementwise in(frame, instruction);
  Tile result = in.result();
  in.compute(result);
  if (in.hasTaints())
    refineAddressTaints(instruction, in, result);
  if (in.hasRanges() && !in.areSame(0, 1))
    result.setRanges([&, holds = IntOrders(instruction.get<IntPredicate>())](size_t lane) {
      return boundComparison(in[0].intRange(lane), in[1].intRange(lane), holds);
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

Status addPointer(Frame &frame, const Instruction &instruction) {
  if (setAffineResult(frame, instruction))
    return {};
  Elementwise in(frame, instruction);
  Tile result = in.result();
  result.origin = in[0].origin;
  int64_t stride = instruction.get<Stride>().bytes;
  in.compute(result);
  if (in.hasRanges())
    result.setRanges([&](size_t lane) {
      IntRange bytes = integer::Mul::bound(in[1].intRange(lane), IntRange::point(stride), 64);
      return integer::Add::bound(in[0].intRange(lane), bytes, 64);
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

} // namespace

Handler integerHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::AbsI: return absolute;
  case Opcode::CmpI: return compare;
  case Opcode::AddPtr: return addPointer;
  default: return integer::withOp(opcode, []<typename Op>() -> Handler { return binary<Op>; });
  }
}

} // namespace tilecheck
