// One instruction's way to memory, for a row of a warp's lanes. A warp of 64 takes two steps.
#pragma once

#include "emulator/core/Cluster.h"
#include "emulator/core/Garbage.h"

namespace tilecheck::emulator {

/// What an access says of its order among other threads' accesses.
struct Ordering {
  bool isStrong = false;
  bool acquires = false;
  bool releases = false;
  Scope scope = Scope::Device;
};

/// What each of some lanes wants of memory.
struct Request {
  const Addresses &addresses;
  uint32_t lanes = 0;
  uint32_t size = 0;
  /// For messages.
  std::string_view verb;
  uint32_t alignment = size;
  /// LLVM makes a narrow atomic of a strong load and a `cas` on the word around it. These lanes may
  /// take the whole of a word in which a buffer ends.
  uint32_t widenedLanes = 0;
};

class Step : protected Accessor {
public:
  Step(Block &block, Warp &warp, uint32_t instruction, uint32_t active, unsigned firstLane = 0)
      : Accessor(warp.clock), device(block.device), cluster(block.cluster),
        instructionIndex(instruction), active(active), block(block), warp(warp),
        firstLane(firstLane) {}

  Lanes lanes() const { return Lanes(active); }
  /// Goes on with another row. An access that has begun takes that in too.
  void moveTo(uint32_t lanes, unsigned first) {
    active = lanes;
    firstLane = first;
  }
  /// For an instruction that reads other lanes: those that take no part give garbage.
  template <typename Values>
  Values fromAllLanes(Values values) const {
    for (unsigned lane : Lanes(~active))
      values[lane] = garbageAt(lane);
    return values;
  }

  /// Checks the bounds and the alignment of a lane's access. `verb` is for messages.
  Result<Place> locate(Space space, uint64_t address, uint64_t size, uint32_t alignment,
                       unsigned lane, std::string_view verb);
  /// The same for many lanes. Calls `use` with the places in each allocation or variable.
  template <typename Use>
  Status locateEach(Request request, Use use) {
    for (Places places; request.lanes != 0;) {
      TILECHECK_TRY(locateFirst(request, places));
      request.lanes &= ~places.lanes;
      TILECHECK_TRY(use(places));
    }
    return {};
  }
  /// The lanes whose compare-and-swap would change nothing past the end of its buffer.
  template <typename Values>
  uint32_t lanesThatKeepRest(const Request &request, const Values &expected,
                             const Values &values) const {
    uint32_t keeping = 0;
    for (unsigned lane : lanes())
      if (size_t owned =
              bytesOfLastWord(request.addresses.space, request.addresses[lane], request.size);
          owned != 0 && static_cast<uint32_t>(expected[lane] ^ values[lane]) >> 8 * owned == 0)
        keeping |= laneBits[lane];
    return keeping;
  }
  /// Before a write. It moves `place` if its buffer was not expected to be written.
  Status makeWritable(Place &place);

