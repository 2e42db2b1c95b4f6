#include "emulator/ptx/SharedMatrix.h"

#include "emulator/ptx/FragmentProduct.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {
namespace {

using enum SharedMatrix::Order;
using Chunk = std::array<uint8_t, 16>;

constexpr size_t maxFootprints = 1024;

/// Where a chunk lies: the row of memory, and the byte within that.
std::pair<uint32_t, uint32_t> positionOf(const SharedMatrix &matrix, unsigned firstLine,
                                         uint32_t chunk) {
  if (matrix.order == Bytes)
    return {chunk % 32, firstLine + chunk / 32 * 16};
  uint32_t line = firstLine + chunk / 8 / matrix.chunks * 8;
  uint32_t half = chunk / 8 % matrix.chunks;
  if (matrix.order == Halves)
    return {8 * half + chunk % 8, 2 * line};
  return {line + chunk % 8, 16 * half};
}

Result<Footprint> locate(const SharedMatrix &matrix, Step &step, Block &block, unsigned firstLine,
                         uint32_t chunkCount) {
  uint64_t bits = matrix.descriptor;
  auto field = [&](unsigned shift) { return static_cast<uint32_t>(bits >> shift & 0x3fff) * 16; };
  uint32_t mode = bits >> 62;
  uint32_t rowBytes = mode == 0 ? 16 : 256 >> mode;
  uint32_t patternStart = (bits >> 49 & 7) * 128;
  // The strides to the next 8 rows in memory, and to the next `rowBytes` within a row.
  uint32_t down = field(32);
  uint32_t along = field(16);
  if (matrix.order != AlongK && mode == 0)
    std::swap(down, along);

  Footprint footprint;
  for (uint32_t chunk = 0; chunk < chunkCount; ++chunk) {
    auto [y, x] = positionOf(matrix, firstLine, chunk);
    uint32_t address = field(0) + y / 8 * down + y % 8 * rowBytes + x / rowBytes * along +
                       x % rowBytes - patternStart;
    address = window::inBlock(swizzle(address, rowBytes) + patternStart, block.rank);
    Place place =
        TILECHECK_GET(step.locate(Space::Cluster, address, 16, 16, *step.lanes(), "reads"));
    footprint.chunks.push_back(place.bytes - block.shared.data());
  }
  std::vector<uint32_t> sorted = footprint.chunks;
  llvm::sort(sorted);
  auto &stretches = footprint.stretches;
  for (uint32_t chunk : sorted)
    if (stretches.empty() || stretches.back().offset + stretches.back().size < chunk)
      stretches.push_back({chunk, 16});
    else
      stretches.back().size = chunk + 16 - stretches.back().offset;
  return footprint;
}

void unpad(Chunk &chunk) {
  for (unsigned index = chunk.size(); index-- > 0;)
    chunk[index] = chunk[index / 2] >> index % 2 * 4 << 4;
}

/// From a chunk of 16 lines for each of 32 places along K.
void transposeBytes(std::span<Chunk, 32> chunks) {
  std::array<Chunk, 32> along;
  llvm::copy(chunks, along.begin());
  for (unsigned line = 0; line < 16; ++line)
    for (unsigned k = 0; k < along.size(); ++k)
      chunks[line / 8 * 16 + k / 16 * 8 + line % 8][k % 16] = along[k][line];
}

} // namespace

Status SharedMatrix::read(Step &step, Block &block, unsigned firstLine, std::span<Row> rows) const {
  std::span<Chunk> all(reinterpret_cast<Chunk *>(rows.data()), 8 * rows.size());
  std::pair<uint64_t, uint32_t> key(descriptor, rows.size() << 16 | firstLine << 8 | chunks << 2 |
                                                    static_cast<uint32_t>(order));
  auto known = block.footprints.find(key);
  if (known == block.footprints.end()) {
    if (block.footprints.size() == maxFootprints)
      block.footprints.clear();
    Footprint found = TILECHECK_GET(locate(*this, step, block, firstLine, all.size()));
    known = block.footprints.try_emplace(key, std::move(found)).first;
  }
  TILECHECK_TRY(step.touch(block.sharedMemory(), known->second.stretches));
  Chunk *to = all.data();
  for (const std::byte *shared = block.shared.data(); uint32_t offset : known->second.chunks)
    std::memcpy(to++, shared + offset, sizeof(Chunk));
  if (isPadded)
    llvm::for_each(all, unpad);
  if (order == Halves)
    transpose(rows);
  for (size_t first = 0; order == Bytes && first < all.size(); first += 32)
    transposeBytes(all.subspan(first).first<32>());
  return {};
}

void negate(std::span<Row> rows, Type type) {
  uint32_t signs = 0;
  for (unsigned end = type.width(); end <= 32; end += type.width())
    signs |= 1U << (end - 1);
  for (Row &row : rows)
    for (uint32_t &word : row)
      word ^= signs;
}

} // namespace tilecheck::emulator::ptx
