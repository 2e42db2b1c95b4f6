// The ways to wait: named barriers, mbarriers, and groups of asynchronous work.
#include "emulator/instructions/Instructions.h"
#include "support/Text.h"

namespace tilecheck::emulator {
namespace {

constexpr uint32_t mbarrierBytes = 8;
/// An mbarrier counts arrivals and bytes in 20 bits.
constexpr int64_t maxCount = (1 << 20) - 1;
/// Its state is kept elsewhere. These bytes stand in its place, so that an overlap with data shows.
constexpr uint64_t mbarrierMark = 0x5d4b7ac36e91f248;

uint32_t offsetInShared(const Place &place) { return place.address - window::firstShared; }

Result<Place> locateMBarrier(Step &step, Space space, uint64_t address, unsigned lane) {
  Result<Place> place =
      step.locate(space, address, mbarrierBytes, mbarrierBytes, lane, "uses an mbarrier of");
  if (place && place->space != Space::Shared)
    return step.fault(Fault::IllegalOperand, "uses an mbarrier outside shared memory");
  return place;
}

Status count(Step &step, MBarrier &barrier, int64_t arrivals, int64_t bytes) {
  barrier.pendingBytes += bytes;
  barrier.pendingArrivals -= arrivals;
  if (barrier.pendingArrivals < 0 || std::abs(barrier.pendingBytes) > maxCount)
    return step.fault(Fault::IllegalOperand, "counts more on an mbarrier than its phase can take");
  barrier.settle();
  return {};
}

/// Runs `rule(lane, its mbarrier)` for each lane.
template <typename Rule>
Result<Flow> forEachMBarrier(Step &step, const Address &address, Rule rule) {
  Addresses addresses = step.read(address);
  std::optional<uint64_t> last;
  MBarrier *barrier = nullptr;
  for (unsigned lane : step.lanes()) {
    if (std::exchange(last, addresses[lane]) != addresses[lane])
      barrier = TILECHECK_GET(findMBarrier(step, address.space, addresses[lane], lane));
    TILECHECK_TRY(rule(lane, *barrier));
  }
  return Flow::Next;
}

/// `init`, or without `arrivals` `inval`.
Action setUp(Address address, std::optional<Operand> arrivals) {
  return [=](Step &step) -> Result<Flow> {
    Addresses addresses = step.read(address);
    WarpRegister counts = step.read(arrivals.value_or(Operand{.constant = 1}));
    step.beginAccess({Access::Kind::Write, Proxy::Any});
    for (unsigned lane : step.lanes()) {
      Place place = TILECHECK_GET(locateMBarrier(step, address.space, addresses[lane], lane));
      TILECHECK_TRY(step.touch(place, mbarrierBytes));
      if (counts[lane] == 0 || counts[lane] > maxCount)
        return step.fault(Fault::IllegalOperand,
                          concat("sets an mbarrier to ", counts[lane], " arrivals"));
      if (arrivals)
        std::memcpy(place.bytes, &mbarrierMark, mbarrierBytes);
      MBarrier &barrier = step.block.mbarriers[offsetInShared(place)];
      barrier = {.isValid = arrivals.has_value(), .agent = step.block.addAgent()};
      barrier.pendingArrivals = barrier.expectedArrivals = counts[lane];
    }
    return Flow::Next;
  };
}

// The state that an arrival gives is opaque. Here it is the number of the phase.
Action decodeArrival(Syntax &syntax, Space space, bool drops) {
  bool expectsBytes = syntax.take("expect_tx");
  syntax.take("noComplete");
  Operand state = syntax.destination(b64);
  Address address = syntax.address(space);
  Operand amount = syntax.operandsLeft() > 0 ? syntax.source(b32) : Operand{.constant = 1};
  return [=](Step &step) {
    WarpRegister values = step.read(amount);
    Result<Flow> flow = forEachMBarrier(step, address, [&](unsigned lane, MBarrier &barrier) {
      int64_t number = std::exchange(values[lane], barrier.phase);
      int64_t arrivals = expectsBytes ? 1 : number;
      barrier.expectedArrivals -= drops ? arrivals : 0;
      step.warp.release(barrier.arrived);
      return count(step, barrier, arrivals, expectsBytes ? number : 0);
    });
    step.write(state, values);
    return flow;
  };
}

Action decodePhaseTest(Syntax &syntax, Space space) {
  syntax.take("parity");
  Operand target = syntax.destination(pred);
  Address address = syntax.address(space);
  Operand phase = syntax.source(b32);
  if (syntax.operandsLeft() > 0)
    syntax.skipOperand();
  return [=](Step &step) -> Result<Flow> {
    WarpRegister values = step.read(phase);
    Flow flow = Flow::Next;
    const MBarrier *joined = nullptr;
    const MBarrier *delayed = nullptr;
    TILECHECK_TRY(forEachMBarrier(step, address, [&](unsigned lane, MBarrier &barrier) {
      values[lane] = (values[lane] ^ barrier.phase) & 1;
      if (values[lane] != 0 && (delayed == &barrier || barrier.delays(step.warp))) {
        delayed = &barrier;
        values[lane] = 0;
      }
      if (values[lane] == 0)
        flow = Flow::Idle;
      else if (std::exchange(joined, &barrier) != &barrier)
        step.warp.clock.join(barrier.released);
      return Status();
    }));
    step.warp.laneOrder.synchronize();
    step.write(target, values);
    return flow;
  };
}

/// A group of `wgmma`s belongs to the whole warpgroup, so a wait covers the parts of all four
/// warps. Says whether they have all done their first `time` products.
bool awaitWarpGroup(Step &step, uint32_t time) {
  std::span<const Warp> group = step.block.groupOf(step.warp);
  for (const Warp &warp : group)
    if (!warp.strands.empty() && warp.queue(Agent::Products).last().time < time)
      return false;
  for (const Warp &warp : group)
    step.warp.clock.see({warp.queue(Agent::Products).last().agent, time});
  return true;
}

} // namespace

Result<MBarrier *> findMBarrier(Step &step, Space space, uint64_t address, unsigned lane) {
  Place place = TILECHECK_GET(locateMBarrier(step, space, address, lane));
  auto found = step.block.mbarriers.find(offsetInShared(place));
  if (found == step.block.mbarriers.end() || !found->second.isValid)
    return step.fault(Fault::IllegalOperand,
                      concat("uses an mbarrier that is not initialised, at byte ",
                             offsetInShared(place), " of shared memory"));
  step.beginAccess({Access::Kind::Read, Proxy::Any});
  TILECHECK_TRY(step.touch(place, mbarrierBytes));
  if (std::memcmp(place.bytes, &mbarrierMark, mbarrierBytes) != 0)
    return step.fault(Fault::IllegalOperand,
                      concat("uses an mbarrier that was overwritten, at byte ",
                             offsetInShared(place), " of shared memory"));
  return &found->second;
}

Action decodeBarrier(Syntax &syntax) {
  if (syntax.take("warp")) {
    syntax.takeOne({"sync"});
    syntax.gather(syntax.source(b32));
    return doNothing;
  }
  syntax.require(!syntax.take("cluster"), "clusters are not supported");
  syntax.take("cta");
  syntax.take("aligned");
  bool waits = syntax.takeOne({"sync", "arrive"}) == "sync";
  Operand name = syntax.source(b32);
  std::optional<Operand> threads;
  if (syntax.operandsLeft() > 0)
    threads = syntax.source(b32);
  syntax.gather();
  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    uint64_t barrier = step.readWord(name);
    std::optional<uint32_t> expected;
    if (threads)
      expected = step.readWord(*threads);
    if (barrier >= Block::barrierCount || expected.value_or(0) % warpSize != 0)
      return step.fault(Fault::IllegalOperand,
                        "names a barrier or a number of threads that cannot be");
    if (!step.block.arrive(step.warp, barrier, expected == 0U ? std::nullopt : expected, waits))
      return step.fault(Fault::IllegalOperand,
                        "gives a barrier another number of threads than others did");
    return Flow::Yield;
  };
}

