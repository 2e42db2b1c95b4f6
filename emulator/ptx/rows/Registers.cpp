#include "emulator/ptx/rows/Registers.h"

namespace tilecheck::emulator::ptx {

WarpRegister Registers::read(const Operand &operand) const {
  WarpRegister values;
  unsigned width = operand.type.width();
  if (!operand.isRegister()) {
    values.fill(operand.type.extend(operand.constant));
    return values;
  }
  inVectors([&, operand, width] {
    if (width == 1)
      return forEachLane([&, lanes = lanesWhere(operand)](unsigned lane) {
        values[lane] = hasLane(lanes, lane) ? 1 : 0;
      });
    const Row &lower = low(operand.index);
    const Row &upper = operand.offset + width > 32 ? high(operand.index) : lower;
    uint64_t mask = zeroExtend(~uint64_t{0}, width);
    uint64_t sign = operand.type.isSigned ? mask / 2 + 1 : 0;
    uint64_t flipped = (operand.constant & mask) ^ sign;
    forEachLane([&](unsigned lane) {
      uint64_t whole = uint64_t{upper[lane]} << 32 | lower[lane];
      values[lane] = ((whole >> operand.offset & mask) ^ flipped) - sign;
    });
  });
  return values;
}

void Registers::write(const Operand &destination, const WarpRegister &values,
                      uint32_t active) const {
  inVectors([&, active, index = destination.index, width = destination.type.width()] {
    if (width == 1)
      return writePredicate(
          index, emulator::lanesWhere([&](unsigned lane) { return (values[lane] & 1) != 0; }),
          active);
    setLanes(low(index), active, [&](unsigned lane) { return values[lane]; });
    if (width == 64)
      setLanes(high(index), active, [&](unsigned lane) { return values[lane] >> 32; });
  });
}

void Registers::write(std::span<const Operand> destinations, const Row *words,
                      uint32_t active) const {
  inVectors([=, *this] {
    for (const Row *next = words; const Operand &destination : destinations) {
      setLanes(low(destination.index), active,
               [row = next++](unsigned lane) { return (*row)[lane]; });
      if (destination.type.scalar == Scalar::I64)
        setLanes(high(destination.index), active, [](unsigned) { return 0; });
    }
  });
}

} // namespace tilecheck::emulator::ptx
