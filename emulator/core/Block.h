// One block of threads: its warps, its shared memory and its barriers. An instruction set derives
// its own block, which holds the registers and runs the instructions.
#pragma once

#include "emulator/core/Device.h"
#include "emulator/core/Warp.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/Support/xxhash.h"

namespace tilecheck::emulator {

template <typename T>
uint64_t hashOfBytes(std::span<T> values) {
  return llvm::xxh3_64bits({reinterpret_cast<const uint8_t *>(values.data()), values.size_bytes()});
}

class Block {
public:
  static constexpr unsigned barrierCount = 16;

  Block(Cluster &cluster, uint32_t rank);
  virtual ~Block() = default;

  /// Makes it a block of what its cluster has become, before its first instruction.
  void start();
  /// Gives each warp one turn. Says whether any ran something.
  Result<bool> runRound();
  bool hasFinished() const { return livingWarps == 0; }
  /// Once the whole cluster has finished.
  Status checkEnd();
  /// A hash of all that decides how it goes on, but for global memory.
  llvm::hash_code fingerprint();
  /// "block (1, 0, 0)"
  std::string name() const;

  /// `threads` is how many the barrier waits for, if not for all that have not exited.
  /// Refuses a number that differs from that of a warp which has arrived already.
  bool arrive(Warp &warp, unsigned barrier, std::optional<uint32_t> threads, bool waits);
  uint32_t warpCount() const { return warps.size(); }
  const Warp &warpAt(uint32_t index) const { return *warps[index]; }
  /// Whether one of its warps knows of `moment`.
  bool hasSeen(Moment moment) const;

  /// The first byte of its shared memory.
  Place sharedMemory() {
    return {shared.data(),
            window::shared + window::inBlock(device.program.firstSharedAddress, rank),
            &sharedHistory, Space::Shared};
  }
  /// Another block makes this access to its memory, which must be over before it exits.
  void noteVisit(const Access &access) { visits[access.end.agent] = access; }

  /// Whether the lanes of some warp are at different instructions.
  virtual bool hasDiverged() const = 0;
  /// The instructions at which the lanes of a warp stand.
  virtual llvm::SmallVector<uint32_t> positionsOf(const Warp &warp) const = 0;

  Cluster &cluster;
  Device &device;
  const uint32_t rank;
  std::vector<std::byte> shared;
  /// For each generic address, what those of its warps had seen who released it with a scope that
  /// `Handovers` does not keep.
  llvm::DenseMap<uint64_t, Clock> releases;

protected:
  /// Sets all that the instruction set keeps, so that nothing is left of the block before.
  virtual void reset() = 0;
  /// Until the warp yields, waits or sets `hasExited`. Says whether it ran anything.
  virtual Result<bool> takeTurn(Warp &warp) = 0;
  /// What the instruction set requires of a block that has ended.
  virtual Status checkLeftovers() = 0;
  virtual llvm::hash_code hashOfState() = 0;

  /// The derived block owns them.
  std::vector<Warp *> warps;

private:
  struct Barrier {
    uint32_t arrivedWarps = 0;
    std::optional<uint32_t> expectedThreads;
    Clock clock;

    void clear() {
      arrivedWarps = 0;
      expectedThreads.reset();
      clock.clear();
    }
  };

  void startWarp(Warp &warp, uint32_t index);
  void releaseIfComplete(unsigned barrier);

  AccessHistory sharedHistory;
  uint32_t livingWarps = 0;
  std::array<Barrier, barrierCount> barriers;
  /// The last of each agent.
  std::map<uint32_t, Access> visits;
};

} // namespace tilecheck::emulator
