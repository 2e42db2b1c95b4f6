// What the blocks of a cluster do together: their barrier, the way to each other's shared memory,
// and taking over the work of a cluster that has not started.
#include "emulator/ptx/instructions/Instructions.h"
#include "support/Text.h"

namespace tilecheck::emulator::ptx {
namespace {

/// A GPU may refuse any request for more work. A cluster gets so many, so that both answers are
/// tried even in a launch of a few.
constexpr uint32_t grantedRequests = 2;

/// The answer to `try_cancel`. Its layout is the emulator's own.
struct Response {
  static constexpr uint32_t isCancelled = 0x7c3a5e91;

  Grid firstBlock;
  uint32_t mark;
};

Result<Response> requestWork(Step &step) {
  // Which clusters have started depends on the threads.
  if (step.device.claims)
    return Step::meetsOtherBlock();
  step.device.record.dependsOnSchedule = true;
  Response response;
  fillWithGarbage(std::as_writable_bytes(std::span(&response, 1)));
  if (step.block.cancelRequests++ < grantedRequests)
    if (std::optional<uint32_t> number = step.device.cancelCluster())
      response = {step.device.positionOf(*number, 0), Response::isCancelled};
  return response;
}

Action decodeCancel(Syntax &syntax) {
  for (StringRef word : {"async", "mbarrier::complete_tx::bytes", "b128"})
    syntax.takeOne({word});
  bool isForAll = syntax.take("multicast::cluster::all");
  Space space = syntax.takeSpace();
  Address to = syntax.address(space);
  Address mbarrier = syntax.address(space);
  return [=](Step &step) -> Result<Flow> {
    for (unsigned lane : step.lanes()) {
      if (step.warp.hasSeenRefusal)
        return step.fault(Fault::IllegalOperand, "asks for work after it has seen a refusal");
      Response response = TILECHECK_GET(requestWork(step));
      Place own = TILECHECK_GET(step.locate(space, step.read(to)[lane], sizeof response,
                                            sizeof response, lane, "writes"));
      if (own.space != Space::Shared)
        return step.fault(Fault::IllegalOperand, "asks for its answer outside shared memory");
      uint32_t ranks = isForAll ? (1U << step.cluster.blockCount()) - 1 : 1U << step.block.rank;
      for (unsigned rank : Lanes(ranks)) {
        MBarrier *barrier = TILECHECK_GET(findMBarrier(
            step, Space::Cluster, window::inBlock(step.read(mbarrier)[lane], rank), lane));
        Place place = TILECHECK_GET(step.locate(Space::Cluster, window::inBlock(own.address, rank),
                                                sizeof response, 1, lane, "writes"));
        step.beginAccess({Access::Kind::Write, Proxy::Async}, barrier->endOfPhase());
        TILECHECK_TRY(step.store(place, std::as_bytes(std::span(&response, 1))));
        TILECHECK_TRY(completeBytes(step, *barrier, sizeof response));
      }
    }
    return Flow::Yield;
  };
}

Action decodeCancelQuery(Syntax &syntax) {
  StringRef name = syntax.takeOne({"is_canceled", "get_first_ctaid", "get_first_ctaid::x",
                                   "get_first_ctaid::y", "get_first_ctaid::z"});
  bool isTest = name == "is_canceled";
  syntax.takeOne({isTest ? "pred" : "b32"});
  syntax.takeOne({"b128"});
  unsigned first = isTest ? 3 : name.contains("::") ? name.back() - 'x' : 0;
  Operands targets = syntax.destinations(isTest ? pred : b32, syntax.takeVectorSize());
  syntax.require(first + targets.size() <= 4, "this form of it is not known");
  std::array<Operand, 2> halves = syntax.wideSource();
  return [=](Step &step) {
    for (unsigned word = first; const Operand &target : targets) {
      WarpRegister values = step.read(halves[word / 2]);
      for (uint64_t &value : values) {
        value = static_cast<uint32_t>(value >> word % 2 * 32);
        value = isTest ? static_cast<uint64_t>(value == Response::isCancelled) : value;
      }
      step.warp.hasSeenRefusal |= isTest && step.active != 0 && values[*step.lanes()] == 0;
      step.write(target, values);
      ++word;
    }
    return Flow::Next;
  };
}

} // namespace

Result<Lanes> ranksIn(const Step &step, const Operand &mask, unsigned lane) {
  uint32_t ranks = step.read(mask)[lane];
  if (ranks >> step.cluster.blockCount() != 0)
    return step.fault(Fault::IllegalOperand,
                      concat("multicasts to block ", std::bit_width(ranks) - 1, " of a cluster of ",
                             step.cluster.blockCount()));
  return Lanes(ranks);
}

Action decodeClusterBarrier(Syntax &syntax) {
  bool waits = syntax.takeOne({"arrive", "wait"}) == "wait";
  bool releases = !waits && syntax.takeAny({"release", "relaxed"}) != "relaxed";
  if (waits)
    syntax.take("acquire");
  syntax.take("aligned");
  syntax.gather();
  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    if (waits)
      return step.cluster.wait(step.warp) ? Flow::Yield : Flow::Again;
    if (!step.cluster.arrive(step.warp, releases))
      return step.fault(Fault::IllegalOperand, "arrives twice at the barrier of its cluster");
    return Flow::Next;
  };
}

