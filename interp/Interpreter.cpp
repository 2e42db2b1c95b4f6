#include "interp/Interpreter.h"

#include "interp/engine/Scheduler.h"
#include "support/Text.h"

namespace tilecheck {

Result<RunReport> interpret(const Plan &plan, Launch &launch, const RunSettings &settings) {
  Executable executable(plan);
  Machine machine(executable, launch, settings);
  Contention contention(launch.buffers.size());
  if (settings.checksRaces)
    machine.history.emplace(machine.memory, contention);
  TILECHECK_TRY(runPrograms(machine));
  return RunReport{machine.memory.storedBuffers(), std::move(machine.warnings)};
}

std::string programName(uint32_t program, const Grid &grid) {
  Grid id = programId(program, grid);
  return concat("(", id[0], ", ", id[1], ", ", id[2], ")");
}

} // namespace tilecheck
