// Lets programs run side by side on one memory, for as long as none touches what another writes.
#pragma once

#include "interp/memory/Footprint.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <array>
#include <atomic>

namespace tilecheck {

/// What all threads have claimed: bits for each granule of the buffers that are written.
class ClaimTable {
public:
  explicit ClaimTable(const Memory &memory);

private:
  friend class Claims;

  /// Null where no access would set it. It takes memory only where it is touched.
  using Plane = std::unique_ptr<uint64_t, llvm::FreeDeleter>;
  struct Planes {
    Plane written, updated, read, readByMany;
  };
  /// It guards the words of some stretches of the buffers, in all planes.
  struct alignas(64) Lock {
    std::atomic<bool> isHeld = false;
  };
  static constexpr int lockBits = 7;

  std::vector<Planes> buffers;
  std::array<Lock, 1 << lockBits> locks;
};

/// The claims of the program that one thread is running. It claims each place before it touches it,
/// so of two programs that would meet, at least the second is refused.
class Claims {
public:
  /// What a program may do again at a place.
  enum class Revisits : uint8_t {
    /// A lane may load it again, and store to it once. No such access can lack a barrier.
    SameLane,
    Any,
  };
  enum class Readers : uint8_t {
    OneThread,
    /// The lanes reach threads other than those that would store them.
    Several,
  };

  Claims(ClaimTable &table, const Memory &memory, Revisits revisits)
      : table(table), memory(memory), revisits(revisits) {}

  void startProgram();

  // Each gives whether the access may go ahead, and otherwise sets `isVoid`.
  bool load(const Footprint &footprint, Readers readers);
  bool store(const Footprint &footprint);
  /// For an atomic whose result is dropped, which any number of programs may make at a place.
  bool update(const Footprint &footprint);

  /// Set once a program has done what only a run in order can judge.
  bool isVoid = false;

private:
  /// The bits of a word that the program has claimed before.
  struct Own {
    uint64_t read = 0, written = 0;
  };
  struct PendingWord {
    uint64_t word = 0, mask = 0;
  };
  static constexpr int pendingBits = 6;

  class Guard;

  /// Calls `claim(word, mask)` under that word's lock. It gives the bits that conflict.
  template <typename Claim>
  bool claimWords(const Footprint &footprint, Claim claimGuarded);
  Own &ownAt(uint32_t buffer, uint64_t word) { return own[uint64_t{buffer} << 40 | word]; }

  ClaimTable &table;
  const Memory &memory;
  const Revisits revisits;
  /// For `Revisits::SameLane`: a hash of the lanes and places of each load.
  llvm::DenseSet<uint64_t> loads;
  /// For `Revisits::Any`.
  llvm::DenseMap<uint64_t, Own> own;
  /// Strided lanes come back to the same words, which are each claimed once.
  std::array<PendingWord, 1 << pendingBits> pending;
  std::vector<PendingWord *> pendingInUse;
};

} // namespace tilecheck
