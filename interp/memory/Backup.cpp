#include "interp/memory/Backup.h"

namespace tilecheck {
namespace {

bool repeats(std::span<const uint8_t> bytes, uint8_t filler) {
  return bytes[0] == filler && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

} // namespace

void Backup::keep(std::span<uint8_t> place) {
  Piece &piece = pieces.emplace_back(Piece{.place = place, .filler = place[0]});
  if (!repeats(place, piece.filler))
    piece.copy.assign(place.begin(), place.end());
}

void Backup::savePage(uint32_t buffer, size_t page) {
  Buffer &whole = buffers[buffer];
  isSaved[buffer].resize(whole.bytes.size() / pageBytes + 1);
  isSaved[buffer][page] = true;
  size_t offset = page * pageBytes, size = std::min(pageBytes, whole.bytes.size() - offset);
  keep({reinterpret_cast<uint8_t *>(whole.bytes.data()) + offset, size});
  if (whole.written)
    keep({whole.written.bits + WrittenBits::sizeFor(offset), WrittenBits::sizeFor(size)});
}

void Backup::restore() {
  // A page that is as it was may be mapped for reading only.
  for (const auto &[place, copy, filler] : pieces)
    if (copy.empty() && !repeats(place, filler))
      std::ranges::fill(place, filler);
    else if (!copy.empty() && !std::ranges::equal(place, copy))
      std::ranges::copy(copy, place.begin());
}

} // namespace tilecheck
