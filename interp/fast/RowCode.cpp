#include "interp/fast/FastPath.h"
#include "interp/plan/Opcode.h"
#include "interp/range/FloatRules.h"
#include "interp/range/IntegerRules.h"
#include "support/Vectors.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using Step = RowCode::Step;

template <typename In, typename Out, size_t stride = 1, typename Op>
void binary(void *out, const void *const *in, size_t count, Op op) {
  const auto *a = static_cast<const In *>(in[0]);
  forLanes(count,
           [=, to = static_cast<Out *>(out), second = static_cast<const In *>(in[1])](size_t i) {
             const In *b = stride == 1 ? second : a + 1;
             to[i] = static_cast<Out>(op(a[i * stride], b[i * stride]));
           });
}

template <typename Op, size_t stride = 1>
void onFloats(const Step &step, void *out, const void *const *in, size_t count) {
  binary<float, float, stride>(out, in, count, [](float a, float b) {
    if constexpr (requires { Op::apply(a, b); })
      return Op::apply(a, b);
    else
      return Op()(a, b);
  });
  if (step.type != Scalar::F32)
    roundFloats(static_cast<float *>(out), count, step.type);
}

template <typename Op>
void onIntegers(const Step &, void *out, const void *const *in, size_t count) {
  binary<int32_t, int32_t>(out, in, count,
                           [](int32_t a, int32_t b) { return Op::apply(a, b, 32); });
}

void compareFloats(const Step &step, void *out, const void *const *in, size_t count) {
  binary<float, int32_t>(out, in, count,
                         [predicate = step.instruction->get<FloatPredicate>()](float a, float b) {
                           return -int32_t{floating::Compare::apply(a, b, predicate)};
                         });
}

void compareIntegers(const Step &step, void *out, const void *const *in, size_t count) {
  using enum IntPredicate;
  auto maskFor = [predicate = step.instruction->get<IntPredicate>()](auto... those) {
    return -int32_t{((predicate == those) || ...)};
  };
  int32_t flip = maskFor(ULT, ULE, UGT, UGE) & INT32_MIN;
  int32_t less = maskFor(NE, SLT, SLE, ULT, ULE), equal = maskFor(EQ, SLE, SGE, ULE, UGE);
  int32_t greater = maskFor(NE, SGT, SGE, UGT, UGE);
  binary<int32_t, int32_t>(out, in, count, [=](int32_t a, int32_t b) {
    return a == b ? equal : (a ^ flip) < (b ^ flip) ? less : greater;
  });
}

void select(const Step &, void *out, const void *const *in, size_t count) {
  auto row = [&](size_t index) { return static_cast<const int32_t *>(in[index]); };
  forLanes(count, [to = static_cast<int32_t *>(out), mask = row(0), a = row(1),
                   b = row(2)](size_t i) { to[i] = (mask[i] & a[i]) | (~mask[i] & b[i]); });
}

RowCode::Loop loopFor(const Instruction &instruction, Scalar type) {
  if (std::holds_alternative<NoWrap>(instruction.attribute))
    return nullptr;
  // These three leave narrower lanes sign-extended.
  switch (instruction.opcode) {
  case Opcode::AndI: return onIntegers<integer::And>;
  case Opcode::OrI: return onIntegers<integer::Or>;
  case Opcode::XorI: return onIntegers<integer::Xor>;
  case Opcode::CmpI: return compareIntegers;
  case Opcode::CmpF: return compareFloats;
  case Opcode::Select: return select;
  case Opcode::AddF: return onFloats<std::plus<>>;
  case Opcode::SubF: return onFloats<std::minus<>>;
  case Opcode::MulF: return onFloats<std::multiplies<>>;
  case Opcode::DivF:
  case Opcode::PreciseDivF: return onFloats<floating::Divide>;
  case Opcode::MinNumF: return onFloats<floating::MinNum>;
  case Opcode::MaxNumF: return onFloats<floating::MaxNum>;
  case Opcode::MinimumF: return onFloats<floating::Extreme<false, true>>;
  case Opcode::MaximumF: return onFloats<floating::Extreme<true, true>>;
  default: break;
  }
  if (type != Scalar::I32)
    return nullptr;
  switch (instruction.opcode) {
  case Opcode::AddI: return onIntegers<integer::Add>;
  case Opcode::MulI: return onIntegers<integer::Mul>;
  case Opcode::MinSI: return onIntegers<integer::Extreme<int64_t, false>>;
  case Opcode::MaxSI: return onIntegers<integer::Extreme<int64_t, true>>;
  default: return nullptr;
  }
}

RowCode::Loop pairLoopFor(const RowCode &code) {
  if (code.steps.size() != 1 || code.valueCount != 3 || code.results != std::vector{2U} ||
      code.steps[0].operands != std::vector{0U, 1U})
    return nullptr;
  switch (code.steps[0].instruction->opcode) {
  case Opcode::AddF: return onFloats<std::plus<>, 2>;
  case Opcode::MinNumF: return onFloats<floating::MinNum, 2>;
  case Opcode::MaxNumF: return onFloats<floating::MaxNum, 2>;
  default: return nullptr;
  }
}

} // namespace

std::optional<RowCode> compileRows(const Plan &plan, Label owner) {
  const Body &body = plan.code[owner].get<Body>();
  RowCode code;
  llvm::DenseMap<Register, unsigned> values;
  bool fits = true;
  auto check = [&](Register value) {
    const TileType &type = plan.registers[value];
    fits = fits && type.shape.empty() && bitWidth(type.element) <= 32;
  };
  auto define = [&](Register value) {
    check(value);
    return values[value] = code.valueCount++;
  };
  for (Register parameter : body.parameters)
    define(parameter);
  for (Label label = owner + 1; label < body.end && fits; ++label) {
    const Instruction &instruction = plan.code[label];
    std::vector<unsigned> operands;
    for (Register operand : instruction.operands) {
      if (!values.contains(operand))
        code.uniforms.push_back({define(operand), nullptr, operand});
      operands.push_back(values[operand]);
    }
    if (instruction.opcode == Opcode::Return) {
      code.results = operands;
    } else if (instruction.opcode == Opcode::Move) {
      for (auto [result, value] : llvm::zip_equal(instruction.results, operands))
        values[result] = value;
    } else if (instruction.opcode == Opcode::Constant) {
      code.uniforms.push_back({define(instruction.results[0]), &instruction, 0});
    } else if (instruction.opcode == Opcode::Jump) {
      fits = instruction.get<Destination>().label == label + 1;
    } else if (instruction.opcode != Opcode::Merge) {
      if (instruction.results.size() != 1)
        return std::nullopt;
      Scalar type = plan.registers[instruction.results[0]].element;
      RowCode::Loop loop = loopFor(instruction, type);
      fits = fits && loop;
      code.steps.push_back({&instruction, type, loop, define(instruction.results[0]), operands});
    }
  }
  code.overPairs = pairLoopFor(code);
  return fits ? std::optional(std::move(code)) : std::nullopt;
}

} // namespace tilecheck
