#include "interp/ops/LaneLoops.h"

#include "interp/mathlib/LaneFunction.h"
#include "interp/plan/Opcode.h"
#include "interp/range/FloatRules.h"
#include "interp/range/IntegerRules.h"
#include "interp/tile/Tile.h"
#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace tilecheck {
namespace {

using Loop = LaneOp::Loop;
using Operands = const void *const *;

/// `out[i] = apply(in[0][i], in[1][i], ...)`, for operands of the types `In`.
template <typename Out, typename... In, typename Apply>
void map(void *out, Operands in, size_t count, Apply apply) {
  [&]<size_t... index>(std::index_sequence<index...>) {
    [&, to = static_cast<Out *>(out)](const In *...from) {
      auto body = [=](size_t lane) { to[lane] = static_cast<Out>(apply(from[lane]...)); };
      if (count == 1)
        body(0);
      else
        forLanes<Vectors::Avx512>(count, body);
    }(static_cast<const In *>(in[index])...);
  }(std::index_sequence_for<In...>());
}

bool normalized(const LaneOp &op, void *out, size_t count) {
  if (bitWidth(op.type) < 32)
    normalize(out, count, op.type);
  return true;
}

//===--- Integers ----------------------------------------------------------------------------===//

/// Hosts divide only floats in vectors. A double tells the quotient of two i32 from every integer.
template <typename Op, typename T>
T applyToIntegers(T a, T b, unsigned width) {
  if constexpr (sizeof(T) == 4 && std::is_same_v<Op, integer::DivS>)
    return static_cast<T>(static_cast<double>(a) / b);
  else if constexpr (sizeof(T) == 4 && std::is_same_v<Op, integer::RemS>)
    return a - applyToIntegers<integer::DivS>(a, b, width) * b;
  else if constexpr (sizeof(T) == 4 && std::is_same_v<Op, integer::MulHiU>)
    return static_cast<T>(zeroExtend(a, width) * zeroExtend(b, width) >> width);
  else
    return static_cast<T>(Op::apply(a, b, width));
}

template <typename Op, typename T>
bool onIntegers(const LaneOp &op, void *out, Operands in, size_t count) {
  unsigned width = sizeof(T) == 8 ? 64 : bitWidth(op.type);
  if constexpr (requires { Op::isPoison(0, 0, width); }) {
    const auto *a = static_cast<const T *>(in[0]), *b = static_cast<const T *>(in[1]);
    auto isDefined = [=](size_t lane) { return !Op::isPoison(a[lane], b[lane], width); };
    if (!(count == 1 ? isDefined(0) : allLanes<Vectors::Avx512>(count, isDefined))) {
      for (size_t lane = 0; lane < count; ++lane)
        static_cast<T *>(out)[lane] =
            isDefined(lane) ? applyToIntegers<Op>(a[lane], b[lane], width) : 0;
      return !normalized(op, out, count);
    }
  }
  map<T, T, T>(out, in, count, [=](T a, T b) { return applyToIntegers<Op>(a, b, width); });
  // Masks are the commonest narrow lanes, and these ops leave them sign-extended.
  return llvm::is_one_of<Op, integer::And, integer::Or, integer::Xor>() ||
         normalized(op, out, count);
}

/// The lowest integer is its own absolute value.
template <typename T>
bool absoluteInteger(const LaneOp &op, void *out, Operands in, size_t count) {
  using Unsigned = std::make_unsigned_t<T>;
  map<T, T>(out, in, count, [](T x) { return x < 0 ? -Unsigned(x) : Unsigned(x); });
  return normalized(op, out, count);
}

template <typename T>
bool compareIntegers(const LaneOp &op, void *out, Operands in, size_t count) {
  IntOrders holds(op.instruction->get<IntPredicate>());
  T flip = holds.isUnsigned ? std::numeric_limits<T>::min() : 0;
  int32_t less = -holds.less, equal = -holds.equal, greater = -holds.greater;
  map<int32_t, T, T>(out, in, count, [=](T a, T b) {
    return a == b ? equal : (a ^ flip) < (b ^ flip) ? less : greater;
  });
  return true;
}

template <typename Offset>
bool addPointer(const LaneOp &op, void *out, Operands in, size_t count) {
  map<int64_t, int64_t, Offset>(
      out, in, count,
      [stride = op.instruction->get<Stride>().bytes](uint64_t pointer, uint64_t offset) {
        return pointer + offset * stride;
      });
  return true;
}

template <typename Bits>
bool select(const LaneOp &, void *out, Operands in, size_t count) {
  // Lanes of floats are copied as bits too.
  auto at = [](const void *lanes, size_t lane) {
    Bits bits = 0;
    std::memcpy(&bits, static_cast<const Bits *>(lanes) + lane, sizeof bits);
    return bits;
  };
  forLanes<Vectors::Avx512>(
      count, [=, mask = static_cast<const int32_t *>(in[0]), a = in[1], b = in[2]](size_t lane) {
        Bits bits = (at(a, lane) & Bits{mask[lane]}) | (at(b, lane) & ~Bits{mask[lane]});
        std::memcpy(static_cast<Bits *>(out) + lane, &bits, sizeof bits);
      });
  return true;
}

//===--- Floats ------------------------------------------------------------------------------===//

/// A float has more than twice the precision of each narrower format, so rounding its sums,
/// products and quotients again does no harm.
template <typename Op, typename T>
bool onFloats(const LaneOp &op, void *out, Operands in, size_t count) {
  map<T, T, T>(out, in, count, [](T a, T b) {
    if constexpr (requires { Op::apply(a, b); })
      return Op::apply(a, b);
    else
      return Op()(a, b);
  });
  return normalized(op, out, count);
}

template <typename T>
bool negate(const LaneOp &op, void *out, Operands in, size_t count) {
  map<T, T>(out, in, count, std::negate());
  return normalized(op, out, count);
}

template <typename T>
bool absoluteFloat(const LaneOp &op, void *out, Operands in, size_t count) {
  map<T, T>(out, in, count, [](T x) { return std::abs(x); });
  return normalized(op, out, count);
}

template <typename T>
bool multiplyAndAdd(const LaneOp &op, void *out, Operands in, size_t count) {
  if (bitWidth(op.type) >= 32)
    map<T, T, T, T>(out, in, count, [](T a, T b, T c) { return std::fma(a, b, c); });
  else
    map<T, T, T, T>(out, in, count,
                    [type = op.type](T a, T b, T c) { return fusedMultiplyAdd(a, b, c, type); });
  return normalized(op, out, count);
}

template <typename T>
bool clamp(const LaneOp &op, void *out, Operands in, size_t count) {
  map<T, T, T, T>(out, in, count, [mode = op.instruction->get<Clamp>()](T x, T low, T high) {
    return floating::Clamped::apply(x, low, high, mode);
  });
  return normalized(op, out, count);
}

template <typename T>
bool compareFloats(const LaneOp &op, void *out, Operands in, size_t count) {
  map<int32_t, T, T>(out, in, count, [holds = op.instruction->get<FloatPredicate>()](T a, T b) {
    return -int32_t{floating::Compare::apply(a, b, holds)};
  });
  return true;
}

bool callFunction(const LaneOp &op, void *out, Operands in, size_t count) {
  const Instruction &call = *op.instruction;
  return call.get<Callee>().function->evaluate({in, call.operands.size()}, {&out, 1}, count);
}

//===--- Conversions -------------------------------------------------------------------------===//

template <typename From, typename To>
bool resizeInteger(const LaneOp &op, void *out, Operands in, size_t count) {
  bool isUnsigned = op.instruction->opcode == Opcode::ExtUI;
  auto mask = static_cast<To>(zeroExtend(~uint64_t{0}, isUnsigned ? bitWidth(op.from) : 64));
  map<To, From>(out, in, count, [=](From x) { return static_cast<To>(x) & mask; });
  return normalized(op, out, count);
}

template <typename From, typename To>
bool fromInteger(const LaneOp &op, void *out, Operands in, size_t count) {
  using Unsigned = std::make_unsigned_t<From>;
  unsigned width = bitWidth(op.from);
  bool isUnsigned = op.instruction->opcode == Opcode::UIToFP;
  // The host's conversion and a second rounding would not do for a long integer.
  if (bitWidth(op.type) < 32 && width > 16)
    map<To, From>(out, in, count, [=, type = op.type](From x) {
      return integerToFloat(isUnsigned ? Int128{zeroExtend(x, width)} : Int128{x}, type);
    });
  else if (isUnsigned)
    map<To, From>(out, in, count, [mask = Unsigned(zeroExtend(~uint64_t{0}, width))](Unsigned x) {
      return x & mask;
    });
  else
    map<To, From>(out, in, count, [](From x) { return x; });
  return normalized(op, out, count);
}

template <typename From, typename To>
bool toInteger(const LaneOp &op, void *out, Operands in, size_t count) {
  using Unsigned = std::make_unsigned_t<To>;
  auto convert = [&]<typename Integer>() {
    return allLanes<Vectors::Avx512>(count, [width = bitWidth(op.type),
                                             from = static_cast<const From *>(in[0]),
                                             to = static_cast<To *>(out)](size_t lane) {
      bool fits = fitsInInteger(from[lane], width, std::is_unsigned_v<Integer>);
      to[lane] = static_cast<To>(static_cast<Integer>(fits ? from[lane] : 0));
      return fits;
    });
  };
  bool allFit = op.instruction->opcode == Opcode::FPToUI ? convert.template operator()<Unsigned>()
                                                         : convert.template operator()<To>();
  return normalized(op, out, count) && allFit;
}

template <typename From, typename To>
bool convertFloat(const LaneOp &op, void *out, Operands in, size_t count) {
  Conversion how = op.instruction->get<Conversion>();
  bool roundsAsHost =
      how.rounding == Rounding::NearestEven && (sizeof(From) == 4 || bitWidth(op.type) >= 32);
  const FloatFormat &format = formatOf(op.type);
  if (roundsAsHost && how.overflow == Overflow::Standard)
    map<To, From>(out, in, count, [](From x) { return x; });
  else if (roundsAsHost && bitWidth(op.type) < 32)
    // A format without a negative zero makes a NaN of an infinity.
    map<To, From>(out, in, count,
                  [most = From(format.max),
                   spared = format.hasNegativeZero ? From(0) : From(INFINITY)](From x) {
                    return std::abs(x) > most && std::abs(x) != spared ? std::copysign(most, x) : x;
                  });
  else
    map<To, From>(out, in, count, [=, type = op.type](From x) {
      return roundTo(x, type, how.rounding, how.overflow);
    });
  return normalized(op, out, count);
}

//===--- The table ---------------------------------------------------------------------------===//

template <typename T>
Loop floatLoopOf(Opcode opcode) {
  switch (opcode) {
  case Opcode::AddF: return onFloats<std::plus<>, T>;
  case Opcode::SubF: return onFloats<std::minus<>, T>;
  case Opcode::MulF: return onFloats<std::multiplies<>, T>;
  case Opcode::DivF:
  case Opcode::PreciseDivF: return onFloats<floating::Divide, T>;
  case Opcode::RemF: return onFloats<floating::Remainder, T>;
  case Opcode::MinNumF: return onFloats<floating::MinNum, T>;
  case Opcode::MaxNumF: return onFloats<floating::MaxNum, T>;
  case Opcode::MinimumF: return onFloats<floating::Extreme<false, true>, T>;
  case Opcode::MaximumF: return onFloats<floating::Extreme<true, true>, T>;
  case Opcode::NegF: return negate<T>;
  case Opcode::AbsF: return absoluteFloat<T>;
  case Opcode::Fma: return multiplyAndAdd<T>;
  case Opcode::ClampF: return clamp<T>;
  case Opcode::CmpF: return compareFloats<T>;
  default: return nullptr;
  }
}

template <typename T>
Loop integerLoopOf(Opcode opcode) {
  switch (opcode) {
  case Opcode::AbsI: return absoluteInteger<T>;
  case Opcode::CmpI: return compareIntegers<T>;
  default: return integer::withOp(opcode, []<typename Op>() -> Loop { return onIntegers<Op, T>; });
  }
}

/// Calls `body.operator()<T>()` with the C++ type of the lanes.
template <typename Body>
Loop withLanes(Scalar type, Body body) {
  return isFloat(type) ? withFloatLanes(type, body) : withIntLanes(type, body);
}

template <typename From, typename To>
Loop conversionBetween() {
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To>)
    return resizeInteger<From, To>;
  else if constexpr (std::is_integral_v<From>)
    return fromInteger<From, To>;
  else if constexpr (std::is_integral_v<To>)
    return toInteger<From, To>;
  else
    return convertFloat<From, To>;
}

