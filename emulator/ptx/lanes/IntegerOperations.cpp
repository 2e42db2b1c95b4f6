// The meaning of PTX's instructions on integers, bits and predicates.
#include "emulator/ptx/lanes/Execute.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <bit>

namespace tilecheck::emulator::ptx {
namespace {

using Bits = uint64_t;
/// Holds every signed and unsigned value, and their sums.
using Number = __int128;

Number numberOf(Bits bits, Type type) {
  return type.isSigned ? Number{static_cast<int64_t>(bits)} : Number{bits};
}

Bits lowMask(Bits count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

Bits saturated(Number value, Type type) {
  Number max = lowMask(type.width() - (type.isSigned ? 1 : 0));
  return static_cast<Bits>(std::clamp(value, type.isSigned ? -max - 1 : 0, max));
}

Bits shiftRight(Bits a, Bits count, Type type) {
  return static_cast<Bits>(numberOf(a, type) >> std::min<Bits>(count, 64));
}

Bits lookUp3(Bits a, Bits b, Bits c, Bits table) {
  Bits result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if ((table >> row & 1) != 0)
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  return result;
}

Bits funnelShift(const Operation &operation, Bits low, Bits high, Bits count) {
  count = operation.has(Clamp) ? std::min<Bits>(count, 32) : count & 31;
  return (high << 32 | low) >> (operation.has(Left) ? 32 - count : count);
}

Bits permute(Bits a, Bits b, Bits selectors) {
  Bits result = 0;
  for (unsigned position = 0; position < 4; ++position, selectors >>= 4) {
    Bits byte = (b << 32 | a) >> (selectors & 7) * 8 & 0xff;
    result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xff : byte) << position * 8;
  }
  return result;
}

Bits extractField(Bits a, Bits position, Bits length, Type type) {
  if (length == 0)
    return 0;
  Bits field = shiftRight(a, position, type);
  return type.isSigned ? signExtend(field, std::min<Bits>(length, 64)) : field & lowMask(length);
}

Bits insertField(Bits field, Bits base, Bits position, Bits length) {
  if (position >= 64)
    return base;
  Bits mask = lowMask(length) << position;
  return (base & ~mask) | (field << position & mask);
}

Bits findTopBit(const Operation &operation, Bits a) {
  Type type = operation.sourceType();
  Bits width = std::bit_width(numberOf(a, type) < 0 ? ~a : a);
  return width != 0 && operation.has(ShiftAmount) ? type.width() - width : width - 1;
}

Bits multiply(const Operation &operation, Bits a, Bits b) {
  if (!operation.has(High))
    return a * b;
  Type type = operation.sourceType();
  using Product = unsigned __int128;
  return static_cast<Bits>(Product(numberOf(a, type)) * Product(numberOf(b, type)) >> type.width());
}

Bits multiply24(const Operation &operation, Bits a, Bits b) {
  Bits product = operation.type.isSigned ? signExtend(a, 24) * signExtend(b, 24)
                                         : zeroExtend(a, 24) * zeroExtend(b, 24);
  return operation.has(High) ? product >> 16 : product;
}

Bits dot4(const Operation &operation, Bits a, Bits b) {
  Type left{Scalar::I8, operation.sourceType(0).isSigned};
  Type right{Scalar::I8, operation.sourceType(1).isSigned};
  Bits sum = 0;
  for (unsigned shift = 0; shift < 32; shift += 8)
    sum += left.extend(a >> shift) * right.extend(b >> shift);
  return sum;
}

Relation relationOf(Number a, Number b) {
  if (a == b)
    return Equal;
  return a < b ? Less : Greater;
}

} // namespace

void computeOnIntegers(const Operation &operation, const SourceArrays &sources,
                       std::span<uint64_t> results) {
  const Type type = operation.sourceType();
  const Type resultType = operation.type;
  const unsigned width = type.width();
  // Each rule names as many sources as it needs.
  auto each = [&]<typename Rule>(Rule rule) {
    auto [a, b, c, d] = sources;
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = resultType.extend(static_cast<Bits>(rule(a[i], b[i], c[i], d[i])));
  };
  auto number = [&](Bits bits) { return numberOf(bits, type); };
  auto fit = [&](Number value) {
    return operation.has(Saturate) ? saturated(value, resultType) : static_cast<Bits>(value);
  };

  // The manual reads 8 bits of a field's position and length. Hopper reads all in the 64-bit forms.
  const Bits fieldMask = width == 64 ? ~Bits{0} : 0xff;

  // clang-format off
  switch (operation.opcode) {
  case Opcode::Move:         return each([](Bits a, auto...) { return a; });
  case Opcode::Select:       return each([](Bits a, Bits b, Bits p, Bits) { return p != 0 ? a : b; });
  case Opcode::And:          return each([](Bits a, Bits b, auto...) { return a & b; });
  case Opcode::Or:           return each([](Bits a, Bits b, auto...) { return a | b; });
  case Opcode::Xor:          return each([](Bits a, Bits b, auto...) { return a ^ b; });
  case Opcode::Not:          return each([](Bits a, auto...) { return ~a; });
  case Opcode::IsZero:       return each([](Bits a, auto...) { return a == 0; });
  case Opcode::Lookup3:      return each(lookUp3);
  case Opcode::ShiftLeft:    return each([](Bits a, Bits n, auto...) { return n >= 64 ? 0 : a << n; });
  case Opcode::ShiftRight:   return each([&](Bits a, Bits n, auto...) { return shiftRight(a, n, type); });
  case Opcode::FunnelShift:  return each([&](Bits a, Bits b, Bits n, Bits) { return funnelShift(operation, a, b, n); });
  case Opcode::Permute:      return each([](Bits a, Bits b, Bits c, Bits) { return permute(a, b, c); });
  case Opcode::Reverse:      return each([&](Bits a, auto...) { return llvm::reverseBits(a) >> (64 - width); });
  case Opcode::ExtractField: return each([&](Bits a, Bits at, Bits n, Bits) { return extractField(a, at & fieldMask, n & fieldMask, type); });
  case Opcode::InsertField:  return each([&](Bits a, Bits b, Bits at, Bits n) { return insertField(a, b, at & fieldMask, n & fieldMask); });
  case Opcode::CountOnes:    return each([](Bits a, auto...) { return std::popcount(a); });
  case Opcode::CountLeadingZeros: return each([&](Bits a, auto...) { return width - std::bit_width(a); });
  case Opcode::FindTopBit:   return each([&](Bits a, auto...) { return findTopBit(operation, a); });
  case Opcode::Add:          return each([&](Bits a, Bits b, auto...) { return fit(number(a) + number(b)); });
  case Opcode::Subtract:     return each([&](Bits a, Bits b, auto...) { return fit(number(a) - number(b)); });
  case Opcode::Multiply:     return each([&](Bits a, Bits b, Bits c, Bits) { return multiply(operation, a, b) + c; });
  case Opcode::Multiply24:   return each([&](Bits a, Bits b, Bits c, Bits) { return multiply24(operation, a, b) + c; });
  // PTX leaves division by zero open.
  case Opcode::Divide:       return each([&](Bits a, Bits b, auto...) { return b == 0 ? -1 : number(a) / number(b); });
  case Opcode::Remainder:    return each([&](Bits a, Bits b, auto...) { return b == 0 ? -1 : number(a) % number(b); });
  case Opcode::AbsoluteDifference: return each([&](Bits a, Bits b, Bits c, Bits) { return (number(a) < number(b) ? b - a : a - b) + c; });
  case Opcode::Dot4:         return each([&](Bits a, Bits b, Bits c, Bits) { return dot4(operation, a, b) + c; });
  case Opcode::Absolute:     return each([&](Bits a, auto...) { return number(a) < 0 ? -a : a; });
  case Opcode::Negate:       return each([](Bits a, auto...) { return -a; });
  case Opcode::Minimum:      return each([&](Bits a, Bits b, auto...) { return number(a) < number(b) ? a : b; });
  case Opcode::Maximum:      return each([&](Bits a, Bits b, auto...) { return number(a) < number(b) ? b : a; });
  case Opcode::Compare:      return each([&](Bits a, Bits b, auto...) { return (relationOf(number(a), number(b)) & operation.accepted) != 0; });
  default:                   return each([&](Bits a, auto...) { return fit(number(a)); }); // Convert
  }
  // clang-format on
}

} // namespace tilecheck::emulator::ptx
