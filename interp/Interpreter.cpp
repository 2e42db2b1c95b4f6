#include "interp/Interpreter.h"

#include "interp/Handlers.h"
#include "interp/arguments/ViewCheck.h"
#include "interp/engine/Scheduler.h"
#include "interp/explain/NonFinite.h"
#include "interp/explain/Origin.h"
#include "interp/parallel/Batches.h"
#include "interp/plan/Opcode.h"
#include "support/Text.h"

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

/// Runs the programs that have yet to finish.
Result<RunReport> finish(Machine &machine, RunSettings &settings) {
  machine.findTaint = findTaint;
  if (machine.views)
    machine.views->warnOfBatches(machine);
  NonFiniteFinder finder(settings.observer);
  if (settings.findsNonFinite)
    settings.observer = &finder;
  if (Status status = machine.hasFinished() ? Status() : runPrograms(machine); !status) {
    Failure failure = status.failure();
    if (const std::optional<Warning> &use = machine.unwrittenUse)
      failure.detail.insert(0, concat("it may follow from ", use->place, ": ", use->message, "\n"));
    return failure;
  }
  return RunReport{machine.memory.storedBuffers(), withoutRepeats(std::move(machine.warnings)),
                   machine.steps};
}

class Runner {
public:
  Runner(const Plan &plan, Launch &launch, const RunSettings &settings)
      : executable(makeExecutable(plan)), launch(launch) {
    contention.followsSchedule = false;
    if (settings.checksViews)
      views = ViewCheck::of(executable, launch);
  }

  Result<RunReport> runUnchecked(RunSettings settings) {
    Machine machine(executable, launch, settings);
    machine.views = views;
    if (deservesThreads(machine))
      TILECHECK_TRY(runBatches(machine, Purpose::Run));
    return finish(machine, settings);
  }

  /// Lines that are printed cannot be taken back, nor can what an observer sees. Then the run that
  /// looks for races is only a rehearsal.
  Result<RunReport> runChecked(const RunSettings &settings) {
    bool isSeen =
        settings.observer ||
        (settings.print && llvm::any_of(executable.plan.code, [](const Instruction &each) {
           return each.opcode == Opcode::Print;
         }));
    RunSettings first = isSeen ? unseen(settings) : settings;
    Machine apart(executable, launch, first);
    apart.views = views;
    apart.memory.backup = &backup;
    if (auto batches = runBatches(apart, Purpose::Run); !batches) {
      if (!isSeen || batches.failure().cause != Cause::StepLimit)
        return batches.failure();
      // What leads up to an endless loop is worth seeing. A debugger's user may leave before it.
      backup.restore();
      return runUnchecked(settings);
    }
    if (apart.hasFinished() && !isSeen)
      return finish(apart, first);
    backup.restore();
    if (apart.hasFinished())
      return runUnchecked(settings);

    Result<RunReport> report = runWithHistory(first);
    // A read that comes before the write it races with is only known as racy the next time.
    if (isSeen || (report && contention.cameTooLate)) {
      backup.restore();
      if (Result<RunReport> again = runWithHistory(settings); report || !again)
        report = std::move(again);
    }
    if (!report && !isSeen)
      backup.restore();
    return report;
  }

private:
  Result<RunReport> runWithHistory(RunSettings settings) {
    Machine machine(executable, launch, settings);
    machine.views = views;
    machine.memory.backup = &backup;
    machine.history.emplace(machine.memory, contention);
    return finish(machine, settings);
  }

  Executable executable;
  Launch &launch;
  std::shared_ptr<const ViewCheck> views;
  Backup backup{launch.buffers};
  Contention contention{launch.buffers.size()};
};

} // namespace

Result<RunReport> interpret(const Plan &plan, Launch &launch, const RunSettings &settings) {
  Runner runner(plan, launch, settings);
  return settings.checksRaces ? runner.runChecked(settings) : runner.runUnchecked(settings);
}

} // namespace tilecheck
