#include "interp/ops/Unwritten.h"

namespace tilecheck {

void taintUnwritten(Frame &frame, const Instruction &load, const Footprint &footprint,
                    Tile &result) {
  WrittenBits written = frame.machine.memory.buffer(footprint.buffer).written;
  if (!hasUnwritten(frame.machine.memory, footprint))
    return;
  size_t size = byteWidth(footprint.type);
  std::optional<uint64_t> first;
  footprint.forEachRun([&](uint64_t start, size_t lane, size_t length) {
    uint64_t end = start + length * size, at = written.findUnwritten(start, end);
    if (at == end)
      return;
    size_t index = (at - start) / size;
    first = first.value_or(start + index * size);
    result.addTaints(lane + index, taint::unwritten);
    // A lane is aligned, and so has all its bits in one byte.
    Taints *taints = result.taints.as<Taints>() + lane;
    for (unsigned all = (1U << size) - 1; ++index < length;)
      if (at = start + index * size; (written.bitsAround(at) >> at % 8 & all) != all)
        taints[index] |= taint::unwritten;
  });
  if (first)
    frame.unwrittenReads[load.site] = {footprint.buffer, *first};
}

bool hasUnwritten(const Memory &memory, const Footprint &footprint) {
  bool found = false;
  if (WrittenBits written = memory.buffer(footprint.buffer).written)
    footprint.forEachRange(
        [&](uint64_t start, size_t size) { found |= written.hasUnwritten(start, size); });
  return found;
}

} // namespace tilecheck
