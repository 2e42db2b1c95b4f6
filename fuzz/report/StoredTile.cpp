#include "fuzz/report/StoredTile.h"

#include "interp/Handlers.h"
#include "interp/engine/Scheduler.h"
#include "interp/ops/Targets.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/DenseMap.h"

namespace tilecheck::report {
namespace {

class Watcher : public Interceptor {
public:
  explicit Watcher(Place watched) : watched(watched) {}

  Status handle(Frame &frame, const Instruction &write) override {
    Targets targets = TILECHECK_GET(
        Targets::resolve(frame, write, maskIndexOf(write).value_or(write.operands.size())));
    note(targets, {frame.operandType(write, 0).shape, write.site, frame.program});
    return frame.runOwnHandler(write);
  }

  void note(const Targets &targets, StoredTile tile) {
    bool isHit = false;
    for (size_t lane = 0; lane < targets.count(); ++lane) {
      tile.lanes.emplace_back();
      if (!targets.isActive(lane))
        continue;
      Place place = targets.place(lane);
      tile.lanes.back().place = place;
      isHit |= place.buffer == watched.buffer && watched.offset - place.offset < targets.size;
      if (auto known = isOverwritten.find(keyOf(place)); known != isOverwritten.end())
        known->second = true;
    }
    if (!isHit)
      return;
    isOverwritten.clear();
    for (const StoredTile::Lane &lane : tile.lanes)
      if (lane.place)
        isOverwritten[keyOf(*lane.place)] = false;
    last = std::move(tile);
  }

  std::optional<StoredTile> finish() {
    if (last)
      for (StoredTile::Lane &lane : last->lanes)
        lane.isOverwritten = lane.place && isOverwritten.lookup(keyOf(*lane.place));
    return std::move(last);
  }

private:
  static uint64_t keyOf(Place place) { return Memory::baseOf(place.buffer) + place.offset; }

  Place watched;
  std::optional<StoredTile> last;
  /// For the places of `last`.
  llvm::DenseMap<uint64_t, bool> isOverwritten;
};

} // namespace

std::optional<StoredTile> findStoredTile(const Plan &plan, Launch launch,
                                         const RunSettings &settings, Place place) {
  Watcher watcher(place);
  Executable executable = makeExecutable(plan);
  for (auto [label, instruction] : llvm::enumerate(plan.code))
    if (writesMemory(instruction.opcode) && instruction.opcode != Opcode::Spill)
      executable.intercept(label);
  Machine machine(executable, launch, settings);
  machine.interceptor = &watcher;
  return runPrograms(machine) ? watcher.finish() : std::nullopt;
}

} // namespace tilecheck::report
