// Deals batches of programs out to threads, and flushes their journals in the programs' order.
#pragma once

#include "interp/memory/Journal.h"

#include <atomic>
#include <condition_variable>
#include <functional>

namespace tilecheck {

struct Batch {
  uint32_t begin = 0, end = 0;
};

/// A function that waits calls `goesOn` now and then, and stops the run if that gives false.
class Turns {
public:
  /// `flush` is called on one thread at a time.
  Turns(uint32_t programs, unsigned threadCount, std::function<void(Journal &)> flush)
      : threadCount(threadCount), flush(std::move(flush)), end(programs) {}

  /// The next batch, of about `size` programs. Nothing if none is left, or the run has stopped.
  std::optional<Batch> take(uint64_t size, llvm::function_ref<bool()> goesOn);
  /// Takes what `journal` holds, and leaves it empty.
  void finish(Batch batch, Journal &journal);
  /// Waits for the turn of a batch that is still running. Gives whether it is still wanted.
  bool flushEarly(Batch batch, Journal &journal, llvm::function_ref<bool()> goesOn);
  /// Gives whether all batches have finished.
  bool awaitEnd(llvm::function_ref<bool()> goesOn);

  void stop();
  /// Has the run end with the batches before this one.
  void endWith(Batch batch);

  bool hasStopped() const { return isStopped; }
  bool isWanted(Batch batch) const { return !isStopped && batch.begin < end; }
  uint32_t finishedPrograms() const { return finished; }

private:
  using Lock = std::unique_lock<std::mutex>;
  struct Done {
    uint32_t end;
    Journal journal;
  };

  /// Gives false if the run has stopped.
  bool await(Lock &lock, llvm::function_ref<bool()> isReady, llvm::function_ref<bool()> goesOn);

  const unsigned threadCount;
  const std::function<void(Journal &)> flush;

  /// Guards every change of the rest.
  std::mutex mutex;
  std::condition_variable hasChanged;
  std::atomic<bool> isStopped = false;
  /// The programs before `finished` have taken effect.
  std::atomic<uint32_t> finished = 0, end;
  uint32_t started = 0;
  /// By their first programs, the batches that wait for their turns, and how many have a journal.
  std::map<uint32_t, Done> done;
  size_t waitingJournals = 0;
  std::vector<Journal> spare;
};

} // namespace tilecheck
