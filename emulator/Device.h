// What the blocks that one thread runs have in common.
#pragma once

#include "emulator/AccessHistory.h"
#include "emulator/Combiner.h"
#include "emulator/Handovers.h"
#include "emulator/Program.h"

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

/// The chunks of 16 bytes that a factor of `wgmma` has in shared memory.
struct Footprint {
  /// Their offsets, in the order of the factor's rows.
  std::vector<uint32_t> chunks;
  /// The same bytes, in as few parts as can be.
  std::vector<AccessHistory::Stretch> stretches;
};

struct Device {
  /// With `claims`, each block runs as if it were the only one, and fails if it meets another.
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
  /// What the rows of a warp's registers hold before its first instruction.
  std::vector<Row> blankRows;
  /// The same for shared memory, and for a warp's local memory.
  std::vector<std::byte> blankBytes;
  /// By descriptor and shape. A kernel uses the same few again and again.
  llvm::DenseMap<std::pair<uint64_t, uint32_t>, Footprint> footprints;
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
    uint32_t block = 0;
    uint32_t instruction = 0;
  };
  /// For an address, its last strong access.
  llvm::DenseMap<uint64_t, Visit> visits;
  Rivals rivals;

  /// Blocks are numbered with x counting fastest.
  Grid positionOf(uint64_t block) const;
  /// "block (1, 0, 0)"
  std::string nameOfBlock(uint64_t block) const;
};

} // namespace tilecheck::emulator
