#include "interp/memory/History.h"

#include "interp/tile/Packing.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// About 4 GiB.
constexpr size_t maxPasts = size_t{1} << 25;
constexpr uint32_t maxTime = ~uint32_t{0} - (1 << 20);
constexpr int32_t noLane = std::numeric_limits<int32_t>::max();

/// Whether the granule counts as changed from now on. A fast path does not look at what an atomic
/// does.
bool marksChange(const Touch &touch, bool changesValue) {
  return touch.isWrite && (changesValue || (touch.isAtomic && !touch.isPoll));
}

} // namespace

uint32_t History::tick() {
  constexpr size_t fewPasts = 1 << 14, cellsPerPast = 16;
  if (pasts.size() > 2 * usedPasts + fewPasts + cells.size() / cellsPerPast)
    dropUnusedPasts();
  return ++clock;
}

bool History::isExhausted() const {
  return usedPasts > maxPasts || clock > maxTime || handovers.isExhausted();
}

void History::dropUnusedPasts() {
  std::deque<Past> used{Past()};
  std::vector<uint32_t> moved(pasts.size());
  cells.update([&](Cell &cell) {
    if (cell.past && !moved[cell.past]) {
      moved[cell.past] = used.size();
      used.push_back(pasts[cell.past]);
    }
    cell.past = moved[cell.past];
  });
  pasts = std::move(used);
  usedPasts = pasts.size();
}

History::Step &History::stepOf(Cell cell, const Touch &touch, bool changesValue) {
  int32_t distance = distanceOf(cell, touch);
  Step &step = steps[((cell.past * 5 + distance) * 2 + touch.isWrite) % steps.size()];
  if (step.time != touch.time || step.from != cell.past || step.distance != distance ||
      step.isWrite != touch.isWrite) {
    step.time = touch.time;
    step.from = cell.past;
    step.distance = distance;
    step.isWrite = touch.isWrite;
    step.to = pasts.size();
    step.firstLanes = {noLane, noLane};
    pasts.push_back(pasts[cell.past].shifted(cell.lane).after(touch).shifted(-touch.lane));
  }
  if (touch.lane < step.firstLanes[changesValue]) {
    const Conflict &conflict = step.conflicts[changesValue] =
        findConflict(pasts[cell.past].shifted(cell.lane), touch, changesValue, handovers);
    std::optional<int32_t> lowest = conflict.lowestLaneAsked;
    step.firstLanes[changesValue] = !lowest ? 0
                                    : *lowest >= handovers.firstIdleLane() && !touch.isPoll
                                        ? touch.lane
                                        : noLane;
  }
  return step;
}

const Conflict &History::conflictOf(Place place, const Touch &touch, bool changesValue) {
  Cell cell = cells[place];
  changesValue = touch.isWrite ? changesValue : cell.hasChanged;
  return stepOf(cell, touch, changesValue).conflicts[changesValue];
}

Conflict::Kind History::enter(Place place, const Touch &touch, bool changesValue) {
  Cell &cell = cells[place];
  changesValue = touch.isWrite ? changesValue : cell.hasChanged;
  const Step &step = stepOf(cell, touch, changesValue);
  const Conflict &conflict = step.conflicts[changesValue];
  llvm::DenseSet<uint64_t> &contended = contention.places[place.buffer];
  if (conflict.isContended && contention.followsSchedule && contended.insert(place.offset).second)
    contention.cameTooLate |= pasts[cell.past].read.time != 0;
  if (!touch.isWrite)
    wasRead[place.buffer] = true;
  cell = {step.to, static_cast<uint32_t>(touch.lane),
          cell.hasChanged || marksChange(touch, changesValue)};
  bool isScheduled = touch.isWrite &&
                     (pasts[step.to].hasMixedKinds || touch.kind == AtomicKind::Swap) &&
                     contended.contains(place.offset);
  return std::max(conflict.kind, isScheduled ? Conflict::Scheduled : Conflict::None);
}

