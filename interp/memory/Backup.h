// What buffers held before a run, so that the run can be made again.
#pragma once

#include "case/Launch.h"

#include <atomic>
#include <mutex>

namespace tilecheck {

/// It takes memory only for the pages that are saved, and little for those that repeat one byte.
class Backup {
public:
  explicit Backup(std::vector<Buffer> &buffers);
  ~Backup();

  /// Keeps nothing of a buffer that the next run fills again without looking at it.
  void leaveOut(uint32_t buffer) { firstPages[buffer] = leftOut; }

  /// Call it before these bytes first change. Several threads may.
  void save(uint32_t buffer, uint64_t offset, size_t size) {
    size_t first = firstPages[buffer];
    for (size_t page = offset / pageBytes; first != leftOut && page * pageBytes < offset + size;
         ++page)
      if (states[first + page].load(std::memory_order_acquire) != State::Saved)
        savePage(buffer, page);
  }

  void restore();

private:
  static constexpr size_t pageBytes = 16 << 10, leftOut = ~size_t{0};

  enum class State : uint8_t { Untouched, BeingSaved, Saved };
  struct Piece {
    std::span<uint8_t> place;
    /// Null if every byte was `filler`.
    uint8_t *copy;
    uint8_t filler;
  };

  void savePage(uint32_t buffer, size_t page);
  void keep(std::span<uint8_t> place);

  std::vector<Buffer> &buffers;
  /// For each buffer, an index into `states`.
  std::vector<size_t> firstPages;
  std::vector<std::atomic<State>> states;

  /// Guards the rest.
  std::mutex mutex;
  std::vector<Piece> pieces;
  std::vector<Bytes> chunks;
  size_t leftInChunk = 0;
};

} // namespace tilecheck