Action decodeMBarrier(Syntax &syntax) {
  StringRef name = syntax.takeOne({"init", "inval", "arrive", "arrive_drop", "expect_tx",
                                   "complete_tx", "try_wait", "test_wait"});
  syntax.takeOrdering();
  Space space = syntax.takeSpace();
  syntax.takeOne({"b64"});
  if (name.starts_with("arrive"))
    return decodeArrival(syntax, space, name == "arrive_drop");
  if (name.ends_with("wait"))
    return decodePhaseTest(syntax, space);
  Address address = syntax.address(space);
  if (name == "inval")
    return setUp(address, std::nullopt);
  Operand amount = syntax.source(b32);
  if (name == "init")
    return setUp(address, amount);
  return [=, sign = name == "expect_tx" ? 1 : -1](Step &step) {
    WarpRegister bytes = step.read(amount);
    return forEachMBarrier(step, address, [&](unsigned lane, MBarrier &barrier) {
      return count(step, barrier, 0, sign * static_cast<int64_t>(bytes[lane]));
    });
  };
}

Action decodeCopyArrival(Syntax &syntax) {
  syntax.takeOne({"arrive"});
  syntax.takeOne({"b64"});
  int arrivals = syntax.take("noinc") ? 1 : 0;
  Address address = syntax.address(syntax.takeSpace());
  return [=](Step &step) {
    return forEachMBarrier(step, address, [&](unsigned, MBarrier &barrier) {
      step.warp.release(barrier.arrived);
      barrier.arrived.see(step.warp.queue(Agent::Copies).last());
      return count(step, barrier, arrivals, 0);
    });
  };
}

// On a GPU each thread has its own groups. One queue stands for them while all that have work in
// it commit and wait together, as in Triton's code.
Action decodeGroup(Syntax &syntax, Agent agent) {
  StringRef name = syntax.takeAny({"commit_group", "wait_group", "wait_all"});
  if (name.empty())
    return nullptr;
  bool awaitsWrites = !syntax.take("read");
  bool commits = name != "wait_group";
  bool waits = name != "commit_group";
  uint64_t pending = name == "wait_group" ? syntax.constant() : 0;
  return [=](Step &step) -> Result<Flow> {
    Warp &warp = step.warp;
    Queue &queue = warp.queue(agent);
    if (step.active != 0 && (queue.lanes() & warp.living & ~step.active) != 0)
      return step.unsupported("a commit or a wait by only some of the lanes that have copies");
    if (step.active == 0)
      return Flow::Next;
    if (commits) {
      queue.commit();
      if (agent == Agent::BulkReads)
        warp.queue(Agent::BulkWrites).commit();
      if (agent == Agent::Products)
        warp.productRegisters.commit();
    }
    if (!waits)
      return Flow::Next;
    if (agent == Agent::Products && !awaitWarpGroup(step, queue.awaited(pending)))
      return Flow::Again;
    queue.wait(pending, warp.clock);
    // A lane's wait says nothing of the writes that another lane has started.
    if (Queue &writes = warp.queue(Agent::BulkWrites);
        agent == Agent::BulkReads && awaitsWrites && (writes.lanes() & ~step.active) == 0)
      writes.wait(pending, warp.clock);
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator
