// One record for each granule of each buffer, allocated a page at a time on first use.
#pragma once

#include "interp/memory/Memory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemAlloc.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <memory>

namespace tilecheck {

template <typename Cell>
class CellMap {
public:
  explicit CellMap(const Memory &memory) : buffers(memory.bufferCount()) {
    for (uint32_t index = 0; index < buffers.size(); ++index) {
      buffers[index].shift = std::countr_zero(memory.granule(index));
      size_t cells = memory.buffer(index).bytes.size() >> buffers[index].shift;
      buffers[index].table.reset(
          static_cast<Page **>(llvm::safe_calloc(cells / pageCells + 1, sizeof(Page *))));
    }
  }

  Cell &operator[](Place place) {
    Pages &pages = buffers[place.buffer];
    size_t index = place.offset >> pages.shift;
    Page *&page = pages.table.get()[index / pageCells];
    if (!page) {
      page = &pages.used[index / pageCells];
      cellCount += pageCells;
    }
    return (*page)[index % pageCells];
  }

  /// The cell, or an empty one if its page was never used.
  const Cell &peek(Place place) const {
    static const Cell empty{};
    size_t index = place.offset >> buffers[place.buffer].shift;
    const Page *page = buffers[place.buffer].table.get()[index / pageCells];
    return page ? (*page)[index % pageCells] : empty;
  }

  /// Calls `visit(place, cell)` for the cells of the pages in use, in order.
  template <typename Visit>
  void forEach(uint32_t buffer, Visit visit) const {
    for (const auto &[number, page] : buffers[buffer].used)
      for (size_t cell = 0; cell < pageCells; ++cell)
        visit(Place{buffer, (number * pageCells + cell) << buffers[buffer].shift}, page[cell]);
  }

  /// Calls `change(cell)` for the cells of all pages in use.
  template <typename Change>
  void update(Change change) {
    for (Pages &buffer : buffers)
      for (auto &[number, page] : buffer.used)
        std::ranges::for_each(page, change);
  }

  size_t size() const { return cellCount; }

private:
  static constexpr size_t pageCells = 256;
  using Page = std::array<Cell, pageCells>;

  struct Pages {
    std::map<size_t, Page> used;
    /// Into `used`. For a buffer of many gigabytes, it takes memory only where it is touched.
    std::unique_ptr<Page *, llvm::FreeDeleter> table;
    int shift = 0;
  };

  std::vector<Pages> buffers;
  size_t cellCount = 0;
};

} // namespace tilecheck
