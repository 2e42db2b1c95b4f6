// A block's tensor memory: 128 lanes of 512 columns, which are allocated by the column.
#pragma once

#include "emulator/core/AccessHistory.h"

#include <string>

namespace tilecheck::emulator::ptx {

struct Cell {
  uint32_t lane = 0;
  uint32_t column = 0;

  static Cell at(uint32_t address) { return {address >> 16, address & 0xffff}; }
  Cell operator+(Cell other) const { return {lane + other.lane, column + other.column}; }
  std::string name() const;
};

/// A warp can reach one quarter of the lanes. Each quarter is kept column by column, so that a
/// column of it is a row of registers.
class TensorMemory {
public:
  static constexpr uint32_t laneCount = 128;
  static constexpr uint32_t columnCount = 512;
  static constexpr uint32_t columnsPerUnit = 32;
  static constexpr uint32_t bytes = laneCount * columnCount * sizeof(uint32_t);

  struct Allocation {
    uint32_t first = 0;
    uint32_t count = 0;
    /// Who has made it.
    uint32_t warp = 0;
    uint32_t instruction = 0;
  };

  TensorMemory(uint32_t rank, Comparison comparison)
      : rank(rank), history(AccessHistory::Memory::Tensor, comparison) {}

  void reset();
  /// Fills in the first column. Says whether there is room.
  bool allocate(Allocation &allocation);
  /// Says whether just these columns were allocated.
  bool free(uint32_t first, uint32_t count);
  bool isAllocated(uint32_t first, uint32_t count) const;
  const Allocation *anyAllocation() const {
    return allocations.empty() ? nullptr : allocations.data();
  }

  /// Of a cell that is allocated. The next column lies one `Row` further.
  Place placeOf(Cell cell);
  static Cell cellAt(uint32_t offset);
  std::span<const Row> contents() const { return columns; }

  /// Whether the block may still allocate.
  bool hasPermit = true;
  /// How often the block has come to allocate or free together with its peer.
  uint32_t pairedRequests = 0;

private:
  uint32_t rank;
  /// Empty until the first allocation.
  std::vector<Row> columns;
  AccessHistory history;
  llvm::SmallVector<Allocation, 2> allocations;
};

} // namespace tilecheck::emulator::ptx
