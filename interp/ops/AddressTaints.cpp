#include "interp/ops/AddressTaints.h"

#include "interp/plan/Opcode.h"

namespace tilecheck {
namespace {

constexpr int64_t knownBits = Buffer::alignment - 1;

/// The taint left when both operands are addresses in one buffer.
Taints ofTwoAddresses(Opcode opcode) {
  return opcode == Opcode::SubI || opcode == Opcode::CmpI ? 0 : taint::open;
}

/// The taint left when one operand is an address and the other is `number`.
Taints ofAddressAndNumber(Opcode opcode, bool addressIsFirst, int64_t number) {
  switch (opcode) {
  case Opcode::AddI: return taint::address;
  case Opcode::SubI: return addressIsFirst ? taint::address : taint::open;
  case Opcode::CmpI: return number == 0 ? 0 : taint::open;
  case Opcode::AndI:
    if ((number | knownBits) == -1)
      return taint::address;
    return number & ~knownBits ? taint::open : 0;
  case Opcode::OrI:
  case Opcode::XorI: return number & ~knownBits ? taint::open : taint::address;
  case Opcode::RemSI:
  case Opcode::RemUI:
    return addressIsFirst && number > 0 && (knownBits + 1) % number == 0 ? 0 : taint::open;
  default: return taint::open;
  }
}

} // namespace

void refineAddressTaints(const Instruction &instruction, const Elementwise &in, Tile &result) {
  if (!((in[0].anyTaints() | in[1].anyTaints()) & taint::address))
    return;
  for (size_t lane = 0; lane < in.count(); ++lane) {
    bool first = in[0].taintsAt(lane) & taint::address;
    bool second = in[1].taintsAt(lane) & taint::address;
    if (!first && !second)
      continue;
    Taints left = taint::open;
    if (first != second && in[first].intRange(lane).isPoint())
      left = ofAddressAndNumber(instruction.opcode, first, in[first].integer(lane));
    else if (first && second &&
             Memory::windowOf(in[0].integer(lane)) == Memory::windowOf(in[1].integer(lane)))
      left = ofTwoAddresses(instruction.opcode);
    result.setTaints(lane,
                     ((in[0].taintsAt(lane) | in[1].taintsAt(lane)) & ~taint::address) | left);
  }
}

} // namespace tilecheck
