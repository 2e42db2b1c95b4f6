#include "interp/ops/Unwritten.h"

namespace tilecheck {

void taintUnwritten(Frame &frame, const Instruction &load, const Footprint &footprint,
                    Tile &result) {
  WrittenBits written = frame.machine.memory.buffer(footprint.buffer).written;
  if (!written)
    return;
  size_t size = byteWidth(footprint.type);
  std::optional<uint64_t> first;
  footprint.forEachRun([&](uint64_t start, size_t lane, size_t length) {
    uint64_t end = start + length * size;
    for (uint64_t at = start; (at = written.findUnwritten(at, end)) < end;) {
      size_t index = (at - start) / size;
      result.addTaints(lane + index, taint::unwritten);
      first = first.value_or(start + index * size);
      at = start + (index + 1) * size;
    }
  });
  if (first)
    frame.machine.unwrittenReads[load.site] = {footprint.buffer, *first};
}

bool hasUnwritten(const Memory &memory, const Footprint &footprint) {
  bool found = false;
  if (WrittenBits written = memory.buffer(footprint.buffer).written)
    footprint.forEachRun([&](uint64_t start, size_t, size_t length) {
      found |= written.hasUnwritten(start, length * byteWidth(footprint.type));
    });
  return found;
}

} // namespace tilecheck
