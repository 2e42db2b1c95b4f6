// What the shadow gives to the lanes of a load, and takes from those of a store.
#pragma once

#include "interp/fast/Lanes.h"

namespace tilecheck {

/// The lanes of `tile` as memory holds them.
Storage packed(const Tile &tile);

/// Owns what a `PackedRanges` points to.
struct PackedEnds {
  Storage low, high;

  /// Those of the dense lanes of an operand, whose own `values` are packed already. Nothing if two
  /// planes cannot hold them.
  static std::optional<PackedEnds> of(Frame &frame, Register operand, const Storage &values);
  operator PackedRanges() const { return {low.as<std::byte>(), high.as<std::byte>()}; }
};

/// Gives `result` the ranges, taints and totals of what it was loaded from, after the history has
/// entered the load. `values` are its lanes as memory holds them.
void loadShadow(Frame &frame, const Lanes &lanes, Shadow::Survey survey, const Storage &values,
                Tile &result);

/// Whether `storeShadow` serves a store whose active lanes have these taints.
bool canStoreShadow(const Frame &frame, const Lanes &lanes, Taints taints);
/// `value` has the dense lanes with their taints. The history has entered the store.
void storeShadow(Frame &frame, const Instruction &store, const Lanes &lanes, const Tile &value,
                 PackedRanges ranges);

} // namespace tilecheck
