#include "interp/onchip/AddressMap.h"

#include "interp/plan/Span.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace tilecheck {
namespace {

uint32_t idleBitsOf(const std::vector<uint32_t> &bits) {
  uint32_t mask = 0;
  for (auto [bit, flips] : llvm::enumerate(bits))
    mask |= flips == 0 ? 1U << bit : 0;
  return mask;
}

} // namespace

AddressMap::AddressMap(const Extent &extent)
    : elementBytes(byteWidth(extent.element)), lineCount(1U << extent.placement.lineBits.size()),
      usedLines((lineCount - 1) & ~extent.placement.unusedLines),
      stageBytes(extent.placement.stageBytes), bySlot(spanOf(extent.placement.slotBits)),
      byLine(spanOf(extent.placement.lineBits)) {
  TILECHECK_ASSERT(stageBytes != 0);
  uint32_t idleSlots = idleBitsOf(extent.placement.slotBits);
  uint32_t idleLines = idleBitsOf(extent.placement.lineBits);
  addresses.resize(bySlot.size() * lineCount >>
                   (std::popcount(idleSlots) + std::popcount(idleLines)));
  lineBytes = laneCount(extent.shape) / addresses.size() * stageBytes;
  for (uint32_t slot = 1; slot < bySlot.size(); ++slot) {
    if ((slot & ~idleSlots) == 0)
      padding.push_back(slot * elementBytes);
    if (slot & idleSlots)
      bySlot[slot] = none;
  }
  for (uint32_t line = 0; line < lineCount; ++line) {
    if (line & ~usedLines)
      byLine[line] = none;
    else if ((line & ~idleLines) == 0)
      copies.push_back(line << byteBits);
    for (uint32_t slot = 0; slot < bySlot.size() && !(line & idleLines); ++slot)
      if (bySlot[slot] != none)
        addresses[byLine[line] ^ bySlot[slot]] = line << byteBits | slot * elementBytes;
  }
}

std::optional<size_t> AddressMap::elementAt(uint32_t address) const {
  uint32_t line = lineOf(address), byte = byteOf(address), slot = byte % stageBytes / elementBytes;
  if (line >= lineCount || byte >= lineBytes || slot >= bySlot.size() || byLine[line] == none ||
      bySlot[slot] == none)
    return std::nullopt;
  return byte / stageBytes * addresses.size() + (byLine[line] ^ bySlot[slot]);
}

} // namespace tilecheck
