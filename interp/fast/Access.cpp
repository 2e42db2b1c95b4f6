// Loads, stores and atomics whose places are certain, a stretch of lanes at a time.
#include "interp/arguments/ViewCheck.h"
#include "interp/engine/LazyRanges.h"
#include "interp/fast/FastPath.h"
#include "interp/memory/Journal.h"
#include "interp/ops/Ordering.h"
#include "interp/ops/Targets.h"
#include "interp/ops/Unwritten.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Affine.h"
#include "interp/tile/Packing.h"
#include "interp/tile/Rearrange.h"
#include "support/Vectors.h"

namespace tilecheck {
namespace {

/// Taints that a store keeps without a word.
constexpr Taints quietTaints = taint::open | taint::address;

class Lanes {
public:
  /// Nothing unless every active lane has one certain place, in bounds and with no shadow.
  static std::optional<Lanes> of(Frame &frame, const Instruction &instruction, size_t maskIndex) {
    const Tile &pointer = frame[instruction.operands[0]];
    const auto *access = std::get_if<AccessMode>(&instruction.attribute);
    if (pointer.origin == Tile::anyBuffer ||
        (frame.machine.shadow && frame.machine.tracks(pointer.origin)) || pointer.ranges ||
        pointer.shuffle || (access && access->isAtomic))
      return std::nullopt;
    Lanes lanes(frame, instruction);
    if (maskIndex < instruction.operands.size() && !lanes.takeMask(instruction.operands[maskIndex]))
      return std::nullopt;
    std::optional<Affine> form =
        lanes.shape.size() <= Affine::maxRank ? Affine::of(pointer) : std::nullopt;
    if (form ? !lanes.follow(*form) : !lanes.follow(frame.dense(instruction.operands[0])))
      return std::nullopt;
    if (const ViewCheck *views = frame.machine.views.get())
      views->check(frame, instruction, lanes.footprint(), lanes.varying);
    return lanes;
  }

  Footprint footprint() const { return {buffer, type, {space.as<Stretch>(), stretchCount}}; }

