#include "interp/tile/Tile.h"

#include <algorithm>
#include <cstring>

namespace tilecheck {

static_assert(std::endian::native == std::endian::little, "lanes are copied to and from memory");

Dimensions allDimensions(const Shape &shape) {
  Dimensions all = 0;
  for (size_t d = 0; d < shape.size(); ++d)
    all |= Dimensions{shape[d] > 1} << d;
  return all;
}

size_t storedCount(const Shape &shape, Dimensions varying) {
  size_t count = 1;
  for (size_t d = 0; d < shape.size(); ++d)
    count *= varying >> d & 1 ? shape[d] : 1;
  return count;
}

Tile Tile::uninitialized(Scalar type, Dimensions varying, size_t count) {
  return {.type = type,
          .varying = varying,
          .count = static_cast<uint32_t>(count),
          .values = Storage(count * laneBytes(type))};
}

Tile Tile::uninitialized(Scalar type, const Shape &shape) {
  return uninitialized(type, allDimensions(shape), laneCount(shape));
}

Tile Tile::scalar(Scalar type, uint64_t bits) {
  Tile tile = row(type, 1);
  tile.setBits(0, bits);
  return tile;
}

uint64_t Tile::bits(size_t lane) const {
  if (!isFloat(type))
    return zeroExtend(integer(lane), bitWidth(type));
  if (type == Scalar::F64)
    return std::bit_cast<uint64_t>(lanes<double>()[lane]);
  uint64_t result = 0;
  narrowFloats(lanes<float>() + lane, &result, 1, type);
  return result;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it writes the shared values.
void Tile::setBits(size_t lane, uint64_t bits) {
  if (bitWidth(type) == 64)
    std::memcpy(lanes<std::byte>() + lane * sizeof(bits), &bits, sizeof(bits));
  else if (isFloat(type))
    widenFloats(&bits, lanes<float>() + lane, 1, type);
  else
    lanes<int32_t>()[lane] = static_cast<int32_t>(signExtend(bits, bitWidth(type)));
}

Interval Tile::unrounded(size_t lane) const {
  const auto *product = termsAt<Product>(lane);
  return product ? hull(interval(lane), product->enclosure()) : interval(lane);
}

Doubts Tile::anyDoubts() const {
  Doubts all = 0;
  for (size_t lane = 0, end = doubts ? count : 0; lane < end; ++lane)
    all |= doubts.as<Doubts>()[lane];
  return all;
}

void Tile::setDoubts(size_t lane, Doubts value) {
  if (value == doubtsAt(lane))
    return;
  if (!doubts || doubts.isShared()) {
    Storage own(count);
    if (doubts)
      std::memcpy(own.as<Doubts>(), doubts.as<Doubts>(), count);
    else
      std::memset(own.as<Doubts>(), 0, count);
    doubts = std::move(own);
  }
  doubts.as<Doubts>()[lane] = value;
}

void Tile::addDoubts(Doubts more) {
  if (!more)
    return;
  Storage own(count);
  if (doubts)
    std::transform(doubts.as<Doubts>(), doubts.as<Doubts>() + count, own.as<Doubts>(),
                   [more](Doubts lane) { return lane | more; });
  else
    std::memset(own.as<Doubts>(), more, count);
  doubts = std::move(own);
}

void Tile::removeDoubts(Doubts gone) {
  Doubts all = anyDoubts();
  if (!(all & ~gone)) {
    doubts = {};
  } else if (all & gone) {
    Storage own(count);
    std::transform(doubts.as<Doubts>(), doubts.as<Doubts>() + count, own.as<Doubts>(),
                   [gone](Doubts lane) { return lane & ~gone; });
    doubts = std::move(own);
  }
}

void Tile::use() {
  awaitedDot = 0;
  for (size_t lane = 0, end = anyDoubts() & doubt::unfinished ? count : 0; lane < end; ++lane)
    if (doubtsAt(lane) & doubt::unfinished)
      setDoubts(lane, (doubtsAt(lane) & ~doubt::unfinished) | doubt::poison);
}

void Tile::inheritPoisonSite(const Tile &source) {
  if (source.anyDoubts() & doubt::fatal)
    poisonSite = source.poisonSite;
}

} // namespace tilecheck
