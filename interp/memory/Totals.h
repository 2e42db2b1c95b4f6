// The terms of the running totals in a buffer, by granule.
#pragma once

#include "interp/range/SumPlanes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>
#include <optional>

namespace tilecheck {

/// Room for the sums of some lanes.
struct SumChunk {
  static constexpr size_t size = 256;

  SumChunk();
  SumChunk(const SumChunk &) = delete;

  std::array<std::array<double, size>, std::tuple_size_v<SumPlanes>> fields;
  SumPlanes planes;
};

/// A field that neighbouring totals have in common, as the count of their terms, is held once.
class Totals {
public:
  bool empty() const { return blocks.empty(); }

  std::optional<PackedFloat> find(uint64_t granule) const;
  void set(uint64_t granule, const PackedFloat &total);
  void erase(uint64_t begin, uint64_t end);

  // These are for plain floats of `type`, whose entries in the planes start at `lane`.

  /// Leaves the lanes alone whose granules have no such total, and gives how many have one.
  size_t read(uint64_t begin, uint64_t end, Scalar type, const SumPlanes &to, size_t lane) const;
  void write(uint64_t begin, uint64_t end, Scalar type, const SumPlanes &from, size_t lane);
  /// Calls `change(planes, lane, count)` for each piece, mostly on the totals where they lie. It
  /// must set those that do not exist yet.
  void update(uint64_t begin, uint64_t end, Scalar type,
              llvm::function_ref<void(const SumPlanes &, size_t, size_t)> change);

private:
  static constexpr size_t blockSize = 64;
  struct Field {
    double common = 0;
    std::unique_ptr<std::array<double, blockSize>> each;

    double at(size_t index) const { return each ? (*each)[index] : common; }
  };
  struct Block {
    /// A bit for each granule that has a total.
    uint64_t used = 0;
    std::array<Field, std::tuple_size_v<SumPlanes>> fields;
    std::array<Scalar, blockSize> types{};
    std::array<uint8_t, blockSize> shifts{};

    /// Gives the `count` granules of `mask` the totals in `from`, which may be those that they
    /// have.
    void take(uint64_t mask, size_t count, Scalar type, const SumPlanes &from);
  };

  Block *findBlock(uint64_t number) const;
  Block &blockAt(uint64_t number);

  llvm::DenseMap<uint64_t, std::unique_ptr<Block>> blocks;
};

} // namespace tilecheck
