#include "interp/ops/AddressDoubts.h"

namespace tilecheck {
namespace {

constexpr int64_t knownBits = Buffer::alignment - 1;

/// The doubt left when both operands are addresses in one buffer.
Doubts ofTwoAddresses(Opcode opcode) {
  return opcode == Opcode::SubI || opcode == Opcode::CmpI ? 0 : doubt::open;
}

/// The doubt left when one operand is an address and the other is `number`.
Doubts ofAddressAndNumber(Opcode opcode, bool addressIsFirst, int64_t number) {
  switch (opcode) {
  case Opcode::AddI: return doubt::address;
  case Opcode::SubI: return addressIsFirst ? doubt::address : doubt::open;
  case Opcode::CmpI: return number == 0 ? 0 : doubt::open;
  case Opcode::AndI:
    if ((number | knownBits) == -1)
      return doubt::address;
    return number & ~knownBits ? doubt::open : 0;
  case Opcode::OrI:
  case Opcode::XorI: return number & ~knownBits ? doubt::open : doubt::address;
  case Opcode::RemSI:
  case Opcode::RemUI:
    return addressIsFirst && number > 0 && (knownBits + 1) % number == 0 ? 0 : doubt::open;
  default: return doubt::open;
  }
}

} // namespace

void refineAddressDoubts(const Instruction &instruction, const Elementwise &in, Tile &result) {
  if (!((in[0].anyDoubts() | in[1].anyDoubts()) & doubt::address))
    return;
  for (size_t lane = 0; lane < in.count(); ++lane) {
    bool first = in[0].doubtsAt(lane) & doubt::address;
    bool second = in[1].doubtsAt(lane) & doubt::address;
    if (!first && !second)
      continue;
    Doubts left = doubt::open;
    if (first != second && in[first].intRange(lane).isPoint())
      left = ofAddressAndNumber(instruction.opcode, first, in[first].integer(lane));
    else if (first && second &&
             Memory::windowOf(in[0].integer(lane)) == Memory::windowOf(in[1].integer(lane)))
      left = ofTwoAddresses(instruction.opcode);
    result.setDoubts(lane,
                     ((in[0].doubtsAt(lane) | in[1].doubtsAt(lane)) & ~doubt::address) | left);
  }
}

} // namespace tilecheck
