#include "interp/memory/Journal.h"

namespace tilecheck {

void Update::apply(Memory &memory, Shadow *shadow) const {
  if (shadow)
    shadow->update(footprint, kind, ranges, author);
  footprint.update(memory, kind, values);
}

size_t Journal::keep(const Footprint &footprint, const std::byte *lanes) {
  size_t start = bytes.size(), size = byteWidth(footprint.type);
  for (auto stretch = footprint.stretches.begin(); stretch != footprint.stretches.end();) {
    size_t first = stretch->lane, end = first;
    for (; stretch != footprint.stretches.end() && stretch->lane == end; ++stretch)
      end += stretch->length;
    bytes.insert(bytes.end(), lanes + first * size, lanes + end * size);
  }
  return start;
}

void Journal::add(const Update &update) {
  const auto &[footprint, kind, author, values, ranges] = update;
  Entry entry{update, footprint.stretches.size(), keep(footprint, values)};
  entry.low = ranges.low == values ? entry.values : keep(footprint, ranges.low);
  entry.high = ranges.arePoints() ? entry.low : keep(footprint, ranges.high);
  entries.push_back(entry);
  stretches.insert(stretches.end(), footprint.stretches.begin(), footprint.stretches.end());
}

size_t Journal::byteCount() const {
  return entries.size() * sizeof(Entry) + stretches.size() * sizeof(Stretch) + bytes.size();
}

void Journal::flush(Memory &memory, Shadow *shadow,
                    llvm::function_ref<void(const Update &)> after) {
  const Stretch *next = stretches.data();
  for (auto &[update, stretchCount, values, low, high] : entries) {
    update.footprint.stretches = {std::exchange(next, next + stretchCount), stretchCount};
    update.footprint.isCompact = true;
    update.values = bytes.data() + values;
    update.ranges = {bytes.data() + low, bytes.data() + high};
    update.apply(memory, shadow);
    after(update);
  }
  entries.clear();
  stretches.clear();
  bytes.clear();
}

} // namespace tilecheck