Loop loopOf(const Plan &plan, const LaneOp &op) {
  const Instruction &instruction = *op.instruction;
  switch (instruction.opcode) {
  case Opcode::Apply:
    return instruction.get<Callee>().function->pack() == 1 && instruction.operands.size() <= 3
               ? callFunction
               : nullptr;
  case Opcode::Select: return laneBytes(op.type) == 8 ? select<int64_t> : select<int32_t>;
  case Opcode::AddPtr:
    return withIntLanes(plan.registers[instruction.operands[1]].element,
                        []<typename T>() -> Loop { return addPointer<T>; });
  case Opcode::ExtSI:
  case Opcode::ExtUI:
  case Opcode::TruncI:
  case Opcode::SIToFP:
  case Opcode::UIToFP:
  case Opcode::FPToSI:
  case Opcode::FPToUI:
  case Opcode::ConvertF:
    return withLanes(op.from, [&]<typename From>() {
      return withLanes(op.type, []<typename To>() { return conversionBetween<From, To>(); });
    });
  default:
    return withLanes(op.from, [&]<typename T>() {
      if constexpr (std::is_integral_v<T>)
        return integerLoopOf<T>(instruction.opcode);
      else
        return floatLoopOf<T>(instruction.opcode);
    });
  }
}

} // namespace

