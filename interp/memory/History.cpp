#include "interp/memory/History.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// About 4 GiB.
constexpr size_t maxPasts = size_t{1} << 25;
constexpr uint32_t maxTime = ~uint32_t{0} - (1 << 20);

} // namespace

History::History(const Memory &memory, Contention &contention, Hazards &hazards, Detail detail)
    : memory(memory), contention(contention), hazards(hazards), detail(detail),
      wasRead(memory.bufferCount()) {
  cells.reserve(memory.bufferCount());
  for (uint32_t buffer = 0; buffer < memory.bufferCount(); ++buffer)
    cells.emplace_back(memory.granuleCount(buffer));
}

size_t History::recordCount() const {
  size_t count = 0;
  for (const CellMap<Cell> &ofBuffer : cells)
    count += ofBuffer.recordCount();
  return count;
}

uint32_t History::tick() {
  constexpr size_t fewPasts = 1 << 14, cellsPerPast = 16;
  if (size_t limit = 2 * usedPasts + fewPasts;
      pasts.size() > limit && pasts.size() > limit + recordCount() / cellsPerPast)
    dropUnusedPasts();
  return ++clock;
}

bool History::isExhausted() const {
  return usedPasts > maxPasts || clock > maxTime || handovers.isExhausted();
}

void History::dropUnusedPasts() {
  std::deque<Past> used{Past()};
  std::vector<uint32_t> moved(pasts.size());
  for (CellMap<Cell> &ofBuffer : cells)
    ofBuffer.update([&](Cell &cell) {
      if (cell.past && !moved[cell.past]) {
        moved[cell.past] = used.size();
        used.push_back(pasts[cell.past]);
      }
      cell.past = moved[cell.past];
    });
  pasts = std::move(used);
  usedPasts = pasts.size();
}

History::Cell History::cellAfter(Cell cell, uint32_t past, uint64_t granule, const Touch &touch,
                                 bool changesValue) {
  // A fast path does not look at what an atomic does.
  bool changes = touch.isWrite && (changesValue || (touch.isAtomic && !touch.isPoll));
  return {past, cell.hasChanged || changes, static_cast<uint32_t>(touch.lane - granule)};
}

History::Step &History::stepOf(Cell cell, uint64_t granule, const Touch &touch, bool changesValue) {
  int32_t distance = distanceOf(cell, granule, touch);
  Step &step = steps[((cell.past * 5U + distance) * 2 + touch.isWrite) % steps.size()];
  if (step.time != touch.time || step.from != cell.past || step.distance != distance ||
      step.isWrite != touch.isWrite) {
    step.time = touch.time;
    step.from = cell.past;
    step.distance = distance;
    step.isWrite = touch.isWrite;
    step.to = pasts.size();
    step.firstLanes = {noLane, noLane};
    pasts.push_back(
        pasts[cell.past].shifted(cell.laneAt(granule)).after(touch).shifted(-touch.lane));
  }
  if (touch.lane < step.firstLanes[changesValue]) {
    const Conflict &conflict = step.conflicts[changesValue] = findConflict(
        pasts[cell.past].shifted(cell.laneAt(granule)), touch, changesValue, handovers);
    std::optional<int32_t> lowest = conflict.lowestLaneAsked;
    step.firstLanes[changesValue] = !lowest ? 0
                                    : *lowest >= handovers.firstIdleLane() && !touch.isPoll
                                        ? touch.lane
                                        : noLane;
  }
  return step;
}

const Conflict &History::conflictOf(Place place, const Touch &touch, bool changesValue) {
  uint64_t granule = memory.granuleAt(place);
  Cell cell = cells[place.buffer][granule];
  changesValue = touch.isWrite ? changesValue : cell.hasChanged;
  return stepOf(cell, granule, touch, changesValue).conflicts[changesValue];
}

void History::contend(uint32_t buffer, uint64_t begin, uint64_t end, Cell before) {
  if (contention.followsSchedule && contention.places[buffer].insert(begin, end))
    contention.cameTooLate |= pasts[before.past].read.time != 0;
}

Conflict::Kind History::enter(Place place, const Touch &touch, bool changesValue) {
  uint64_t granule = memory.granuleAt(place);
  Cell cell = cells[place.buffer][granule];
  changesValue = touch.isWrite ? changesValue : cell.hasChanged;
  const Step &step = stepOf(cell, granule, touch, changesValue);
  const Conflict &conflict = step.conflicts[changesValue];
  if (conflict.isContended)
    contend(place.buffer, granule, granule + 1, cell);
  if (!touch.isWrite)
    wasRead[place.buffer] = true;
  cells[place.buffer].fill(granule, granule + 1,
                           cellAfter(cell, step.to, granule, touch, changesValue));
  bool isScheduled = touch.isWrite &&
                     (pasts[step.to].hasMixedKinds || touch.kind == AtomicKind::Swap) &&
                     contention.places[place.buffer].contains(granule);
  return std::max(conflict.kind, isScheduled ? Conflict::Scheduled : Conflict::None);
}

void History::poisonReads(Place place, const Touch &touch, const Conflict &conflict) {
  uint32_t writer = touch.isWrite ? touch.program : conflict.other.program;
  if (contention.racingWriters[place.buffer].try_emplace(place.offset, writer).second)
    contention.cameTooLate |= touch.isWrite;
}

void History::link(Place place, const Touch &touch) {
  if (!memory.traitsOf(place.buffer).isPolled)
    return;
  Cell cell = cells[place.buffer][memory.granuleAt(place)];
  // A plain store carries the news too, if another program polls for it.
  if (Touch write = pasts[cell.past].write; write.time && !write.isAtomic) {
    write.lane += cell.laneAt(memory.granuleAt(place));
    if (write.program != touch.program)
      handovers.note(write, Memory::addressOf(place));
  }
  handovers.note(touch, Memory::addressOf(place));
}

void History::contendAnywhere(uint32_t buffer) {
  if (!contention.isAnywhere[buffer] && wasRead[buffer])
    contention.cameTooLate = true;
  contention.isAnywhere[buffer] = true;
}

bool History::dependsOnSchedule(Place place, size_t size) const {
  bool depends = contention.isAnywhere[place.buffer];
  for (size_t part = 0; part < size; part += memory.granule(place.buffer))
    depends = depends || contention.places[place.buffer].contains(
                             memory.granuleAt({place.buffer, place.offset + part}));
  return depends;
}

void History::forEachContended(const Footprint &footprint,
                               llvm::function_ref<void(size_t, size_t)> visit) const {
  const SparseBits &places = contention.places[footprint.buffer];
  int shift = memory.granuleShift(footprint.buffer);
  size_t size = byteWidth(footprint.type);
  if (places.size())
    footprint.forEachRun([&](uint64_t offset, size_t lane, size_t length) {
      places.forEachRange(
          offset >> shift, (offset + length * size) >> shift, [&](uint64_t begin, uint64_t end) {
            size_t first = ((begin << shift) - offset) / size;
            visit(lane + first, llvm::divideCeil((end << shift) - offset, size) - first);
          });
    });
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
