// The ways to wait within a block: named barriers, and groups of asynchronous work.
#include "emulator/ptx/instructions/Instructions.h"

namespace tilecheck::emulator::ptx {
namespace {

/// A group of `wgmma`s belongs to the whole warpgroup, so a wait covers the parts of all four
/// warps. Says whether they have all done their first `time` products.
bool awaitWarpGroup(Step &step, uint32_t time) {
  std::span<const Warp> group = step.block.groupOf(step.warp);
  for (const Warp &warp : group)
    if (!warp.strands.empty() && warp.queue(Work::Products).last().time < time)
      return false;
  for (const Warp &warp : group)
    step.warp.clock.see({warp.queue(Work::Products).last().agent, time});
  return true;
}

} // namespace

Action decodeBarrier(Syntax &syntax) {
  if (syntax.take("warp")) {
    syntax.takeOne({"sync"});
    syntax.gather(syntax.source(b32));
    return doNothing;
  }
  if (syntax.take("cluster"))
    return decodeClusterBarrier(syntax);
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

// On a GPU each thread has its own groups. One queue stands for them while all that have work in
// it commit and wait together, as in Triton's code.
Action decodeGroup(Syntax &syntax, Work work) {
  StringRef name = syntax.takeAny({"commit_group", "wait_group", "wait_all"});
  if (name.empty())
    return nullptr;
  bool awaitsWrites = !syntax.take("read");
  bool commits = name != "wait_group";
  bool waits = name != "commit_group";
  uint64_t pending = name == "wait_group" ? syntax.constant() : 0;
  return [=](Step &step) -> Result<Flow> {
    Warp &warp = step.warp;
    Queue &queue = warp.queue(work);
    if (step.active != 0 && (queue.lanes() & warp.living & ~step.active) != 0)
      return step.unsupported("a commit or a wait by only some of the lanes that have copies");
    if (step.active == 0)
      return Flow::Next;
    if (commits) {
      queue.commit();
      if (work == Work::BulkReads)
        warp.queue(Work::BulkWrites).commit();
      if (work == Work::Products)
        warp.productRegisters.commit();
    }
    if (!waits)
      return Flow::Next;
    if (work == Work::Products && !awaitWarpGroup(step, queue.awaited(pending)))
      return Flow::Again;
    queue.wait(pending, warp.clock);
    // A lane's wait says nothing of the writes that another lane has started.
    if (Queue &writes = warp.queue(Work::BulkWrites);
        work == Work::BulkReads && awaitsWrites && (writes.lanes() & ~step.active) == 0)
      writes.wait(pending, warp.clock);
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