LaneOp laneOpOf(const Plan &plan, const Instruction &instruction) {
  LaneOp op{&instruction};
  if (!isElementwise(instruction.opcode) || instruction.results.size() != 1 ||
      instruction.operands.empty())
    return op;
  op.type = plan.registers[instruction.results[0]].element;
  op.from = plan.registers[instruction.operands[0]].element;
  op.loop = loopOf(plan, op);
  return op;
}

void normalize(void *lanes, size_t count, Scalar type) {
  unsigned width = bitWidth(type);
  if (width >= 32)
    return;
  if (isFloat(type))
    roundFloats(static_cast<float *>(lanes), count, type);
  else
    map<int32_t, int32_t>(lanes, &lanes, count, [spare = 32 - width](uint32_t lane) {
      return static_cast<int32_t>(lane << spare) >> spare;
    });
}

/// On its way through a double, a sticky bit keeps what is cut off.
double integerToFloat(Int128 value, Scalar type) {
  auto magnitude = static_cast<uint64_t>(value < 0 ? -value : value);
  if (type != Scalar::F64 && magnitude >> 53)
    magnitude = (magnitude & ~uint64_t{0xfff}) | (magnitude & 0xfff ? 0x800 : 0);
  return roundTo(value < 0 ? -double(magnitude) : double(magnitude), type);
}

} // namespace tilecheck
