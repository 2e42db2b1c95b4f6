#include "emulator/ptx/TensorMemory.h"

#include "emulator/core/Garbage.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {

std::string Cell::name() const {
  return concat("lane ", lane, ", column ", column, " of tensor memory");
}

void TensorMemory::reset() {
  allocations.clear();
  history.reset();
  hasPermit = true;
  pairedRequests = 0;
}

// Another block may hold the first columns, so the last are taken: code must use the address.
bool TensorMemory::allocate(Allocation &allocation) {
  auto overlaps = [&](const Allocation &other) {
    return other.first < allocation.first + allocation.count &&
           allocation.first < other.first + other.count;
  };
  for (allocation.first = columnCount - allocation.count; llvm::any_of(allocations, overlaps);
       allocation.first -= allocation.count)
    if (allocation.first == 0)
      return false;
  allocations.push_back(allocation);
  columns.resize(bytes / sizeof(Row));
  for (uint32_t lane = 0; lane < laneCount; lane += rowLanes)
    fillWithGarbage({placeOf({lane, allocation.first}).bytes, allocation.count * sizeof(Row)});
  return true;
}

bool TensorMemory::free(uint32_t first, uint32_t count) {
  auto *found = llvm::find_if(allocations, [&](const Allocation &each) {
    return each.first == first && each.count == count;
  });
  if (found == allocations.end())
    return false;
  allocations.erase(found);
  return true;
}

bool TensorMemory::isAllocated(uint32_t first, uint32_t count) const {
  return llvm::any_of(allocations, [&](const Allocation &each) {
    return each.first <= first && first + count <= each.first + each.count;
  });
}

Place TensorMemory::placeOf(Cell cell) {
  uint32_t row = cell.lane / rowLanes * columnCount + cell.column;
  uint32_t offset = row * sizeof(Row) + cell.lane % rowLanes * sizeof(uint32_t);
  return {reinterpret_cast<std::byte *>(columns.data()) + offset,
          window::tensor + window::inBlock(offset, rank), &history, Space::Tensor};
}

Cell TensorMemory::cellAt(uint32_t offset) {
  uint32_t word = offset / sizeof(uint32_t);
  uint32_t row = word / rowLanes;
  return {static_cast<uint32_t>(row / columnCount * rowLanes + word % rowLanes), row % columnCount};
}

} // namespace tilecheck::emulator::ptx
