#include "interp/parallel/Batches.h"

#include "interp/engine/Frame.h"
#include "interp/engine/Scheduler.h"
#include "interp/explain/NonFinite.h"
#include "interp/parallel/Turns.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

#include <list>
#include <thread>

namespace tilecheck {
namespace {

/// A batch is sized to stay below both, so that what it keeps fits in the cache.
constexpr uint64_t batchSteps = 16'000;
constexpr uint64_t batchBytes = 256 << 10;
/// A batch whose journal grows past this waits for its turn, and flushes it.
constexpr size_t maxJournalBytes = 1 << 20;

class BatchRunner {
public:
  BatchRunner(Machine &lead, BatchMode mode)
      : lead(lead), mode(mode),
        threadCount(deservesThreads(lead) ? std::min(lead.settings.cores, lead.programCount()) : 1),
        table(lead.memory),
        turns(lead.programCount(), threadCount, [this](Journal &journal) { flush(journal); }) {}

  Result<bool> run() {
    {
      std::vector<std::jthread> helpers;
      llvm::scope_exit onException([&] { turns.stop(); });
      try {
        while (helpers.size() + 1 < threadCount)
          helpers.emplace_back([this] { work([] { return true; }); });
      } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): fewer threads will do.
      }
      auto report = [this] {
        lead.finishedPrograms = turns.finishedPrograms();
        if (interruption)
          interruption = lead.reportProgress();
        return bool(interruption);
      };
      work(report);
      if (turns.awaitEnd(report))
        onException.release();
    }
    TILECHECK_TRY(interruption);
    if (turns.hasStopped())
      return false;
    for (const Memory &memory : memories)
      lead.memory.noteStoresOf(memory);
    std::ranges::stable_sort(warnings, {}, &BatchWarning::program);
    for (auto &[program, site, check, warning] : warnings)
      if (program <= endless && lead.isNewWarning(site, check))
        lead.warn(check, std::move(warning));
    TILECHECK_TRY(limit);
    lead.finishedPrograms = lead.programCount();
    return true;
  }

private:
  /// What one thread keeps from batch to batch.
  struct Worker {
    Worker(BatchRunner &runner, const RunSettings &settings)
        : machine(runner.lead, settings), frame(machine),
          claims(runner.table, machine.memory,
                 runner.mode == BatchMode::Revisit ? Claims::Revisits::Any
                                                   : Claims::Revisits::SameLane) {
      machine.claims = &claims;
      machine.journal = &journal;
    }

    Machine machine;
    Frame frame;
    Claims claims;
    Journal journal;
    /// It stays empty, since programs that never meet have no race.
    Contention contention{machine.memory.bufferCount()};
    Batch batch;
  };

  /// Only a run in order can tell which addition has made a total that is not finite.
  void flush(Journal &journal) {
    journal.flush(lead.memory, lead.shadow ? &*lead.shadow : nullptr, [&](const Update &update) {
      if (lead.settings.findsNonFinite && update.kind == AtomicKind::FAdd &&
          !update.footprint.holdsFiniteFloats(lead.memory))
        turns.stop();
    });
  }

  /// `goesOn` is called now and then, and stops the run by giving false.
  void work(llvm::function_ref<bool()> goesOn) {
    try {
      RunSettings settings = lead.settings;
      settings.cores = threadCount;
      NonFiniteFinder finder(nullptr);
      settings.observer = settings.findsNonFinite ? &finder : nullptr;
      Worker worker(*this, settings);
      settings.progress = [&](uint64_t, uint64_t) { return goesOn() && catchUp(worker, goesOn); };
      uint64_t size = 1;
      while (std::optional<Batch> batch = turns.take(size, goesOn)) {
        worker.batch = *batch;
        uint64_t before = worker.machine.steps, programs = batch->end - batch->begin;
        if (!runBatch(worker, goesOn))
          break;
        size = std::min({programs * batchSteps / (worker.machine.steps - before + 1),
                         programs * batchBytes / (worker.journal.byteCount() + 1), 4 * programs});
        turns.finish(*batch, worker.journal);
      }
      collect(worker.machine);
    } catch (const std::bad_alloc &) {
      turns.stop();
    }
  }

