// The order that releases and acquires with the scope of the device make. They are only noted as
// they happen, and followed once two accesses need an order, which in most launches none do.
#pragma once

#include "emulator/core/Clock.h"
#include "emulator/core/RangeMap.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <queue>
#include <vector>

namespace tilecheck::emulator {

class Handovers {
public:
  /// What one warp is known to have learnt through them so far.
  class Knowledge {
    friend Handovers;

    struct OfCluster {
      Clock clock;
      /// For each warp, how many of its acquires have been followed.
      llvm::SmallVector<uint32_t, 4> followed;
    };

    llvm::DenseMap<uint32_t, OfCluster> clusters;
    /// The links that are still to be followed, the latest first.
    std::priority_queue<uint32_t> pending;
    llvm::DenseSet<uint32_t> reached;
  };

  /// The releases that a read of one place acquires. 0 is none.
  using Sequence = uint32_t;

  /// Gives the release its number, which is never 0.
  uint32_t addRelease(uint32_t cluster, uint32_t rank, const Clock &clock);
  Sequence sequenceAt(uint64_t address, uint32_t size) {
    return heads.pieceAt(address, size).number();
  }
  /// How many of `size` bytes have the sequence of the first.
  uint32_t extentAt(uint64_t address, uint32_t size) {
    return heads.pieceAt(address, size).uniform().bytes();
  }
  /// A strong write, with the number of its release or 0. Only an atomic `continues` the sequence.
  void write(uint64_t address, uint32_t size, uint32_t release, bool continues);
  void acquire(uint32_t cluster, Moment now, Sequence sequence);
  /// For an acquire whose scope is its cluster, or with `rank` its block: joins the releases from
  /// there into `clock`.
  void acquireWithin(uint32_t cluster, std::optional<uint32_t> rank, Sequence sequence,
                     Clock &clock) const;

  /// Whether `moment` of cluster `other` comes before a warp of `cluster` that has seen `clock`.
  /// It gives up after `maxLinks` releases.
  bool precedes(uint32_t other, Moment moment, uint32_t cluster, const Clock &clock,
                Knowledge &knowledge, uint64_t maxLinks) const;

  void clear() {
    if (spent != 0)
      *this = {};
  }
  bool hasAcquires() const { return !acquires.empty(); }
  uint64_t bytes() const { return spent; }

private:
  struct Release {
    uint32_t cluster = 0;
    uint32_t rank = 0;
    Clock clock;
  };
  struct Link {
    uint32_t release = 0;
    Sequence rest = 0;

    bool operator==(const Link &) const = default;
  };
  struct Acquire {
    uint32_t time = 0;
    Sequence sequence = 0;
  };

  void learn(uint32_t cluster, const Clock &clock, Knowledge &knowledge) const;

  std::vector<Release> releases{1};
  std::vector<Link> links{1};
  RangeMap heads;
  /// By cluster and warp, in the order of their times.
  llvm::DenseMap<uint32_t, std::vector<std::vector<Acquire>>> acquires;
  uint64_t spent = 0;
};

} // namespace tilecheck::emulator
