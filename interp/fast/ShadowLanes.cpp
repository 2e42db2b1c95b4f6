#include "interp/fast/ShadowLanes.h"

#include "interp/ops/SharedValues.h"
#include "interp/tile/Packing.h"
#include "interp/tile/Rearrange.h"
#include "support/Vectors.h"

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

/// Taints the lanes whose places programs meet at.
void taintContended(const History &history, const Footprint &footprint, Tile &tile) {
  Taints *taints = nullptr;
  history.forEachContended(footprint, [&](size_t first, size_t count) {
    taints = taints ? taints : ownTaints(tile);
    forLanes(count, [to = taints + first](size_t i) { to[i] |= taint::schedule; });
  });
}

SumPlanes planesOf(const Exprs &exprs) {
  SumPlanes planes;
  for (auto [plane, field] : llvm::zip_equal(planes, exprs.fields))
    plane = field.as<double>();
  return planes;
}

/// As `totalIn`, for the lanes of a load whose places depend on the schedule.
void loadTotals(const Machine &machine, const Footprint &footprint, Tile &result) {
  Storage kinds(result.count * sizeof(float));
  float *kindOf = kinds.as<float>();
  std::fill_n(kindOf, result.count, 0);
  size_t found = 0;
  auto mark = [&](size_t first, size_t count) {
    forLanes(count, [=](size_t i) { kindOf[first + i] = setOf(ExprKind::Sum); });
    found += count;
  };
  if (machine.history->isContendedAnywhere(footprint.buffer))
    footprint.forEachStretch([&](const Stretch &each, size_t lane) { mark(lane, each.length); });
  else
    machine.history->forEachContended(footprint, mark);
  if (!found)
    return;

  if (!isFloat(result.type) || result.type == Scalar::F64) {
    std::vector<Place> places(result.count);
    forEachLane(footprint, [&](size_t lane, Place place) { places[lane] = place; });
    return result.setExprs([&](size_t lane) {
      return kindOf[lane] != 0 ? totalIn(*machine.shadow, places[lane], footprint.type) : Expr();
    });
  }
  Exprs totals{.present = setOf(ExprKind::Sum), .kinds = found < result.count ? kinds : Storage()};
  for (Storage &field : totals.fields)
    field = Storage(result.count * sizeof(double));
  SumPlanes planes = planesOf(totals);
  auto readKept = [&] {
    size_t kept = 0;
    footprint.forEachRun([&](uint64_t offset, size_t lane, size_t length) {
      uint64_t begin = machine.memory.granuleAt({footprint.buffer, offset});
      kept += machine.shadow->totalsOf(footprint.buffer)
                  .read(begin, begin + length, result.type, planes, lane);
    });
    return kept;
  };
  // The other lanes start from their values.
  if (size_t kept = readKept(); kept < result.count) {
    Bounds bounds = result.bounds().value();
    startSums(planes, {bounds.low.as<float>(), bounds.high.as<float>()}, result.count, result.type);
    if (kept)
      readKept();
  }
  forLanes(result.count, [traits = totals.fields.back().as<uint64_t>()](size_t i) {
    traits[i] |= Sum::IsShared;
  });
  result.takeExprs(std::move(totals));
}

/// As `keepTotal`, for the lanes of a store.
void storeTotals(Machine &machine, const Footprint &footprint, const Tile &value) {
  Shadow &shadow = *machine.shadow;
  const Exprs &exprs = *value.exprs;
  auto areTotals = [&](size_t first, size_t count) {
    return isFloat(value.type) && value.mayHave(setOf(ExprKind::Sum)) &&
           (!exprs.kinds || allLanes(count,
                                     [kinds = exprs.kinds.as<float>() + first](size_t i) {
                                       return kinds[i] == setOf(ExprKind::Sum);
                                     })) &&
           allLanes(count, [traits = exprs.fields.back().as<uint64_t>() + first](size_t i) {
             return (traits[i] & Sum::IsShared) != 0;
           });
  };
  footprint.forEachRun([&](uint64_t offset, size_t lane, size_t length) {
    uint64_t begin = machine.memory.granuleAt({footprint.buffer, offset});
    if (areTotals(lane, length))
      return shadow.totalsOf(footprint.buffer)
          .write(begin, begin + length, value.type, planesOf(exprs), lane);
    for (size_t index = 0; index < length; ++index)
      keepTotal(shadow, {footprint.buffer, offset + index * byteWidth(footprint.type)}, value,
                lane + index);
  });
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
  if (!isFloat(whole.type))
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
  else
    taintContended(history, footprint, result);
  if (machine.shadow && !machine.perturbation && result.taints)
    loadTotals(machine, footprint, result);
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
  if (item && !allLanes(value.count, [taints = value.taints.as<Taints>()](size_t i) {
        return (taints[i] & taint::schedule) != 0;
      }))
    forEachLane(footprint, [&](size_t lane, Place place) {
      if (!(value.taintsAt(lane) & taint::schedule))
        shadow.setItem(place, 0);
    });
  // Only these can be running totals, or hold a float in their bits.
  if (frame[store.operands[1]].mayHave(setOf(ExprKind::Sum, ExprKind::PackedFloat)) &&
      (!isFloat(value.type) || isShared))
    storeTotals(machine, footprint, frame.dense(store.operands[1]));
}

} // namespace tilecheck
