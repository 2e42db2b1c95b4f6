#include "emulator/core/Places.h"

#include <cstring>

#define HWY_TARGET_INCLUDE "emulator/core/Places.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilecheck::emulator::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<uint32_t, rowLanes> tag;
constexpr unsigned width = hn::MaxLanes(tag);
using Words = hn::Vec<decltype(tag)>;

HWY_INLINE Words all(uint32_t value) { return hn::Set(tag, value); }
HWY_INLINE Words at(const Row &row, unsigned lane) { return hn::Load(tag, &row[lane]); }

/// `test` gives the mask of the vector that starts at a lane.
template <typename Test>
HWY_INLINE uint32_t lanesOf(Test test) {
  uint32_t lanes = 0;
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < rowLanes; lane += width) {
    uint64_t bits = 0;
    hn::StoreMaskBits(tag, test(lane), reinterpret_cast<uint8_t *>(&bits));
    lanes |= bits << lane;
  }
  return lanes;
}

/// For the sizes that have no vectors of their own.
template <typename Unit, typename Visit>
void forEachUnit(uint32_t size, Visit visit) {
  for (size_t word = 0; word < size / sizeof(Unit); ++word)
    for (size_t lane = 0; lane < rowLanes; ++lane)
      visit(word, lane, lane * size + word * sizeof(Unit));
}

template <typename Unit>
HWY_INLINE void splitUnits(const std::byte *__restrict bytes, uint32_t size,
                           Row *__restrict words) {
  forEachUnit<Unit>(size, [=](size_t word, size_t lane, size_t offset) HWY_ATTR {
    Unit unit;
    std::memcpy(&unit, bytes + offset, sizeof unit);
    words[word][lane] = unit;
  });
}

template <typename Unit>
HWY_INLINE void joinUnits(const Row *__restrict words, uint32_t size, std::byte *__restrict bytes) {
  forEachUnit<Unit>(size, [=](size_t word, size_t lane, size_t offset) HWY_ATTR {
    Unit unit = words[word][lane];
    std::memcpy(bytes + offset, &unit, sizeof unit);
  });
}

} // namespace

void findLanes(Places &places, const Addresses &addresses, uint32_t candidates, uint32_t before,
               uint32_t after, uint32_t alignment) {
  unsigned first = *Lanes(candidates);
  uint32_t size = places.size;
  Words own = all(addresses.low[first]);
  Words upper = all(addresses.high[first]);
  uint32_t lanes = candidates & lanesOf([&](unsigned lane) HWY_ATTR {
                     Words low = at(addresses.low, lane);
                     Words offsets = hn::Add(hn::Sub(low, own), all(before));
                     hn::Store(offsets, tag, &places.offsets[lane]);
                     Words faults = hn::Or3(
                         hn::Xor(at(addresses.high, lane), upper), hn::And(low, all(alignment - 1)),
                         hn::Xor(offsets, hn::Min(offsets, all(before + after))));
                     return hn::Eq(faults, all(0));
                   });
  // Lanes that follow each other have the same start, and mostly all do.
  auto startOf = [&](unsigned lane) HWY_ATTR {
    return hn::Sub(at(addresses.low, lane), hn::Mul(hn::Iota(tag, lane - first), all(size)));
  };
  uint32_t atFirst =
      lanesOf([&](unsigned lane) HWY_ATTR { return hn::Eq(at(addresses.low, lane), own); });
  uint32_t inLine = lanesOf([&](unsigned lane) HWY_ATTR { return hn::Eq(startOf(lane), own); });
  places.lanes = lanes;
  places.isUniform = (lanes & ~atFirst) == 0;
  places.followers = places.isUniform ? 0 : lanes & lanes << 1;
  places.repeaters = 0;
  if (places.isUniform || (lanes & ~inLine) == 0)
    return;
  std::array<uint32_t, rowLanes + 1> starts{};
  for (unsigned lane = 0; lane < rowLanes; lane += width)
    hn::StoreU(startOf(lane), tag, &starts[lane + 1]);
  places.repeaters =
      places.followers & lanesOf([&](unsigned lane) HWY_ATTR {
        return hn::Eq(hn::Add(startOf(lane), all(size)), hn::LoadU(tag, &starts[lane]));
      });
  places.followers &= lanesOf(
      [&](unsigned lane) HWY_ATTR { return hn::Eq(startOf(lane), hn::LoadU(tag, &starts[lane])); });
}

uint32_t lastAtEachPlace(const Places &places, unsigned flipped) {
  std::array<Words, rowLanes / width> highest;
  highest.fill(all(0));
  for (unsigned other : Lanes(places.lanes)) {
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < rowLanes; lane += width) {
      Words &rank = highest[lane / width];
      rank = hn::IfThenElse(hn::Eq(at(places.offsets, lane), all(places.offsets[other])),
                            hn::Max(rank, all(other ^ flipped)), rank);
    }
  }
  return places.lanes & lanesOf([&](unsigned lane) HWY_ATTR {
           return hn::Eq(highest[lane / width], hn::Xor(hn::Iota(tag, lane), all(flipped)));
         });
}

