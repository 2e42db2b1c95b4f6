// Integer and pointer arithmetic over tiles. IntegerRules.h has the meaning of each op.
#include "interp/ops/AddressTaints.h"
#include "interp/ops/Handler.h"
#include "interp/ops/PackedFloats.h"
#include "interp/plan/Opcode.h"
#include "interp/range/IntegerRules.h"
#include "interp/tile/Affine.h"

namespace tilecheck {
namespace {

/// Sets the result to `form` if that is possible without wrapping.
bool setAffine(Frame &frame, const Instruction &instruction, const std::optional<Affine> &form) {
  const TileType &type = frame.resultType(instruction);
  std::optional<Tile> tile = form ? form->toTile(type.element, type.shape) : std::nullopt;
  if (!tile)
    return false;
  tile->origin = frame[instruction.operands[0]].origin;
  frame.setResult(instruction, std::move(*tile));
  return true;
}

/// The result of an addition, subtraction or multiplication of affine operands, if it is affine.
std::optional<Affine> affineResult(Frame &frame, const Instruction &instruction) {
  std::optional<Affine> a = Affine::of(frame[instruction.operands[0]]);
  std::optional<Affine> b = Affine::of(frame[instruction.operands[1]]);
  if (!a || !b)
    return std::nullopt;
  switch (instruction.opcode) {
  case Opcode::AddI: return a->plus(*b, 1);
  case Opcode::SubI: return a->plus(*b, -1);
  case Opcode::AddPtr: return a->plus(*b, instruction.get<Stride>().bytes);
  case Opcode::MulI:
    if (a->isConstant())
      std::swap(a, b);
    return b->isConstant() ? Affine().plus(*a, b->base) : std::nullopt;
  default: return std::nullopt;
  }
}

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
  const auto *noWrap = std::get_if<NoWrap>(&instruction.attribute);
  if (!(noWrap && noWrap->asUnsigned) &&
      setAffine(frame, instruction, affineResult(frame, instruction)))
    return {};

  Elementwise in(frame, instruction);
  Tile result = in.result();
  unsigned width = bitWidth(result.type);
  withIntLanes(result.type, [&]<typename T>() {
    const T *a = in[0].lanes<T>();
    const T *b = in[1].lanes<T>();
    auto apply = [=](T x, T y) {
      return integer::isPoison<Op>(x, y, width) ? 0 : Op::apply(x, y, width);
    };
    mapLanes(in.count(), result.lanes<T>(), apply, a, b);
    for (size_t lane = 0; lane < in.count(); ++lane)
      if (integer::isPoison<Op>(a[lane], b[lane], width))
        in.poison(result, lane);
  });
  normalize(result);

