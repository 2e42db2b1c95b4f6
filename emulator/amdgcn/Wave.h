// The state of one wave.
#pragma once

#include "emulator/amdgcn/Counters.h"
#include "emulator/amdgcn/Vector.h"
#include "emulator/core/Warp.h"
#include "support/FloatFormat.h"

namespace tilecheck::emulator::amdgcn {

/// The MODE register.
struct Mode {
  /// It has IEEE and DX10_CLAMP, as compute kernels do, and no field but those below.
  bool isEmulated() const { return (bits & ~(0xff | 1 << 23)) == 0x300; }
  /// It rounds to nearest, and keeps subnormal numbers.
  bool isUsual() const { return (bits & 0xff) == 0xf0; }

  /// f32 has its own fields, and f16 shares those of f64.
  Rounding roundingOf(Scalar type) const {
    constexpr std::array modes{Rounding::NearestEven, Rounding::Up, Rounding::Down,
                               Rounding::TowardZero};
    return modes[fieldOf(type, 0)];
  }
  bool flushesSources(Scalar type) const { return (fieldOf(type, 4) & 1) == 0; }
  bool flushesResults(Scalar type) const { return (fieldOf(type, 4) & 2) == 0; }
  /// FP16_OVFL, which holds for f16 and for fp8.
  bool saturates() const { return (bits >> 23 & 1) != 0; }

  unsigned fieldOf(Scalar type, unsigned first) const {
    return bits >> (first + (type == Scalar::F32 ? 0 : 2)) & 3;
  }

  uint32_t bits = 0;
};

struct Wave : Warp {
  uint64_t pair(unsigned first) const {
    return uint64_t{scalars[first + 1]} << 32 | scalars[first];
  }
  void setPair(unsigned first, uint64_t value) {
    scalars[first] = value;
    scalars[first + 1] = value >> 32;
  }
  uint64_t exec() const { return pair(execRegister); }

  /// Of an operand that is the same in all lanes.
  uint64_t read(const Operand &operand) const {
    if (!operand.isScalar())
      return operand.bits;
    return operand.count == 1 ? scalars[operand.index] : pair(operand.index);
  }
  void write(const Operand &operand, uint64_t value) {
    if (operand.count == 1)
      scalars[operand.index] = value;
    else
      setPair(operand.index, value);
  }

  Moment momentOf(Traffic traffic, uint32_t serial) const {
    return {firstAgent + static_cast<uint32_t>(traffic), serial};
  }
  /// The end of the access that was issued last.
  Moment endOf(Traffic traffic) const { return momentOf(traffic, counters.issued(traffic)); }
  /// Lets it know of those accesses that have ended, and of no others.
  void seeFinished(Traffic traffic) {
    Moment finished = momentOf(traffic, counters.finished(traffic));
    clock.forget(finished.agent);
    clock.see(finished);
  }

  /// The index of its next instruction.
  uint32_t next = 0;
  bool scc = false;
  Mode mode;
  std::array<uint32_t, scalarRegisters> scalars{};
  std::vector<Vector> vectors;

  Counters counters;
  /// The agents of the clocks for each `Traffic` follow this one. That of vector accesses is only
  /// for what they write to LDS.
  uint32_t firstAgent = 0;
  /// A `buffer_wbl2` releases once it has ended, and a `buffer_inv` acquires only after the last
  /// strong access with a result has. These are serials of vector accesses.
  uint32_t writeBack = 0;
  Scope writeBackScope = Scope::None;
  Clock writtenBack;
  uint32_t lastStrongRead = 0;
};

} // namespace tilecheck::emulator::amdgcn
