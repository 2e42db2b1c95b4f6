#include "emulator/Block.h"

#include "emulator/Step.h"
#include "support/Text.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/xxhash.h"

namespace tilecheck::emulator {
namespace {

/// After so many instructions, or polls by each warp, other blocks get a chance.
constexpr uint64_t sliceInstructions = 1 << 16;
constexpr uint64_t slicePolls = 8;
/// After so many instructions, the next branch back ends a warp's turn.
constexpr uint64_t turnInstructions = 1 << 12;

template <typename T>
uint64_t hashOf(std::span<T> values) {
  return llvm::xxh3_64bits({reinterpret_cast<const uint8_t *>(values.data()), values.size_bytes()});
}

/// Lanes that have come to the same instruction go on together. Running the strand that is furthest
/// behind first is what brings them there.
void regroup(Warp &warp) {
  auto &strands = warp.strands;
  llvm::erase_if(strands, [](const Strand &strand) { return strand.lanes == 0; });
  for (size_t i = 1; i < strands.size(); ++i)
    for (size_t j = i; j > 0 && strands[j].next < strands[j - 1].next; --j)
      std::swap(strands[j], strands[j - 1]);
  for (size_t i = strands.size(); i-- > 1;)
    if (strands[i].next == strands[i - 1].next) {
      strands[i - 1] = {strands[i].next, strands[i].lanes | strands[i - 1].lanes};
      strands.erase(strands.begin() + i);
    }
}

void wake(Warp &warp, Strand::State from) {
  for (Strand &strand : warp.strands)
    if (strand.state == from)
      strand.state = Strand::State::Ready;
}

} // namespace

void MBarrier::settle() {
  if (pendingArrivals != 0 || pendingBytes != 0)
    return;
  released.see(endOfPhase());
  released.join(arrived);
  causes = arrived;
  delayedWarps = 0;
  pendingArrivals = expectedArrivals;
  ++phase;
}

bool MBarrier::delays(const Warp &warp) {
  uint32_t bit = uint32_t{1} << warp.index;
  return (std::exchange(delayedWarps, delayedWarps | bit) & bit) == 0 &&
         !warp.clock.hasSeen(causes);
}

void Block::setSpecial(Warp &warp, const SpecialRegister &special) {
  const Configuration &configuration = device.configuration;
  auto setEach = [&](auto valueIn) {
    forEachLane([&, &row = warp.registers.low(special.index)](unsigned lane) {
      row[lane] = valueIn(lane, laneBits[lane]);
    });
    warp.registers.high(special.index).fill(0);
  };
  auto setAll = [&](uint64_t value) {
    warp.registers.low(special.index).fill(value);
    warp.registers.high(special.index).fill(value >> 32);
  };
  using enum SpecialRegister::Kind;
  // clang-format off
  switch (special.kind) {
  case Thread:      return setEach([first = warp.index * uint32_t{warpSize}](unsigned lane, uint32_t) { return first + lane; });
  case ThreadCount: return setAll(configuration.threads);
  case Block:       return setAll(position[special.axis]);
  case BlockCount:  return setAll(configuration.blocks[special.axis]);
  case Lane:        return setEach([](unsigned lane, uint32_t) { return lane; });
  case Warp:        return setAll(warp.index);
  case LanesEqual:  return setEach([](unsigned, uint32_t bit) { return bit; });
  case LanesBelow:  return setEach([](unsigned, uint32_t bit) { return bit - 1; });
  case LanesUpTo:   return setEach([](unsigned, uint32_t bit) { return bit | (bit - 1); });
  case LanesAbove:  return setEach([](unsigned, uint32_t bit) { return ~(bit | (bit - 1)); });
  case LanesFrom:   return setEach([](unsigned, uint32_t bit) { return ~(bit - 1); });
  case SharedSize:  return setAll(configuration.sharedBytes);
  case Time:        return setAll(device.record.instructions);
  case One:         return setAll(1);
  case Zero:        return setAll(0);
  }
  // clang-format on
}

// Nothing is left of the block that ran here before, since which one that was depends on threads.
void Block::startWarp(Warp &warp) {
  const Program &program = device.program;
  if (warp.rows.empty()) {
    warp.rows = device.blankRows;
    warp.registers = {warp.rows.data(), program.code.registerCount()};
  } else {
    Registers blank(device.blankRows.data(), program.code.registerCount());
    inVectors([&] {
      for (uint32_t index : program.exposedRegisters) {
        warp.registers.low(index) = blank.low(index);
        if (program.registerWidths[index] == 64)
          warp.registers.high(index) = blank.high(index);
      }
    });
  }
  warp.local.assign(device.blankBytes.begin(),
                    device.blankBytes.begin() + size_t{program.localBytes} * warpSize);
  uint32_t lanes = device.configuration.threads - warp.index * warpSize;
  warp.living = lanes >= warpSize ? allLanes : (uint32_t{1} << lanes) - 1;
  warp.strands = {{0, warp.living}};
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
  for (Agent agent : {Agent::Copies, Agent::Products, Agent::BulkReads, Agent::BulkWrites})
    warp.queue(agent) = Queue(agentOf(warp.index, agent));
  warp.productRegisters = {};
  for (const SpecialRegister &special : program.specials)
    setSpecial(warp, special);
}

void Block::start(uint32_t blockNumber) {
  number = blockNumber;
  position = device.positionOf(number);
  livingWarps = (device.configuration.threads + warpSize - 1) / warpSize;
  agentCount = livingWarps * agentsPerWarp;
  warps.resize(livingWarps);
  for (auto [index, warp] : llvm::enumerate(warps)) {
    warp.index = index;
    startWarp(warp);
  }
  shared.assign(device.blankBytes.begin(),
                device.blankBytes.begin() + device.program.sharedBytesWith(device.configuration));
  sharedHistory.reset();
  if (device.claims) {
    device.history.reset();
    device.handovers.clear();
  }
  mbarriers.clear();
  releases.clear();
  for (Barrier &barrier : barriers)
    barrier.clear();
}

void Block::releaseIfComplete(unsigned index) {
  Barrier &barrier = barriers[index];
  if (barrier.arrivedWarps == 0 ||
      barrier.arrivedWarps * warpSize < barrier.expectedThreads.value_or(livingWarps * warpSize))
    return;
  for (Warp &warp : warps)
    if (warp.barrier == index) {
      warp.barrier.reset();
      warp.clock.join(barrier.clock);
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

bool Block::hasDiverged() const {
  return llvm::any_of(warps, [](const Warp &warp) { return warp.strands.size() > 1; });
}

std::span<const Warp> Block::groupOf(const Warp &warp) const {
  std::span<const Warp> rest = std::span(warps).subspan(warp.index - warp.index % 4);
  return rest.first(std::min<size_t>(4, rest.size()));
}

Result<Flow> Block::runOther(Warp &warp, Strand &strand, const Instruction &instruction,
                             uint32_t lanes) {
  Step step(*this, warp, instruction, lanes);
  if (instruction.members) {
    uint32_t wanted = lanes == 0 ? 0 : instruction.members->constant;
    uint32_t leftOut = lanes & ~wanted;
    if (instruction.members->isRegister()) {
      const Row &members = warp.registers.low(instruction.members->index);
      for (unsigned lane : step.lanes()) {
        wanted |= members[lane];
        leftOut &= ~(members[lane] & laneBits[lane]);
      }
    }
    if ((wanted & warp.living & ~strand.lanes) != 0) {
      --strand.next;
      strand.state = Strand::State::AwaitsLanes;
      return Flow::Next;
    }
    if (leftOut != 0)
      return step.fault(Fault::IllegalOperand,
                        concat("leaves lane ", *Lanes(leftOut), " out of its own mask"));
    if ((wanted & warp.living & ~lanes) != 0)
      return step.unsupported("an instruction whose guard holds back lanes that it waits for");
    warp.laneOrder.synchronize();
  }
  return instruction.action(step);
}

/// Whether the instructions from `index` on matter to a `wgmma`: one that runs, or one to come.
bool Block::followsProducts(const Warp &warp, uint32_t index) const {
  return warp.productRegisters.isActive() &&
         (index < device.program.endOfProducts || warp.strands.size() > 1 ||
          !warp.clock.hasSeen(warp.queue(Agent::Products).last()));
}

/// Up to the instruction `end`.
Status Block::runPerLane(Warp &warp, Strand &strand, uint32_t end) {
  const Program &program = device.program;
  auto runUntil = [&](uint32_t stop) {
    program.code.run(program.firstOperations[strand.next], program.firstOperations[stop],
                     warp.registers, strand.lanes);
    strand.next = stop;
  };
  std::fill(&device.record.hasRun[strand.next], &device.record.hasRun[end], 1);
  device.record.instructions += end - strand.next;
  bool follows = followsProducts(warp, strand.next);
  for (uint32_t index = strand.next; follows && index < end; ++index) {
    const Instruction &instruction = program.instructions[index];
    uint32_t lanes = strand.lanes;
    if (instruction.guard) {
      runUntil(index);
      lanes &= warp.registers.lanesWhere(*instruction.guard);
    }
    if (lanes != 0)
      TILECHECK_TRY(warp.productRegisters.follow(Step(*this, warp, instruction, lanes)));
  }
  runUntil(end);
  return {};
}

/// Stops where another strand may have to go first.
Result<Flow> Block::runStrand(Warp &warp, size_t index) {
  const Program &program = device.program;
  Strand &strand = warp.strands[index];
  uint32_t stop = index + 1 < warp.strands.size() ? warp.strands[index + 1].next : ~uint32_t{0};
  while (strand.next != stop && strand.state == Strand::State::Ready) {
    if (uint32_t end = program.endsOfPerLane[strand.next]; end != strand.next) {
      TILECHECK_TRY(runPerLane(warp, strand, std::min(end, stop)));
      continue;
    }
    device.record.hasRun[strand.next] = 1;
    ++device.record.instructions;
    const Instruction &instruction = program.instructions[strand.next++];
    uint32_t lanes = strand.lanes;
    if (instruction.guard)
      lanes &= warp.registers.lanesWhere(*instruction.guard);
    if (lanes != 0 && followsProducts(warp, strand.next - 1))
      TILECHECK_TRY(warp.productRegisters.follow(Step(*this, warp, instruction, lanes)));

    switch (instruction.kind) {
    case Instruction::Kind::Branch:
      if (lanes == 0)
        break;
      if (lanes == strand.lanes && warp.strands.size() == 1 && !device.lanesTakeTurns) {
        strand.next = instruction.target;
        return Flow::Next;
      }
      strand.lanes &= ~lanes;
      warp.strands.push_back({instruction.target, lanes,
                              device.lanesTakeTurns && instruction.target < strand.next
                                  ? Strand::State::Deferred
                                  : Strand::State::Ready});
      return Flow::Next;
    case Instruction::Kind::Exit:
      strand.lanes &= ~lanes;
      warp.living &= ~lanes;
      wake(warp, Strand::State::AwaitsLanes);
      return Flow::Next;
    default:
      Result<Flow> flow = runOther(warp, strand, instruction, lanes);
      if (flow && *flow == Flow::Idle)
        strand.state = Strand::State::Idle;
      if (flow && *flow == Flow::Again) {
        --strand.next;
        --device.record.instructions;
      }
      if (!flow || *flow != Flow::Next)
        return flow;
    }
  }
  return Flow::Next;
}

Result<bool> Block::takeTurn(Warp &warp) {
  if (device.program.readsTime)
    for (const SpecialRegister &special : device.program.specials)
      if (special.kind == SpecialRegister::Kind::Time)
        setSpecial(warp, special);
  auto isReady = [](const Strand &strand) { return strand.state == Strand::State::Ready; };
  if (llvm::none_of(warp.strands, isReady)) {
    wake(warp, Strand::State::Idle);
    wake(warp, Strand::State::Deferred);
  }
  uint64_t first = device.record.instructions;
  Flow flow = Flow::Next;
  while (flow == Flow::Next && device.record.instructions - first < turnInstructions) {
    auto *ready = llvm::find_if(warp.strands, isReady);
    if (ready == warp.strands.end())
      break;
    flow = TILECHECK_GET(runStrand(warp, ready - warp.strands.begin()));
    if (warp.strands.size() > 1 || warp.living == 0)
      regroup(warp);
  }
  return device.record.instructions != first;
}

// Warps take turns, and each yields at every access to global memory. So they are in step there, as
// they nearly are on a GPU.
Status Block::runRound() {
  if (hasFinished())
    return {};
  bool hasMoved = false;
  for (Warp &warp : warps) {
    if (warp.barrier || warp.strands.empty())
      continue;
    hasMoved |= TILECHECK_GET(takeTurn(warp));
    if (warp.strands.empty()) {
      --livingWarps;
      for (unsigned barrier = 0; barrier < barrierCount; ++barrier)
        releaseIfComplete(barrier);
    }
  }
  if (hasMoved)
    return hasFinished() ? checkLastCopies() : Status();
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

Status Block::run() {
  uint64_t end = device.record.instructions + sliceInstructions;
  uint64_t lastPoll = device.polls + slicePolls * warps.size();
  uint64_t takes = device.takes;
  while (!hasFinished() && device.record.instructions < end && device.polls < lastPoll &&
         (device.takes == takes || !device.configuration.interleavesBlocks))
    TILECHECK_TRY(runRound());
  return {};
}

/// Shared memory goes to another block once this one has ended.
Status Block::checkLastCopies() {
  for (Warp &warp : warps) {
    Moment end = warp.queue(Agent::BulkReads).last();
    if (llvm::none_of(warps, [&](const Warp &each) { return each.clock.hasSeen(end); }))
      return Step(*this, warp, device.program.instructions[warp.lastBulkStore], 0)
          .fault(Fault::UnfinishedAsyncWork,
                 "starts a copy from shared memory, and the block ends without a wait for it");
  }
  return {};
}

uint64_t Block::fingerprint() {
  llvm::hash_code hash = hashOf(std::span(shared));
  for (const Warp &warp : warps) {
    // The temporaries and the constants come after the program's own registers.
    size_t count = device.program.registerWidths.size();
    hash = llvm::hash_combine(hash, hashOf(std::span(&warp.registers.low(0), count)),
                              hashOf(std::span(&warp.registers.high(0), count)),
                              hashOf(std::span(warp.local)), warp.barrier.value_or(barrierCount));
    for (const Strand &strand : warp.strands)
      hash = llvm::hash_combine(hash, strand.next, strand.lanes, strand.state);
  }
  for (const Barrier &barrier : barriers)
    hash = llvm::hash_combine(hash, barrier.arrivedWarps);
  for (const auto &[address, each] : mbarriers)
    hash = llvm::hash_combine(hash, each.phase, each.pendingArrivals, each.pendingBytes);
  return hash;
}

Failure Block::describeDeadlock(std::string_view cause) const {
  const Program &program = device.program;
  std::map<uint32_t, llvm::SmallVector<uint32_t>> warpsAt;
  for (const Warp &warp : warps)
    for (const Strand &strand : warp.strands) {
      bool hasPassed = warp.barrier || strand.state == Strand::State::Idle;
      warpsAt[strand.next - (hasPassed ? 1 : 0)].push_back(warp.index);
    }
  Failure failure{.kind = Failure::Kind::Crash,
                  .message = concat(name(), " never ends: ", cause),
                  .place = program.placeOf(program.instructions[warpsAt.begin()->first]),
                  .signature = BugSignature(Fault::Deadlock)};
  for (const auto &[index, standing] : warpsAt) {
    std::string lead = standing.size() == 1 ? "warp" : "warps";
    for (uint32_t warp : standing)
      lead += concat(warp == standing.front() ? " " : ", ", warp);
    failure.quotes.push_back(program.quote(program.instructions[index], lead + " at "));
  }
  return failure;
}

} // namespace tilecheck::emulator
