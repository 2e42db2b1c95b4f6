#include "interp/Interpreter.h"

#include "interp/Handlers.h"
#include "interp/arguments/ViewCheck.h"
#include "interp/engine/Scheduler.h"
#include "interp/explain/NonFinite.h"
#include "interp/explain/Origin.h"
#include "interp/parallel/Batches.h"
#include "interp/plan/Opcode.h"
#include "support/Text.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

namespace tilecheck {
namespace {

/// Inlining and unrolling make several ops of one, whose warnings differ only in their numbers.
std::vector<Warning> withoutRepeats(std::vector<Warning> warnings) {
  std::set<std::string> given;
  std::vector<Warning> kept;
  for (Warning &warning : warnings) {
    std::string words = warning.message;
    std::erase_if(words, llvm::isDigit);
    if (given.insert(concat(warning.place, words)).second)
      kept.push_back(std::move(warning));
  }
  return kept;
}

Result<RunReport> reportOf(Machine &machine, const Status &ending) {
  if (ending)
    return RunReport{machine.memory.storedBuffers(), withoutRepeats(std::move(machine.warnings)),
                     machine.steps};
  Failure failure = ending.failure();
  if (const std::optional<Warning> &use = machine.unwrittenUse)
    failure.detail.insert(0, concat("it may follow from ", use->place, ": ", use->message, "\n"));
  return failure;
}

/// Lines that are printed cannot be taken back, nor can what an observer sees.
bool isSeen(const Plan &plan, const RunSettings &settings) {
  return settings.observer || (settings.print && llvm::any_of(plan.code, [](const auto &each) {
                                 return each.opcode == Opcode::Print;
                               }));
}

/// A smaller buffer is copied in any case, so that a fault leaves it as it was.
constexpr size_t costlyBackup = 4 << 20;

class Runner {
public:
  Runner(const Plan &plan, Launch &launch, const RunSettings &settings)
      : executable(makeExecutable(plan)), launch(launch), given(settings),
        isGivenSeen(isSeen(plan, settings)) {
    contention.followsSchedule = false;
    if (settings.checksViews)
      views = ViewCheck::of(executable, launch);
  }

  Result<RunReport> runUnchecked() {
    if (!isGivenSeen && deservesThreads(Machine(executable, launch, given)))
      if (std::optional<Result<RunReport>> report = tryBatches(given))
        return std::move(*report);
    return runInOrder(given, nullptr);
  }

  /// If the run is seen, the one that looks for races is only a rehearsal.
  Result<RunReport> runChecked() {
    RunSettings first = isGivenSeen ? unseen(given) : given;
    if (std::optional<Result<RunReport>> report = tryBatches(first)) {
      // What leads up to an endless loop is worth seeing. A debugger's user may leave before it.
      if (!isGivenSeen || (!*report && report->failure().cause != Cause::StepLimit))
        return std::move(*report);
      backup.restore();
      // Some warnings come only from a history.
      return runInOrder(given, *report && !(*report)->warnings.empty() ? &contention : nullptr);
    }

    Result<RunReport> report = runInOrder(first, &contention);
    // A read that comes before the write it races with is only known as racy the next time.
    if (isGivenSeen || (report && contention.cameTooLate)) {
      backup.restore();
      if (Result<RunReport> again = runInOrder(given, &contention); report || !again)
        report = std::move(again);
    }
    if (!report && !isGivenSeen)
      backup.restore();
    return report;
  }

private:
  /// Nothing if the programs have to run in order, for which memory is then ready.
  std::optional<Result<RunReport>> tryBatches(const RunSettings &settings) {
    for (BatchMode mode : {BatchMode::StoreOnce, BatchMode::Revisit}) {
      Machine machine(executable, launch, settings);
      bool canRun = canRunInBatches(machine);
      if (mode == BatchMode::StoreOnce && !isGivenSeen)
        leaveOutputsOutOfBackup(machine.memory, canRun);
      if (!canRun)
        break;
      machine.views = views;
      machine.findTaint = findTaint;
      machine.memory.backup = &backup;
      if (Result<bool> hasRun = runBatches(machine, mode); !hasRun || *hasRun)
        return reportOf(machine, hasRun ? Status() : hasRun.failure());
      backup.restore();
    }
    return std::nullopt;
  }

  /// A further run stores to the same places of a buffer that is never read, unless a batch has
  /// loaded a stale value. What they held shows only in whether a store changes them, which matters
  /// for accesses of several widths and for asynchronous copies.
  void leaveOutputsOutOfBackup(const Memory &memory, bool runsInBatches) {
    auto buffers = llvm::seq<uint32_t>(memory.bufferCount());
    auto mayBeStale = [&](uint32_t buffer) {
      return runsInBatches && memory.mayBeWritten(buffer) && memory.traitsOf(buffer).isLoaded;
    };
    if (llvm::any_of(buffers, mayBeStale) ||
        llvm::any_of(executable.plan.code,
                     [](const Instruction &each) { return each.opcode == Opcode::BeginCopy; }))
      return;
    for (uint32_t buffer : buffers)
      if (const Memory::Traits &traits = memory.traitsOf(buffer);
          !traits.isLoaded && !traits.isUpdated && traits.hasOneWidth() &&
          memory.buffer(buffer).bytes.size() >= costlyBackup)
        backup.leaveOut(buffer);
  }

  /// It looks for races if it has a `known` to add to.
  Result<RunReport> runInOrder(RunSettings settings, Contention *known) {
    NonFiniteFinder finder(settings.observer);
    if (settings.findsNonFinite)
      settings.observer = &finder;
    Machine machine(executable, launch, settings);
    machine.views = views;
    machine.findTaint = findTaint;
    if (known) {
      machine.memory.backup = &backup;
      machine.keepHistory(*known);
    }
    return reportOf(machine, runPrograms(machine));
  }

  Executable executable;
  Launch &launch;
  const RunSettings &given;
  const bool isGivenSeen;
  std::shared_ptr<const ViewCheck> views;
  Backup backup{launch.buffers};
  Contention contention{launch.buffers.size()};
};

} // namespace

Result<RunReport> interpret(const Plan &plan, Launch &launch, const RunSettings &settings) {
  Runner runner(plan, launch, settings);
  return settings.checksRaces ? runner.runChecked() : runner.runUnchecked();
}

} // namespace tilecheck
