#include "interp/Interpreter.h"

#include "interp/engine/Scheduler.h"
#include "support/Text.h"

namespace tilecheck {

Result<RunReport> interpret(const Plan &plan, Launch &launch, const RunSettings &settings) {
  Executable executable(plan);
  Contention contention(launch.buffers.size());
  auto run = [&](Launch &target, const RunSettings &with) -> Result<RunReport> {
    Machine machine(executable, target, with);
    if (with.checksRaces)
      machine.history.emplace(machine.memory, contention);
    TILECHECK_TRY(runPrograms(machine));
    return RunReport{machine.memory.storedBuffers(), std::move(machine.warnings)};
  };
  // A read that comes before the write it races with is only known as racy the next time.
  if (settings.checksRaces) {
    Launch scratch = launch;
    RunSettings quiet = settings;
    quiet.print = nullptr;
    TILECHECK_TRY(run(scratch, quiet));
  }
  return run(launch, settings);
}

std::string programName(uint32_t program, const Grid &grid) {
  Grid id = programId(program, grid);
  return concat("(", id[0], ", ", id[1], ", ", id[2], ")");
}

} // namespace tilecheck
