// Runs a kernel's code on the CPU, thread by thread, as a GPU would.
#pragma once

#include "case/Launch.h"
#include "emulator/core/GlobalMemory.h"
#include "emulator/core/Program.h"
#include "support/Result.h"

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string_view>

namespace tilecheck::emulator {

using Fault = BugSignature::Kind;

/// Two accesses to a byte of global memory that the code may not have put in order. The blocks of
/// a cluster count as one, since they run one program of the kernel.
struct Race {
  enum class Kind : uint8_t {
    BetweenBlocks,
    /// Between blocks, while no warp of the launch has acquired a release.
    WithoutHandover,
    /// Between blocks, after some acquire, where the earlier access is a read.
    ReadThenHandover,
    // Within one block.
    ReadThenWrite,
    WriteThenRead,
    TwoWrites,
  };

  Kind kind = Kind::BetweenBlocks;
  /// Counted in the order of `GlobalMemory::allocate`.
  uint32_t allocation = 0;
  uint64_t offset = 0;
  /// Whether one of the two may be an atomic on a narrower neighbour, which takes the whole word.
  bool mayBeWidened = false;
};

/// For a cluster and an atomic instruction of it: the next cluster that came to the same address.
using Rivals = std::map<std::pair<uint32_t, uint32_t>, uint32_t>;

/// What one atomic instruction, or one strong load or store, has done on one allocation.
struct StrongAccess {
  /// Counted in the order of `GlobalMemory::allocate`.
  uint32_t allocation = 0;
  bool writes = false;
  /// Whether what it writes does not depend on what was there.
  bool overwrites = false;
  /// Whether the instruction may stand for a plain store too.
  bool mayBePlain = false;
  Scope scope = Scope::None;
  /// How far it acquires and releases, by itself or with a fence.
  Scope acquires = Scope::None;
  Scope releases = Scope::None;
  /// Whether a barrier has always stood between it and the stores of other warps before it.
  bool followsBarrier = true;
  CodeQuote quote;
};

struct Configuration {
  /// The clusters of the launch, the blocks of a cluster, and the threads of a block.
  Grid grid{1, 1, 1};
  Grid cluster{1, 1, 1};
  uint32_t threads = 0;
  /// The dynamic shared memory of a block.
  uint32_t sharedBytes = 0;
  /// One for each of `Interface::parameterBytes`, and of that size.
  std::vector<std::vector<std::byte>> parameters;
  /// An instruction counts once for a warp. Past this the launch is inconclusive.
  uint64_t maxInstructions = uint64_t{1} << 31;
  /// Whether several blocks run side by side from the start, the last one ahead. Otherwise a block
  /// always finds the locks free and the flags set.
  bool interleavesBlocks = false;
  /// Those that an earlier run has found. They are then started together.
  Rivals rivals;
  /// Whether the kernel that the code was made from has this race too. It is then no fault. Any
  /// thread may ask.
  std::function<bool(const Race &)> isSourceRace;
  /// Whether a block may end while a copy reads its shared memory.
  bool allowsUnawaitedStores = false;
  /// How many threads may run blocks. Results do not depend on it.
  unsigned cores = 1;
  /// A launch that looks shorter than this stays on one thread.
  std::chrono::microseconds timeForThreads{500};
  /// Without them, blocks run one after another, and every write is compared with what it
  /// overwrites. Tests hold the shortcuts against that.
  bool takesShortcuts = true;
  /// Called now and then on the calling thread, with counts of clusters. False stops the launch as
  /// inconclusive. The count starts again if the launch does.
  std::function<bool(uint64_t finished, uint64_t total)> progress;

  uint64_t clusterCount() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }
  uint64_t blocksPerCluster() const { return uint64_t{cluster[0]} * cluster[1] * cluster[2]; }
};

struct Summary {
  /// As `maxInstructions` counts them.
  uint64_t instructions = 0;
  /// The approximate instructions that ran, such as `ex2.approx.f32`.
  std::set<std::string> approximate;
  /// Whether an atomic ran whose effect or result can depend on the order of threads.
  bool dependsOnSchedule = false;
  /// Whether global memory was read in a way that suits waiting for another block, or an acquire
  /// was needed to order two blocks.
  bool mayHaveWaited = false;
  /// Only if so.
  Rivals rivals;
  std::vector<StrongAccess> strongAccesses;
};

/// It starts from what `memory` was allocated with.
/// The failure's kind is Inconclusive for a limit or an unknown instruction, and Crash for a fault
/// of the code. A fault has a `signature`, and `quotes` the instructions involved.
Result<Summary> launch(const Program &program, const Configuration &configuration,
                       GlobalMemory &memory);

} // namespace tilecheck::emulator
