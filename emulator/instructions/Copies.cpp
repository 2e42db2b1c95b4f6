// Asynchronous copies of plain bytes: `cp.async` and `cp.async.bulk`.
#include "emulator/instructions/Instructions.h"
#include "support/Text.h"

namespace tilecheck::emulator {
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
    Moment end = step.warp.queue(Agent::Copies).issue(step.active);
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
    ++step.block.device.reads;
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
      Place target = TILECHECK_GET(
          step.locate(to.space, step.read(to)[lane], size, chunkBytes, lane, "writes"));
      TILECHECK_TRY(copy.run(
          step, lane, size, [&] { return step.touch(source, size); },
          [&] { return step.store(target, {source.bytes, size}); }));
    }
    return Flow::Yield;
  };
}

} // namespace

BulkCopy::BulkCopy(Syntax &syntax)
    : to(syntax.takeSpace()), from(syntax.takeSpace()), hasPolicy(syntax.takeCacheHints()) {
  syntax.require(loads() ? from == Space::Global : to == Space::Global && from == Space::Shared,
                 "it must copy between global and shared memory");
  syntax.takeOne({loads() ? "mbarrier::complete_tx::bytes" : "bulk_group"});
  syntax.take("cta_group::1");
}

void BulkCopy::takeLastOperands(Syntax &syntax) {
  if (loads())
    mbarrier = syntax.address(Space::Shared);
  if (hasPolicy)
    syntax.skipOperand();
}

Status BulkCopy::run(Step &step, unsigned lane, uint64_t bytes, llvm::function_ref<Status()> read,
                     llvm::function_ref<Status()> write) const {
  auto copy = [&](Moment endOfRead, Moment endOfWrite) -> Status {
    step.beginAccess({Access::Kind::Read, Proxy::Async}, endOfRead);
    TILECHECK_TRY(read());
    step.beginAccess({reduces ? Access::Kind::Update : Access::Kind::Write, Proxy::Async},
                     endOfWrite);
    return write();
  };
  if (!loads()) {
    step.warp.lastBulkStore = step.instructionIndex();
    return copy(step.warp.queue(Agent::BulkReads).issue(1U << lane),
                step.warp.queue(Agent::BulkWrites).issue(1U << lane));
  }
  MBarrier *barrier =
      TILECHECK_GET(findMBarrier(step, Space::Shared, step.read(mbarrier)[lane], lane));
  TILECHECK_TRY(copy(barrier->endOfPhase(), barrier->endOfPhase()));
  ++step.block.device.reads;
  step.warp.release(barrier->arrived);
  barrier->arrived.see(barrier->endOfPhase());
  barrier->pendingBytes -= bytes;
  barrier->settle();
  return {};
}

Action decodeCopy(Syntax &syntax) {
  bool reduces = syntax.take("reduce");
  syntax.takeOne({"async"});
  bool isBulk = syntax.take("bulk");
  if (Action action = decodeGroup(syntax, isBulk ? Agent::BulkReads : Agent::Copies))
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

} // namespace tilecheck::emulator
