// The mbarriers of a block, which the other blocks of its cluster can arrive at too.
#include "emulator/ptx/instructions/Instructions.h"
#include "support/Text.h"

namespace tilecheck::emulator::ptx {
namespace {

constexpr uint32_t mbarrierBytes = 8;
/// An mbarrier counts arrivals and bytes in 20 bits.
constexpr int64_t maxCount = (1 << 20) - 1;
/// Its state is kept elsewhere. These bytes stand in its place, so that an overlap with data shows.
constexpr uint64_t mbarrierMark = 0x5d4b7ac36e91f248;

std::map<uint32_t, MBarrier> &mbarriersAround(const Step &step, const Place &place) {
  return step.blockAt(window::rankOf(place.address)).mbarriers;
}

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
  if (barrier.pendingArrivals != 0 || barrier.pendingBytes != 0)
    return {};
  for (const auto &[warp, wait] : barrier.waits)
    if (!barrier.arrived.hasSeen(wait.moment))
      return step.fault(Fault::Race,
                        concat("ends a phase of an mbarrier while warp ", warp,
                               " may still be waiting for the one before, and would miss it"),
                        wait.instruction);
  barrier.endPhase();
  return {};
}

/// Asynchronous work uses its mbarrier until its `end`.
Status keepInUse(Step &step, const MBarrier &barrier, Moment end) {
  Place place = TILECHECK_GET(locateMBarrier(step, Space::Cluster, barrier.address, *step.lanes()));
  step.beginAccess({Access::Kind::Read, Proxy::Any}, end);
  return step.touch(place, mbarrierBytes);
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
    step.beginControlAccess(Access::Kind::Write);
    for (unsigned lane : step.lanes()) {
      Place place = TILECHECK_GET(locateMBarrier(step, address.space, addresses[lane], lane));
      TILECHECK_TRY(step.touch(place, mbarrierBytes));
      if (counts[lane] == 0 || counts[lane] > maxCount)
        return step.fault(Fault::IllegalOperand,
                          concat("sets an mbarrier to ", counts[lane], " arrivals"));
      if (arrivals)
        std::memcpy(place.bytes, &mbarrierMark, mbarrierBytes);
      // The mbarriers that follow each other in one place are one agent, so the clocks stay short.
      auto [entry, isNew] = mbarriersAround(step, place).try_emplace(place.address);
      MBarrier &barrier = entry->second;
      Moment past = isNew ? Moment{step.cluster.addAgent()} : barrier.endOfPhase();
      barrier = {.isValid = arrivals.has_value(), .address = entry->first, .agent = past.agent};
      barrier.released.see(past);
      barrier.pendingArrivals = barrier.expectedArrivals = counts[lane];
    }
    return Flow::Next;
  };
}

// The state that an arrival gives is opaque. Here it is the number of the phase.
Action decodeArrival(Syntax &syntax, Space space, bool drops, bool releases) {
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
      if (releases || step.cluster.blockCount() == 1)
        step.warp.release(barrier.arrived);
      else
        step.warp.releaseControl(barrier.arrived, step.warp.fenced.forBlock,
                                 step.cluster.warpCount());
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
      if (values[lane] == 0) {
        flow = Flow::Idle;
      } else if (std::exchange(joined, &barrier) != &barrier) {
        barrier.waits[step.warp.index] = {step.warp.now(Agent::Control), step.instructionIndex};
        if (barrier.isToldApartBy(step.warp))
          step.warp.clock.join(barrier.released);
      }
      return Status();
    }));
    step.warp.laneOrder.synchronize();
    step.write(target, values);
    return flow;
  };
}

} // namespace

Result<MBarrier *> findMBarrier(Step &step, Space space, uint64_t address, unsigned lane) {
  Place place = TILECHECK_GET(locateMBarrier(step, space, address, lane));
  auto &mbarriers = mbarriersAround(step, place);
  auto found = mbarriers.find(place.address);
  if (found == mbarriers.end() || !found->second.isValid)
    return step.fault(Fault::IllegalOperand, concat("uses an mbarrier that is not initialised, at ",
                                                    step.nameOf(place.address)));
  step.beginControlAccess(Access::Kind::Read);
  TILECHECK_TRY(step.touch(place, mbarrierBytes));
  if (std::memcmp(place.bytes, &mbarrierMark, mbarrierBytes) != 0)
    return step.fault(Fault::IllegalOperand, concat("uses an mbarrier that was overwritten, at ",
                                                    step.nameOf(place.address)));
  return &found->second;
}

Action decodeMBarrier(Syntax &syntax) {
  StringRef name = syntax.takeOne({"init", "inval", "arrive", "arrive_drop", "expect_tx",
                                   "complete_tx", "try_wait", "test_wait"});
  // Triton and CUTLASS give the scope of a block to arrivals at other blocks, so it counts for
  // nothing.
  Ordering ordering = syntax.takeOrdering();
  Space space = syntax.takeSpace();
  syntax.takeOne({"b64"});
  if (name.starts_with("arrive"))
    return decodeArrival(syntax, space, name == "arrive_drop",
                         ordering.releases || !ordering.isStrong);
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

Status arriveAfter(Step &step, MBarrier &barrier, Work work, int arrivals) {
  Moment end = step.warp.queue(work).last();
  TILECHECK_TRY(keepInUse(step, barrier, end));
  step.warp.release(barrier.arrived);
  barrier.arrived.see(end);
  return count(step, barrier, arrivals, 0);
}

Status completeBytes(Step &step, MBarrier &barrier, uint32_t bytes) {
  TILECHECK_TRY(keepInUse(step, barrier, barrier.endOfPhase()));
  step.warp.release(barrier.arrived);
  barrier.arrived.see(barrier.endOfPhase());
  return count(step, barrier, 0, -int64_t{bytes});
}

Action decodeCopyArrival(Syntax &syntax) {
  syntax.takeOne({"arrive"});
  syntax.takeOne({"b64"});
  int arrivals = syntax.take("noinc") ? 1 : 0;
  Address address = syntax.address(syntax.takeSpace());
  return [=](Step &step) {
    return forEachMBarrier(step, address, [&](unsigned, MBarrier &barrier) {
      return arriveAfter(step, barrier, Work::Copies, arrivals);
    });
  };
}

} // namespace tilecheck::emulator::ptx
