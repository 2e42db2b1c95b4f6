#include "interp/range/AtomicRules.h"

#include "interp/plan/Opcode.h"
#include "interp/range/FloatRules.h"
#include "interp/range/IntegerRules.h"

namespace tilecheck {
namespace {

Opcode integerOpcode(AtomicKind kind) {
  switch (kind) {
  case AtomicKind::And: return Opcode::AndI;
  case AtomicKind::Or: return Opcode::OrI;
  case AtomicKind::Xor: return Opcode::XorI;
  case AtomicKind::Max: return Opcode::MaxSI;
  case AtomicKind::Min: return Opcode::MinSI;
  case AtomicKind::UMax: return Opcode::MaxUI;
  case AtomicKind::UMin: return Opcode::MinUI;
  default: return Opcode::AddI;
  }
}

} // namespace

uint64_t updatedBits(AtomicKind kind, Scalar type, uint64_t old, uint64_t operand) {
  if (kind == AtomicKind::Swap)
    return operand;
  unsigned width = bitWidth(type);
  if (!isFloat(type))
    return integer::withOp(integerOpcode(kind), [&]<typename Op>() {
      return zeroExtend(Op::apply(signExtend(old, width), signExtend(operand, width), width),
                        width);
    });
  double a = decodeFloat(old, type);
  double b = decodeFloat(operand, type);
  double result = kind == AtomicKind::FMax   ? floating::MaxNum::apply(a, b)
                  : kind == AtomicKind::FMin ? floating::MinNum::apply(a, b)
                                             : roundTo(a + b, type);
  return encodeFloat(result, type);
}

Legal updatedRange(AtomicKind kind, Scalar type, const Legal &old, const Legal &operand) {
  if (kind == AtomicKind::Swap)
    return operand;
  if (kind == AtomicKind::FAdd)
    return add(std::get<Interval>(old), std::get<Interval>(operand), type);
  if (isFloat(type))
    return floating::boundExtreme(std::get<Interval>(old), std::get<Interval>(operand),
                                  {.isMax = kind == AtomicKind::FMax});
  return integer::withOp(integerOpcode(kind), [&]<typename Op>() {
    return integer::boundOf<Op>(std::get<IntRange>(old), std::get<IntRange>(operand),
                                bitWidth(type));
  });
}

} // namespace tilecheck
