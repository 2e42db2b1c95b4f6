#include "interp/memory/Footprint.h"

#include "interp/range/AtomicRules.h"
#include "interp/tile/Packing.h"

namespace tilecheck {
namespace {

/// Calls `copy(place, lane, bytes)`, with offsets in bytes.
template <typename Copy>
void forEachPiece(const Footprint &footprint, Copy copy) {
  withSize(byteWidth(footprint.type), [&](auto size) {
    footprint.forEachStretch([&](const Stretch &stretch, size_t position) {
      if (stretch.stride == int64_t{size} && stretch.length > 1)
        copy(stretch.offset, position * size, stretch.length * size);
      else
        for (size_t index = 0; index < stretch.length; ++index)
          copy(stretch.offsetOf(index), (position + index) * size, size);
    });
  });
}

/// Gives whether memory has changed.
template <typename Bits, typename Update>
bool updateEach(const Footprint &footprint, std::byte *base, const std::byte *packed,
                Update update) {
  bool hasChanged = false;
  footprint.forEachStretch([&](const Stretch &stretch, size_t position) {
    for (size_t index = 0; index < stretch.length; ++index) {
      Bits old = 0, operand = 0;
      std::memcpy(&old, base + stretch.offsetOf(index), sizeof old);
      std::memcpy(&operand, packed + (position + index) * sizeof old, sizeof old);
      auto updated = static_cast<Bits>(update(old, operand));
      std::memcpy(base + stretch.offsetOf(index), &updated, sizeof old);
      hasChanged |= updated != old;
    }
  });
  return hasChanged;
}

uint32_t addFloats(uint32_t old, uint32_t operand) {
  float sum = std::bit_cast<float>(old) + std::bit_cast<float>(operand);
  return std::isnan(sum) ? encodeFloat(sum, Scalar::F32) : std::bit_cast<uint32_t>(sum);
}

void noteStores(const Footprint &footprint, Memory &memory) {
  if (memory.backup || memory.buffer(footprint.buffer).written)
    footprint.forEachRun([&](uint64_t offset, size_t, size_t length) {
      memory.noteStore({footprint.buffer, offset}, length * byteWidth(footprint.type));
    });
  else if (!footprint.stretches.empty())
    memory.noteStore({footprint.buffer}, 0);
}

} // namespace

void Footprint::load(const Memory &memory, std::byte *packed) const {
  forEachPiece(*this, [=, base = memory.at({buffer, 0})](size_t place, size_t lane, auto bytes) {
    std::memcpy(packed + lane, base + place, bytes);
  });
}

void Footprint::store(Memory &memory, const std::byte *packed) const {
  noteStores(*this, memory);
  forEachPiece(*this, [=, base = memory.at({buffer, 0})](size_t place, size_t lane, auto bytes) {
    std::memcpy(base + place, packed + lane, bytes);
  });
  ++memory.version;
}

void Footprint::update(Memory &memory, AtomicKind kind, const std::byte *packed) const {
  noteStores(*this, memory);
  std::byte *base = memory.at({buffer, 0});
  auto plainly = [&](uint64_t old, uint64_t operand) {
    return updatedBits(kind, type, old, operand);
  };
  auto run = [&] {
    if (kind == AtomicKind::FAdd && type == Scalar::F32)
      return updateEach<uint32_t>(*this, base, packed,
                                  [](auto a, auto b) { return addFloats(a, b); });
    if (kind == AtomicKind::Add && type == Scalar::I32)
      return updateEach<uint32_t>(*this, base, packed, std::plus());
    switch (byteWidth(type)) {
    case 1: return updateEach<uint8_t>(*this, base, packed, plainly);
    case 2: return updateEach<uint16_t>(*this, base, packed, plainly);
    case 4: return updateEach<uint32_t>(*this, base, packed, plainly);
    default: return updateEach<uint64_t>(*this, base, packed, plainly);
    }
  };
  memory.version += run();
}

} // namespace tilecheck
