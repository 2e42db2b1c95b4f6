#include "interp/engine/Machine.h"

#include "interp/engine/Waivers.h"
#include "support/SplitMix.h"

#include <numeric>

namespace tilecheck {
namespace {

Memory::Traits traitsOf(const Executable &executable, const Instruction &access) {
  const Plan &plan = executable.plan;
  size_t size = byteWidth(accessType(plan, access));
  bool isUsed = executable.factsOf(access).isResultUsed;
  const auto *kind = std::get_if<AtomicKind>(&access.attribute);
  Memory::Traits traits{.granule = size, .widest = size};
  if (kind && !isUsed) {
    traits.isUpdated = true;
    traits.updateKinds = 1 << static_cast<int>(*kind);
    return traits;
  }
  traits.isLoaded = !access.results.empty();
  traits.isStored = writesMemory(access.opcode);
  traits.isPolled = isUsed && isAtomic(access);
  return traits;
}

} // namespace

std::vector<uint32_t> Machine::laneOrder(size_t count) {
  if (schedule.kind == Schedule::Kind::Random)
    return Random(random.next()).permutation(count);
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (schedule.kind == Schedule::Kind::Backward)
    std::ranges::reverse(order);
  return order;
}

uint64_t Random::next() { return scramble(state += 0x9e3779b97f4a7c15); }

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
        memory.expectAccess(buffer, traitsOf(executable, instruction));
      });
}

Machine::Machine(const Machine &lead, const RunSettings &settings)
    : executable(lead.executable), plan(lead.plan), launch(lead.launch), settings(settings),
      schedule(lead.schedule), random(schedule.seed), memory(lead.memory.forAnotherThread()),
      views(lead.views), freedoms(lead.freedoms), isThorough(lead.isThorough),
      perturbation(lead.perturbation), findTaint(lead.findTaint) {}

void Machine::keepShadow() {
  using enum Shadow::Additions;
  shadow.emplace(memory, !perturbation                ? InAnyOrder
                         : perturbation->addsInTurn() ? InTurn
                                                      : AtTheEnd);
}

void Machine::keepHistory(Contention &contention) {
  history.emplace(memory, contention, hazards,
                  shadow ? History::Detail::EveryPlace : History::Detail::FirstOfEach);
}

Failure Machine::giveUpBatches() const {
  claims->isVoid = true;
  return inconclusive("", "the programs have to run in order");
}

bool Machine::hasWarnedBesides(Check check) const {
  return llvm::any_of(warned, [&](const auto &each) { return each.second != check; });
}

void Machine::warn(Check check, Warning warning) {
  if (settings.waivers && settings.waivers->cover(check, warning.place))
    return;
  if (check == Check::Unwritten && !unwrittenUse)
    unwrittenUse = warning;
  if (settings.waivers)
    settings.waivers->attribute(warning, check);
  warnings.push_back(std::move(warning));
}

void Machine::forEachBuffer(const llvm::SmallBitVector &roots,
                            llvm::function_ref<void(uint32_t)> visit) const {
  for (unsigned parameter : roots.set_bits())
    if (std::optional<size_t> buffer = launch.arguments[parameter].buffer)
      visit(*buffer);
}

void Machine::taintBuffer(uint32_t buffer, Taints taints) {
  if (history && (taints & taint::schedule))
    history->contendAnywhere(buffer);
  if (claims && shadow)
    claims->isVoid = true;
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
