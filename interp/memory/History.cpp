#include "interp/memory/History.h"

namespace tilecheck {
namespace {

/// Stands for the lane when several lanes of one op read a place.
constexpr uint32_t manyLanes = (1U << 25) - 1;

void keepWorse(Conflict &worst, const Conflict &conflict) {
  if (conflict.kind > worst.kind)
    worst = conflict;
}

} // namespace

/// Without handovers, two programs count as synchronised if the first released after its access and
/// the second has acquired since, whatever the addresses. That misses some races, but the values
/// that they touch are still marked as depending on the schedule.
History::Order History::orderOf(const Touch &earlier, const Touch &now,
                                const Fences &fences) const {
  if (!earlier.time)
    return Order::Fixed;
  if (earlier.program != now.program) {
    bool isSynchronized =
        lastRelease.lookup(earlier.program) >= earlier.time && fences.lastAcquire > earlier.time;
    if (!isSynchronized || !handovers || earlier.isAtomic || now.isAtomic ||
        !(earlier.isWrite || now.isWrite))
      return isSynchronized ? Order::Synchronized : Order::Unsynchronized;
    switch (
        handovers->between({earlier.program, earlier.time}, {now.program, fences.lastAcquire})) {
    case Handovers::Chain::Ordered: return Order::Synchronized;
    case Handovers::Chain::Relaxed: return Order::Relaxed;
    default: return Order::Unsynchronized;
    }
  }
  if (earlier.time < fences.lastBarrier || earlier.lane == now.lane)
    return Order::Fixed;
  return earlier.time == now.time ? Order::SameOp : Order::Unfenced;
}

void History::contend(Place place) {
  if (contention.places[place.buffer].insert(place.offset).second && cells[place].read.time)
    contention.cameTooLate = true;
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

Conflict::Kind History::meetReadAndWrite(Place place, const Touch &earlier, const Touch &now,
                                         const Fences &fences, bool changesValue) {
  Order order = orderOf(earlier, now, fences);
  if (order == Order::Fixed)
    return Conflict::None;
  if (order == Order::Unfenced && !(earlier.isAtomic && now.isAtomic))
    return changesValue ? Conflict::MissingBarrier : Conflict::None;
  if (order != Order::Unsynchronized || earlier.isAtomic || now.isAtomic) {
    contend(place);
    return order == Order::Relaxed && changesValue ? Conflict::Relaxed : Conflict::None;
  }
  if (!changesValue)
    return Conflict::None;
  if (earlier.isWrite && now.isWrite)
    return Conflict::WriteRace;
  uint32_t writer = now.isWrite ? now.program : earlier.program;
  if (contention.racingWriters[place.buffer].try_emplace(place.offset, writer).second &&
      now.isWrite)
    contention.cameTooLate = true;
  return Conflict::ReadRace;
}

Conflict::Kind History::meetWrites(Place place, const Touch &now, const Fences &fences,
                                   bool changesValue) {
  const Cell &cell = cells[place];
  Order order = orderOf(cell.write, now, fences);
  if (order == Order::Fixed)
    return Conflict::None;
  if (order == Order::Synchronized || order == Order::Relaxed ||
      (cell.write.isAtomic && now.isAtomic) ||
      (order == Order::Unsynchronized && (cell.write.isAcquire || now.isAcquire))) {
    contend(place);
    return order == Order::Relaxed && changesValue ? Conflict::Relaxed : Conflict::None;
  }
  // A plain store can undo an atomic even if it stores what is there already.
  if (order == Order::SameOp || !(changesValue || cell.write.isAtomic))
    return Conflict::Duplicate;
  return order == Order::Unfenced ? Conflict::MissingBarrier : Conflict::WriteRace;
}

Conflict History::read(Place place, size_t size, const Touch &touch, const Fences &fences) {
  Conflict worst;
  wasRead[place.buffer] = true;
  if (handovers && touch.isAcquire) {
    const Touch &write = cells[place].write;
    handovers->noteRead({touch.program, touch.time}, place, touch.acquires,
                        write.isAtomic ? Moment() : Moment{write.program, write.time});
  }
  for (size_t part = 0; part < size; part += memory.granule(place.buffer)) {
    Place at{place.buffer, place.offset + part};
    Cell &cell = cells[at];
    // A plain store publishes too, if another program polls for it.
    if (touch.isAcquire && cell.write.time > lastRelease.lookup(cell.write.program))
      lastRelease[cell.write.program] = cell.write.time;
    // One thread stores a replicated lane, and all of them load it.
    Touch reader = touch;
    if (touch.isReplicated && !touch.isAtomic)
      reader.lane = manyLanes;
    keepWorse(worst,
              {meetReadAndWrite(at, cell.write, reader, fences, cell.hasChanged), cell.write});

    bool followsOtherLane =
        cell.read.program == touch.program && orderOf(cell.read, touch, fences) != Order::Fixed;
    if (cell.read.program != touch.program)
      cell.otherRead = cell.read;
    cell.read = touch;
    if (followsOtherLane || (touch.isReplicated && touch.isSpread && !touch.isAtomic))
      cell.read.lane = manyLanes;
  }
  return worst;
}

Conflict History::write(Place place, size_t size, const Touch &touch, const Fences &fences,
                        AtomicKind kind, bool changesValue) {
  Conflict worst;
  if (handovers && touch.isAtomic)
    handovers->noteWrite({touch.program, touch.time}, place, touch.releases);
  for (size_t part = 0; part < size; part += memory.granule(place.buffer)) {
    Place at{place.buffer, place.offset + part};
    Cell &cell = cells[at];
    keepWorse(worst, {meetWrites(at, touch, fences, changesValue), cell.write});
    for (const Touch &read : {cell.read, cell.otherRead})
      keepWorse(worst, {meetReadAndWrite(at, read, touch, fences, changesValue), read});

    // The other program may yet come last, so from now on a change races with it, as with a read.
    if (worst.kind == Conflict::Duplicate && cell.write.program != touch.program)
      cell.otherRead = cell.write;
    cell.hasMixedKinds |= cell.write.time && cell.kind != kind;
    if ((cell.hasMixedKinds || kind == AtomicKind::Swap) &&
        contention.places[at.buffer].contains(at.offset))
      keepWorse(worst, {Conflict::Scheduled});
    cell.write = touch;
    cell.kind = kind;
    cell.hasChanged |= changesValue;
  }
  return worst;
}

} // namespace tilecheck
