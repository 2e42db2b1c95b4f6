#include "interp/parallel/Batches.h"

#include "interp/engine/Frame.h"
#include "interp/engine/Scheduler.h"
#include "interp/explain/NonFinite.h"
#include "interp/parallel/Audit.h"
#include "interp/plan/Opcode.h"

#include <atomic>
#include <condition_variable>
#include <list>
#include <thread>

namespace tilecheck {
namespace {

/// A batch is sized to stay below both, so that its journal fits in the cache.
constexpr uint64_t batchSteps = 16'000;
constexpr uint64_t batchBytes = 256 << 10;
/// How many batches may be under way or waiting, for each thread.
constexpr size_t batchesPerThread = 3;

size_t maxJournalBytes(const Memory &memory, Purpose purpose, unsigned threadCount) {
  if (purpose == Purpose::Run)
    return std::max((size_t{24} << 20) / (threadCount * batchesPerThread), 8 * batchBytes);
  // No byte is written twice, but one program may write them all, a lane at a time.
  size_t bytes = size_t{4} << 20;
  for (uint32_t buffer = 0; buffer < memory.bufferCount(); ++buffer)
    bytes += memory.mayBeWritten(buffer) ? 16 * memory.buffer(buffer).bytes.size() : 0;
  return std::min(bytes, size_t{1} << 30);
}

/// Shared and tensor memory keep state in the machine, and printed lines have an order.
bool canRunInBatches(const Machine &machine) {
  auto isBarred = [](const Instruction &instruction) {
    return instruction.opcode == Opcode::Print || hasAny(instruction.opcode, trait::OnChip);
  };
  return machine.settings.usesFastPaths && !machine.settings.observer &&
         llvm::none_of(machine.plan.code, isBarred) && Audit::canCover(machine.memory) &&
         checkLaunch(machine);
}

class BatchRunner {
public:
  BatchRunner(Machine &lead, Purpose purpose, unsigned threadCount)
      : lead(lead), purpose(purpose), total(lead.programCount()), threadCount(threadCount),
        audit(lead.memory, /*isStrict=*/purpose != Purpose::Run || lead.memory.backup),
        runs(lead.memory.bufferCount()) {}

  Result<std::vector<LegalBuffer>> run() {
    {
      std::vector<std::jthread> helpers;
      try {
        while (helpers.size() + 1 < threadCount)
          helpers.emplace_back([this] { work(Thread::Helper); });
      } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): fewer threads will do.
      }
      work(Thread::Caller);
    }
    lead.finishedPrograms = finished;
    TILECHECK_TRY(interruption);
    TILECHECK_TRY(limit);
    std::vector<LegalBuffer> buffers;
    if (purpose != Purpose::Bound || finished < total)
      return buffers;
    auto keeper = std::make_shared<const std::list<Journal>>(std::move(kept));
    for (std::vector<StoredRun> &ofBuffer : runs)
      buffers.push_back({StoredValues(std::move(ofBuffer), keeper)});
    return buffers;
  }

  /// Whether it stopped at a limit that the threads share.
  std::atomic<bool> isShortOfMemory = false;

private:
  using Lock = std::unique_lock<std::mutex>;
  enum class Thread : uint8_t { Caller, Helper };

  struct Batch {
    uint32_t begin, end;
    /// A list of one, which can be passed on without moving the journal. Empty until a
    /// thread takes the batch.
    std::list<Journal> journal;
    uint64_t steps = 0;
    bool hasSampledOrders = false;
    bool isDone = false;
    /// That of its last program, if it ran out of steps. To find that out twice would take long.
    Status limit;
  };

