#include "interp/batch/Batches.h"

#include "interp/batch/Audit.h"
#include "interp/engine/Frame.h"
#include "interp/engine/Scheduler.h"
#include "interp/explain/NonFinite.h"

#include <atomic>
#include <condition_variable>
#include <deque>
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
    return (size_t{24} << 20) / (threadCount * batchesPerThread);
  // No byte is written twice, but one program may write them all, a lane at a time.
  size_t bytes = size_t{4} << 20;
  for (uint32_t buffer = 0; buffer < memory.bufferCount(); ++buffer)
    bytes += memory.mayBeWritten(buffer) ? 16 * memory.buffer(buffer).bytes.size() : 0;
  return std::min(bytes, size_t{1} << 30);
}

/// Shared and tensor memory keep state in the machine, and printed lines have an order.
bool canRunInBatches(const Machine &machine) {
  auto isBarred = [](const Instruction &instruction) {
    return instruction.opcode >= Opcode::Print && instruction.opcode <= Opcode::AwaitPhase;
  };
  return machine.settings.usesFastPaths && !machine.settings.observer &&
         llvm::none_of(machine.plan.code, isBarred) && Audit::canCover(machine.memory) &&
         checkLaunch(machine);
}

class Crew {
public:
  Crew(Machine &lead, Purpose purpose)
      : lead(lead), purpose(purpose), total(lead.programCount()),
        threadCount(deservesThreads(lead) ? std::min(lead.settings.cores, total) : 1),
        audit(lead.memory, purpose) {}

  Result<std::list<Journal>> run() {
    {
      std::vector<std::jthread> helpers;
      try {
        while (helpers.size() + 1 < threadCount)
          helpers.emplace_back([this] { work(false); });
      } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): fewer threads will do.
      }
      work(true);
    }
    lead.finishedPrograms = finished;
    TILECHECK_TRY(interruption);
    TILECHECK_TRY(limit);
    return std::move(kept);
  }

private:
  using Lock = std::unique_lock<std::mutex>;

  struct Batch {
    uint32_t begin, end;
    /// A list of one, which can be passed on without moving the journal.
    std::list<Journal> journal;
    uint64_t steps = 0;
    bool hasSampledOrders = false;
    bool isDone = false;
    /// That of its last program, if it ran out of steps. To find that out twice would take long.
    Status limit;
  };

  void work(bool isCaller) {
    try {
      RunSettings settings = lead.settings;
      NonFiniteFinder finder(nullptr);
      settings.observer = settings.findsNonFinite && purpose == Purpose::Run ? &finder : nullptr;
      settings.progress = [&](uint64_t, uint64_t) { return goesOn(isCaller); };
      Machine machine(lead, settings);
      Frame frame(machine);
      Lock lock(mutex);
      while (Batch *batch = take(lock, isCaller)) {
        lock.unlock();
        bool isSound = runBatch(frame, *batch) && goesOn(isCaller);
        lock.lock();
        if (!isSound)
          break;
        batch->isDone = true;
        resize(*batch);
        commitInOrder(lock);
      }
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): the scheduler needs less.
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

  /// Null once every batch has taken effect, or one has failed.
  Batch *take(Lock &lock, bool isCaller) {
    constexpr std::chrono::milliseconds reportPeriod{20};
    while (started == total || pending.size() == threadCount * batchesPerThread) {
      if (hasStopped || finished == total)
        return nullptr;
      if (hasChanged.wait_for(lock, reportPeriod) == std::cv_status::no_timeout)
        continue;
      lock.unlock();
      bool isWanted = goesOn(isCaller);
      lock.lock();
      if (!isWanted)
        return nullptr;
    }
    if (hasStopped)
      return nullptr;
    // Batches shrink toward the end, so that the threads finish together.
    uint32_t share = (total - started) / (2 * threadCount);
    uint32_t begin = std::exchange(started, started + std::max(1U, std::min(batchSize, share)));
    if (spare.empty())
      spare.emplace_back(purpose, maxJournalBytes(lead.memory, purpose, threadCount));
    Batch &batch = pending.emplace_back(Batch{begin, started});
    batch.journal.splice(batch.journal.end(), spare, spare.begin());
    return &batch;
  }

  bool runBatch(Frame &frame, Batch &batch) const {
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
      if (!state || *state != Frame::State::Finished)
        return false;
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
  Audit audit;
  /// Only the caller's thread touches it.
  Status interruption;
  std::atomic<bool> hasStopped = false;
  std::atomic<uint32_t> finished = 0;

  /// Guards the rest.
  std::mutex mutex;
  std::condition_variable hasChanged;
  /// In the order of their programs.
  std::deque<Batch> pending;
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

Result<std::list<Journal>> runBatches(Machine &machine, Purpose purpose) {
  if (!canRunInBatches(machine))
    return std::list<Journal>();
  return Crew(machine, purpose).run();
}

} // namespace tilecheck
