// The part of a step that follows the memory model: races, fences, releases and acquires.
#include "emulator/core/Step.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {
namespace {

/// The releases that `Search::Short` follows.
constexpr uint64_t shortSearch = 64;

bool isInShared(uint64_t address) { return (address & -window::size) == window::shared; }

std::string_view verbOf(Access::Kind kind) {
  if (kind == Access::Kind::Update)
    return "updates";
  return Access::reads(kind) ? "reads" : "writes";
}

/// What is missing between two accesses that race.
std::string_view cureFor(const Access &earlier, const Access &later, std::string_view barrier) {
  if (!Access::clash(earlier.kind, later.kind))
    return "a scope that includes both blocks, or a release and an acquire";
  if (earlier.scopeWith(later) == Scope::Block)
    return earlier.isAsynchronous ? "a wait and a barrier" : barrier;
  if (earlier.scopeWith(later) == Scope::Cluster)
    return earlier.isAsynchronous ? "a wait and a cluster barrier" : "a cluster barrier";
  return earlier.isAsynchronous ? "a wait, a release and an acquire" : "a release and an acquire";
}

} // namespace

bool Step::hasAcquired(uint32_t other, Moment moment, Search search) {
  bool precedes =
      device.handovers.precedes(other, moment, cluster.number, warp.clock, warp.knowledge,
                                search == Search::Short ? shortSearch : ~uint64_t{0});
  device.hasHandedOver |= precedes && other != cluster.number;
  return precedes;
}

bool Step::isSourceRace(const Access &earlier, uint64_t address) {
  const auto &isKnown = device.configuration.isSourceRace;
  auto isKnownAs = [&](Race::Kind kind) {
    return isKnown && isKnown({kind, static_cast<uint32_t>(GlobalMemory::indexOf(address)),
                               static_cast<uint64_t>(GlobalMemory::offsetOf(address)),
                               earlier.mayBeWidened || access.mayBeWidened});
  };
  using enum Race::Kind;
  bool wasRead = Access::reads(earlier.kind);
  if (earlier.cluster != access.cluster && !device.handovers.hasAcquires())
    return isKnownAs(WithoutHandover);
  if (earlier.cluster != access.cluster)
    return isKnownAs(BetweenBlocks) || (wasRead && isKnownAs(ReadThenHandover));
  if (!wasRead && !Access::reads(access.kind))
    return isKnownAs(TwoWrites);
  if (isKnownAs(wasRead ? ReadThenWrite : WriteThenRead))
    return true;
  // Warps can fall out of step. The reader's own way through the code tells which comes first.
  const Access &read = wasRead ? earlier : access;
  const Access &write = wasRead ? access : earlier;
  auto writesBy = [&](const Access &each) {
    return cluster.warpAt(each.warp).writeCounts.lookup(write.instruction);
  };
  return read.warp != write.warp &&
         isKnownAs(writesBy(read) < writesBy(write) ? ReadThenWrite : WriteThenRead);
}

// A block's own shared memory takes a warp's accesses and its arrivals in order, so there a relaxed
// barrier is enough. The manual does not promise that, but Triton relies on it.
[[gnu::always_inline]] inline void Step::beginTouch(const Place &place) {
  if (cluster.blockCount() == 1)
    return;
  bool isOnChip = place.space != Space::Global;
  uint32_t owner = window::rankOf(place.address);
  if (!access.isAsynchronous && access.proxy != Proxy::Any)
    access.end.agent =
        agentOf(warp.number, isOnChip && owner == block.rank ? Agent::Control : Agent::Warp);
  if (isOnChip && owner != block.rank)
    cluster.blockAt(owner).noteVisit(access);
}

Status Step::touch(const Place &place, uint32_t size, const std::byte *written) {
  if (place.isReadOnly && !Access::reads(access.kind))
    return fault(Fault::IllegalOperand,
                 concat(verbOf(access.kind), " a parameter of the kernel or a constant"));
  if (!place.history)
    return {};
  beginTouch(place);
  std::optional<Conflict> conflict = place.history->touch(*this, place, size, written);
  return conflict ? describe(*conflict, place.space) : Status();
}