  void work(Thread thread) {
    bool isCaller = thread == Thread::Caller;
    try {
      RunSettings settings = lead.settings;
      settings.cores = threadCount;
      NonFiniteFinder finder(nullptr);
      settings.observer = settings.findsNonFinite && purpose == Purpose::Run ? &finder : nullptr;
      Batch *batch = nullptr;
      settings.progress = [&](uint64_t, uint64_t) {
        return goesOn(isCaller) && isSoundSoFar(*batch);
      };
      Machine machine(lead, settings);
      Frame frame(machine);
      Lock lock(mutex);
      while ((batch = take(lock, isCaller))) {
        lock.unlock();
        bool isSound = runBatch(frame, *batch) && goesOn(isCaller);
        lock.lock();
        if (!isSound)
          break;
        batch->isDone = true;
        resize(*batch);
        commitInOrder(lock);
      }
    } catch (const std::bad_alloc &) {
      isShortOfMemory = true;
    }
    Lock lock(mutex);
    hasStopped = true;
    hasChanged.notify_all();
  }

  bool goesOn(bool isCaller) {
    if (isCaller && interruption) {
      lead.finishedPrograms = finished;
      interruption = lead.reportProgress();
    }
    return !hasStopped && (!isCaller || interruption);
  }

  /// A program that has loaded a stale value may never end, so a long one is audited on its way.
  bool isSoundSoFar(Batch &batch) {
    Lock lock(mutex);
    bool isFirst = &pending.front() == &batch;
    lock.unlock();
    return !batch.journal.front().isVoid && (!isFirst || audit.accepts(batch.journal.front()));
  }

  /// The first batch that no thread has, unless too many lie before it.
  Batch *findFree() {
    size_t room = threadCount * batchesPerThread;
    for (Batch &batch : pending) {
      if (batch.journal.empty())
        return &batch;
      if (--room == 0)
        return nullptr;
    }
    if (started == total)
      return nullptr;
    // Batches shrink toward the end, so that the threads finish together.
    uint32_t share = (total - started) / (2 * threadCount);
    uint32_t begin = std::exchange(started, started + std::max(1U, std::min(batchSize, share)));
    return &pending.emplace_back(Batch{begin, started});
  }

  /// Null once every batch has taken effect, or one has failed.
  Batch *take(Lock &lock, bool isCaller) {
    constexpr std::chrono::milliseconds reportPeriod{20};
    while (!hasStopped && finished < total) {
      if (Batch *batch = findFree()) {
        if (spare.empty())
          spare.emplace_back(purpose, maxJournalBytes(lead.memory, purpose, threadCount));
        batch->journal.splice(batch->journal.end(), spare, spare.begin());
        return batch;
      }
      if (hasChanged.wait_for(lock, reportPeriod) == std::cv_status::no_timeout)
        continue;
      lock.unlock();
      bool isWanted = goesOn(isCaller);
      lock.lock();
      if (!isWanted)
        break;
    }
    return nullptr;
  }

  /// Leaves the programs from `end` on to another batch.
  void cutShort(Batch &batch, uint32_t end) {
    Lock lock(mutex);
    auto own = llvm::find_if(pending, [&](const Batch &each) { return &each == &batch; });
    pending.insert(std::next(own), Batch{end, std::exchange(batch.end, end)});
    hasChanged.notify_all();
  }

  bool runBatch(Frame &frame, Batch &batch) {
    Machine &machine = frame.machine;
    machine.journal = &batch.journal.front();
    machine.steps = 0;
    for (uint32_t program = batch.begin; program < batch.end; ++program) {
      frame.start(program);
      Result<Frame::State> state = frame.resume();
      if (!machine.warnings.empty() || machine.journal->isVoid || hasStopped)
        return false;
      if (!state && frame.stepCount() > machine.settings.maxSteps) {
        batch.limit = state.failure();
        return true;
      }
      if (!state && state.failure().kind == Failure::Kind::Inconclusive)
        isShortOfMemory = true;
      if (!state || *state != Frame::State::Finished)
        return false;
      if (program + 1 < batch.end && machine.journal->byteCount() > 2 * batchBytes)
        cutShort(batch, program + 1);
    }
    if (purpose == Purpose::Run)
      machine.journal->preparePages(machine.memory);
    batch.steps = machine.steps;
    batch.hasSampledOrders = machine.hasSampledOrders;
    return true;
  }

