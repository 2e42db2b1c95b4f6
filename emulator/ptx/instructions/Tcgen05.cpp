// The life of tensor memory, and the waits for the asynchronous work on it.
#include "emulator/ptx/instructions/Tcgen05.h"

#include "support/Text.h"

namespace tilecheck::emulator::ptx {
namespace {

Status checkGroup(const Step &step, unsigned ctaGroup) {
  if (step.cluster.blockCount() % ctaGroup != 0)
    return step.fault(Fault::IllegalOperand, "needs a pair of blocks, and the cluster has none");
  return {};
}

/// Says whether a warp of the other block has come to allocate or free too.
bool meetsPeer(Step &step) {
  uint32_t &requests = step.block.tensorMemory.pairedRequests;
  requests += step.warp.awaitsPeer ? 0 : 1;
  step.warp.awaitsPeer = step.blockAt(step.block.rank ^ 1).tensorMemory.pairedRequests < requests;
  return !step.warp.awaitsPeer;
}

Result<Flow> allocateColumns(Step &step, const Address &result, uint32_t count) {
  TensorMemory &memory = step.block.tensorMemory;
  if (!memory.hasPermit)
    return step.fault(Fault::IllegalOperand,
                      "allocates tensor memory after its block has given up the permit");
  TensorMemory::Allocation allocation{0, count, step.warp.index, step.instructionIndex};
  if (!memory.allocate(allocation))
    return Flow::Again;
  unsigned lane = *step.lanes();
  Place place = TILECHECK_GET(step.locate(result.space, step.read(result)[lane], sizeof(uint32_t),
                                          sizeof(uint32_t), lane, "writes"));
  step.beginAccess({Access::Kind::Write, Proxy::Scratch});
  TILECHECK_TRY(step.store(place, std::as_bytes(std::span(&allocation.first, 1))));
  return Flow::Next;
}

// The next owner will write the columns, so all accesses to them must be over.
Result<Flow> freeColumns(Step &step, uint32_t first, uint32_t count) {
  TensorMemory &memory = step.block.tensorMemory;
  if (!memory.free(first, count))
    return step.fault(Fault::IllegalOperand,
                      concat("frees ", count, " columns from ", Cell::at(first).name(),
                             ", which are not what it has allocated"));
  step.beginAccess({Access::Kind::Write});
  for (uint32_t lane = 0; lane < TensorMemory::laneCount; lane += rowLanes)
    TILECHECK_TRY((Patch{memory.placeOf({lane, first}), rowLanes, count}.touch(step)));
  return Flow::Next;
}

Action decodeAllocation(Syntax &syntax, bool allocates) {
  unsigned ctaGroup = syntax.takeCtaGroup();
  syntax.takeOne({"b32"});
  Address result = allocates ? syntax.address(syntax.takeSpace()) : Address();
  Operand first = allocates ? Operand() : syntax.source(b32);
  Operand columns = syntax.source(b32);
  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    TILECHECK_TRY(checkGroup(step, ctaGroup));
    uint32_t count = step.readWord(columns);
    if (!std::has_single_bit(count) || count < TensorMemory::columnsPerUnit ||
        count > TensorMemory::columnCount)
      return step.fault(Fault::IllegalOperand,
                        concat("names ", count, " columns, no power of 2 from 32 to 512"));
    if (ctaGroup == 2 && !meetsPeer(step))
      return Flow::Again;
    return allocates ? allocateColumns(step, result, count)
                     : freeColumns(step, step.readWord(first), count);
  };
}

Action decodeCommit(Syntax &syntax) {
  syntax.takeCtaGroup();
  syntax.takeOne({"mbarrier::arrive::one"});
  syntax.takeOne({"b64"});
  bool isMulticast = syntax.take("multicast::cluster");
  // Triton gives an address in shared memory for a generic one. Both have the same lower half.
  syntax.take("shared::cluster");
  Address address = syntax.address(Space::Cluster);
  Operand mask = isMulticast ? syntax.source(b16) : Operand();
  return [=](Step &step) -> Result<Flow> {
    for (unsigned lane : step.lanes()) {
      if ((step.warp.queue(Work::Products).lanes() & ~laneBits[lane]) != 0)
        return step.unsupported("a commit by another lane than the one that started the work");
      uint32_t own = step.read(address)[lane];
      auto arriveAt = [&](uint32_t at) -> Status {
        MBarrier *barrier = TILECHECK_GET(findMBarrier(step, Space::Cluster, at, lane));
        return arriveAfter(step, *barrier, Work::Products, 1);
      };
      if (!isMulticast) {
        TILECHECK_TRY(arriveAt(own));
        continue;
      }
      Lanes ranks = TILECHECK_GET(ranksIn(step, mask, lane));
      for (unsigned rank : ranks)
        TILECHECK_TRY(arriveAt(window::inBlock(own, rank)));
    }
    return Flow::Next;
  };
}

} // namespace

