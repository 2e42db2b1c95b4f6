// A buffer's placement as tables, from its elements to their addresses on the chip and back.
#pragma once

#include "interp/plan/Plan.h"

namespace tilecheck {

/// An address is the number of a line, above `byteBits` bits for the byte in it. It counts from the
/// start of the buffer.
class AddressMap {
public:
  static constexpr unsigned byteBits = Placement::byteBits;
  static uint32_t lineOf(uint32_t address) { return address >> byteBits; }
  static uint32_t byteOf(uint32_t address) { return address & ((1 << byteBits) - 1); }

  explicit AddressMap(const Extent &extent);

  /// Of the first copy of the element.
  uint32_t addressOf(size_t element) const {
    return addresses[element % addresses.size()] + element / addresses.size() * stageBytes;
  }
  /// The element that has the byte. None for padding.
  std::optional<size_t> elementAt(uint32_t address) const;

  const unsigned elementBytes;
  const uint32_t lineCount;
  /// The bits of a line's number that tell its elements or their copies apart.
  const uint32_t usedLines;
  /// What the buffer takes of each line.
  uint32_t lineBytes = 0;
  /// How far from an element's address each of its copies lies, the first included.
  std::vector<uint32_t> copies;
  /// The same for the slots of padding beside each copy.
  std::vector<uint32_t> padding;

private:
  static constexpr uint32_t none = ~uint32_t{0};

  uint32_t stageBytes;
  /// For the elements of the first stage.
  std::vector<uint32_t> addresses;
  /// The bits that each slot and each line flip, or `none`.
  std::vector<uint32_t> bySlot, byLine;
};

} // namespace tilecheck
