#include "emulator/ptx/Block.h"

#include "emulator/ptx/Step.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

/// After so many instructions, the next branch back ends a warp's turn.
constexpr uint64_t turnInstructions = 1 << 12;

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

Block::Block(const Program &program, Cluster &cluster, uint32_t rank)
    : emulator::Block(cluster, rank), program(program), tensorMemory(rank, device.comparison),
      states(llvm::divideCeil(device.configuration.threads, warpSize)) {
  for (Warp &warp : states)
    warps.push_back(&warp);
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
  case Block:       return setAll(device.positionOf(cluster.number, rank)[special.axis]);
  case BlockCount:  return setAll(uint64_t{configuration.grid[special.axis]} * configuration.cluster[special.axis]);
  case Cluster:     return setAll(positionIn(configuration.grid, cluster.number)[special.axis]);
  case ClusterCount:   return setAll(configuration.grid[special.axis]);
  case BlockInCluster: return setAll(positionIn(configuration.cluster, rank)[special.axis]);
  case ClusterSize: return setAll(configuration.cluster[special.axis]);
  case Rank:        return setAll(rank);
  case RankCount:   return setAll(configuration.blocksPerCluster());
  case SharedAddress:  return setAll(window::inBlock(special.axis, rank));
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

void Block::resetWarp(Warp &warp) {
  const std::vector<Row> &blank = program.blankRows();
  uint32_t count = program.code.registerCount();
  if (warp.rows.empty()) {
    warp.rows = blank;
    warp.registers = {warp.rows.data(), count};
  } else {
    inVectors([&] {
      for (uint32_t index : program.exposedRegisters) {
        warp.registers.low(index) = blank[index];
        if (program.registerWidths[index] == 64)
          warp.registers.high(index) = blank[count + index];
      }
    });
  }
  uint32_t lanes = device.configuration.threads - warp.index * warpSize;
  warp.living = lanes >= warpSize ? allLanes : (uint32_t{1} << lanes) - 1;
  warp.strands = {{0, warp.living}};
  warp.productRegisters = {};
  warp.collected.reset();
  warp.awaitsPeer = false;
  warp.hasSeenRefusal = false;
  for (const SpecialRegister &special : program.specials)
    setSpecial(warp, special);
}

// Kind by kind, so that the clocks need no room for the later queues unless those are used.
void Block::reset() {
  for (Warp &warp : states)
    resetWarp(warp);
  for (size_t kind = 0; kind < states.front().queues.size(); ++kind)
    for (Warp &warp : states)
      warp.queues[kind] = Queue(cluster.addAgent());
  mbarriers.clear();
  tensorMemory.reset();
  cancelRequests = 0;
}

bool Block::hasDiverged() const {
  return llvm::any_of(states, [](const Warp &warp) { return warp.strands.size() > 1; });
}

llvm::SmallVector<uint32_t> Block::positionsOf(const emulator::Warp &warp) const {
  llvm::SmallVector<uint32_t> positions;
  for (const Strand &strand : states[warp.index].strands) {
    bool hasPassed = warp.barrier || strand.state == Strand::State::Idle;
    positions.push_back(strand.next - (hasPassed ? 1 : 0));
  }
  return positions;
}

std::span<const Warp> Block::groupOf(const Warp &warp) const {
  std::span<const Warp> rest = allWarps().subspan(warp.index - warp.index % 4);
  return rest.first(std::min<size_t>(4, rest.size()));
}

Result<Flow> Block::runOther(Warp &warp, Strand &strand, const Instruction &instruction,
                             uint32_t lanes) {
  Step step(*this, warp, strand.next - 1, lanes);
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
         (index < program.endOfProducts || warp.strands.size() > 1 ||
          !warp.clock.hasSeen(warp.queue(Work::Products).last()));
}

/// Up to the instruction `end`.
Status Block::runPerLane(Warp &warp, Strand &strand, uint32_t end) {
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
      TILECHECK_TRY(warp.productRegisters.follow(Step(*this, warp, index, lanes)));
  }
  runUntil(end);
  return {};
}

/// Stops where another strand may have to go first.
Result<Flow> Block::runStrand(Warp &warp, size_t index) {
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
      TILECHECK_TRY(warp.productRegisters.follow(Step(*this, warp, strand.next - 1, lanes)));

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

Result<bool> Block::takeTurn(emulator::Warp &base) {
  Warp &warp = states[base.index];
  if (program.readsTime)
    for (const SpecialRegister &special : program.specials)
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
  warp.hasExited = warp.strands.empty();
  return device.record.instructions != first;
}

Status Block::checkLeftovers() {
  for (Warp &warp : states)
    if (!device.configuration.allowsUnawaitedStores && !hasSeen(warp.queue(Work::BulkReads).last()))
      return Step(*this, warp, warp.lastBulkStore, 0)
          .fault(Fault::UnfinishedAsyncWork,
                 "starts a copy from shared memory, and the block ends without a wait for it");
  if (const TensorMemory::Allocation *left = tensorMemory.anyAllocation())
    return Step(*this, states[left->warp], left->instruction, 0)
        .fault(Fault::IllegalOperand,
               "allocates tensor memory, and the block ends without freeing it");
  return {};
}

llvm::hash_code Block::hashOfState() {
  llvm::hash_code hash = hashOfBytes(tensorMemory.contents());
  for (const Warp &warp : states) {
    // The temporaries and the constants come after the program's own registers.
    size_t count = program.registerWidths.size();
    hash = llvm::hash_combine(hash, hashOfBytes(std::span(&warp.registers.low(0), count)),
                              hashOfBytes(std::span(&warp.registers.high(0), count)));
    for (const Strand &strand : warp.strands)
      hash = llvm::hash_combine(hash, strand.next, strand.lanes, strand.state);
  }
  for (const auto &[address, each] : mbarriers)
    hash = llvm::hash_combine(hash, each.phase, each.pendingArrivals, each.pendingBytes);
  return hash;
}

} // namespace tilecheck::emulator::ptx
