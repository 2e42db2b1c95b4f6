// Who has touched each byte of a memory, so that races show under any schedule.
#pragma once

#include "emulator/core/Access.h"
#include "emulator/core/Claims.h"
#include "emulator/core/Places.h"
#include "emulator/core/RangeMap.h"

#include <optional>

namespace tilecheck::emulator {

struct Conflict {
  /// What is missing between the two accesses. A failed claim has no earlier access.
  enum class Lack : uint8_t {
    Order,
    AsyncFence,
    TensorMapRelease,
    TensorMapAcquire,
    Coherence,
    Claim
  };

  Access earlier;
  uint64_t address = 0;
  Lack lack = Lack::Order;
};

/// The warp that makes an access, and what it knows.
class Accessor {
public:
  /// A chain of releases and acquires is mostly short, but to learn that there is none can take
  /// long.
  enum class Search : uint8_t { Short, Full };

  explicit Accessor(const Clock &clock) : clock(&clock) {}
  virtual ~Accessor() = default;

  /// Whether it knows of `moment` through what its own cluster's clocks show.
  bool hasSeen(uint32_t cluster, Moment moment) const {
    return moment.time == 0 || (cluster == access.cluster && clock->hasSeen(moment));
  }
  /// The same, through the releases and acquires of the whole device.
  virtual bool hasAcquired(uint32_t cluster, Moment moment, Search search) = 0;
  /// Whether a race with `earlier` at this byte of global memory is the source kernel's own.
  virtual bool isSourceRace(const Access &earlier, uint64_t address) = 0;

  Access access;
  /// Differs for each access of a launch, and is never 0.
  uint64_t serial = 0;
  /// The warp's, unless a unit that works in order makes the access for it.
  const Clock *clock;
};

/// Writing the value that a byte has races with nothing. This says where that is looked for.
enum class Comparison : uint8_t {
  /// A write that comes after all that its bytes have seen counts as changing them. So ranges stay
  /// whole, but a later access may seem to race where it does not.
  OfUnorderedWrites,
  OfAllWrites,
};

class AccessHistory {
public:
  enum class Memory : uint8_t { Shared, Tensor, Global };

  /// With `claims` it is for one cluster at a time, which claims the bytes that it touches.
  AccessHistory(Memory memory, Comparison comparison, Claims *claims = nullptr);

  /// Forgets all accesses.
  void reset();

  /// Notes an access to `size` bytes, before it is made. `written` has the new bytes of a write, if
  /// they are known.
  std::optional<Conflict> touch(Accessor &accessor, const Place &place, uint64_t size,
                                const std::byte *written);
  /// The same for many lanes. Those of a write have different places.
  std::optional<Conflict> touch(Accessor &accessor, const Places &places, const std::byte *written);
  /// The same for parts of what lies at `origin`, which are read.
  struct Stretch {
    uint32_t offset = 0;
    uint32_t size = 0;
  };
  std::optional<Conflict> touch(Accessor &accessor, const Place &origin,
                                std::span<const Stretch> stretches);

private:
  /// The accesses that a later one could race with. All its writes wrote the same value. Bytes with
  /// the same past share one.
  struct Past {
    /// Its part of `accesses`.
    uint32_t first = 0;
    uint32_t count = 0;
    Claims::Right right = Claims::Right::None;

    /// The rest is about the access with this serial.
    uint64_t serial = 0;
    /// What it has made of this past: in general, and if it leaves the value as it is.
    std::array<uint32_t, 2> successors{};
    /// The first of those, if it is all that there is to do for further bytes.
    uint32_t sureSuccessor = 0;
    /// Whether it comes after all that it has to.
    bool isInOrder = false;
    bool comparesValues = false;
    /// Whether it has passed only as a race of the source, which each byte must be too.
    bool isContested = false;
  };
  using Accesses = std::span<const Access>;

  Accesses accessesOf(const Past &past) const { return {accesses.data() + past.first, past.count}; }
  bool isInOrder(Accessor &accessor, Accesses past) const;
  std::optional<Conflict> findRace(Accessor &accessor, Past &past, uint64_t address) const;
  std::optional<Conflict> findStaleRead(Accessor &accessor, Past &past, uint64_t address) const;
  std::optional<Conflict> findSecondUpdate(Accessor &accessor, Past &past, uint64_t address) const;
  std::optional<Conflict> findMissingFence(Accessor &accessor, Accesses past,
                                           uint64_t address) const;
  std::optional<Conflict> findConflict(Accessor &accessor, Past &past, uint64_t address,
                                       bool repeatsValue) const;
  void extend(const Accessor &accessor, const Past &past, bool repeatsValue);
  std::optional<Conflict> advance(Accessor &accessor, RangeMap::Piece &piece, const Place &place,
                                  const std::byte *written);
  size_t followKnown(std::span<uint32_t> granules, uint64_t serial) const;
  /// `stretchOf` gives the offset, the size and the written bytes of each of `stretches`.
  template <typename Stretches, typename StretchOf>
  std::optional<Conflict> touchEach(Accessor &accessor, const Place &origin, Stretches stretches,
                                    StretchOf stretchOf);
  void collectGarbage();

  Memory memory;
  Comparison comparison;
  Claims *claims;
  /// For each byte, an index into `distinct`. 0 is the past of one that nothing has touched.
  RangeMap pasts;
  std::vector<Past> distinct;
  llvm::SmallVector<Access, 0> accesses;
  size_t collectAt = 0;
  /// The past of the bytes that an access has overwritten, and the serial of that access.
  uint32_t overwritten = 0;
  uint64_t overwriter = 0;
};

} // namespace tilecheck::emulator