  /// Gives whether the batch is still of use.
  bool catchUp(Worker &worker, llvm::function_ref<bool()> goesOn) {
    if (worker.claims.isVoid || !worker.machine.onChipLog.overwrites.empty())
      turns.stop();
    return worker.journal.byteCount() > maxJournalBytes
               ? turns.flushEarly(worker.batch, worker.journal, goesOn)
               : turns.isWanted(worker.batch);
  }

  bool runBatch(Worker &worker, llvm::function_ref<bool()> goesOn) {
    Machine &machine = worker.machine;
    if (lead.shadow)
      machine.shadow.emplace(lead.shadow->partFor(machine.memory));
    if (mode == BatchMode::Revisit && (lead.shadow || lead.settings.checksRaces))
      machine.keepHistory(worker.contention);
    for (uint32_t program = worker.batch.begin; program < worker.batch.end; ++program) {
      worker.claims.startProgram();
      worker.frame.start(program);
      Result<Frame::State> state = worker.frame.resume();
      if (!catchUp(worker, goesOn))
        return false;
      if (state && *state == Frame::State::Finished)
        continue;
      if (state || state.failure().cause != Cause::StepLimit)
        turns.stop();
      else
        noteEndless(worker, state.failure());
      return false;
    }
    if (machine.shadow) {
      machine.shadow->settle();
      std::scoped_lock lock(mutex);
      lead.shadow->absorb(*machine.shadow);
    }
    return true;
  }

  /// To find that out again in order would take long. It holds if the programs before finish.
  void noteEndless(Worker &worker, const Failure &failure) {
    turns.endWith(worker.batch);
    std::scoped_lock lock(mutex);
    if (worker.frame.program < endless) {
      endless = worker.frame.program;
      limit = failure;
    }
  }

  void collect(Machine &machine) {
    std::scoped_lock lock(mutex);
    llvm::append_range(warnings, std::move(machine.batchWarnings));
    memories.push_back(machine.memory);
    lead.steps += machine.steps;
    lead.hasSampledOrders |= machine.hasSampledOrders;
    for (const auto &[use, site] : machine.hazards.atomics)
      lead.hazards.addAtomic(use, site);
    for (auto &[lapse, hazard] : machine.hazards.found) {
      auto [known, isNew] = lead.hazards.found.try_emplace(lapse, hazard);
      if (!isNew && hazard.program < known->second.program)
        std::swap(hazard, known->second);
      known->second.add(hazard);
    }
  }

  Machine &lead;
  const BatchMode mode;
  const unsigned threadCount;
  ClaimTable table;
  Turns turns;
  /// Only the caller's thread touches it.
  Status interruption;

  /// Guards the rest, and what `collect` and `absorb` add to the lead.
  std::mutex mutex;
  std::vector<BatchWarning> warnings;
  std::list<Memory> memories;
  /// The first program that has run out of steps.
  uint32_t endless = UINT32_MAX;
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

bool canRunInBatches(const Machine &machine) {
  const RunSettings &settings = machine.settings;
  for (uint32_t buffer = 0; buffer < machine.memory.bufferCount(); ++buffer)
    if (machine.memory.mayBeWritten(buffer) && machine.memory.traitsOf(buffer).isPolled)
      return false;
  auto prints = [](const Instruction &each) { return each.opcode == Opcode::Print; };
  auto cancels = [](const Instruction &each) { return each.opcode == Opcode::Cancel; };
  return settings.usesFastPaths && !settings.observer &&
         llvm::none_of(machine.plan.code, cancels) &&
         !((settings.print || settings.watch) && llvm::any_of(machine.plan.code, prints)) &&
         checkLaunch(machine);
}

Result<bool> runBatches(Machine &machine, BatchMode mode) {
  TILECHECK_ASSERT(!machine.history && !machine.claims);
  TILECHECK_ASSERT(!machine.memory.isFrozen || mode == BatchMode::StoreOnce);
  return BatchRunner(machine, mode).run();
}

} // namespace tilecheck
