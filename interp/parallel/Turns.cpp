#include "interp/parallel/Turns.h"

namespace tilecheck {

bool Turns::await(Lock &lock, llvm::function_ref<bool()> isReady,
                  llvm::function_ref<bool()> goesOn) {
  constexpr std::chrono::milliseconds reportPeriod{20};
  while (!hasChanged.wait_for(lock, reportPeriod, [&] { return isStopped || isReady(); })) {
    lock.unlock();
    if (!goesOn())
      stop();
    lock.lock();
  }
  return !isStopped;
}

std::optional<Batch> Turns::take(uint64_t size, llvm::function_ref<bool()> goesOn) {
  constexpr size_t journalsPerThread = 3;
  if (!goesOn())
    stop();
  Lock lock(mutex);
  auto hasRoom = [&] {
    return started >= end || waitingJournals < threadCount * journalsPerThread;
  };
  if (!await(lock, hasRoom, goesOn) || started >= end)
    return std::nullopt;
  // Batches shrink toward the end, so that the threads finish together.
  uint64_t share = (end - started) / (2 * threadCount - 1);
  uint32_t begin = std::exchange(started, started + std::max<uint64_t>(1, std::min(size, share)));
  return Batch{begin, started};
}

void Turns::finish(Batch batch, Journal &journal) {
  Lock lock(mutex);
  Done &own = done[batch.begin] = {batch.end};
  if (journal.byteCount()) {
    ++waitingJournals;
    own.journal = std::exchange(journal, spare.empty() ? Journal() : std::move(spare.back()));
    spare.resize(spare.size() - !spare.empty());
  }
  // A batch leaves `done` before `finished` passes it, so no other thread finds one to flush.
  while (!isStopped && !done.empty() && done.begin()->first == finished) {
    Done next = std::move(done.extract(done.begin()).mapped());
    if (next.journal.byteCount()) {
      lock.unlock();
      flush(next.journal);
      lock.lock();
      --waitingJournals;
      spare.push_back(std::move(next.journal));
    }
    finished = next.end;
    hasChanged.notify_all();
  }
}

bool Turns::flushEarly(Batch batch, Journal &journal, llvm::function_ref<bool()> goesOn) {
  Lock lock(mutex);
  await(lock, [&] { return finished == batch.begin || !isWanted(batch); }, goesOn);
  lock.unlock();
  if (isWanted(batch))
    flush(journal);
  return isWanted(batch);
}

bool Turns::awaitEnd(llvm::function_ref<bool()> goesOn) {
  Lock lock(mutex);
  return await(lock, [&] { return finished >= end; }, goesOn);
}

void Turns::stop() {
  Lock lock(mutex);
  isStopped = true;
  hasChanged.notify_all();
}

void Turns::endWith(Batch batch) {
  Lock lock(mutex);
  end = std::min<uint32_t>(end, batch.begin);
  hasChanged.notify_all();
}

} // namespace tilecheck
