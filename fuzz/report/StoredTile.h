// Finds the tile that an element of a buffer was stored from.
#pragma once

#include "interp/Interpreter.h"
#include "interp/memory/Memory.h"

namespace tilecheck::report {

/// One run of a store or an atomic.
struct StoredTile {
  struct Lane {
    /// None if it is masked off.
    std::optional<Place> place;
    /// Whether a later store went to the same place.
    bool isOverwritten = false;
  };

  Shape shape;
  uint32_t site = 0;
  uint32_t program = 0;
  /// In row-major order.
  std::vector<Lane> lanes;
};

/// Runs the launch, and gives the last store to `place`. None if there is none, or the run fails.
std::optional<StoredTile> findStoredTile(const Plan &plan, Launch launch,
                                         const RunSettings &settings, Place place);

} // namespace tilecheck::report
