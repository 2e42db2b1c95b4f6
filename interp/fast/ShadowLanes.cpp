#include "interp/fast/ShadowLanes.h"

#include "interp/ops/SharedValues.h"
#include "interp/tile/Packing.h"
#include "interp/tile/Rearrange.h"

#include <cstring>

namespace tilecheck {
namespace {

/// Calls `visit(lane, place)` for each active lane.
template <typename Visit>
void forEachLane(const Footprint &footprint, Visit visit) {
  for (const Stretch &stretch : footprint.stretches)
    for (size_t index = 0; index < stretch.length; ++index)
      visit(stretch.lane + index, Place{footprint.buffer, stretch.offsetOf(index)});
}

/// Gives `tile` a plane of taints of its own.
Taints *ownTaints(Tile &tile) {
  Storage plane(tile.count * sizeof(Taints));
  if (tile.taints)
    std::copy_n(tile.taints.as<Taints>(), tile.count, plane.as<Taints>());
  else
    std::fill_n(plane.as<Taints>(), tile.count, 0);
  return (tile.taints = std::move(plane)).as<Taints>();
}

/// Taints the lanes whose places programs meet at, and gives whether there are any.
bool taintContended(const History &history, const Footprint &footprint, Tile &tile) {
  Taints *taints = nullptr;
  history.forEachContended(footprint, [&](size_t first, size_t count) {
    taints = taints ? taints : ownTaints(tile);
    std::for_each_n(taints + first, count, [](Taints &lane) { lane |= taint::schedule; });
  });
  return taints != nullptr;
}

} // namespace

Storage packed(const Tile &tile) {
  if (byteWidth(tile.type) >= 4)
    return tile.values;
  Storage bytes(tile.count * byteWidth(tile.type));
  packLanes(tile, 0, tile.count, bytes.as<std::byte>());
  return bytes;
}

std::optional<PackedEnds> PackedEnds::of(Frame &frame, Register operand, const Storage &values) {
  Tile whole = frame[operand];
  if (!whole.ranges)
    return PackedEnds{values, values};
  if (!isFloat(whole.type) || whole.type == Scalar::F64)
    return std::nullopt;
  whole.exprs = {};
  whole = expand(whole, frame.typeOf(operand).shape);
  std::optional<Bounds> bounds = whole.bounds();
  if (!bounds)
    return std::nullopt;
  auto pack = [&](const Storage &end) {
    return packed({.type = whole.type, .count = whole.count, .values = end});
  };
  Storage low = pack(bounds->low);
  return PackedEnds{low, bounds->arePoints() ? low : pack(bounds->high)};
}

void loadShadow(Frame &frame, const Lanes &lanes, Shadow::Survey survey, const Storage &values,
                Tile &result) {
  const Machine &machine = frame.machine;
  Footprint footprint = lanes.footprint();
  std::array<Storage, 2> ends;
  for (size_t bytes = result.count * byteWidth(result.type); Storage &end : ends)
    if (survey.hasRanges)
      std::memcpy((end = Storage(bytes)).as<std::byte>(), values.as<std::byte>(), bytes);
  if (survey.hasRanges || survey.taints)
    machine.shadow->load(footprint, survey.hasRanges ? ends[0].as<std::byte>() : nullptr,
                         survey.hasRanges ? ends[1].as<std::byte>() : nullptr,
                         survey.taints ? ownTaints(result) : nullptr);
  if (survey.hasRanges) {
    std::array<Tile, 2> wide{Tile::row(result.type, result.count),
                             Tile::row(result.type, result.count)};
    for (size_t end : {0, 1})
      unpackLanes(ends[end].as<std::byte>(), wide[end], 0, result.count);
    result.setBounds({wide[0].values, wide[1].values});
  }

  const History &history = *machine.history;
  if (history.isContendedAnywhere(footprint.buffer))
    for (Taints *taints = ownTaints(result); const Stretch &stretch : footprint.stretches)
      std::for_each_n(taints + stretch.lane, stretch.length,
                      [](Taints &lane) { lane |= taint::schedule; });
  else if (!taintContended(history, footprint, result))
    return;
  if (!machine.shadow || machine.perturbation)
    return;
  std::vector<std::optional<Place>> places(result.count);
  forEachLane(footprint, [&](size_t lane, Place place) {
    if (!(survey.taints & taint::schedule)
            ? result.taintsAt(lane) & taint::schedule
            : history.dependsOnSchedule(place, byteWidth(result.type)))
      places[lane] = place;
  });
  result.setExprs([&](size_t lane) {
    return places[lane] ? totalIn(*machine.shadow, *places[lane], footprint.type) : Expr();
  });
}

bool canStoreShadow(const Frame &frame, const Lanes &lanes, Taints taints) {
  const Machine &machine = frame.machine;
  return !frame.controlTaints() &&
         (!machine.history || machine.memory.traitsOf(lanes.footprint().buffer).hasOneWidth()) &&
         (!(taints & taint::schedule) ||
          machine.shadow->items.hasOneTicket(frame.program, lanes.count));
}

void storeShadow(Frame &frame, const Instruction &store, const Lanes &lanes, const Tile &value,
                 PackedRanges ranges) {
  Machine &machine = frame.machine;
  Shadow &shadow = *machine.shadow;
  Footprint footprint = lanes.footprint();
  StoreMark mark{.site = store.site, .program = frame.program, .type = footprint.type};
  auto taintsOf = [&](const Tile &tile) {
    return lanes.activeTaints(tile) & taint::undetermined ? tile.taints.as<Taints>() : nullptr;
  };
  if (!machine.history)
    return shadow.storeOnce(footprint, ranges, taintsOf(value), mark);

  Tile marked = value;
  taintContended(*machine.history, footprint, marked);
  bool isShared = lanes.activeTaints(value) & taint::schedule;
  uint32_t item = isShared ? shadow.items.ofTicket(frame.program, 0, lanes.count) : 0;
  mark.item = item;
  shadow.store(footprint, ranges, taintsOf(marked), mark);
  if (item)
    forEachLane(footprint, [&](size_t lane, Place place) {
      if (!(value.taintsAt(lane) & taint::schedule))
        shadow.setItem(place, 0);
    });
  // Only these can be running totals, or hold a float in their bits.
  if (!frame.asHeld(store.operands[1]).exprs || (isFloat(value.type) && !isShared))
    return;
  Tile whole = frame.dense(store.operands[1]);
  forEachLane(footprint, [&](size_t lane, Place place) { keepTotal(shadow, place, whole, lane); });
}

} // namespace tilecheck
