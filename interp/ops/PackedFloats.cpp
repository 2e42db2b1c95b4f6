#include "interp/ops/PackedFloats.h"

#include "interp/plan/Opcode.h"

namespace tilecheck {
namespace {

Sum sharedTerm(const Interval &term, Scalar type) {
  Sum sum(term, type);
  sum.share();
  return sum;
}

uint64_t possibleBits(const IntRange &x) { return x.bits | x.unknown; }

/// Where the float in operand `index` lies in the result, if the op leaves its bits as they are.
std::optional<int64_t> shiftAfter(Opcode opcode, const Elementwise &in, size_t index, size_t lane) {
  PackedFloat packed = *in[index].exprAt<PackedFloat>(lane);
  if (in.size() == 1)
    return packed.shift;
  uint64_t field = zeroExtend(~uint64_t{0}, bitWidth(packed.type)) << packed.shift;
  IntRange other = in[1 - index].intRange(lane);
  bool isMoved = index == 0 && other.isPoint() && other.lo >= 0 && other.lo < 64;
  auto staysIf = [&](bool holds) {
    return holds ? std::optional<int64_t>(packed.shift) : std::nullopt;
  };
  switch (opcode) {
  case Opcode::ShlI: return isMoved ? std::optional(packed.shift + other.lo) : std::nullopt;
  case Opcode::ShrSI:
  case Opcode::ShrUI: return isMoved ? std::optional(packed.shift - other.lo) : std::nullopt;
  case Opcode::AndI: return staysIf((other.bits & field) == field);
  case Opcode::OrI:
  case Opcode::XorI: return staysIf(!(possibleBits(other) & field));
  case Opcode::AddI:
    return staysIf(!(possibleBits(other) & (field | possibleBits(in[index].intRange(lane)))));
  default: return std::nullopt;
  }
}

} // namespace

void packFloats(const Tile &source, Tile &result) {
  result.setExprs([&](size_t lane) -> Expr {
    std::optional<Sum> sum = source.exprAt<Sum>(lane);
    if (sum && sum->isShared())
      return PackedFloat{*sum, source.type};
    bool hasRange =
        !source.interval(lane).isPoint() && (sum || result.exprKindAt(lane) == ExprKind::None);
    if (hasRange || (source.taintsAt(lane) & taint::schedule))
      return PackedFloat{Sum(source.unrounded(lane), source.type), source.type};
    return {};
  });
}

void carryFloats(Opcode opcode, const Elementwise &in, Tile &result) {
  result.setExprs([&](size_t lane) -> Expr {
    for (size_t index = 0; index < in.size(); ++index) {
      std::optional<PackedFloat> packed = in[index].exprAt<PackedFloat>(lane);
      std::optional<int64_t> shift = packed ? shiftAfter(opcode, in, index, lane) : std::nullopt;
      if (shift && *shift >= 0 && *shift + bitWidth(packed->type) <= bitWidth(result.type))
        return PackedFloat{packed->total, packed->type, static_cast<uint8_t>(*shift)};
    }
    return {};
  });
}

void unpackFloats(const Tile &source, Tile &result) {
  Tile plain = result;
  auto totalAt = [&](size_t lane) {
    std::optional<PackedFloat> packed = source.exprAt<PackedFloat>(lane);
    return packed && packed->type == result.type ? std::optional(packed->total) : std::nullopt;
  };
  if (source.mayHave(setOf(ExprKind::PackedFloat)))
    result.setRanges([&](size_t lane) {
      std::optional<Sum> total = totalAt(lane);
      return total ? total->bound(result.type) : plain.interval(lane);
    });
  result.dropExprs(setOf(ExprKind::PackedFloat));
  result.setExprs([&](size_t lane) -> Expr {
    if (std::optional<Sum> total = totalAt(lane); total && total->isShared())
      return *total;
    if (result.exprKindAt(lane) == ExprKind::None && (result.taintsAt(lane) & taint::schedule))
      return sharedTerm(result.interval(lane), result.type);
    return {};
  });
}

} // namespace tilecheck
