// The wide value of each element that a run has stored.
#pragma once

#include "interp/accuracy/Accuracy.h"

#include <map>

namespace tilecheck::accuracy {

class WideBuffer {
public:
  struct Cell {
    double value = 0;
    /// The group of programs that stored to it.
    uint32_t group = 0;
    bool isStored = false;
  };

  /// Null unless the element has been stored.
  const Cell *find(uint64_t index) const {
    size_t page = index / pageCells;
    const Cell *cell =
        page < pages.size() && pages[page] ? &(*pages[page])[index % pageCells] : nullptr;
    return cell && cell->isStored ? cell : nullptr;
  }
  void set(uint64_t index, double value, uint32_t group) {
    size_t page = index / pageCells;
    if (page >= pages.size())
      pages.resize(page + 1);
    if (!pages[page]) {
      pages[page] = std::make_unique<Page>();
      capacity += pageCells;
    }
    (*pages[page])[index % pageCells] = {value, group, true};
  }
  void erase(uint64_t index) {
    if (find(index))
      (*pages[index / pageCells])[index % pageCells].isStored = false;
  }
  /// Calls `visit(index, cell)` for each element that has been stored.
  template <typename Visit>
  void forEach(Visit visit) const {
    for (size_t page = 0; page < pages.size(); ++page)
      for (size_t index = 0; pages[page] && index < pageCells; ++index)
        if (const Cell &cell = (*pages[page])[index]; cell.isStored)
          visit(page * pageCells + index, cell);
  }

  /// How many cells it has room for.
  uint64_t capacity = 0;

private:
  static constexpr size_t pageCells = 128;
  using Page = std::array<Cell, pageCells>;

  std::vector<std::unique_ptr<Page>> pages;
};

/// A byte belongs to the output that has stored it last.
using WideMemory = std::map<Output, WideBuffer>;

} // namespace tilecheck::accuracy
