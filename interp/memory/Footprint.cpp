#include "interp/memory/Footprint.h"

#include "interp/range/AtomicRules.h"
#include "interp/range/IntegerRules.h"
#include "interp/tile/Packing.h"
#include "support/Vectors.h"

#include <cmath>
#include <cstring>

namespace tilecheck {
namespace {

enum class Direction : uint8_t { FromMemory, ToMemory };

/// Copies a row, and has the processor fetch the memory at `ahead`. The library's copy is slower
/// for rows of these sizes, as it waits for one cache line after the other.
void copyRow(std::byte *to, const std::byte *from, size_t size, uintptr_t ahead) {
  using Line [[gnu::vector_size(64)]] = uint32_t;
  size_t done = 0;
  for (Line line{}; done + sizeof line <= size; done += sizeof line) {
    __builtin_prefetch(std::bit_cast<const void *>(ahead + done));
    std::memcpy(&line, from + done, sizeof line);
    std::memcpy(to + done, &line, sizeof line);
  }
  if (done < size)
    std::memcpy(to + done, from + done, size - done);
}

template <Direction direction>
void copyLanes(const Footprint &footprint, std::byte *to, const std::byte *from) {
  constexpr bool loads = direction == Direction::FromMemory;
  // The next trip or program mostly goes on where a single row ends.
  constexpr size_t farthest = 4096;
  size_t reach = footprint.stretches.size() == 1 ? farthest : 0;
  auto base = reinterpret_cast<uintptr_t>(loads ? from : to);
  withSize(byteWidth(footprint.type), [&](auto size) {
    auto copyPanel = [=](Stretch first, size_t position, size_t width) {
      auto copy = [=](size_t place, size_t lane) {
        std::memcpy(to + (loads ? lane * size : place), from + (loads ? place : lane * size), size);
      };
      if (first.length == 1 && width == 1)
        return copy(first.offset, position);
      if (size_t bytes = first.length * size; first.stride == int64_t{size})
        return copyRow(to + (loads ? position * size : first.offset),
                       from + (loads ? first.offset : position * size), bytes,
                       base + first.offset + std::min(bytes, reach));
      for (size_t index = 0; index < first.length; ++index)
        for (size_t row = 0; row < width; ++row)
          copy(first.offsetOf(index) + row * size, position + row * first.length + index);
    };
    vectorised<Vectors::Avx512>([=] { footprint.forEachPanel(copyPanel); });
  });
}

/// Shorter runs are not worth a call of a vector loop.
constexpr size_t shortestVector = 8;

/// Gives whether memory has changed.
template <typename Bits, typename Rule>
bool updateEach(const Footprint &footprint, std::byte *base, const std::byte *packed, Rule rule) {
  bool isSame = true;
  footprint.forEachStretch([&](Stretch stretch, size_t position) {
    auto keeps = [=, from = packed + position * sizeof(Bits)](std::byte *place, size_t index) {
      Bits old = 0, operand = 0;
      std::memcpy(&old, place, sizeof old);
      std::memcpy(&operand, from + index * sizeof old, sizeof old);
      auto updated = static_cast<Bits>(rule(old, operand));
      std::memcpy(place, &updated, sizeof old);
      return updated == old;
    };
    if (stretch.length >= shortestVector && stretch.stride == sizeof(Bits))
      isSame &= allLanes(stretch.length, [=, first = base + stretch.offset](size_t index) {
        return keeps(first + index * sizeof(Bits), index);
      });
    else
      for (size_t index = 0; index < stretch.length; ++index)
        isSame &= keeps(base + stretch.offsetOf(index), index);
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

/// Notes that the places are about to change.
void noteChanges(const Footprint &footprint, Memory &memory) {
  uint64_t begin = ~uint64_t{0}, end = 0, ranges = 0;
  footprint.forEachRange([&](uint64_t offset, size_t size) {
    begin = std::min(begin, offset);
    end = std::max(end, offset + size);
    ++ranges;
  });
  // Scattered places that leave no page out are saved at once.
  constexpr size_t smallGap = 1024;
  if (ranges && (!memory.backup || end - begin <= ranges * smallGap))
    memory.noteChange({footprint.buffer, begin}, end - begin);
  else
    footprint.forEachRange(
        [&](uint64_t offset, size_t size) { memory.noteChange({footprint.buffer, offset}, size); });
}

} // namespace

void Footprint::gather(const std::byte *base, std::byte *packed) const {
  copyLanes<Direction::FromMemory>(*this, packed, base);
}

void Footprint::scatter(std::byte *base, const std::byte *packed) const {
  copyLanes<Direction::ToMemory>(*this, base, packed);
}

bool Footprint::combine(std::byte *base, AtomicKind kind, const std::byte *packed) const {
  if (kind == AtomicKind::FAdd && type == Scalar::F32)
    return updateEach<uint32_t>(*this, base, packed,
                                [](auto a, auto b) { return addFloats(a, b); });
  if (kind == AtomicKind::FAdd && byteWidth(type) == 2)
    return addNarrowFloats(*this, base, packed);
  auto withRule = [&]<typename Rule>(Rule) {
    return updateEach<int32_t>(*this, base, packed,
                               [](int32_t a, int32_t b) { return Rule::apply(a, b, 32); });
  };
  switch (type == Scalar::I32 ? kind : AtomicKind::Swap) {
  case AtomicKind::Add: return withRule(integer::Add());
  case AtomicKind::Max: return withRule(integer::Extreme<int64_t, true>());
  case AtomicKind::Min: return withRule(integer::Extreme<int64_t, false>());
  case AtomicKind::UMax: return withRule(integer::Extreme<uint64_t, true>());
  case AtomicKind::UMin: return withRule(integer::Extreme<uint64_t, false>());
  default: break;
  }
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

bool Footprint::holdsFiniteFloats(const Memory &memory) const {
  uint64_t exponent = encodeFloat(infinity, type);
  bool areFinite = true;
  withSize(byteWidth(type), [&](auto size) {
    forEachRun([&](uint64_t offset, size_t, size_t length) {
      auto isFinite = [=, first = memory.at({buffer, offset})](size_t index) {
        return (~bitsAt(first, index, size) & exponent) != 0;
      };
      areFinite &= length == 1 ? isFinite(0) : allLanes(length, isFinite);
    });
  });
  return areFinite;
}

void Footprint::store(Memory &memory, const std::byte *packed) const {
  if (memory.isFrozen)
    return;
  noteChanges(*this, memory);
  if (WrittenBits written = memory.buffer(buffer).written)
    forEachRange([&](uint64_t offset, size_t size) { written.set(offset, size, true); });
  scatter(memory.at({buffer, 0}), packed);
  ++memory.version;
}

void Footprint::update(Memory &memory, AtomicKind kind, const std::byte *packed) const {
  if (memory.isFrozen)
    return;
  noteChanges(*this, memory);
  memory.version += combine(memory.at({buffer, 0}), kind, packed);
}

} // namespace tilecheck
