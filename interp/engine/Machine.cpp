#include "interp/engine/Machine.h"

#include "support/SplitMix.h"

#include <numeric>

namespace tilecheck {

uint64_t Random::below(uint64_t limit) { return scramble(state += 0x9e3779b97f4a7c15) % limit; }

std::vector<uint32_t> Random::permutation(size_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (size_t rest = count; rest > 1; --rest)
    std::swap(numbers[rest - 1], numbers[below(rest)]);
  return numbers;
}

Machine::Machine(const Executable &executable, Launch &launch, const RunSettings &settings,
                 Schedule schedule)
    : executable(executable), plan(executable.plan), launch(launch), settings(settings),
      schedule(schedule), random(schedule.seed), memory(launch.buffers) {
  TILECHECK_ASSERT(launch.arguments.size() == plan.parameters.size());
  for (const Instruction &instruction : plan.code)
    if (accessesMemory(instruction.opcode))
      forEachBuffer(executable.factsOf(instruction).roots, [&](uint32_t buffer) {
        memory.expectAccess(buffer, {.size = byteWidth(accessType(plan, instruction)),
                                     .isWrite = writesMemory(instruction.opcode),
                                     .isAtomic = isAtomic(instruction),
                                     .isResultUsed = executable.factsOf(instruction).isResultUsed});
      });
}

Machine::Machine(const Machine &lead, const RunSettings &settings)
    : executable(lead.executable), plan(lead.plan), launch(lead.launch), settings(settings),
      schedule(lead.schedule), random(schedule.seed), memory(lead.memory.withoutStores()),
      views(lead.views), freedoms(lead.freedoms), isThorough(lead.isThorough),
      perturbation(lead.perturbation) {}

void Machine::forEachBuffer(const llvm::SmallBitVector &roots,
                            llvm::function_ref<void(uint32_t)> visit) const {
  for (unsigned parameter : roots.set_bits())
    if (std::optional<size_t> buffer = launch.arguments[parameter].buffer)
      visit(*buffer);
}

void Machine::taintBuffer(uint32_t buffer, Taints taints) {
  if (history && (taints & taint::schedule))
    history->contendAnywhere(buffer);
  if (journal)
    journal->isVoid = true;
  if (shadow)
    shadow->taintBuffer(buffer, taints);
}

LaneOrigin Machine::describeUnwritten(uint32_t site, Place place) const {
  return {site, unwrittenName(memory.buffer(place.buffer), place.offset)};
}

Status Machine::reportProgress() const {
  auto [x, y, z] = launch.grid;
  if (!settings.progress || settings.progress(finishedPrograms, uint64_t{x} * y * z))
    return {};
  return inconclusive("", "the run was interrupted");
}

RunSettings unseen(RunSettings settings) {
  settings.print = nullptr;
  settings.observer = nullptr;
  settings.findsNonFinite = false;
  return settings;
}

} // namespace tilecheck
