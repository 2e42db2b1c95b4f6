#include "interp/tile/Tile.h"

#include "support/Vectors.h"

#include <cstring>
#include <numeric>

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

size_t densePosition(const Tile &tile, const Shape &shape, size_t lane) {
  size_t position = 0;
  size_t stride = 1;
  for (size_t d = shape.size(); d-- > 0; stride *= shape[d])
    if (tile.varying >> d & 1) {
      position += lane % shape[d] * stride;
      lane /= shape[d];
    }
  return position;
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

Taints Tile::anyTaints() const {
  if (!taints)
    return 0;
  return vectorised<Vectors::Avx512>([lanes = taints.as<const Taints>(), count = count] {
    return std::accumulate(lanes, lanes + count, Taints{0}, std::bit_or<Taints>());
  });
}

void Tile::setTaints(size_t lane, Taints value) {
  if (value == taintsAt(lane))
    return;
  if (!taints || taints.isShared()) {
    Storage own(count * sizeof(Taints));
    if (taints)
      std::copy_n(taints.as<Taints>(), count, own.as<Taints>());
    else
      std::fill_n(own.as<Taints>(), count, 0);
    taints = std::move(own);
  }
  taints.as<Taints>()[lane] = value;
}

void Tile::addTaints(Taints more) {
  if (!more)
    return;
  Storage own(count * sizeof(Taints));
  const Taints *old = taints ? taints.as<Taints>() : nullptr;
  forLanes<Vectors::Avx512>(
      count, [=, to = own.as<Taints>()](size_t lane) { to[lane] = old ? old[lane] | more : more; });
  taints = std::move(own);
}

void Tile::removeTaints(Taints gone) {
  Taints all = anyTaints();
  if (!(all & ~gone)) {
    taints = {};
  } else if (all & gone) {
    Storage own(count * sizeof(Taints));
    std::transform(taints.as<Taints>(), taints.as<Taints>() + count, own.as<Taints>(),
                   [gone](Taints lane) { return lane & ~gone; });
    taints = std::move(own);
  }
}

void Tile::use() {
  awaitedDot = 0;
  for (size_t lane = 0, end = anyTaints() & taint::unfinished ? count : 0; lane < end; ++lane)
    if (taintsAt(lane) & taint::unfinished)
      setTaints(lane, (taintsAt(lane) & ~taint::unfinished) | taint::poison);
}

void Tile::inheritPoisonSite(const Tile &source) {
  if (source.anyTaints() & taint::fatal)
    poisonSite = source.poisonSite;
}

} // namespace tilecheck
