// Float arithmetic over tiles. Additions and multiplications are here, since the compiler may merge
// them with their neighbours; FloatRules.h has the other ops.
#include "interp/ops/Elementwise.h"
#include "interp/ops/FloatRules.h"
#include "interp/range/Loose.h"

namespace tilecheck {
namespace {

/// The result of `op` on operands of the result's type. A float has more than twice the precision
/// of each narrower format, so rounding its sums, products and quotients again does no harm.
template <size_t... operands, typename Op>
Tile compute(const Elementwise &in, Op op) {
  Tile result = in.result();
  withFloatLanes(result.type, [&]<typename T>() {
    mapLanes(in.count(), result.lanes<T>(), op, in[operands].template lanes<T>()...);
  });
  normalize(result);
  return result;
}

Sum sumOf(const Tile &tile, size_t lane) {
  const auto *sum = tile.termsAt<Sum>(lane);
  return sum ? *sum : Sum(tile.unrounded(lane), tile.type);
}

/// `a + b` or `a - b`, where either may be a product that is fused into it.
Interval boundAddition(const Tile &a, const Tile &b, size_t lane, bool subtracts) {
  Interval left = a.interval(lane);
  Interval right = subtracts ? negated(b.interval(lane)) : b.interval(lane);
  Interval result = add(left, right, a.type);
  if (const auto *product = a.termsAt<Product>(lane))
    result.include(add(*product, right, a.type));
  if (const auto *product = b.termsAt<Product>(lane))
    result.include(add(subtracts ? negated(*product) : *product, left, a.type));
  return result;
}

/// What `a + b` leaves for later additions: a sum of reductions may be regrouped, and a dot still
/// has room for an accumulator if only zero was added.
Terms termsOfAddition(const Tile &a, const Tile &b, size_t lane) {
  for (auto [dot, other] : {std::pair(&a, &b), std::pair(&b, &a)})
    if (const auto *sum = dot->termsAt<DotSum>(lane); sum && other->interval(lane).isZero())
      return *sum;
  if (a.termsAt<Sum>(lane) || b.termsAt<Sum>(lane))
    return Sum::regrouped(sumOf(a, lane), sumOf(b, lane));
  return {};
}

Status addition(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = compute<0, 1>(in, std::plus());
  const Tile &a = in[0];
  const Tile &b = in[1];
  if (frame.domain == Domain::Loose) {
    result.setRanges(
        [&](size_t lane) { return loose::add(a.interval(lane), b.interval(lane), a.type); });
  } else if (in.hasRanges() || a.terms || b.terms) {
    if (a.terms || b.terms)
      result.setTerms([&](size_t lane) { return termsOfAddition(a, b, lane); });
    result.setRanges([&](size_t lane) {
      Interval range = boundAddition(a, b, lane, false);
      if (const auto *sum = result.termsAt<Sum>(lane))
        range.include(sum->bound(a.type));
      // `dot(x, y, 0) + z` may become `dot(x, y, z)`.
      for (auto [dot, other] : {std::pair(&a, &b), std::pair(&b, &a)})
        if (const auto *sum = dot->termsAt<DotSum>(lane))
          range.include(sum->accumulate(other->interval(lane), a.type));
      return range;
    });
  }
  frame.setResult(instruction, std::move(result));
  return {};
}

Status subtraction(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = compute<0, 1>(in, std::minus());
  if (frame.domain == Domain::Loose)
    result.setRanges([&](size_t lane) {
      return loose::subtract(in[0].interval(lane), in[1].interval(lane), result.type);
    });
  else if (in.hasRanges() || in[0].terms || in[1].terms)
    result.setRanges([&](size_t lane) { return boundAddition(in[0], in[1], lane, true); });
  // Triton spells negation `0 - x`, and LLVM may move that into a product.
  if (in[1].terms)
    result.setTerms([&](size_t lane) {
      const auto *product = in[1].termsAt<Product>(lane);
      return product && in[0].interval(lane).isZero() ? Terms(negated(*product)) : Terms();
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

std::optional<Product> productOf(const Elementwise &in, size_t lane) {
  Interval a = in[0].interval(lane);
  return in.areSame(0, 1) ? Product::squareOf(a, in[0].type)
                          : Product::of(a, in[1].interval(lane), in[0].type);
}

/// What a multiplication leaves for an addition to fuse with. LLVM drops a factor of 1 and turns -1
/// into a negation, which uncovers an earlier product.
Terms termsOfMultiplication(const Elementwise &in, size_t lane) {
  for (size_t index : {0, 1}) {
    const auto *earlier = in[index].termsAt<Product>(lane);
    Interval factor = in[1 - index].interval(lane);
    if (earlier && factor.isPoint() && std::abs(factor.lo) == 1)
      return factor.lo > 0 ? *earlier : negated(*earlier);
  }
  std::optional<Product> product = productOf(in, lane);
  return product ? Terms(*product) : Terms();
}

Status multiplication(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = compute<0, 1>(in, std::multiplies());
  bool isLoose = frame.domain == Domain::Loose;
  if (isLoose || in.hasRanges())
    result.setRanges([&](size_t lane) {
      Interval a = in[0].interval(lane);
      if (in.areSame(0, 1))
        return (isLoose ? loose::square : square)(a, result.type);
      return (isLoose ? loose::multiply : multiply)(a, in[1].interval(lane), result.type);
    });
  if (frame.domain == Domain::Bounded && frame.machine.mayFuse)
    result.setTerms([&](size_t lane) { return termsOfMultiplication(in, lane); });
  frame.setResult(instruction, std::move(result));
  return {};
}

Interval boundFma(const Elementwise &in, size_t lane, Scalar type) {
  Interval a = in[0].interval(lane);
  Interval b = in[1].interval(lane);
  Interval c = in[2].interval(lane);
  std::optional<Product> product = productOf(in, lane);
  Interval result = product ? add(*product, c, type) : Interval{};
  if (!a.isFinite() || !b.isFinite())
    result.include(add(multiply(a, b, type), c, type));
  return result;
}

Status fusedMultiplyAddition(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Scalar type = in[0].type;
  Tile result = compute<0, 1, 2>(
      in, [=](double a, double b, double c) { return fusedMultiplyAdd(a, b, c, type); });
  if (frame.domain == Domain::Loose)
    result.setRanges([&](size_t lane) {
      Interval product = loose::multiply(in[0].interval(lane), in[1].interval(lane), type);
      return loose::add(product, in[2].interval(lane), type);
    });
  else if (in.hasRanges())
    result.setRanges([&](size_t lane) { return boundFma(in, lane, type); });
  frame.setResult(instruction, std::move(result));
  return {};
}

Status negation(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = compute<0>(in, std::negate());
  if (in.hasRanges())
    result.setRanges([&](size_t lane) { return negated(in[0].interval(lane)); });
  if (in[0].terms)
    result.setTerms([&](size_t lane) {
      const auto *product = in[0].termsAt<Product>(lane);
      return product ? Terms(negated(*product)) : Terms();
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

Status absoluteValue(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = compute<0>(in, [](auto x) { return std::abs(x); });
  if (in.hasRanges())
    result.setRanges([&](size_t lane) { return absolute(in[0].interval(lane)); });
  frame.setResult(instruction, std::move(result));
  return {};
}

template <typename Op>
Status binary(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = compute<0, 1>(in, [](auto a, auto b) { return Op::apply(a, b); });
  bool isLooseDivision = frame.domain == Domain::Loose && std::is_base_of_v<floating::Divide, Op>;
  if (frame.isBounded())
    result.setRanges([&](size_t lane) {
      Interval a = in[0].interval(lane);
      Interval b = in[1].interval(lane);
      return isLooseDivision ? loose::divide(a, b, result.type, 2 * floating::Divide::ulps)
                             : Op::bound(a, b, result.type);
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

Status clamp(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Clamp mode = instruction.get<Clamp>();
  Tile result = compute<0, 1, 2>(in, [=](auto x, auto low, auto high) {
    return floating::Clamped::apply(x, low, high, mode);
  });
  if (frame.isBounded())
    result.setRanges([&](size_t lane) {
      return floating::Clamped::bound(in[0].interval(lane), in[1].interval(lane),
                                      in[2].interval(lane), mode);
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

Status compare(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  FloatPredicate predicate = instruction.get<FloatPredicate>();
  Tile result = in.result();
  withFloatLanes(in[0].type, [&]<typename T>() {
    auto apply = [=](T a, T b) { return -int32_t{floating::Compare::apply(a, b, predicate)}; };
    mapLanes(in.count(), result.lanes<int32_t>(), apply, in[0].lanes<T>(), in[1].lanes<T>());
  });
  if (in.hasRanges())
    result.setRanges([&](size_t lane) {
      return floating::Compare::bound(in[0].interval(lane), in[1].interval(lane), predicate,
                                      in.areSame(0, 1));
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

} // namespace

Handler floatHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::AddF: return addition;
  case Opcode::SubF: return subtraction;
  case Opcode::MulF: return multiplication;
  case Opcode::Fma: return fusedMultiplyAddition;
  case Opcode::NegF: return negation;
  case Opcode::AbsF: return absoluteValue;
  case Opcode::DivF: return binary<floating::Divide>;
  case Opcode::PreciseDivF: return binary<floating::PreciseDivide>;
  case Opcode::RemF: return binary<floating::Remainder>;
  case Opcode::MinNumF: return binary<floating::MinNum>;
  case Opcode::MaxNumF: return binary<floating::MaxNum>;
  case Opcode::MinimumF: return binary<floating::Extreme<false, true>>;
  case Opcode::MaximumF: return binary<floating::Extreme<true, true>>;
  case Opcode::ClampF: return clamp;
  case Opcode::CmpF: return compare;
  default: return nullptr;
  }
}

} // namespace tilecheck
