// What buffers held before a run, so that the run can be made again.
#pragma once

#include "case/Launch.h"

#include <span>

namespace tilecheck {

/// It takes memory only for the pages that are saved, and little for those that repeat one byte.
class Backup {
public:
  explicit Backup(std::vector<Buffer> &buffers) : buffers(buffers), isSaved(buffers.size()) {}

  /// Call it before these bytes first change.
  void save(uint32_t buffer, uint64_t offset, size_t size) {
    std::vector<bool> &saved = isSaved[buffer];
    for (size_t page = offset / pageBytes; page * pageBytes < offset + size; ++page)
      if (saved.empty() || !saved[page])
        savePage(buffer, page);
  }
  void restore();

private:
  static constexpr size_t pageBytes = 16 << 10;

  struct Piece {
    std::span<uint8_t> place;
    /// Empty if every byte was `filler`.
    std::vector<uint8_t> copy;
    uint8_t filler;
  };

  void savePage(uint32_t buffer, size_t page);
  void keep(std::span<uint8_t> place);

  std::vector<Buffer> &buffers;
  /// For each buffer and page.
  std::vector<std::vector<bool>> isSaved;
  std::vector<Piece> pieces;
};

} // namespace tilecheck