void splitIntoWords(const std::byte *bytes, uint32_t size, Row *words) {
  const auto *from = reinterpret_cast<const uint32_t *>(bytes);
  // A single lane would be loaded as a word, which these bytes need not be.
  for (unsigned lane = 0; width > 1 && (size == 8 || size == 16) && lane < rowLanes;
       lane += width) {
    Words a, b, c, d;
    if (size == 8) {
      hn::LoadInterleaved2(tag, from + 2 * lane, a, b);
    } else {
      hn::LoadInterleaved4(tag, from + 4 * lane, a, b, c, d);
      hn::Store(c, tag, &words[2][lane]);
      hn::Store(d, tag, &words[3][lane]);
    }
    hn::Store(a, tag, &words[0][lane]);
    hn::Store(b, tag, &words[1][lane]);
  }
  if (size == 1)
    splitUnits<uint8_t>(bytes, 1, words);
  else if (size == 2)
    splitUnits<uint16_t>(bytes, 2, words);
  else if (size == 4)
    splitUnits<uint32_t>(bytes, 4, words);
  else if (width == 1 || size > 16)
    splitUnits<uint32_t>(bytes, size, words);
}

void joinWords(const Row *words, uint32_t size, LaneBytes &bytes) {
  auto *to = reinterpret_cast<uint32_t *>(bytes.data());
  for (unsigned lane = 0; size == 8 && lane < rowLanes; lane += width)
    hn::StoreInterleaved2(at(words[0], lane), at(words[1], lane), tag, to + 2 * lane);
  for (unsigned lane = 0; size == 16 && lane < rowLanes; lane += width)
    hn::StoreInterleaved4(at(words[0], lane), at(words[1], lane), at(words[2], lane),
                          at(words[3], lane), tag, to + 4 * lane);
  if (size == 1)
    joinUnits<uint8_t>(words, 1, bytes.data());
  else if (size == 2)
    joinUnits<uint16_t>(words, 2, bytes.data());
  else if (size == 4)
    bytes.rows[0] = words[0];
  else if (size > 16)
    joinUnits<uint32_t>(words, size, bytes.data());
}

} // namespace tilecheck::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck::emulator {
namespace {

/// Calls `copy(lane, bytes)` for parts that make up all places.
template <typename Copy>
void copyParts(const Places &places, uint32_t stride, Copy copy) {
  // A copy of a known size is one instruction, and any other is a call.
  constexpr int fewStretches = 4;
  auto copyLanes = [&](auto size) {
    for (unsigned lane : Lanes(places.lanes))
      copy(lane, size);
  };
  if (stride == places.size && places.followers != 0 &&
      std::popcount(places.lanes & ~places.followers) <= fewStretches) {
    for (unsigned lane : places.stretches())
      copy(lane, places.bytesFrom(lane));
    return;
  }
  switch (places.size) {
  case 1: return copyLanes(std::integral_constant<size_t, 1>());
  case 2: return copyLanes(std::integral_constant<size_t, 2>());
  case 4: return copyLanes(std::integral_constant<size_t, 4>());
  case 8: return copyLanes(std::integral_constant<size_t, 8>());
  case 16: return copyLanes(std::integral_constant<size_t, 16>());
  default: return copyLanes(places.size);
  }
}

} // namespace

void Places::findLanes(const Addresses &addresses, uint32_t candidates, uint32_t before,
                       uint32_t after, uint32_t alignment) {
  TILECHECK_DISPATCH(findLanes)(*this, addresses, candidates, before, after, alignment);
}

uint32_t Places::lastAtEachPlace(unsigned flipped) const {
  return std::has_single_bit(lanes & ~followers)
             ? lanes
             : TILECHECK_DISPATCH(lastAtEachPlace)(*this, flipped);
}

void Places::load(std::byte *bytes, uint32_t stride) const {
  copyParts(*this, stride, [=, this, memory = origin.bytes](unsigned lane, auto count) {
    std::memcpy(bytes + lane * stride, memory + offsets[lane], count);
  });
}

void Places::store(const std::byte *bytes) const {
  copyParts(*this, size,
            [=, this, memory = origin.bytes, stride = size](unsigned lane, auto count) {
              std::memcpy(memory + offsets[lane], bytes + lane * stride, count);
            });
}

void splitIntoWords(const std::byte *bytes, uint32_t size, Row *words) {
  TILECHECK_DISPATCH(splitIntoWords)(bytes, size, words);
}

void joinWords(const Row *words, uint32_t size, LaneBytes &bytes) {
  TILECHECK_DISPATCH(joinWords)(words, size, bytes);
}

} // namespace tilecheck::emulator
#endif
