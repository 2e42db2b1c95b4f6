#include "interp/Interpreter.h"

#include "interp/engine/Scheduler.h"
#include "interp/explain/NonFinite.h"
#include "interp/parallel/Batches.h"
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

} // namespace

Result<RunReport> interpret(const Plan &plan, Launch &launch, const RunSettings &settings) {
  Executable executable(plan);
  bool needsHistory = settings.checksRaces;
  if (needsHistory) {
    Machine trial(executable, launch, settings);
    TILECHECK_TRY(runBatches(trial, Purpose::Check));
    needsHistory = !trial.hasFinished();
  }

  Contention contention(launch.buffers.size());
  auto run = [&](Launch &target, RunSettings with) -> Result<RunReport> {
    Machine machine(executable, target, with);
    machine.explains = true;
    if (needsHistory)
      machine.history.emplace(machine.memory, contention).followHandovers();
    else if (deservesThreads(machine))
      TILECHECK_TRY(runBatches(machine, Purpose::Run));
    NonFiniteFinder finder(with.observer);
    if (with.findsNonFinite)
      with.observer = &finder;
    TILECHECK_TRY(runPrograms(machine));
    return RunReport{machine.memory.storedBuffers(), withoutRepeats(std::move(machine.warnings)),
                     machine.steps};
  };
  // A read that comes before the write it races with is only known as racy the next time.
  Result<RunReport> first = RunReport();
  if (needsHistory) {
    Launch scratch = launch;
    first = run(scratch, unseen(settings));
    // An observer is to see the fault happen.
    if (!first && !settings.observer)
      return first;
  }
  Result<RunReport> report = run(launch, settings);
  return report && !first ? first : report;
}

std::string programName(uint32_t program, const Grid &grid) {
  Grid id = programId(program, grid);
  return concat("(", id[0], ", ", id[1], ", ", id[2], ")");
}

} // namespace tilecheck