Status Step::touch(const Places &places, const std::byte *written) {
  if (!places.origin.history)
    return touch(places.origin, places.size);
  beginTouch(places.origin);
  std::optional<Conflict> conflict = places.origin.history->touch(*this, places, written);
  return conflict ? describe(*conflict, places.origin.space) : Status();
}

Status Step::touch(const Place &origin, std::span<const AccessHistory::Stretch> stretches) {
  beginTouch(origin);
  std::optional<Conflict> conflict = origin.history->touch(*this, origin, stretches);
  return conflict ? describe(*conflict, origin.space) : Status();
}

Status Step::touchStrongly(const Places &places, Ordering ordering, Strength strength) {
  // Neighbouring lanes with the same releases behind them go together. The releases within a block
  // are kept by the address of each lane.
  bool isByLane = places.origin.space != Space::Global || ordering.scope < Scope::Device ||
                  !block.releases.empty() || !cluster.releases.empty() || warp.fenced.forBlock;
  for (unsigned lane : places.stretches())
    for (uint32_t at = 0, end = places.bytesFrom(lane), size = 0; at < end; at += size) {
      Place place = places[lane] + at;
      size = isByLane ? places.size : device.handovers.extentAt(place.address, end - at);
      // What it acquires comes before the access itself.
      if (strength != Strength::AtomicWithoutResult)
        acquire(place, size, ordering);
      TILECHECK_TRY(touch(place, size));
      if (strength != Strength::Load)
        release(place, size, ordering, /*isAtomic=*/true);
    }
  return {};
}

// Its releases and acquires are left out. They could only order accesses that then seem to race.
Status Step::defer(const Places &places, Ordering ordering, const Update &update,
                   const LaneBytes &values) {
  if (!places.origin.history || ordering.scope < Scope::Device)
    return meetsOtherBlock();
  for (unsigned lane : places.stretches())
    if (!device.claims->claimForUpdates(places[lane].address, places.bytesFrom(lane)))
      return meetsOtherBlock();
  device.deferred.add(update, places, values);
  return {};
}

Status Step::orderLanes(const Addresses &addresses, uint32_t size) {
  if (active == 0 || addresses.space == Space::Local)
    return {};
  GlobalMemory &memory = device.memory;
  if (uint64_t first = addresses[*lanes()];
      !isShared(addresses.space) && !isInShared(first) && !memory.isWritten(first))
    return {};
  auto meeting =
      warp.laneOrder.add(access, addresses, active, size, [&](const LaneOrder::Meeting &each) {
        return isInShared(each.address) ||
               (memory.isWritten(each.address) && !isSourceRace(each.earlier, each.address));
      });
  if (!meeting)
    return {};
  return fault(isInShared(meeting->address) ? Fault::Race : Fault::GlobalRace,
               concat(verbOf(access.kind), " ", nameOf(meeting->address), " in lane ",
                      meeting->lane, ", which lane ", meeting->earlierLane, " ",
                      verbOf(meeting->earlier.kind), ", without a barrier between them"),
               meeting->earlier.instruction);
}

