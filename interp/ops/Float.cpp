// Float arithmetic over tiles. Merging.h has the rules for ops that the compiler may merge with
// their neighbours, and FloatRules.h those for the others.
#include "interp/ops/Handler.h"
#include "interp/ops/Merging.h"
#include "interp/plan/Opcode.h"
#include "interp/range/FloatRules.h"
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

/// Where a step of a combiner overflows, another order may stay finite, or meet a zero or the
/// opposite infinity. A division by zero is no overflow.
void taintOverflows(const Elementwise &in, size_t operands, Tile &result) {
  for (size_t lane = 0; lane < result.count; ++lane) {
    bool overflows = !std::isfinite(result.number(lane));
    for (size_t index = 0; overflows && index < operands; ++index)
      overflows = std::isfinite(in[index].number(lane));
    if (overflows && (operands != 2 || in[1].number(lane) != 0))
      result.addTaints(lane, taint::order);
  }
}

Status addition(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  bool adds = instruction.opcode == Opcode::AddF;
  Tile result = adds ? compute<0, 1>(in, std::plus()) : compute<0, 1>(in, std::minus());
  if (frame.domain == Domain::Loose)
    result.setRanges([&](size_t lane) {
      return (adds ? loose::add : loose::subtract)(in[0].interval(lane), in[1].interval(lane),
                                                   result.type);
    });
  else if (in.hasRanges() || in.hasExprs())
    (adds ? boundAddition : boundSubtraction)(in, result);
  if (frame.domain == Domain::Loose)
    taintOverflows(in, 2, result);
  frame.setResult(instruction, std::move(result));
  return {};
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
  if (isLoose)
    taintOverflows(in, 2, result);
  if (frame.domain == Domain::Bounded && frame.machine.freedoms.mayFuse)
    result.setExprs([&](size_t lane) {
      std::optional<Product> product = productOf(in, lane);
      return product ? Expr(*product) : Expr();
    });
  keepExprOfIdentity(in, result, 1, NeutralSide::Either);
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
  if (frame.domain == Domain::Loose)
    taintOverflows(in, 3, result);
  frame.setResult(instruction, std::move(result));
  return {};
}

Status negation(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = compute<0>(in, std::negate());
  if (in.hasRanges())
    result.setRanges([&](size_t lane) { return negated(in[0].interval(lane)); });
  if (in[0].exprs)
    result.setExprs([&](size_t lane) { return exprOfNegation(in[0], lane); });
  frame.setResult(instruction, std::move(result));
  return {};
}

Status absoluteValue(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = compute<0>(in, [](auto x) { return std::abs(x); });
  if (in.hasRanges())
    result.setRanges([&](size_t lane) { return absolute(in[0].interval(lane)); });
  // LLVM drops it after a square.
  if (in[0].exprs)
    result.setExprs([&](size_t lane) {
      const auto *product = in[0].exprAt<Product>(lane);
      return product && product->loLeft == product->loRight ? Expr(*product) : Expr();
    });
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
  if (isLooseDivision)
    taintOverflows(in, 2, result);
  if constexpr (std::is_base_of_v<floating::Divide, Op>) {
    keepExprOfIdentity(in, result, Op::neutral, NeutralSide::Right);
  } else if constexpr (requires { Op::neutral; }) {
    keepExprOfIdentity(in, result, Op::neutral, NeutralSide::Either);
    keepExprOfEqualOperands(in, result);
  }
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
  case Opcode::AddF:
  case Opcode::SubF: return addition;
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