  /// Calls `visit(first, length)` for each run of active lanes from `begin` to `end`.
  template <typename Visit>
  void forEachActive(size_t begin, size_t end, Visit visit) const {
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

  /// The taints of the active lanes of a dense tile.
  Taints activeTaints(const Tile &tile) const {
    Taints all = 0;
    if (tile.taints)
      forEachActive(0, count, [&](size_t first, size_t length) {
        all |= vectorised([=, taints = tile.taints.as<Taints>() + first] {
          return std::accumulate(taints, taints + length, Taints{0}, std::bit_or<Taints>());
        });
      });
    return all;
  }

  const Shape &shape;
  /// The lanes that are walked over. A load leaves out dimensions along which nothing changes.
  Dimensions varying;
  size_t count;
  /// Dense. Missing if every lane is active.
  Storage mask;

private:
  Lanes(Frame &frame, const Instruction &instruction)
      : shape(frame.operandType(instruction, 0).shape), varying(allDimensions(shape)),
        count(laneCount(shape)), frame(frame), buffer(frame[instruction.operands[0]].origin),
        type(std::max(accessType(frame.machine.plan, instruction), Scalar::I8)),
        mayLeaveOut(instruction.opcode == Opcode::Load && !frame.machine.journals(buffer) &&
                    !frame.machine.tracks(buffer)),
        space(count * sizeof(Stretch)) {}

  bool takeMask(Register value) {
    const Tile &tile = frame.withValues(value);
    if (tile.ranges || tile.shuffle || tile.anyTaints())
      return false;
    if (tile.count > 1 || !tile.integer(0))
      mask = expand(tile, shape).values;
    return true;
  }

  bool holds(uint64_t address) const {
    return frame.machine.memory.holds(buffer, static_cast<int64_t>(address), size);
  }

  void add(uint64_t address, uint64_t stride, size_t lane, size_t length) {
    space.as<Stretch>()[stretchCount++] = {
        address - Memory::baseOf(buffer), static_cast<int64_t>(length > 1 ? stride : size),
        static_cast<uint32_t>(lane), static_cast<uint32_t>(length)};
  }

  bool follow(const Affine &form) {
    View view{form.base, {}};
    for (size_t d = 0; d < shape.size(); ++d) {
      bool isLeftOut = mayLeaveOut && !mask && !form.strides[d];
      view.axes.push_back({isLeftOut ? 1 : shape[d], form.strides[d]});
      varying &= ~(Dimensions{isLeftOut} << d);
    }
    count = view.count();
    // Most tiles lie in their buffer as a whole, and then no stretch needs checking.
    auto [lowest, highest] = form.extremes(shape);
    bool isInBounds = true;
    bool isInside =
        holds(lowest) && holds(highest) &&
        llvm::none_of(form.strides, [&](int64_t stride) { return stride & (size - 1); });
    size_t done = 0;
    view.forEachRun([&](int64_t address, size_t lanes, int64_t stride) {
      forEachActive(done, done + lanes, [&](size_t first, size_t length) {
        uint64_t start = address + (first - done) * stride;
        add(start, stride, first, length);
        isInBounds &= isInside || (holds(start) && holds(start + (length - 1) * stride) &&
                                   (length == 1 || !(stride & (size - 1))));
      });
      done += lanes;
    });
    return isInBounds;
  }

  bool follow(const Tile &pointer) {
    const auto *addresses = pointer.lanes<uint64_t>();
    bool isInBounds = true;
    forEachActive(0, count, [&](size_t first, size_t length) {
      for (size_t end = first + length, last = first; first < end; first = last) {
        for (++last; last < end && addresses[last] == addresses[last - 1] + size;)
          ++last;
        add(addresses[first], size, first, last - first);
        isInBounds &= holds(addresses[first]) && holds(addresses[last - 1]);
      }
    });
    return isInBounds && !activeTaints(pointer);
  }

  Frame &frame;
  uint32_t buffer;
  Scalar type;
  uint64_t size = byteWidth(type);
  bool mayLeaveOut;
  Storage space;
  size_t stretchCount = 0;
};

/// Enters the access in the history, if it belongs there. False if the handler has to, which can go
/// over the same lanes again. `stored` is as for `History::enterQuietly`.
bool track(Frame &frame, const Instruction &instruction, const Lanes &lanes,
           const std::byte *stored = nullptr) {
  Footprint footprint = lanes.footprint();
  if (!frame.machine.tracks(footprint.buffer))
    return true;
  Touch touch = beginAccess(frame, instruction, lanes.count);
  if (touch.isAtomic) {
    touch.kind = instruction.get<AtomicKind>();
    if (frame.machine.memory.mayBePolled(footprint.buffer))
      return false;
  }
  if (!frame.machine.history->enterQuietly(footprint, touch, stored))
    return false;
  commitAccess(frame, touch, lanes.count);
  return true;
}

/// The lanes of `tile` as memory holds them.
Storage packed(const Tile &tile) {
  if (byteWidth(tile.type) >= 4)
    return tile.values;
  Storage bytes(tile.count * byteWidth(tile.type));
  packLanes(tile, 0, tile.count, bytes.as<std::byte>());
  return bytes;
}

bool load(Frame &frame, const Instruction &instruction) {
  constexpr size_t maskIndex = 1, otherIndex = 2;
  std::optional<Lanes> lanes = Lanes::of(frame, instruction, maskIndex);
  bool hasOther = instruction.operands.size() > otherIndex;
  if (!lanes || (lanes->mask && hasOther && !frame[instruction.operands[otherIndex]].isCertain()) ||
      !track(frame, instruction, *lanes))
    return false;
  Machine &machine = frame.machine;
  size_t count = lanes->count;
  Footprint footprint = lanes->footprint();
  if (machine.journals(footprint.buffer))
    machine.journal->addLoad(footprint, frame.program,
                             count < frame.threadCount() &&
                                 machine.executable.factsOf(instruction).isResultSpread);

  Tile result = Tile::uninitialized(frame.resultType(instruction).element, lanes->varying, count);
  size_t size = byteWidth(result.type);
  Storage bytes = size >= 4 ? result.values : Storage(count * size);
  if (lanes->mask && hasOther) {
    packLanes(frame.dense(instruction.operands[otherIndex]), 0, count, bytes.as<std::byte>());
  } else if (lanes->mask) {
    std::memset(bytes.as<std::byte>(), 0, count * size);
    result.taints = Storage(count * sizeof(Taints));
    if (allLanes(count,
                 [taints = result.taints.as<Taints>(), mask = lanes->mask.as<int32_t>()](size_t i) {
                   taints[i] = mask[i] ? 0 : taint::maskedOff;
                   return mask[i];
                 }))
      result.taints = {};
  }
  footprint.load(machine.memory, bytes.as<std::byte>());
  if (size < 4)
    unpackLanes(bytes.as<std::byte>(), result, 0, count);
  taintUnwritten(frame, instruction, footprint, result);
  frame.setResult(instruction, std::move(result));
  return true;
}

/// Enters a store in the journal with its ranges and taints. `value` has its dense lanes.
void journalRanges(Frame &frame, const Instruction &instruction, const Lanes &lanes,
                   const Tile &value) {
  Journal &journal = *frame.machine.journal;
  Journal::Author author{frame.program, instruction.site};
  const Tile &whole = frame.asHeld(instruction.operands[1]);
  std::optional<Bounds> bounds;
  if (!whole.ranges && !whole.lazy)
    bounds = {value.values, value.values};
  else if (canBeLazy(value.type))
    bounds = LaneSpace::dense(lanes.shape).boundsOf(whole);

  auto pack = [&](const Storage &end) {
    return packed({.type = value.type, .count = value.count, .values = end});
  };
  if (bounds && !lanes.activeTaints(value)) {
    Storage low = pack(bounds->low), high = bounds->arePoints() ? low : pack(bounds->high);
    journal.addStore(lanes.footprint(), author, low.as<std::byte>(), high.as<std::byte>());
    return;
  }
  Tile tile = frame.dense(instruction.operands[1]);
  journal.addStore(lanes.footprint(), author, [&](size_t lane) { return heldAt(tile, lane); });
}

/// The values and taints of what is written, if none of it needs a word.
std::optional<Tile> writtenBy(Frame &frame, const Instruction &instruction, const Lanes &lanes) {
  Register source = instruction.operands[1];
  Tile tile = frame.asHeld(source).values ? frame.asHeld(source) : frame.withValues(source);
  if (tile.shuffle)
    return std::nullopt;
  tile.ranges = tile.exprs = {};
  tile.lazy = nullptr;
  tile = expand(tile, lanes.shape);
  return lanes.activeTaints(tile) & ~quietTaints ? std::nullopt : std::optional(std::move(tile));
}

bool store(Frame &frame, const Instruction &instruction) {
  Machine &machine = frame.machine;
  std::optional<Lanes> lanes = Lanes::of(frame, instruction, 2);
  std::optional<Tile> value = lanes ? writtenBy(frame, instruction, *lanes) : std::nullopt;
  if (!value || (machine.journal && machine.journal->isFull()))
    return false;
  if (machine.journal && machine.journal->purpose == Purpose::Bound) {
    journalRanges(frame, instruction, *lanes, *value);
    return true;
  }
  Storage bytes = packed(*value);
  if (!track(frame, instruction, *lanes, bytes.as<std::byte>()))
    return false;
  if (machine.journal)
    machine.journal->addStore(lanes->footprint(), {frame.program, instruction.site},
                              bytes.as<std::byte>(), bytes.as<std::byte>());
  else
    lanes->footprint().store(machine.memory, bytes.as<std::byte>());
  return true;
}

bool update(Frame &frame, const Instruction &instruction) {
  Machine &machine = frame.machine;
  if (machine.executable.factsOf(instruction).isResultUsed || machine.settings.observer ||
      machine.schedule.kind != Schedule::Kind::Forward ||
      machine.plan.sites[instruction.site].ordering.scope == Ordering::Scope::Cta ||
      (machine.journal && (machine.journal->purpose != Purpose::Run || machine.journal->isFull())))
    return false;
  std::optional<Lanes> lanes = Lanes::of(frame, instruction, 2);
  std::optional<Tile> value = lanes ? writtenBy(frame, instruction, *lanes) : std::nullopt;
  if (!value || hasUnwritten(machine.memory, lanes->footprint()) ||
      !track(frame, instruction, *lanes))
    return false;
  Storage bytes = packed(*value);
  AtomicKind kind = instruction.get<AtomicKind>();
  if (machine.journal)
    machine.journal->addUpdate(lanes->footprint(), kind, bytes.as<std::byte>());
  else
    lanes->footprint().update(machine.memory, kind, bytes.as<std::byte>());
  frame.setResult(instruction, Tile::scalar(value->type, 0));
  return true;
}

} // namespace

FastPath fastAccess(const Plan &, const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::Load: return load;
  case Opcode::Store: return store;
  case Opcode::AtomicRMW: return update;
  default: return nullptr;
  }
}

} // namespace tilecheck
