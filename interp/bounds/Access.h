// The planes of tiles as vector kernels read and write them.
#pragma once

#include "interp/tile/Tile.h"

#include <span>

namespace tilecheck {

/// An array of floats or of doubles.
struct Plane {
  void *lanes = nullptr;
  bool isWide = false;

  Plane() = default;
  Plane(void *lanes, bool isWide) : lanes(lanes), isWide(isWide) {}
  Plane(const Storage &storage, bool isWide)
      : lanes(storage ? storage.as<void>() : nullptr), isWide(isWide) {}

  static Plane valuesOf(const Tile &tile) { return {tile.values, laneBytes(tile.type) == 8}; }
};

/// The ranges of a float tile, which are its values if it has none.
struct RangeReader {
  Plane lows, highs, nans;

  RangeReader() = default;
  explicit RangeReader(const Tile &tile) {
    if (tile.ranges) {
      lows = {tile.ranges->lows, tile.ranges->areWide};
      highs = {tile.ranges->highs, tile.ranges->areWide};
      nans = {tile.ranges->nans, false};
    } else {
      lows = highs = Plane::valuesOf(tile);
    }
  }
};

struct ExprReader {
  const Exprs *exprs;
  bool areFactorsWide;

  explicit ExprReader(const Tile &tile)
      : exprs(tile.exprs ? &*tile.exprs : nullptr), areFactorsWide(laneBytes(tile.type) == 8) {}

  bool mayHave(ExprKinds kinds) const { return exprs && (exprs->present & kinds); }
};

/// A plane of floats that are mostly 0. It is made when the first other one is written.
struct SparsePlane {
  size_t count;
  Storage storage;

  Plane open();
};

inline bool hasWideEnds(const Tile &tile) {
  return tile.type == Scalar::F64 || (tile.ranges && tile.ranges->areWide);
}

/// New ranges for a tile, of which every lane has to be written.
struct RangeWriter {
  Ranges ends;
  SparsePlane nans;

  enum class Ends : uint8_t { AsValues, Wide };

  explicit RangeWriter(const Tile &tile, Ends width = Ends::AsValues) : nans{tile.count} {
    ends.areWide = width == Ends::Wide || tile.type == Scalar::F64;
    size_t bytes = tile.count * (ends.areWide ? sizeof(double) : sizeof(float));
    ends.lows = Storage(bytes);
    ends.highs = Storage(bytes);
  }

  Ranges take() {
    ends.nans = std::move(nans.storage);
    return std::move(ends);
  }
};

/// Where an operand has loose ranges, so has the result.
inline RangeWriter::Ends endsFor(std::span<const Tile> operands) {
  return std::ranges::any_of(operands, hasWideEnds) ? RangeWriter::Ends::Wide
                                                    : RangeWriter::Ends::AsValues;
}

/// New expressions for some lanes of a tile. Every lane of a plane that is added has to be written.
struct ExprWriter {
  Exprs exprs;
  SparsePlane kinds;
  bool areFactorsWide;

  ExprWriter(const Tile &tile, ExprKinds present)
      : exprs{present}, kinds{tile.count}, areFactorsWide(laneBytes(tile.type) == 8) {}

  void addFactors();
  void addFields(size_t fields);

  /// For the lanes that have been given a kind.
  void giveTo(Tile &tile) {
    exprs.kinds = std::move(kinds.storage);
    if (exprs.kinds)
      tile.takeExprs(std::move(exprs));
  }
};

} // namespace tilecheck
