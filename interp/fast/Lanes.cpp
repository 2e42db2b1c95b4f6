#include "interp/fast/Lanes.h"

#include "interp/arguments/ViewCheck.h"
#include "interp/tile/Rearrange.h"
#include "support/Vectors.h"

#include <cstring>
#include <numeric>

namespace tilecheck {
namespace {

/// For a pointer that was made of an integer or chosen lane by lane, that of its first lane.
std::optional<uint32_t> bufferOf(Frame &frame, const Instruction &access) {
  const Tile &pointer = frame[access.operands[0]];
  if (pointer.origin != Tile::anyBuffer)
    return pointer.origin;
  int64_t window =
      Memory::windowOf(pointer.affine ? pointer.affine.as<Affine>()->base : pointer.integer(0));
  std::optional<uint32_t> found;
  frame.machine.forEachBuffer(frame.machine.executable.factsOf(access).roots, [&](uint32_t buffer) {
    if (buffer == window)
      found = buffer;
  });
  return found;
}

} // namespace

Lanes::Lanes(Frame &frame, const Instruction &instruction, uint32_t buffer)
    : shape(frame.operandType(instruction, 0).shape), varying(allDimensions(shape)),
      count(laneCount(shape)), memory(frame.machine.memory), buffer(buffer),
      type(std::max(accessType(frame.machine.plan, instruction), Scalar::I8)),
      mayLeaveOut(!writesMemory(instruction.opcode) && !frame.machine.claimsIn(buffer) &&
                  !frame.machine.tracks(buffer)),
      space(count * sizeof(Stretch)) {}

std::optional<Lanes> Lanes::of(Frame &frame, const Instruction &instruction) {
  const Tile &pointer = frame[instruction.operands[0]];
  const auto *access = std::get_if<AccessMode>(&instruction.attribute);
  std::optional<uint32_t> buffer = bufferOf(frame, instruction);
  if (!buffer || pointer.ranges || pointer.shuffle || (access && access->isAtomic))
    return std::nullopt;
  Lanes lanes(frame, instruction, *buffer);
  if (std::optional<size_t> index = maskIndexOf(instruction);
      index && !lanes.takeMask(frame.withValues(instruction.operands[*index])))
    return std::nullopt;
  std::optional<Affine> form =
      lanes.shape.size() <= Affine::maxRank ? Affine::of(pointer) : std::nullopt;
  if (form ? !lanes.follow(*form) : !lanes.follow(frame.dense(instruction.operands[0])))
    return std::nullopt;
  if (const ViewCheck *views = frame.machine.views.get())
    views->check(frame, instruction, lanes.footprint(), lanes.varying);
  return lanes;
}

template <typename Visit>
void Lanes::forEachActive(size_t begin, size_t end, Visit visit) const {
  // The bytes of a mask's lane are all ones or all zeros.
  auto next = [&](size_t from, int byte) -> size_t {
    const auto *lanes = mask.as<const int32_t>();
    const void *found = std::memchr(lanes + from, byte, (end - from) * sizeof(int32_t));
    return found ? static_cast<const int32_t *>(found) - lanes : end;
  };
  if (!mask)
    return visit(begin, end - begin);
  for (size_t first = next(begin, 0xff); first < end;) {
    size_t last = next(first, 0);
    visit(first, last - first);
    first = next(last, 0xff);
  }
}

Taints Lanes::activeTaints(const Tile &tile) const {
  Taints all = 0;
  if (tile.taints)
    forEachActive(0, count, [&](size_t first, size_t length) {
      all |= vectorised([=, taints = tile.taints.as<Taints>() + first] {
        return std::accumulate(taints, taints + length, Taints{0}, std::bit_or<Taints>());
      });
    });
  return all;
}

bool Lanes::areAscending() const {
  uint64_t end = 0;
  return llvm::all_of(footprint().stretches, [&](const Stretch &stretch) {
    return stretch.stride > 0 &&
           std::exchange(end, stretch.offsetOf(stretch.length - 1) + 1) <= stretch.offset;
  });
}

bool Lanes::takeMask(const Tile &tile) {
  if (tile.ranges || tile.shuffle || tile.anyTaints())
    return false;
  if (tile.count > 1 || !tile.integer(0))
    mask = expand(tile, shape).values;
  return true;
}

void Lanes::add(uint64_t address, uint64_t stride, size_t lane, size_t length) {
  space.as<Stretch>()[stretchCount++] = {
      address - Memory::baseOf(buffer), static_cast<int64_t>(length > 1 ? stride : size),
      static_cast<uint32_t>(lane), static_cast<uint32_t>(length)};
}

[[gnu::flatten]] bool Lanes::follow(const Affine &form) {
  // Most tiles lie in their buffer as a whole, and then no stretch needs checking.
  auto [lowest, highest] = form.extremes(shape);
  bool isInBounds = true;
  bool isInside = holds(lowest) && holds(highest) &&
                  llvm::none_of(form.strides, [&](int64_t stride) { return stride & (size - 1); });
  size_t done = 0;
  auto followRun = [&](int64_t address, size_t lanes, int64_t stride) {
    forEachActive(done, done + lanes, [&](size_t first, size_t length) {
      uint64_t start = address + (first - done) * stride;
      add(start, stride, first, length);
      isInBounds &= isInside || (holds(start) && holds(start + (length - 1) * stride) &&
                                 (length == 1 || !(stride & (size - 1))));
    });
    done += lanes;
  };
  if (shape.empty() || (shape.size() == 1 && form.strides[0])) {
    followRun(form.base, count, form.strides[0]);
    return isInBounds;
  }
  View view{form.base, {}};
  for (size_t d = 0; d < shape.size(); ++d) {
    bool isLeftOut = mayLeaveOut && !mask && !form.strides[d];
    view.axes.push_back({isLeftOut ? 1 : shape[d], form.strides[d]});
    varying &= ~(Dimensions{isLeftOut} << d);
  }
  count = view.count();
  view.forEachRun(followRun);
  return isInBounds;
}

bool Lanes::follow(const Tile &pointer) {
  const auto *addresses = pointer.lanes<uint64_t>();
  uint64_t base = Memory::baseOf(buffer), bytes = memory.buffer(buffer).bytes.size();
  bool isInBounds = true;
  Stretch *next = space.as<Stretch>();
  forEachActive(0, count, [&, size = size](size_t first, size_t length) {
    isInBounds &= bytes >= size && allLanes(length, [=](size_t i) {
                    uint64_t offset = addresses[first + i] - base;
                    return (offset <= bytes - size) & !(offset & (size - 1));
                  });
    for (size_t end = first + length, last = first; first < end; first = last) {
      for (++last; last < end && addresses[last] == addresses[last - 1] + size;)
        ++last;
      *next++ = {addresses[first] - base, static_cast<int64_t>(size), static_cast<uint32_t>(first),
                 static_cast<uint32_t>(last - first)};
    }
  });
  stretchCount = next - space.as<Stretch>();
  return isInBounds && !activeTaints(pointer);
}

} // namespace tilecheck
