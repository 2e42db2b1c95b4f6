// Atomics whose results are not used, kept until it is their cluster's turn.
#pragma once

#include "emulator/core/Places.h"

#include <vector>

namespace tilecheck::emulator {

/// What an update has made of memory. Later ones say more.
enum class Change : uint8_t { None, OnlyToZero, Any };

/// The operation of an atomic.
class Update {
public:
  virtual ~Update() = default;
  /// `values` has the bytes of each lane.
  virtual void apply(const Places &places, const std::byte *values) const = 0;
};

class DeferredUpdates {
public:
  /// `update` must last.
  void add(const Update &update, const Places &places, const LaneBytes &bytes) {
    entries.push_back({places, &update, values.size()});
    values.insert(values.end(), bytes.rows.begin(), bytes.rows.begin() + places.rowCount());
  }
  /// In the order in which they were added.
  void apply() {
    for (const Entry &each : entries)
      each.update->apply(each.places, reinterpret_cast<const std::byte *>(&values[each.firstRow]));
    entries.clear();
    values.clear();
  }
  size_t bytes() const { return entries.size() * sizeof(Entry) + values.size() * sizeof(Row); }

private:
  struct Entry {
    Places places;
    const Update *update;
    size_t firstRow;
  };

  std::vector<Entry> entries;
  std::vector<Row> values;
};

} // namespace tilecheck::emulator