  if (in.hasTaints()) {
    refineAddressTaints(instruction, in, result);
    if constexpr (requires { Op::absorbing; })
      clearAbsorbedTaints(in, result, Op::absorbing);
  }
  if constexpr (requires { Op::exact(0, 0); })
    if (noWrap)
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

/// The lowest integer is its own absolute value.
Status absolute(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = in.result();
  withIntLanes(result.type, [&]<typename T>() {
    auto apply = [](int64_t x) { return x < 0 ? -static_cast<uint64_t>(x) : x; };
    mapLanes(in.count(), result.lanes<T>(), apply, in[0].lanes<T>());
  });
  normalize(result);
  if (in.hasRanges())
    result.setRanges([&](size_t lane) {
      IntRange x = in[0].intRange(lane);
      Int128 lo = std::max({Int128{0}, Int128{x.lo}, -Int128{x.hi}});
      return wrapped(lo, std::max(-Int128{x.lo}, Int128{x.hi}), bitWidth(result.type));
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

/// A comparison as `a < b` or `a == b`, perhaps with its operands swapped or its answer inverted.
struct Comparison {
  explicit Comparison(IntPredicate predicate) {
    using enum IntPredicate;
    auto isOneOf = [&](auto... choices) { return ((predicate == choices) || ...); };
    isEquality = isOneOf(EQ, NE);
    isUnsigned = isOneOf(ULT, ULE, UGT, UGE);
    isSwapped = isOneOf(SGT, SLE, UGT, ULE);
    isInverted = isOneOf(NE, SLE, SGE, ULE, UGE);
  }

  /// For operands that are already swapped.
  IntRange bound(IntRange a, IntRange b) const {
    bool mayHold = a.lo <= b.hi && b.lo <= a.hi && !((a.bits ^ b.bits) & ~(a.unknown | b.unknown));
    bool mayFail = !(a.isPoint() && b.isPoint() && a.lo == b.lo);
    if (!isEquality) {
      auto [aLo, aHi] = ends(a);
      auto [bLo, bHi] = ends(b);
      mayHold = aLo < bHi;
      mayFail = aHi >= bLo;
    }
    return isInverted ? truthRange(mayFail, mayHold) : truthRange(mayHold, mayFail);
  }

  std::pair<Int128, Int128> ends(const IntRange &x) const {
    if (!isUnsigned)
      return {x.lo, x.hi};
    if (x.lo < 0 && x.hi >= 0)
      return {0, ~uint64_t{0}};
    return {static_cast<uint64_t>(x.lo), static_cast<uint64_t>(x.hi)};
  }

  bool isEquality, isUnsigned, isSwapped, isInverted;
};

/// The answer for all lanes, if the extremes of affine operands decide it. Most masks are all true.
std::optional<int64_t> compareAffine(Frame &frame, const Instruction &instruction,
                                     const Comparison &comparison) {
  std::array<IntRange, 2> ranges;
  for (size_t index : {0, 1}) {
    std::optional<Affine> form = Affine::of(frame[instruction.operands[index]]);
    if (!form)
      return std::nullopt;
    auto [lo, hi] = form->extremes(frame.operandType(instruction, index).shape);
    ranges[index] = IntRange::between(static_cast<int64_t>(lo), static_cast<int64_t>(hi));
  }
  IntRange answer = comparison.bound(ranges[comparison.isSwapped], ranges[!comparison.isSwapped]);
  return answer.isPoint() ? std::optional(answer.lo) : std::nullopt;
}

Status compare(Frame &frame, const Instruction &instruction) {
  Comparison comparison(instruction.get<IntPredicate>());
  if (std::optional<int64_t> answer = compareAffine(frame, instruction, comparison)) {
    frame.setResult(instruction, Tile::scalar(Scalar::I1, *answer));
    return {};
  }
  Elementwise in(frame, instruction);
  Tile result = in.result();
  const Tile &a = in[comparison.isSwapped];
  const Tile &b = in[!comparison.isSwapped];
  withIntLanes(a.type, [&]<typename T>() {
    auto run = [&, inversion = -int32_t{comparison.isInverted}](auto holds) {
      auto apply = [=](T x, T y) { return -int32_t{holds(x, y)} ^ inversion; };
      mapLanes(in.count(), result.lanes<int32_t>(), apply, a.lanes<T>(), b.lanes<T>());
    };
    if (comparison.isEquality)
      run(std::equal_to<T>());
    else if (comparison.isUnsigned)
      run(std::less<std::make_unsigned_t<T>>());
    else
      run(std::less<T>());
  });
  if (in.hasTaints())
    refineAddressTaints(instruction, in, result);
  if (in.hasRanges() && !in.areSame(0, 1))
    result.setRanges(
        [&](size_t lane) { return comparison.bound(a.intRange(lane), b.intRange(lane)); });
  frame.setResult(instruction, std::move(result));
  return {};
}

Status addPointer(Frame &frame, const Instruction &instruction) {
  if (setAffine(frame, instruction, affineResult(frame, instruction)))
    return {};
  Elementwise in(frame, instruction);
  Tile result = in.result();
  result.origin = in[0].origin;
  int64_t stride = instruction.get<Stride>().bytes;
  withIntLanes(in[1].type, [&]<typename T>() {
    auto apply = [=](uint64_t pointer, uint64_t offset) { return pointer + offset * stride; };
    mapLanes(in.count(), result.lanes<int64_t>(), apply, in[0].lanes<int64_t>(), in[1].lanes<T>());
  });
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
