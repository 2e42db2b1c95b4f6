// What the clusters that one thread runs have in common.
#pragma once

#include "emulator/core/AccessHistory.h"
#include "emulator/core/DeferredUpdates.h"
#include "emulator/core/Handovers.h"
#include "emulator/core/Launch.h"

#include <map>

namespace tilecheck::emulator {

/// What blocks have done, as far as the order in which they ran makes no difference to it.
struct Record {
  uint64_t instructions = 0;
  bool dependsOnSchedule = false;
  /// For each instruction, whether it has run.
  std::vector<uint8_t> hasRun;
  /// By instruction and allocation.
  std::map<std::pair<uint32_t, uint32_t>, StrongAccess> strongAccesses;
  /// The strong writes that some warp has come to with no barrier since its stores.
  llvm::DenseSet<uint32_t> aheadOfBarrier;

  void add(const Record &other);
  Summary summarize(const Program &program) const;
};

/// Clusters, and the blocks of one, are numbered with x counting fastest.
Grid positionIn(const Grid &grid, uint64_t number);

struct Device {
  /// With `claims`, each cluster runs as if it were the only one, and fails if it meets another.
  Device(const Program &program, const Configuration &configuration, GlobalMemory &memory,
         Comparison comparison, Claims *claims = nullptr);

  const Program &program;
  const Configuration &configuration;
  GlobalMemory &memory;
  const Comparison comparison;
  Claims *const claims;
  AccessHistory history;
  /// Only with `claims`.
  DeferredUpdates deferred;
  /// What lies at `window::statics`.
  std::vector<std::byte> statics;
  /// What shared memory, and a warp's local memory, hold before the first instruction.
  std::vector<std::byte> blankBytes;
  Record record;
  /// These grow whenever global memory is read, and whenever it may have been changed.
  uint64_t reads = 0;
  uint64_t changes = 0;
  /// How often it was read in a way that suits waiting for another block.
  uint64_t polls = 0;
  /// Whether an acquire was needed to order two blocks.
  bool hasHandedOver = false;
  /// Whether lanes that branch back let their warp's other lanes go first. That parts them for
  /// longer, so it starts only once a loop is seen to wait for ever without it.
  bool lanesTakeTurns = false;
  /// How many accesses have begun.
  uint64_t accesses = 0;
  Handovers handovers;
  /// It grows whenever a block may have got its turn: by an atomic that suits taking a lock, or by
  /// a poll that does not repeat its last.
  uint64_t takes = 0;

  struct Visit {
    uint32_t cluster = 0;
    uint32_t instruction = 0;
  };
  /// For an address, its last strong access.
  llvm::DenseMap<uint64_t, Visit> visits;
  Rivals rivals;

  /// Takes a cluster that has not started out of the launch, and gives its number. The scheduler
  /// sets it.
  std::function<std::optional<uint32_t>()> cancelCluster;

  /// Of a block, static and dynamic.
  uint32_t sharedBytes() const { return program.staticSharedBytes + configuration.sharedBytes; }
  /// Among all blocks of the launch.
  Grid positionOf(uint32_t cluster, uint32_t rank) const;
  /// "block (1, 0, 0)"
  std::string nameOfBlock(uint32_t cluster, uint32_t rank) const;
};

} // namespace tilecheck::emulator