void History::poisonReads(Place place, const Touch &touch, const Conflict &conflict) {
  uint32_t writer = touch.isWrite ? touch.program : conflict.other.program;
  if (contention.racingWriters[place.buffer].try_emplace(place.offset, writer).second)
    contention.cameTooLate |= touch.isWrite;
}

void History::link(Place place, const Touch &touch) {
  if (!memory.mayBePolled(place.buffer))
    return;
  Cell cell = cells[place];
  // A plain store carries the news too, if another program polls for it.
  if (Touch write = pasts[cell.past].write; write.time && !write.isAtomic) {
    write.lane += cell.lane;
    if (write.program != touch.program)
      handovers.note(write, Memory::addressOf(place));
  }
  handovers.note(touch, Memory::addressOf(place));
}

bool History::isQuiet(const Conflict &conflict, const Touch &touch, bool changesValue) const {
  bool repeatsValue =
      conflict.kind == Conflict::Duplicate && !changesValue && conflict.other.time != touch.time;
  return (conflict.kind == Conflict::None || repeatsValue) &&
         llvm::all_of(conflict.lapses, [&](const auto &each) {
           return isSilent(each.first.flaw) || hazards.found.contains(each.first);
         });
}

bool History::enterQuietly(const Footprint &footprint, Touch touch, const std::byte *stored) {
  TILECHECK_ASSERT(!contention.followsSchedule);
  if (!contention.racingWriters[footprint.buffer].empty())
    return false;
  // By `changesValue`: the last step that was found quiet.
  struct Known {
    uint32_t from = 0, to = 0;
    int32_t distance = 0, firstLane = noLane;
  };
  std::array<Known, 2> quiet;
  auto enterGranule = [&](Cell &cell, bool changesValue) {
    changesValue = touch.isWrite ? changesValue : cell.hasChanged;
    Known &known = quiet[changesValue];
    if (known.from != cell.past || known.distance != distanceOf(cell, touch) ||
        touch.lane < known.firstLane) [[unlikely]] {
      const Step &step = stepOf(cell, touch, changesValue);
      if (!isQuiet(step.conflicts[changesValue], touch, changesValue))
        return false;
      known = {step.from, step.to, step.distance, step.firstLanes[changesValue]};
    }
    cell = {known.to, static_cast<uint32_t>(touch.lane), cell.hasChanged || changesValue};
    return true;
  };

  bool isAllQuiet = true;
  size_t granule = memory.granule(footprint.buffer);
  const std::byte *bytes = memory.at({footprint.buffer, 0});
  withSize(byteWidth(footprint.type), [&](auto size) {
    for (const Stretch &stretch : footprint.stretches)
      for (uint32_t index = 0; index < stretch.length && isAllQuiet; ++index) {
        uint64_t offset = stretch.offsetOf(index);
        touch.lane = static_cast<int32_t>(stretch.lane + index);
        bool changesValue =
            !stored || std::memcmp(stored + touch.lane * size, bytes + offset, size) != 0;
        for (size_t part = 0; part < size && isAllQuiet; part += granule)
          isAllQuiet = enterGranule(cells[{footprint.buffer, offset + part}], changesValue);
      }
  });
  return isAllQuiet;
}

void History::contendAnywhere(uint32_t buffer) {
  if (!contention.isAnywhere[buffer] && wasRead[buffer])
    contention.cameTooLate = true;
  contention.isAnywhere[buffer] = true;
}

bool History::dependsOnSchedule(Place place, size_t size) const {
  bool depends = contention.isAnywhere[place.buffer];
  for (size_t part = 0; part < size; part += memory.granule(place.buffer))
    depends = depends || contention.places[place.buffer].contains(place.offset + part);
  return depends;
}

bool History::isRacy(Place place, size_t size, uint32_t program) const {
  const auto &writers = contention.racingWriters[place.buffer];
  for (size_t part = 0; part < size && !writers.empty(); part += memory.granule(place.buffer))
    if (writers.lookup_or(place.offset + part, program) != program)
      return true;
  return false;
}

const Failure *History::raceAt(uint32_t site) const {
  auto race = contention.races.find(site);
  return race == contention.races.end() ? nullptr : &race->second;
}

} // namespace tilecheck
