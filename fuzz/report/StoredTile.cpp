#include "fuzz/report/StoredTile.h"

#include "interp/engine/Scheduler.h"
#include "interp/ops/Targets.h"

#include "llvm/ADT/DenseMap.h"

namespace tilecheck::report {
namespace {

class Watcher {
public:
  explicit Watcher(Place watched) : watched(watched) {}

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

/// The engine pays for no hook: each write gets a handler that looks first, and then calls its own.
struct WatchedExecutable : Executable {
  WatchedExecutable(const Plan &plan, Watcher &watcher)
      : Executable(plan), ownHandlers(handlers), watcher(watcher) {
    for (size_t label = 0; label < handlers.size(); ++label)
      if (Opcode opcode = plan.code[label].opcode; writesMemory(opcode) && opcode != Opcode::Spill)
        handlers[label] = watch;
  }

  static Status watch(Frame &frame, const Instruction &instruction) {
    const auto &self = static_cast<const WatchedExecutable &>(frame.machine.executable);
    size_t maskIndex = instruction.opcode == Opcode::AtomicCAS ? instruction.operands.size() : 2;
    Targets targets = TILECHECK_GET(Targets::resolve(frame, instruction, maskIndex));
    self.watcher.note(targets,
                      {frame.operandType(instruction, 0).shape, instruction.site, frame.program});
    return self.ownHandlers[self.labelOf(instruction)](frame, instruction);
  }

  std::vector<Handler> ownHandlers;
  Watcher &watcher;
};

} // namespace

std::optional<StoredTile> findStoredTile(const Plan &plan, Launch launch,
                                         const RunSettings &settings, Place place) {
  Watcher watcher(place);
  WatchedExecutable executable(plan, watcher);
  Machine machine(executable, launch, settings);
  return runPrograms(machine) ? watcher.finish() : std::nullopt;
}

} // namespace tilecheck::report
