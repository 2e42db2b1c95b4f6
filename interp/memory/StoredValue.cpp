#include "interp/memory/StoredValue.h"

#include "support/Assert.h"

#include <cstring>

namespace tilecheck {

StoredValue StoredRun::operator[](size_t index) const {
  size_t size = byteWidth(type);
  auto pointAt = [&](const std::byte *end) {
    uint64_t bits = 0;
    std::memcpy(&bits, end + index * size, size);
    return legalPoint(bits, type);
  };
  Held value = held          ? held[index]
               : low == high ? Held{pointAt(low)}
                             : Held{hull(pointAt(low), pointAt(high))};
  return {value.legal, offset + index * size, site, program, type, value.taints};
}

StoredValues::StoredValues(std::vector<StoredRun> runs, std::shared_ptr<const void> keeper)
    : packed(std::move(runs)), keeper(std::move(keeper)) {
  if (!std::ranges::is_sorted(packed, {}, &StoredRun::offset))
    std::ranges::sort(packed, {}, &StoredRun::offset);
  uint64_t end = 0;
  for (const StoredRun &run : packed) {
    TILECHECK_ASSERT(run.offset >= end);
    end = run.offset + uint64_t{run.count} * byteWidth(run.type);
    count += run.count;
  }
}

std::vector<StoredValue> &StoredValues::spelled() const {
  if (values.size() < count) {
    values.reserve(count);
    forEach([&](const StoredValue &value) { values.push_back(value); });
  }
  return values;
}

std::span<StoredValue> StoredValues::edit() {
  spelled();
  packed.clear();
  return values;
}

} // namespace tilecheck
