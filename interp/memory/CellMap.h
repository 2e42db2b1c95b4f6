// One record for each granule of a buffer, in which neighbours that are alike share their memory.
#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemAlloc.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>

namespace tilecheck {

/// A *piece* is a range of granules with equal cells. Going through a piece costs one step for each
/// group of granules, and memory is taken only for the pages that are written.
template <typename Cell>
class CellMap {
public:
  explicit CellMap(size_t granules) : granules(granules) {}

  Cell operator[](size_t index) const {
    const Group *group = findGroup(index);
    return !group ? Cell() : group->cells ? (*group->cells)[index % groupCells] : group->common;
  }

  /// The end of the piece that starts at `begin`, and goes no further than `end`.
  size_t endOfPiece(size_t begin, size_t end) const {
    Cell cell = (*this)[begin];
    for (size_t at = begin + 1; at < end;) {
      const Group *group = findGroup(at);
      if (!(group && group->cells ? (*group->cells)[at % groupCells] == cell
                                  : (group ? group->common : Cell()) == cell))
        return at;
      at = !group ? next(at, pageCells) : group->cells ? at + 1 : next(at, groupCells);
    }
    return end;
  }

  /// Calls `visit(first, last, cell)` for each piece, which it may fill, until that gives false.
  template <typename Visit>
  bool allPieces(size_t begin, size_t end, Visit visit) const {
    for (size_t last = 0; begin < end; begin = last) {
      last = endOfPiece(begin, end);
      if (!visit(begin, last, (*this)[begin]))
        return false;
    }
    return true;
  }

  void fill(size_t begin, size_t end, const Cell &cell) {
    for (size_t last = 0; begin < end; begin = last) {
      last = std::min(end, next(begin, groupCells));
      Group &group = groupAt(begin);
      if (last - begin == groupCells) {
        splitGroups -= group.cells != nullptr;
        group = {cell};
      } else if (group.cells || !(group.common == cell)) {
        std::fill_n(&split(group)[begin % groupCells], last - begin, cell);
      }
    }
  }

  /// Calls `visit(first, last, cell)` for the pieces of the pages in use, in order.
  template <typename Visit>
  void forEachPiece(Visit visit) const {
    for (size_t number : llvm::make_first_range(pages))
      allPieces(number * pageCells, std::min(granules, (number + 1) * pageCells),
                [&](size_t first, size_t last, const Cell &cell) {
                  visit(first, last, cell);
                  return true;
                });
  }

  /// Calls `change(cell)` once for each record.
  template <typename Change>
  void update(Change change) {
    for (Page &page : llvm::make_second_range(pages))
      for (Group &group : page)
        group.cells ? void(std::ranges::for_each(*group.cells, change)) : change(group.common);
  }

  size_t recordCount() const { return pages.size() * pageGroups + splitGroups * groupCells; }

private:
  static constexpr size_t groupCells = 32, pageGroups = 64, pageCells = groupCells * pageGroups;
  using Cells = std::array<Cell, groupCells>;
  struct Group {
    /// That of all its granules, unless it has `cells`.
    Cell common;
    std::unique_ptr<Cells> cells;
  };
  using Page = std::array<Group, pageGroups>;

  static size_t next(size_t index, size_t multiple) { return (index / multiple + 1) * multiple; }

  const Group *findGroup(size_t index) const {
    const Page *page = table ? table.get()[index / pageCells] : nullptr;
    return page ? &(*page)[index / groupCells % pageGroups] : nullptr;
  }

  Group &groupAt(size_t index) {
    if (!table)
      table.reset(
          static_cast<Page **>(llvm::safe_calloc(granules / pageCells + 1, sizeof(Page *))));
    Page *&page = table.get()[index / pageCells];
    if (!page)
      page = &pages[index / pageCells];
    return (*page)[index / groupCells % pageGroups];
  }

  Cells &split(Group &group) {
    if (!group.cells) {
      group.cells = std::make_unique<Cells>();
      group.cells->fill(group.common);
      ++splitGroups;
    }
    return *group.cells;
  }

  size_t granules;
  std::map<size_t, Page> pages;
  /// Into `pages`. For a buffer of many gigabytes, it takes memory only where it is touched.
  std::unique_ptr<Page *, llvm::FreeDeleter> table;
  size_t splitGroups = 0;
};

} // namespace tilecheck
