// Asynchronous copies of plain bytes: `cp.async` and `cp.async.bulk`.
#include "emulator/ptx/instructions/Instructions.h"
#include "support/Text.h"

namespace tilecheck::emulator::ptx {
namespace {

constexpr uint32_t chunkBytes = 16;

uint32_t lanesWith(const Row &row, uint32_t value) {
  return inVectors(
      [&, value] { return lanesWhere([&](unsigned lane) { return row[lane] == value; }); });
}

/// What a lane does not take from its source is filled with zeros.
Action decodeLaneCopy(Syntax &syntax) {
  bool hasPolicy = syntax.takeCacheHints();
  Address to = syntax.address(syntax.takeSpace());
  Address from = syntax.address(syntax.takeSpace());
  uint64_t given = syntax.constant();
  auto size = static_cast<uint32_t>(given);
  syntax.require(given == 4 || given == 8 || given == 16, "its size must be 4, 8 or 16");
  bool isIgnorable = syntax.nextIsPredicate();
  Operand amount{.constant = size};
  if (syntax.operandsLeft() > (hasPolicy ? 1 : 0))
    amount = syntax.source(isIgnorable ? pred : b32);
  if (hasPolicy)
    syntax.skipOperand();
  return [=](Step &step) -> Result<Flow> {
    Addresses targets = step.read(to);
    Addresses sources = step.read(from);
    Row amounts = step.readWords(amount);
    Moment end = step.warp.queue(Work::Copies).issue(step.active);
    LaneBytes bytes;
    std::fill_n(bytes.rows.begin(), chunkBytes / sizeof(uint32_t), Row{});
    step.beginAccess({Access::Kind::Read, Proxy::Any}, end);
    uint32_t rest = step.active & ~(isIgnorable ? step.warp.registers.lanesWhere(amount) : 0);
    while (rest != 0) {
      uint32_t taken = isIgnorable ? size : amounts[*Lanes(rest)];
      if (taken > size)
        return step.fault(Fault::IllegalOperand, concat("copies ", taken, " bytes into ", size));
      uint32_t lanes = isIgnorable ? rest : rest & lanesWith(amounts, taken);
      rest &= ~lanes;
      TILECHECK_TRY(step.locateEach({sources, taken == 0 ? 0 : lanes, taken, "reads", size},
                                    [&](const Places &places) -> Status {
                                      TILECHECK_TRY(step.touch(places));
                                      places.load(bytes.data(), size);
                                      return {};
                                    }));
    }
    step.beginAccess({Access::Kind::Write, Proxy::Any}, end);
    TILECHECK_TRY(step.locateEach({targets, step.active, size, "writes"}, [&](Places &places) {
      return step.storeUpwards(places, bytes.data());
    }));
    ++step.device.reads;
    return Flow::Yield;
  };
}

Action decodeBulkCopy(Syntax &syntax) {
  BulkCopy copy(syntax);
  Address to = syntax.address(copy.to);
  Address from = syntax.address(copy.from);
  Operand amount = syntax.source(b32);
  copy.takeLastOperands(syntax);
  return [=](Step &step) -> Result<Flow> {
    for (unsigned lane : step.lanes()) {
      uint64_t size = step.read(amount)[lane];
      if (size % chunkBytes != 0)
        return step.fault(Fault::IllegalOperand,
                          concat("copies ", size, " bytes, no multiple of 16"));
      Place source = TILECHECK_GET(
          step.locate(from.space, step.read(from)[lane], size, chunkBytes, lane, "reads"));
      uint64_t address = step.read(to)[lane];
      TILECHECK_TRY(copy.run(
          step, lane, size, address, [&] { return step.touch(source, size); },
          [&](uint32_t shared) -> Status {
            Place target = TILECHECK_GET(step.locate(to.space, copy.loads() ? shared : address,
                                                     size, chunkBytes, lane, "writes"));
            return step.store(target, {source.bytes, size});
          }));
    }
    return Flow::Yield;
  };
}

} // namespace

BulkCopy::BulkCopy(Syntax &syntax)
    : to(syntax.takeSpace()), from(syntax.takeSpace()), hasPolicy(syntax.takeCacheHints()),
      ctaGroup(syntax.takeCtaGroup()) {
  syntax.require(from == Space::Global
                     ? loads()
                     : from == Space::Shared && (to == Space::Global || to == Space::Cluster),
                 "it cannot copy between these spaces");
  syntax.takeOne({loads() ? "mbarrier::complete_tx::bytes" : "bulk_group"});
  if (to == Space::Cluster && syntax.take("multicast::cluster"))
    multicast.emplace();
}

void BulkCopy::takeLastOperands(Syntax &syntax, llvm::function_ref<void()> takeOffsets) {
  if (loads())
    mbarrier = syntax.address(Space::Cluster);
  if (takeOffsets)
    takeOffsets();
  if (multicast)
    multicast = syntax.source(b16);
  if (hasPolicy)
    syntax.skipOperand();
}

Status BulkCopy::run(Step &step, unsigned lane, uint64_t bytes, uint32_t shared,
                     llvm::function_ref<Status()> read,
                     llvm::function_ref<Status(uint32_t)> write) const {
  Warp &warp = step.warp;
  auto readUntil = [&](Moment end) {
    step.beginAccess({Access::Kind::Read, Proxy::Async}, end);
    return read();
  };
  auto writeUntil = [&](Moment end, uint32_t address) {
    step.beginAccess({reduces ? Access::Kind::Update : Access::Kind::Write, Proxy::Async}, end);
    return write(address);
  };
  if (!loads()) {
    warp.lastBulkStore = step.instructionIndex;
    TILECHECK_TRY(readUntil(warp.queue(Work::BulkReads).issue(1U << lane)));
    return writeUntil(warp.queue(Work::BulkWrites).issue(1U << lane), shared);
  }
  ++step.device.reads;
  uint32_t signalled = step.read(mbarrier)[lane];
  if (!multicast) {
    MBarrier *barrier = TILECHECK_GET(findMBarrier(step, Space::Cluster, signalled, lane));
    TILECHECK_TRY(readUntil(barrier->endOfPhase()));
    TILECHECK_TRY(writeUntil(barrier->endOfPhase(), shared));
    if (window::rankOf(signalled) / ctaGroup != window::rankOf(shared) / ctaGroup)
      return step.fault(Fault::IllegalOperand, "copies to another block than its mbarrier's");
    return completeBytes(step, *barrier, bytes);
  }
  Moment endOfRead = warp.queue(Work::MulticastReads).issue(1U << lane);
  TILECHECK_TRY(readUntil(endOfRead));
  Lanes ranks = TILECHECK_GET(ranksIn(step, *multicast, lane));
  for (unsigned rank : ranks) {
    uint32_t owner = rank - rank % ctaGroup + window::rankOf(signalled) % ctaGroup;
    MBarrier *barrier =
        TILECHECK_GET(findMBarrier(step, Space::Cluster, window::inBlock(signalled, owner), lane));
    TILECHECK_TRY(writeUntil(barrier->endOfPhase(), window::inBlock(shared, rank)));
    barrier->arrived.see(endOfRead);
    TILECHECK_TRY(completeBytes(step, *barrier, bytes));
  }
  return {};
}

Action decodeCopy(Syntax &syntax) {
  bool reduces = syntax.take("reduce");
  syntax.takeOne({"async"});
  bool isBulk = syntax.take("bulk");
  if (Action action = decodeGroup(syntax, isBulk ? Work::BulkReads : Work::Copies))
    return action;
  if (syntax.take("prefetch")) {
    syntax.takeAll();
    return doNothing;
  }
  if (syntax.take("tensor"))
    return decodeTensorCopy(syntax, reduces);
  syntax.require(!reduces, "it reduces without a tensor map");
  if (syntax.take("mbarrier"))
    return decodeCopyArrival(syntax);
  return isBulk ? decodeBulkCopy(syntax) : decodeLaneCopy(syntax);
}

} // namespace tilecheck::emulator::ptx
