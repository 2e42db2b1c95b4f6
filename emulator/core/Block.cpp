#include "emulator/core/Block.h"

#include "emulator/core/Step.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {

Block::Block(Cluster &cluster, uint32_t rank)
    : cluster(cluster), device(cluster.device), rank(rank),
      sharedHistory(AccessHistory::Memory::Shared, device.comparison) {}

// Nothing is left of the block that ran here before, since which one that was depends on threads.
void Block::startWarp(Warp &warp, uint32_t index) {
  warp.index = index;
  warp.number = rank * warps.size() + index;
  warp.hasExited = false;
  warp.local.assign(device.blankBytes.begin(),
                    device.blankBytes.begin() +
                        size_t{device.program.localBytes} * device.program.warpSize);
  warp.barrier.reset();
  warp.clusterPhase.reset();
  warp.clock.clear();
  warp.tick();
  warp.knowledge = {};
  warp.observed = {};
  warp.fenced = {};
  warp.lastPoll = {};
  warp.unfencedReads.clear();
  warp.hasStoredSinceBarrier = false;
  warp.laneOrder.synchronize();
  warp.writeCounts.clear();
}

void Block::start() {
  livingWarps = warps.size();
  for (auto [index, warp] : llvm::enumerate(warps))
    startWarp(*warp, index);
  shared.assign(device.blankBytes.begin(), device.blankBytes.begin() + device.sharedBytes());
  sharedHistory.reset();
  releases.clear();
  visits.clear();
  for (Barrier &barrier : barriers)
    barrier.clear();
  reset();
}

std::string Block::name() const { return device.nameOfBlock(cluster.number, rank); }

bool Block::hasSeen(Moment moment) const {
  return llvm::any_of(warps, [&](const Warp *warp) { return warp->clock.hasSeen(moment); });
}

void Block::releaseIfComplete(unsigned index) {
  Barrier &barrier = barriers[index];
  uint32_t lanes = device.program.warpSize;
  if (barrier.arrivedWarps == 0 ||
      barrier.arrivedWarps * lanes < barrier.expectedThreads.value_or(livingWarps * lanes))
    return;
  for (Warp *warp : warps)
    if (warp->barrier == index) {
      warp->barrier.reset();
      warp->clock.join(barrier.clock);
    }
  barrier.clear();
}

bool Block::arrive(Warp &warp, unsigned index, std::optional<uint32_t> threads, bool waits) {
  Barrier &barrier = barriers[index];
  if (threads && barrier.expectedThreads && threads != barrier.expectedThreads)
    return false;
  ++barrier.arrivedWarps;
  barrier.expectedThreads = threads;
  warp.release(barrier.clock);
  warp.hasStoredSinceBarrier = false;
  if (waits)
    warp.barrier = index;
  releaseIfComplete(index);
  return true;
}

// Warps take turns, and each yields at every access to global memory. So they are in step there, as
// they nearly are on a GPU.
Result<bool> Block::runRound() {
  bool hasMoved = false;
  for (Warp *warp : warps) {
    if (warp->barrier || warp->hasExited)
      continue;
    hasMoved |= TILECHECK_GET(takeTurn(*warp));
    if (warp->hasExited) {
      --livingWarps;
      for (unsigned barrier = 0; barrier < barrierCount; ++barrier)
        releaseIfComplete(barrier);
      cluster.noteExit(*warp);
    }
  }
  return hasMoved;
}

// Its memory goes to another block once it has exited.
Status Block::checkEnd() {
  for (const auto &[agent, access] : visits)
    if (!hasSeen(access.end)) {
      Block &visitor = cluster.blockAt(access.rank);
      return Step(visitor, *visitor.warps[access.warp % warps.size()], access.instruction, 0)
          .fault(Fault::Race, concat("touches the memory of ", name(),
                                     ", which may have exited: no barrier makes it wait"));
    }
  return checkLeftovers();
}

llvm::hash_code Block::fingerprint() {
  llvm::hash_code hash = llvm::hash_combine(hashOfState(), hashOfBytes(std::span(shared)));
  for (const Warp *warp : warps)
    hash = llvm::hash_combine(hash, hashOfBytes(std::span(warp->local)),
                              warp->barrier.value_or(barrierCount), warp->clusterPhase.has_value());
  for (const Barrier &barrier : barriers)
    hash = llvm::hash_combine(hash, barrier.arrivedWarps);
  return hash;
}

} // namespace tilecheck::emulator