void Step::acquire(const Place &place, uint32_t size, Ordering ordering) {
  if (place.space == Space::Local || (!ordering.acquires && device.program.fences.empty()))
    return;
  Warp::Observed &observed = warp.observed;
  Clock &ofBlock = ordering.acquires ? warp.clock : observed.withinBlock;
  Clock &ofCluster = ordering.acquires ? warp.clock : observed.withinCluster;
  if (auto found = block.releases.find(place.address); found != block.releases.end())
    ofBlock.join(found->second);
  if (auto found = cluster.releases.find(place.address);
      found != cluster.releases.end() && ordering.scope >= Scope::Cluster)
    ofCluster.join(found->second);
  if (ordering.acquires)
    warp.laneOrder.synchronize();
  if (place.space == Space::Shared)
    return;
  Handovers &handovers = device.handovers;
  Handovers::Sequence sequence = handovers.sequenceAt(place.address, size);
  if (ordering.scope < Scope::Device)
    handovers.acquireWithin(cluster.number, block.rank, sequence, ofBlock);
  if (ordering.scope == Scope::Cluster)
    handovers.acquireWithin(cluster.number, std::nullopt, sequence, ofCluster);
  if (ordering.scope < Scope::Device)
    return;
  if (ordering.acquires)
    handovers.acquire(cluster.number, warp.now(), sequence);
  else if (observed.sequences.empty() || observed.sequences.back() != sequence)
    observed.sequences.push_back(sequence);
}

void Step::release(const Place &place, uint32_t size, Ordering ordering, bool isAtomic) {
  if (place.space == Space::Local)
    return;
  Handovers &handovers = device.handovers;
  bool isWide = place.space == Space::Global && ordering.scope >= Scope::Device;
  bool isForCluster = ordering.scope >= Scope::Cluster && cluster.blockCount() > 1;
  if (!isAtomic) {
    cluster.releases.erase(place.address);
    for (uint32_t rank = 0; rank < cluster.blockCount(); ++rank)
      cluster.blockAt(rank).releases.erase(place.address);
  }
  uint32_t number = isWide ? warp.fenced.release : 0;
  if (ordering.releases && isWide) {
    if (ownRelease == 0) {
      ownRelease = handovers.addRelease(cluster.number, block.rank, warp.clock);
      warp.tick();
    }
    number = ownRelease;
  } else if (ordering.releases) {
    if (isForCluster)
      cluster.releases[place.address].join(warp.clock);
    warp.release(block.releases[place.address]);
  } else if (warp.fenced.forBlock) {
    if (isForCluster && warp.fenced.forCluster)
      cluster.releases[place.address].join(*warp.fenced.forCluster);
    block.releases[place.address].join(*warp.fenced.forBlock);
  }
  if (place.space == Space::Global)
    handovers.write(place.address, size, number, isAtomic);
}

void Step::fence(Ordering ordering) {
  Handovers &handovers = device.handovers;
  bool isWide = ordering.scope >= Scope::Device;
  bool isForCluster = ordering.scope >= Scope::Cluster;
  warp.laneOrder.synchronize();
  if (ordering.acquires) {
    warp.clock.join(warp.observed.withinBlock);
    if (isForCluster)
      warp.clock.join(warp.observed.withinCluster);
    for (Handovers::Sequence sequence : warp.observed.sequences)
      if (isWide)
        handovers.acquire(cluster.number, warp.now(), sequence);
      else
        handovers.acquireWithin(cluster.number,
                                isForCluster ? std::nullopt : std::optional(block.rank), sequence,
                                warp.clock);
    if (isWide)
      warp.observed = {};
    for (StrongAccess *read : warp.unfencedReads)
      read->acquires = std::max(read->acquires, std::min(read->scope, ordering.scope));
  }
  if (!ordering.releases)
    return;
  warp.fenced.scope = std::max(warp.fenced.scope, ordering.scope);
  if (isWide)
    warp.fenced.release = handovers.addRelease(cluster.number, block.rank, warp.clock);
  if (isForCluster)
    warp.fenced.forCluster = warp.clock;
  warp.fenced.forBlock = warp.clock;
  warp.tick();
}

