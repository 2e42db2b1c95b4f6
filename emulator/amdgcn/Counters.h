// A wave's unfinished accesses to memory, as `s_waitcnt` counts them. The emulator makes each at
// once, and this says what the wave may rely on.
#pragma once

#include "emulator/amdgcn/Registers.h"

#include "llvm/ADT/ArrayRef.h"

#include <array>
#include <optional>

namespace tilecheck::emulator::amdgcn {

/// `vmcnt` counts the first, and `lgkmcnt` the other two. Scalar loads end in any order, and the
/// others in the order of their kind.
enum class Traffic : uint8_t { Vector, Lds, Scalar };
inline constexpr size_t trafficCount = 3;

/// Part of a set of registers: those among 64 neighbours.
struct RegisterBits {
  uint32_t word = 0;
  uint64_t bits = 0;
};

class Counters {
public:
  /// What the counters can hold. A further access waits for the oldest.
  static constexpr uint32_t maxVector = 63;
  static constexpr uint32_t maxLds = 15;

  /// The load that has last set out to write a register.
  struct Load {
    uint32_t instruction = 0;
    uint32_t serial = 0;
    Traffic traffic = Traffic::Vector;
  };

  void reset();
  /// The accesses of a kind are numbered from 1.
  uint32_t issued(Traffic traffic) const { return queueOf(traffic).issued; }
  uint32_t finished(Traffic traffic) const { return queueOf(traffic).finished; }

  /// Counts an access that loads `targets`, which may be none. Gives one of them that an earlier
  /// load could still overwrite.
  std::optional<unsigned> issue(Traffic traffic, uint32_t instruction, RegisterSpan targets);
  /// The last access is a flat one. While that is unfinished, only a wait for all says anything.
  void loseOrder(Traffic traffic) { queueOf(traffic).lastUnordered = issued(traffic); }
  /// Until at most `left` are unfinished.
  void wait(Traffic traffic, uint32_t left);

  /// One of `registers` whose load is unfinished.
  std::optional<unsigned> findPending(llvm::ArrayRef<RegisterBits> registers) const {
    for (const RegisterBits &each : registers)
      if (uint64_t both = pending[each.word] & each.bits; both != 0)
        return 64 * each.word + std::countr_zero(both);
    return std::nullopt;
  }
  const Load &loadOf(unsigned number) const { return loads[number]; }

private:
  static constexpr unsigned registerCount = scalarRegisters + maxVectorRegisters;

  struct Queue {
    uint32_t issued = 0;
    uint32_t finished = 0;
    uint32_t lastUnordered = 0;
    /// A ring, by serial.
    std::array<RegisterSpan, maxVector + 1> targets;
  };

  void finish(Traffic traffic, uint32_t left);
  const Queue &queueOf(Traffic traffic) const { return queues[static_cast<size_t>(traffic)]; }
  Queue &queueOf(Traffic traffic) { return queues[static_cast<size_t>(traffic)]; }

  std::array<Queue, trafficCount> queues;
  std::array<uint64_t, registerCount / 64> pending{};
  std::array<Load, registerCount> loads;
};

} // namespace tilecheck::emulator::amdgcn