Action decodeAddressMapping(Syntax &syntax) {
  syntax.takeSpace();
  PackedType type = syntax.takeType();
  Operand target = syntax.destination(type);
  Operand source = syntax.source(type);
  Operand rank = syntax.source(b32);
  return [=](Step &step) {
    WarpRegister values = step.read(source);
    Row ranks = step.readWords(rank);
    for (unsigned lane : step.lanes())
      values[lane] = (values[lane] & -window::size) |
                     window::inBlock(values[lane], std::min(ranks[lane], window::rankOf(~0U)));
    step.write(target, values);
    return Flow::Next;
  };
}

Action decodeAsyncStore(Syntax &syntax) {
  syntax.takeOne({"mbarrier::complete_tx::bytes"});
  syntax.takeAny({"weak", "cluster"});
  Space space = syntax.takeSpace();
  unsigned count = syntax.takeVectorSize();
  PackedType type = syntax.takeType();
  uint32_t size = count * type.width() / 8;
  syntax.require(type.width() >= 32 && size <= 16, "its type is not known");
  Address to = syntax.address(space);
  Operands sources = syntax.sources(type, count);
  Address mbarrier = syntax.address(space);
  return [=](Step &step) -> Result<Flow> {
    Addresses targets = step.read(to);
    Addresses barriers = step.read(mbarrier);
    LaneBytes values;
    readLanes(step, sources, type, values);
    for (unsigned lane : step.lanes()) {
      MBarrier *barrier = TILECHECK_GET(findMBarrier(step, space, barriers[lane], lane));
      Place place = TILECHECK_GET(step.locate(space, targets[lane], size, size, lane, "writes"));
      if (place.space != Space::Shared ||
          window::rankOf(place.address) != window::rankOf(barriers[lane]))
        return step.fault(Fault::IllegalOperand, "stores to another block than its mbarrier's");
      step.beginAccess({Access::Kind::Write, Proxy::Any}, barrier->endOfPhase());
      TILECHECK_TRY(step.store(place, {values.data() + lane * size, size}));
      TILECHECK_TRY(completeBytes(step, *barrier, size));
    }
    return Flow::Next;
  };
}

Action decodeLaunchControl(Syntax &syntax) {
  return syntax.takeOne({"try_cancel", "query_cancel"}) == "try_cancel" ? decodeCancel(syntax)
                                                                        : decodeCancelQuery(syntax);
}

} // namespace tilecheck::emulator::ptx
