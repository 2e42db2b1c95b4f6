// The operations on integers and predicates that the host has too.
#include "emulator/ptx/rows/Lowering.h"

#include <algorithm>

namespace tilecheck::emulator::ptx {
namespace {

using Value = Lowering::Value;

/// Those in which a sign makes no difference. `T` is unsigned.
template <typename T>
std::optional<Value> lowerOnBits(Lowering &to, Value a, Value b, Value c) {
  // clang-format off
  switch (to.operation->opcode) {
  case Opcode::And:       return to.apply([](T x, T y) { return x & y; }, a, b);
  case Opcode::Or:        return to.apply([](T x, T y) { return x | y; }, a, b);
  case Opcode::Xor:       return to.apply([](T x, T y) { return x ^ y; }, a, b);
  case Opcode::Not:       return to.apply([](T x) { return ~x; }, a);
  case Opcode::Add:       return to.apply([](T x, T y) { return x + y; }, a, b);
  case Opcode::Subtract:  return to.apply([](T x, T y) { return x - y; }, a, b);
  case Opcode::Negate:    return to.apply([](T x) { return -x; }, a);
  case Opcode::Multiply:  return to.apply([](T x, T y, T z) { return x * y + z; }, a, b, c);
  case Opcode::ShiftLeft: return to.apply([](T x, uint32_t n) { return x << T{n % (8 * uint32_t{sizeof(T)})} & -T{n < 8 * sizeof(T)}; }, a, b);
  default:                return std::nullopt;
  }
  // clang-format on
}

template <typename T>
T shiftRight(T a, uint32_t count) {
  constexpr uint32_t last = 8 * sizeof(T) - 1;
  T shifted = a >> static_cast<T>(std::min(count, last));
  return std::is_signed_v<T> || count <= last ? shifted : 0;
}

template <typename T>
bool compare(T a, T b, uint32_t accepted) {
  uint32_t relation = a < b ? Less : a == b ? Equal : Greater;
  return (relation & accepted) != 0;
}

/// A double holds a quotient of words closely enough.
template <typename T>
std::make_unsigned_t<T> divide(T a, T b) {
  using Unsigned = std::make_unsigned_t<T>;
  bool negates = std::is_signed_v<T> && b == T(-1);
  T divisor = b == 0 || negates ? 1 : b;
  Unsigned quotient = sizeof(T) == sizeof(uint32_t)
                          ? static_cast<T>(static_cast<double>(a) / static_cast<double>(divisor))
                          : a / divisor;
  return b == 0 ? -1 : negates ? -quotient : quotient;
}

template <typename T>
std::optional<Value> lowerOnNumbers(Lowering &to, Value a, Value b, Value c) {
  using Unsigned = std::make_unsigned_t<T>;
  using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  const Operation &operation = *to.operation;
  if constexpr (sizeof(T) == sizeof(uint32_t)) {
    if (operation.has(Flag::Wide) && operation.type.width() == 64)
      return to.apply([](T x, T y, uint64_t z) -> uint64_t { return Wide{x} * y + z; }, a, b, c);
    if (operation.has(High) && operation.type.width() == 32)
      return to.apply([](T x, T y, uint32_t z) -> uint32_t { return (Wide{x} * y >> 32) + z; }, a,
                      b, c);
  }
  if (operation.has(High))
    return std::nullopt;
  // clang-format off
  switch (operation.opcode) {
  case Opcode::ShiftRight: return to.apply([](T x, uint32_t n) { return shiftRight(x, n); }, a, b);
  case Opcode::Minimum:    return to.apply([](T x, T y) { return std::min(x, y); }, a, b);
  case Opcode::Maximum:    return to.apply([](T x, T y) { return std::max(x, y); }, a, b);
  case Opcode::Absolute:   return to.apply([](T x) { return x > 0 || !std::is_signed_v<T> ? Unsigned(x) : -Unsigned(x); }, a);
  case Opcode::Divide:     return to.apply([](T x, T y) { return divide(x, y); }, a, b);
  case Opcode::Remainder:  return to.apply([](T x, T y) { return y == 0 ? Unsigned(-1) : x - divide(x, y) * y; }, a, b);
  case Opcode::Compare:    return to.apply([](T x, T y, uint32_t z) { return compare(x, y, z); }, a, b, to.constant(operation.accepted));
  default:                 return lowerOnBits<Unsigned>(to, a, b, c);
  }
  // clang-format on
}

uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (unsigned position = 0; position < 4; ++position) {
    uint32_t selector = selectors >> 4 * position;
    uint32_t byte = ((selector & 4) != 0 ? b : a) >> (selector & 3) * 8 & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * position;
  }
  return result;
}

} // namespace

std::optional<Value> lowerOnIntegers(Lowering &lowering) {
  const Operation &operation = *lowering.operation;
  Type type = operation.sourceType();
  if (operation.has(Saturate))
    return std::nullopt;
  Value a = lowering.source(0);
  if (operation.opcode == Opcode::Convert)
    return operation.type.width() == 64 && type.width() < 64 ? lowering.widen(a, type.isSigned) : a;
  if (operation.opcode == Opcode::ExtractField) {
    const Operand &offset = operation.sources()[1];
    const Operand &width = operation.sources()[2];
    if (type.width() != 32 || offset.isRegister() || width.isRegister() || offset.constant >= 32 ||
        width.constant == 0 || width.constant > 32 - offset.constant)
      return std::nullopt;
    return lowering.field(a, offset.constant, width.constant, type.isSigned);
  }
  Value b = lowering.source(1);
  Value c = lowering.source(2);
  if (operation.opcode == Opcode::Permute)
    return lowering.apply([](uint32_t x, uint32_t y, uint32_t z) { return permute(x, y, z); }, a, b,
                          c);
  if (type.width() == 64)
    return type.isSigned ? lowerOnNumbers<int64_t>(lowering, a, b, c)
                         : lowerOnNumbers<uint64_t>(lowering, a, b, c);
  return type.isSigned ? lowerOnNumbers<int32_t>(lowering, a, b, c)
                       : lowerOnNumbers<uint32_t>(lowering, a, b, c);
}

} // namespace tilecheck::emulator::ptx
