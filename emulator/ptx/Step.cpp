#include "emulator/ptx/Step.h"

namespace tilecheck::emulator::ptx {

Addresses Step::read(const Address &address) const {
  Addresses addresses;
  addresses.space = address.space;
  if (active == 0)
    return addresses;
  inVectors([&] {
    const Operand &base = address.base;
    bool isNarrow = isShared(address.space) || base.type.width() < 64;
    // In the other spaces, only a parameter or a constant can have an address of 32 bits.
    bool isStatic = isNarrow && !isShared(address.space) && address.space != Space::Local;
    uint64_t offset = address.offset + base.constant;
    uint32_t low = offset;
    uint32_t high = isStatic ? window::statics >> 32 : isNarrow ? 0 : offset >> 32;
    addresses.high.fill(high);
    if (!base.isRegister())
      return addresses.low.fill(low);
    const Row &lows = warp.registers.low(base.index);
    const Row &highs = warp.registers.high(base.index);
    forEachLane([&](unsigned lane) { addresses.low[lane] = lows[lane] + low; });
    if (!isNarrow)
      forEachLane([&](unsigned lane) {
        addresses.high[lane] = highs[lane] + high + (addresses.low[lane] < low ? 1 : 0);
      });
  });
  return addresses;
}

} // namespace tilecheck::emulator::ptx