  void resize(const Batch &batch) {
    uint64_t programs = batch.end - batch.begin;
    uint64_t fitting = std::min(programs * batchSteps / (batch.steps + 1),
                                programs * batchBytes / (batch.journal.front().byteCount() + 1));
    batchSize = std::min(fitting, 2 * programs);
  }

  /// One thread at a time does this, while the others go on with their programs.
  void commitInOrder(Lock &lock) {
    while (!isCommitting && !hasStopped && !pending.empty() && pending.front().isDone) {
      Batch &batch = pending.front();
      Journal &journal = batch.journal.front();
      isCommitting = true;
      lock.unlock();
      bool isAccepted = audit.accepts(journal);
      if (isAccepted && purpose == Purpose::Run)
        journal.apply(lead.memory);
      if (isAccepted && purpose == Purpose::Bound)
        journal.turnIntoRuns(runs);
      lock.lock();
      isCommitting = false;
      if (!isAccepted || !batch.limit) {
        limit = isAccepted ? batch.limit : Status();
        hasStopped = true;
        return;
      }
      finished = batch.end;
      lead.steps += batch.steps;
      lead.hasSampledOrders |= batch.hasSampledOrders;
      if (purpose == Purpose::Bound) {
        kept.splice(kept.end(), batch.journal);
      } else {
        journal.clear();
        spare.splice(spare.begin(), batch.journal);
      }
      pending.pop_front();
      hasChanged.notify_all();
    }
  }

  Machine &lead;
  const Purpose purpose;
  const uint32_t total;
  const unsigned threadCount;
  /// These two belong to the thread that has the first batch, or commits it.
  Audit audit;
  std::vector<std::vector<StoredRun>> runs;
  /// Only the caller's thread touches it.
  Status interruption;
  std::atomic<bool> hasStopped = false;
  std::atomic<uint32_t> finished = 0;

  /// Guards the rest.
  std::mutex mutex;
  std::condition_variable hasChanged;
  /// In the order of their programs.
  std::list<Batch> pending;
  std::list<Journal> spare, kept;
  uint32_t started = 0;
  uint32_t batchSize = 1;
  bool isCommitting = false;
  Status limit;
};

} // namespace

bool deservesThreads(const Machine &machine) {
  const RunSettings &settings = machine.settings;
  if (settings.cores < 2 || machine.programCount() < 2)
    return false;
  // The trips of a loop are not known, but a long one has much memory to go through.
  constexpr uint64_t bytesPerStep = 64;
  uint64_t steps = 0, bytes = 0;
  for (const InstructionFacts &facts : machine.executable.facts)
    steps += facts.isDead ? 0 : facts.cost;
  for (const Buffer &buffer : machine.launch.buffers)
    bytes += buffer.bytes.size();
  return std::max(llvm::SaturatingMultiply<uint64_t>(steps, machine.programCount()),
                  bytes / bytesPerStep) >= settings.stepsForThreads;
}

Result<std::vector<LegalBuffer>> runBatches(Machine &machine, Purpose purpose) {
  TILECHECK_ASSERT(!machine.history && !machine.journal);
  if (!canRunInBatches(machine))
    return std::vector<LegalBuffer>();
  unsigned threads =
      deservesThreads(machine) ? std::min(machine.settings.cores, machine.programCount()) : 1;
  // The scheduler would have to start over with a history, which has a lower limit than fewer
  // threads have.
  for (uint64_t steps = machine.steps;; machine.steps = steps, threads = (threads + 3) / 4) {
    BatchRunner runner(machine, purpose, threads);
    Result<std::vector<LegalBuffer>> buffers = runner.run();
    if (!buffers || !runner.isShortOfMemory || threads == 1 || purpose == Purpose::Run)
      return buffers;
  }
}

} // namespace tilecheck
