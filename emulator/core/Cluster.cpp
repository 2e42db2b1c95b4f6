#include "emulator/core/Cluster.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {
namespace {

/// After so many instructions, or polls by each warp, other clusters get a chance.
constexpr uint64_t sliceInstructions = 1 << 16;
constexpr uint64_t slicePolls = 8;

} // namespace

Cluster::Cluster(Device &device) : device(device) {
  for (uint32_t rank = 0; rank < device.configuration.blocksPerCluster(); ++rank)
    blocks.push_back(device.program.makeBlock(*this, rank));
}

void Cluster::start(uint32_t clusterNumber) {
  number = clusterNumber;
  barrier.pendingWarps = livingWarps = warpCount();
  barrier.arrived.clear();
  barrier.released.clear();
  agentCount = livingWarps * agentsPerWarp;
  releases.clear();
  if (device.claims) {
    device.history.reset();
    device.handovers.clear();
  }
  for (auto &block : blocks)
    block->start();
}

void Cluster::countDown() {
  if (--barrier.pendingWarps != 0)
    return;
  ++barrier.phase;
  barrier.pendingWarps = livingWarps;
  barrier.released = barrier.arrived;
}

bool Cluster::arrive(Warp &warp, bool releases) {
  if (std::exchange(warp.clusterPhase, barrier.phase) == barrier.phase)
    return false;
  if (releases) {
    warp.release(barrier.arrived);
    warp.hasStoredSinceBarrier = false;
  } else {
    warp.releaseControl(barrier.arrived, warp.fenced.forCluster, warpCount());
  }
  countDown();
  return true;
}

bool Cluster::wait(Warp &warp) {
  if (warp.clusterPhase.value_or(barrier.phase) == barrier.phase)
    return false;
  warp.clusterPhase.reset();
  warp.clock.join(barrier.released);
  return true;
}

void Cluster::noteExit(const Warp &warp) {
  --livingWarps;
  if (warp.clusterPhase != barrier.phase)
    countDown();
}

bool Cluster::hasDiverged() const { return llvm::any_of(blocks, std::mem_fn(&Block::hasDiverged)); }

Status Cluster::runRound() {
  bool hasMoved = false;
  for (auto &block : blocks)
    hasMoved |= TILECHECK_GET(block->runRound());
  for (uint32_t rank = 0; hasFinished() && rank < blocks.size(); ++rank)
    TILECHECK_TRY(blocks[rank]->checkEnd());
  if (hasMoved)
    return {};
  Failure failure = describeDeadlock("every warp waits");
  // From Volta on, a warp's lanes may meet in two different `.sync` instructions.
  if (hasDiverged())
    failure = {.kind = Failure::Kind::Inconclusive,
               .message =
                   "the lanes of a warp wait for each other at different instructions, which the "
                   "emulator does not support",
               .place = failure.place,
               .quotes = failure.quotes};
  return failure;
}

Status Cluster::run() {
  uint64_t end = device.record.instructions + sliceInstructions;
  uint64_t lastPoll = device.polls + slicePolls * warpCount();
  uint64_t takes = device.takes;
  while (!hasFinished() && device.record.instructions < end && device.polls < lastPoll &&
         (device.takes == takes || !device.configuration.interleavesBlocks))
    TILECHECK_TRY(runRound());
  return {};
}

uint64_t Cluster::fingerprint() {
  llvm::hash_code hash = barrier.pendingWarps;
  for (auto &block : blocks)
    hash = llvm::hash_combine(hash, block->fingerprint());
  return hash;
}

Failure Cluster::describeDeadlock(std::string_view cause) const {
  Failure failure{.kind = Failure::Kind::Crash, .signature = BugSignature(Fault::Deadlock)};
  for (const auto &block : blocks) {
    if (block->hasFinished())
      continue;
    std::map<uint32_t, llvm::SmallVector<uint32_t>> warpsAt;
    for (uint32_t index = 0; index < block->warpCount(); ++index)
      for (uint32_t instruction : block->positionsOf(block->warpAt(index)))
        warpsAt[instruction].push_back(index);
    for (const auto &[instruction, standing] : warpsAt) {
      std::string lead = standing.size() == 1 ? "warp" : "warps";
      for (uint32_t warp : standing)
        lead += concat(warp == standing.front() ? " " : ", ", warp);
      if (blocks.size() > 1)
        lead += concat(" of ", block->name());
      failure.quotes.push_back(device.program.quote(instruction, lead + " at "));
    }
    if (failure.message.empty())
      failure.message = concat(block->name(), " never ends: ", cause);
  }
  failure.place = {device.program.path, failure.quotes.front().line};
  return failure;
}

} // namespace tilecheck::emulator