  /// Says what the `touch`es that follow do. It fills in who makes `next`, and when. Asynchronous
  /// work gives the moment of its end.
  [[gnu::always_inline]] void beginAccess(Access next, std::optional<Moment> end = std::nullopt) {
    next.isAsynchronous = end.has_value();
    access = next;
    access.rank = block.rank;
    access.warp = warp.number;
    access.cluster = cluster.number;
    access.instruction = instructionIndex;
    access.end = end.value_or(warp.now());
    serial = ++device.accesses;
    if (!Access::reads(next.kind))
      ++warp.writeCounts[access.instruction];
  }
  /// For an access to a barrier in memory, which needs no release.
  void beginControlAccess(Access::Kind kind) {
    beginAccess({kind, Proxy::Any});
    access.end = warp.now(Agent::Control);
  }
  /// For an access that others can know of only once the warp has waited for `end`.
  void endAccessAt(Moment end) { access.end = end; }
  /// The accesses that follow come after all that `known` has seen. It must last.
  void orderAfter(const Clock &known) { clock = &known; }
  /// Checks for races, before the access is made. `written` is as for `AccessHistory::touch`.
  Status touch(const Place &place, uint32_t size, const std::byte *written = nullptr);
  Status touch(const Places &places, const std::byte *written = nullptr);
  Status touch(const Place &origin, std::span<const AccessHistory::Stretch> stretches);
  /// `touch`, and the write itself. The lanes must have different places.
  Status store(Place place, std::span<const std::byte> written);
  Status store(Places &places, const std::byte *written);
  /// Of several lanes at one place, the highest wins, and only its bytes count for races.
  Status storeUpwards(Places &places, const std::byte *written);
  /// What a strong load or an atomic does.
  enum class Strength : uint8_t { Load, Atomic, AtomicWithoutResult };
  /// `touch`, with its acquires and releases.
  Status touchStrongly(const Places &places, Ordering ordering, Strength strength);
  /// In place of that and of the update, for an atomic of a cluster that runs by itself.
  Status defer(const Places &places, Ordering ordering, const Update &update,
               const LaneBytes &values);
  /// After each lane has touched `size` bytes: checks for races between the lanes.
  Status orderLanes(const Addresses &addresses, uint32_t size);
  /// After a strong write.
  void release(const Place &place, uint32_t size, Ordering ordering, bool isAtomic);
  void fence(Ordering ordering);
  struct Effect {
    bool hasResult = false;
    bool overwrites = false;
    bool mayBePlain = false;
  };
  /// After a strong access by all lanes: notes its strength, and whom it may contend with.
  void noteStrongAccess(const Addresses &addresses, Ordering ordering, Effect effect);
  /// After a read that suits waiting for another block.
  void notePoll(const Addresses &addresses);
  /// After a plain store by all lanes.
  void noteStore(const Addresses &addresses);

  /// Of a place, such as "byte 4 of shared memory".
  std::string nameOf(uint64_t address) const;
  /// `deed` goes on from "warp 3 of block (0, 0, 0)". `other` is the index of an instruction.
  Failure fault(Fault kind, std::string_view deed,
                std::optional<uint32_t> other = std::nullopt) const;
  Failure unsupported(std::string_view what) const;
  /// Of a cluster that was to run by itself. No user sees it, since the launch then starts again.
  static Failure meetsOtherBlock() { return inconclusive("", "the blocks may meet"); }

  Device &device;
  Cluster &cluster;
  const uint32_t instructionIndex;
  /// The lanes that have come here and pass the guard. There may be none.
  uint32_t active;

private:
  /// The allocation or variable that an address lies in or has strayed from, at its first byte.
  struct Region {
    Place start;
    uint64_t size = 0;
    /// Of the address.
    int64_t offset = 0;
    /// Empty in global memory.
    std::string_view name;

    bool holds(uint64_t bytes) const {
      return static_cast<uint64_t>(offset) < size && bytes <= size - offset;
    }
  };

  /// If `address` is of a word in which a buffer ends, how many bytes of it the buffer has. Else 0.
  size_t bytesOfLastWord(Space space, uint64_t address, uint64_t size) const;
  Region regionOf(Space space, uint64_t address, unsigned lane) const;
  Failure describe(const Region &region, uint64_t address, uint64_t size, uint32_t alignment,
                   unsigned lane, std::string_view verb) const;
  /// The first lane of `request`, and the others that lie rightly in its region.
  Status locateFirst(const Request &request, Places &places) const;
  /// After a strong read: sees what those who released `place` had seen.
  void acquire(const Place &place, uint32_t size, Ordering ordering);
  bool hasAcquired(uint32_t other, Moment moment, Search search) override;
  bool isSourceRace(const Access &earlier, uint64_t address) override;
  void beginTouch(const Place &place);
  Failure describe(const Conflict &conflict, Space space) const;

  Block &block;
  Warp &warp;
  /// Of the row within the warp.
  unsigned firstLane;
  /// The number of the release that its lanes share, or 0.
  uint32_t ownRelease = 0;
};

} // namespace tilecheck::emulator