void Step::noteStrongAccess(const Addresses &addresses, Ordering ordering, Effect effect) {
  bool writes = !Access::reads(access.kind);
  if (writes && warp.hasStoredSinceBarrier && cluster.warpCount() > 1)
    device.record.aheadOfBarrier.insert(access.instruction);
  if (active == 0)
    return;
  uint64_t address = addresses[*lanes()];
  if (!device.memory.find(address))
    return;

  if (!device.claims) {
    Device::Visit visit{cluster.number, access.instruction};
    Device::Visit &last = device.visits.try_emplace(address, visit).first->second;
    if (last.cluster != visit.cluster)
      device.rivals.try_emplace({last.cluster, last.instruction}, visit.cluster);
    last = visit;
  }

  uint32_t allocation = GlobalMemory::indexOf(address);
  StrongAccess &noted = device.record.strongAccesses[{access.instruction, allocation}];
  noted.allocation = allocation;
  noted.writes = writes;
  noted.overwrites = effect.overwrites;
  noted.mayBePlain = effect.mayBePlain;
  noted.scope = ordering.scope;
  if (writes)
    noted.releases = ordering.releases
                         ? ordering.scope
                         : std::max(noted.releases, std::min(ordering.scope, warp.fenced.scope));
  if (effect.hasResult && ordering.acquires)
    noted.acquires = ordering.scope;
  else if (effect.hasResult && !llvm::is_contained(warp.unfencedReads, &noted))
    warp.unfencedReads.push_back(&noted);
}

void Step::notePoll(const Addresses &addresses) {
  ++device.polls;
  if (active == 0)
    return;
  std::pair poll(access.instruction, addresses[*lanes()]);
  device.takes += std::exchange(warp.lastPoll, poll) != poll ? 1 : 0;
}

void Step::noteStore(const Addresses &addresses) {
  if (active == 0 || warp.hasStoredSinceBarrier)
    return;
  uint64_t first = addresses[*lanes()];
  warp.hasStoredSinceBarrier =
      first != addresses[std::bit_width(active) - 1] && device.memory.find(first);
}

std::string Step::nameOf(uint64_t address) const {
  if (address < window::shared)
    return device.memory.nameOf(address);
  uint32_t rank = window::rankOf(address);
  uint32_t offset = window::inBlock(address, 0);
  std::string owner = rank == block.rank ? "" : concat(" in ", cluster.blockAt(rank).name());
  if (isInShared(address))
    return concat("byte ", offset - device.program.firstSharedAddress, " of shared memory", owner);
  return concat(device.program.nameInTensorMemory(offset), owner);
}

Failure Step::describe(const Conflict &conflict, Space space) const {
  const Access &earlier = conflict.earlier;
  std::string rival = concat(earlier.isAsynchronous ? "asynchronous work of " : "", "warp ",
                             earlier.warp % block.warpCount());
  if (earlier.scopeWith(access) != Scope::Block)
    rival += concat(" of ", device.nameOfBlock(earlier.cluster, earlier.rank));
  Fault kind = Fault::MissingFence;
  std::string_view cure;
  switch (conflict.lack) {
  case Conflict::Lack::Claim: return meetsOtherBlock();
  case Conflict::Lack::Coherence:
    return fault(Fault::GlobalRace,
                 concat(verbOf(access.kind), " ", nameOf(conflict.address), ", which ", rival, " ",
                        verbOf(earlier.kind), ", though ", device.program.nameOf(conflict.lack),
                        " is only for memory that stays as it is"),
                 earlier.instruction);
  case Conflict::Lack::AsyncFence:
  case Conflict::Lack::TensorMapRelease:
  case Conflict::Lack::TensorMapAcquire: cure = device.program.nameOf(conflict.lack); break;
  case Conflict::Lack::Order:
    cure = cureFor(earlier, access,
                   space == Space::Shared || earlier.proxy == Proxy::Scalar
                       ? device.program.nameOf(conflict.lack)
                       : "a barrier");
    kind = space == Space::Global ? Fault::GlobalRace : Fault::Race;
    if (earlier.isAsynchronous)
      kind = Fault::UnfinishedAsyncWork;
  }
  return fault(kind,
               concat(verbOf(access.kind), " ", nameOf(conflict.address), ", which ", rival, " ",
                      verbOf(earlier.kind), ", without ", cure, " between them"),
               earlier.instruction);
}

} // namespace tilecheck::emulator
