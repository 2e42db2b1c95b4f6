#include "interp/memory/Backup.h"

#include "llvm/ADT/ScopeExit.h"

#include <algorithm>
#include <cstring>
#include <thread>

namespace tilecheck {
namespace {

constexpr size_t chunkBytes = 2 << 20;

/// Chunks of earlier backups, since fresh memory takes longer to map than to fill.
class SpareChunks {
public:
  Bytes take() {
    std::scoped_lock lock(mutex);
    if (chunks.empty())
      return Bytes(chunkBytes);
    Bytes last = std::move(chunks.back());
    chunks.pop_back();
    return last;
  }

  void give(Bytes chunk) {
    std::scoped_lock lock(mutex);
    if (chunks.size() < mostChunks)
      chunks.push_back(std::move(chunk));
  }

private:
  static constexpr size_t mostChunks = 32;
  std::mutex mutex;
  std::vector<Bytes> chunks;
} spareChunks;

bool repeats(std::span<const uint8_t> bytes, uint8_t filler) {
  return bytes[0] == filler && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

} // namespace

Backup::Backup(std::vector<Buffer> &buffers) : buffers(buffers) {
  size_t pages = 0;
  firstPages.reserve(buffers.size());
  for (const Buffer &buffer : buffers)
    firstPages.push_back(std::exchange(pages, pages + buffer.bytes.size() / pageBytes + 1));
  states = std::vector<std::atomic<State>>(pages);
}

Backup::~Backup() {
  for (Bytes &chunk : chunks)
    spareChunks.give(std::move(chunk));
}

void Backup::keep(std::span<uint8_t> place) {
  Piece piece{.place = place, .copy = nullptr, .filler = place[0]};
  bool needsCopy = !repeats(place, piece.filler);
  std::unique_lock lock(mutex);
  if (needsCopy) {
    if (leftInChunk < place.size()) {
      chunks.push_back(spareChunks.take());
      leftInChunk = chunkBytes;
    }
    piece.copy = reinterpret_cast<uint8_t *>(chunks.back().end() - leftInChunk);
    leftInChunk -= place.size();
  }
  pieces.push_back(piece);
  lock.unlock();
  if (needsCopy)
    std::copy_n(place.data(), place.size(), piece.copy);
}

void Backup::savePage(uint32_t buffer, size_t page) {
  std::atomic<State> &state = states[firstPages[buffer] + page];
  // The thread that was saving it may have run out of memory.
  for (State found = State::Untouched; !state.compare_exchange_strong(found, State::BeingSaved);
       found = State::Untouched) {
    if (found == State::Saved)
      return;
    std::this_thread::yield();
  }
  State outcome = State::Untouched;
  llvm::scope_exit publish([&] { state.store(outcome, std::memory_order_release); });
  Buffer &whole = buffers[buffer];
  size_t offset = page * pageBytes, size = std::min(pageBytes, whole.bytes.size() - offset);
  keep({reinterpret_cast<uint8_t *>(whole.bytes.data()) + offset, size});
  if (whole.written)
    keep({whole.written.bits + WrittenBits::sizeFor(offset), WrittenBits::sizeFor(size)});
  outcome = State::Saved;
}

void Backup::restore() {
  // A page that is as it was may be mapped for reading only.
  for (const auto &[place, copy, filler] : pieces)
    if (!copy && !repeats(place, filler))
      std::ranges::fill(place, filler);
    else if (copy && std::memcmp(place.data(), copy, place.size()) != 0)
      std::copy_n(copy, place.size(), place.begin());
}

} // namespace tilecheck