Status Patch::touch(Step &step) const {
  if (lanes == rowLanes)
    return step.touch(first, columns * sizeof(Row));
  llvm::SmallVector<AccessHistory::Stretch, 256> stretches(columns);
  for (uint32_t column = 0; column < columns; ++column)
    stretches[column] = {column * uint32_t{sizeof(Row)}, lanes * uint32_t{sizeof(uint32_t)}};
  return step.touch(first, stretches);
}

Status Patch::store(Step &step, const uint32_t *written) const {
  uint32_t together = lanes == rowLanes ? columns : 1;
  for (uint32_t column = 0; column < columns; column += together)
    TILECHECK_TRY(
        step.store(first + column * sizeof(Row),
                   std::as_bytes(std::span(written + column * rowLanes, together * lanes))));
  return {};
}

Result<Patch> locatePatch(Step &step, Block &block, Cell first, uint32_t lanes, uint32_t columns,
                          std::string_view verb) {
  if (first.lane >= TensorMemory::laneCount ||
      !block.tensorMemory.isAllocated(first.column, columns))
    return step.fault(Fault::OutOfBounds,
                      concat(verb, " ", plural(columns, "column"), " from ", first.name(),
                             &block == &step.block ? "" : " in " + block.name(),
                             ", outside what is allocated"));
  if (first.lane % lanes != 0)
    return step.fault(Fault::Misaligned, concat(verb, " ", lanes, " lanes from ", first.name()));
  return Patch{block.tensorMemory.placeOf(first), lanes, columns};
}

Result<PipelinedWork> PipelinedWork::start(Step &step, unsigned lane, unsigned ctaGroup) {
  TILECHECK_TRY(checkGroup(step, ctaGroup));
  Warp &warp = step.warp;
  if ((warp.queue(Work::Products).lanes() & ~laneBits[lane]) != 0)
    return step.unsupported("the work of a tensor core that several lanes of a warp start");
  PipelinedWork work;
  work.known = warp.clock;
  for (uint32_t rank = 0; rank < ctaGroup; ++rank) {
    work.group.push_back(&step.blockAt(step.block.rank - step.block.rank % ctaGroup + rank));
    for (const Warp &each : work.group.back()->allWarps())
      if (uint32_t started = warp.clock.timeOf(each.queue(Work::ProductStarts).last().agent))
        work.known.see({each.queue(Work::Products).last().agent, started});
  }
  work.end = warp.queue(Work::Products).issue(laneBits[lane]);
  work.known.see(work.end);
  warp.clock.see(warp.queue(Work::ProductStarts).issue(laneBits[lane]));
  return work;
}

void PipelinedWork::readShared(Step &step) const {
  step.orderAfter(step.warp.clock);
  step.beginAccess({Access::Kind::Read, Proxy::Async}, end);
}

void PipelinedWork::useTensorMemory(Step &step, Access::Kind kind) const {
  step.orderAfter(known);
  step.beginAccess({kind, Proxy::Async}, end);
}

Result<uint64_t> readDescriptor(const Step &step, const Operand &operand, unsigned lane) {
  uint64_t bits = step.read(operand)[lane];
  unsigned mode = bits >> 61;
  // The manual wants a version of 1. Up to 3.5, Triton gives 0.
  if ((bits >> 46 & 7) > 1 || (bits >> 53 & 0xff) != 0 || (mode % 2 != 0 && mode != 1))
    return step.fault(Fault::IllegalOperand,
                      "has a matrix descriptor whose fixed bits or swizzle are wrong");
  if (mode == 1 || (bits >> 52 & 1) != 0)
    return step.unsupported(
        "a matrix descriptor with an absolute stride or swizzled pairs of chunks");
  return bits;
}

Action decodeTcgen05(Syntax &syntax) {
  StringRef name = syntax.takeOne({"mma", "cp", "commit", "ld", "st", "wait::ld", "wait::st",
                                   "alloc", "dealloc", "relinquish_alloc_permit",
                                   "fence::before_thread_sync", "fence::after_thread_sync"});
  if (name == "mma")
    return decodeTensorProduct(syntax);
  if (name == "cp")
    return decodeTensorMemoryCopy(syntax);
  if (name == "commit")
    return decodeCommit(syntax);
  // Triton emits none of these fences, so none is asked for.
  if (name.starts_with("fence"))
    return doNothing;
  syntax.takeOne({"sync"});
  syntax.takeOne({"aligned"});
  syntax.gather();
  if (name == "ld" || name == "st")
    return decodeTensorMove(syntax, name == "ld");
  if (name.ends_with("alloc"))
    return decodeAllocation(syntax, name == "alloc");
  if (name.starts_with("wait"))
    return [work = name.ends_with("ld") ? Work::TensorLoads : Work::TensorStores](Step &step) {
      if (step.active != 0)
        step.warp.queue(work).waitForAll(step.warp.clock);
      return Flow::Next;
    };
  syntax.takeCtaGroup();
  return [](Step &step) {
    step.block.tensorMemory.hasPermit &= step.active == 0;
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
