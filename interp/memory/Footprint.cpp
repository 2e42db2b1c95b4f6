#include "interp/memory/Footprint.h"

#include "interp/range/AtomicRules.h"
#include "interp/tile/Packing.h"
#include "support/Vectors.h"

#include <cmath>
#include <cstring>

namespace tilecheck {
namespace {

/// Calls `copy(place, lane, bytes)`, with offsets in bytes.
template <typename Copy>
void forEachPiece(const Footprint &footprint, Copy copy) {
  withSize(byteWidth(footprint.type), [&](auto size) {
    footprint.forEachStretch([&](Stretch stretch, size_t position) {
      if (stretch.stride == int64_t{size} && stretch.length > 1)
        copy(stretch.offset, position * size, stretch.length * size);
      else
        for (size_t index = 0; index < stretch.length; ++index)
          copy(stretch.offsetOf(index), (position + index) * size, size);
    });
  });
}

/// Shorter runs are not worth a call of a vector loop.
constexpr size_t shortestVector = 8;

/// Gives whether memory has changed.
template <typename Bits, typename Rule>
bool updateEach(const Footprint &footprint, std::byte *base, const std::byte *packed, Rule rule) {
  bool isSame = true;
  footprint.forEachRun([&](uint64_t offset, size_t position, size_t length) {
    auto keeps = [=, to = base + offset, from = packed + position * sizeof(Bits)](size_t index) {
      Bits old = 0, operand = 0;
      std::memcpy(&old, to + index * sizeof old, sizeof old);
      std::memcpy(&operand, from + index * sizeof old, sizeof old);
      auto updated = static_cast<Bits>(rule(old, operand));
      std::memcpy(to + index * sizeof old, &updated, sizeof old);
      return updated == old;
    };
    if (length >= shortestVector)
      isSame &= allLanes(length, keeps);
    else
      for (size_t index = 0; index < length; ++index)
        isSame &= keeps(index);
  });
  return !isSame;
}

uint32_t addFloats(uint32_t old, uint32_t operand) {
  float sum = std::bit_cast<float>(old) + std::bit_cast<float>(operand);
  return std::bit_cast<uint32_t>(std::isnan(sum) ? std::numeric_limits<float>::quiet_NaN() : sum);
}

/// An f32 has more than twice the bits of these formats, so rounding twice changes nothing.
bool addNarrowFloats(const Footprint &footprint, std::byte *base, const std::byte *packed) {
  constexpr size_t chunk = 256, size = 2;
  std::array<float, chunk> sums, terms;
  std::array<std::byte, chunk * size> updated;
  bool hasChanged = false;
  footprint.forEachRun([&](uint64_t offset, size_t position, size_t length) {
    for (size_t first = 0; first < length; first += chunk) {
      size_t count = std::min(chunk, length - first);
      std::byte *place = base + offset + first * size;
      widenFloats(place, sums.data(), count, footprint.type);
      widenFloats(packed + (position + first) * size, terms.data(), count, footprint.type);
      forLanes(count, [to = sums.data(), term = terms.data()](size_t i) { to[i] += term[i]; });
      roundFloats(sums.data(), count, footprint.type);
      narrowFloats(sums.data(), updated.data(), count, footprint.type);
      hasChanged = hasChanged || std::memcmp(place, updated.data(), count * size) != 0;
      std::memcpy(place, updated.data(), count * size);
    }
  });
  return hasChanged;
}

template <void (Memory::*note)(Place, size_t)>
void noteRuns(const Footprint &footprint, Memory &memory) {
  if (memory.backup || memory.buffer(footprint.buffer).written)
    footprint.forEachRun([&](uint64_t offset, size_t, size_t length) {
      (memory.*note)({footprint.buffer, offset}, length * byteWidth(footprint.type));
    });
  else if (!footprint.stretches.empty())
    memory.noteChange({footprint.buffer}, 0);
}

} // namespace

void Footprint::gather(const std::byte *base, std::byte *packed) const {
  forEachPiece(*this, [=](size_t place, size_t lane, auto bytes) {
    std::memcpy(packed + lane, base + place, bytes);
  });
}

void Footprint::scatter(std::byte *base, const std::byte *packed) const {
  forEachPiece(*this, [=](size_t place, size_t lane, auto bytes) {
    std::memcpy(base + place, packed + lane, bytes);
  });
}

bool Footprint::combine(std::byte *base, AtomicKind kind, const std::byte *packed) const {
  if (kind == AtomicKind::FAdd && type == Scalar::F32)
    return updateEach<uint32_t>(*this, base, packed,
                                [](auto a, auto b) { return addFloats(a, b); });
  if (kind == AtomicKind::FAdd && byteWidth(type) == 2)
    return addNarrowFloats(*this, base, packed);
  if (kind == AtomicKind::Add && type == Scalar::I32)
    return updateEach<uint32_t>(*this, base, packed, std::plus());
  bool hasChanged = false;
  withSize(byteWidth(type), [&](auto size) {
    forEachRun([&](uint64_t offset, size_t position, size_t length) {
      for (size_t index = 0; index < length; ++index) {
        uint64_t old = 0, operand = 0;
        std::memcpy(&old, base + offset + index * size, size);
        std::memcpy(&operand, packed + (position + index) * size, size);
        uint64_t updated = updatedBits(kind, type, old, operand);
        std::memcpy(base + offset + index * size, &updated, size);
        hasChanged |= updated != old;
      }
    });
  });
  return hasChanged;
}

void Footprint::store(Memory &memory, const std::byte *packed) const {
  if (memory.isFrozen)
    return;
  noteRuns<&Memory::noteStore>(*this, memory);
  scatter(memory.at({buffer, 0}), packed);
  ++memory.version;
}

void Footprint::update(Memory &memory, AtomicKind kind, const std::byte *packed) const {
  if (memory.isFrozen)
    return;
  noteRuns<&Memory::noteChange>(*this, memory);
  memory.version += combine(memory.at({buffer, 0}), kind, packed);
}

} // namespace tilecheck
