// What a launch gets away with in the interpreter, and need not on a GPU.
#pragma once

#include "interp/memory/SparseBits.h"
#include "interp/plan/Plan.h"
#include "support/Result.h"

#include <map>

namespace tilecheck {

enum class Flaw : uint8_t {
  // Two threads of a program touch one element, with no barrier between.
  ReadAfterWrite,
  WriteAfterRead,
  WriteAfterWrite,
  // A chain of atomics leads from one program's access to another's, but does not order them.
  NoRelease,
  NoAcquire,
  /// The access and the atomic are those of different threads, with no barrier between.
  NoBarrierAtAtomic,
  /// Atomics of two programs meet, and one has the scope `cta`.
  CtaScope,
  // These two are no fault of a kernel, whose result then depends on the schedule. They count only
  // where a compilation has brought them about.
  /// A plain access and an atomic of two programs meet in no order.
  PlainMeetsAtomic,
  /// Two atomics whose order matters meet, and are ordered only in the interpreter.
  UnorderedAtomics,

  FalseDivisibility,
  /// TMA may write up to 15 bytes past the end of a buffer.
  Spill,
};

inline bool lacksBarrier(Flaw flaw) { return flaw <= Flaw::WriteAfterWrite; }
inline bool isOfOrder(Flaw flaw) { return flaw <= Flaw::UnorderedAtomics; }
inline bool isSilent(Flaw flaw) {
  return flaw == Flaw::PlainMeetsAtomic || flaw == Flaw::UnorderedAtomics;
}

/// A flaw of an op. For two accesses, the op is the later one.
struct Lapse {
  Flaw flaw = Flaw::ReadAfterWrite;
  uint32_t site = 0;
  uint32_t otherSite = 0;
  /// Whether a pass may take advantage of it, and not only the lowering to threads. A pass must
  /// keep the order of one lane's accesses, however many threads hold it.
  bool isOpenToPasses = false;
  /// Whether both accesses write, so that either value may stay.
  bool isOverwrite = false;

  auto operator<=>(const Lapse &) const = default;
};

class Hazard {
public:
  /// Takes the addresses of bytes, or for a hint the value of a lane, that have the lapse. Only a
  /// run with ranges keeps them.
  void add(int64_t address, size_t size = 1) { keys.insert(keyOf(address), keyOf(address) + size); }
  void add(const Hazard &other) { keys.insert(other.keys); }
  bool has(int64_t address) const { return keys.contains(keyOf(address)); }
  const SparseBits &addresses() const { return keys; }

  /// About the first lane that had it, which is one of this program.
  Warning warning;
  uint32_t program = 0;

private:
  static uint64_t keyOf(int64_t address) { return static_cast<uint64_t>(address) << 1 >> 1; }

  SparseBits keys;
};

/// A kind of atomic that a launch has made on a buffer.
struct AtomicUse {
  uint32_t buffer = 0;
  bool writes = false;
  bool acquires = false;
  bool releases = false;
  /// Whether it releases what all lanes have written.
  bool releasesAll = false;
  Ordering::Scope scope = Ordering::Scope::Gpu;

  auto operator<=>(const AtomicUse &) const = default;
};

struct Hazards {
  std::map<Lapse, Hazard> found;
  /// With the lowest of their sites. What the scope `sys` orders cannot be seen inside one launch.
  std::map<AtomicUse, uint32_t> atomics;

  void addAtomic(const AtomicUse &use, uint32_t site) {
    uint32_t &lowest = atomics.try_emplace(use, site).first->second;
    lowest = std::min(lowest, site);
  }
};

} // namespace tilecheck
