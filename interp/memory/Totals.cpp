#include "interp/memory/Totals.h"

#include "interp/memory/SparseBits.h"
#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

bool areAll(const double *numbers, size_t count, double wanted) {
  uint64_t differences = std::bit_cast<uint64_t>(numbers[0]) ^ std::bit_cast<uint64_t>(wanted);
  for (size_t index = 0; count > 1 && index < count; ++index)
    differences |= std::bit_cast<uint64_t>(numbers[index]) ^ std::bit_cast<uint64_t>(wanted);
  return !differences;
}

/// Unlike a call of the library, it is inlined in vectors.
void copyFew(const double *from, size_t count, double *to) {
  TILECHECK_INDEPENDENT
  for (size_t index = 0; index < count; ++index)
    to[index] = from[index];
}

} // namespace

SumChunk::SumChunk() {
  for (auto [plane, field] : llvm::zip_equal(planes, fields))
    plane = field.data();
}

Totals::Block *Totals::findBlock(uint64_t number) const {
  auto found = blocks.find(number);
  return found == blocks.end() ? nullptr : found->second.get();
}

Totals::Block &Totals::blockAt(uint64_t number) {
  std::unique_ptr<Block> &block = blocks[number];
  if (!block)
    block = std::make_unique<Block>();
  return *block;
}

std::optional<PackedFloat> Totals::find(uint64_t granule) const {
  const Block *block = findBlock(granule / blockSize);
  size_t index = granule % blockSize;
  if (!block || !(block->used >> index & 1))
    return std::nullopt;
  Sum::Fields fields;
  for (auto [number, field] : llvm::zip_equal(fields, block->fields))
    number = field.at(index);
  return PackedFloat{Sum(fields), block->types[index], block->shifts[index]};
}

void Totals::set(uint64_t granule, const PackedFloat &total) {
  Sum::Fields fields = total.total.fields();
  SumPlanes planes;
  for (auto [plane, field] : llvm::zip_equal(planes, fields))
    plane = &field;
  write(granule, granule + 1, total.type, planes, 0);
  findBlock(granule / blockSize)->shifts[granule % blockSize] = total.shift;
}

void Totals::erase(uint64_t begin, uint64_t end) {
  forEachWord(begin, empty() ? begin : end, [&](uint64_t number, uint64_t mask) {
    if (Block *block = findBlock(number))
      block->used &= ~mask;
  });
}

size_t Totals::read(uint64_t begin, uint64_t end, Scalar type, const SumPlanes &to,
                    size_t lane) const {
  size_t found = 0;
  vectorised<Vectors::Avx512>([&] {
    forEachWord(begin, end, [&](uint64_t number, uint64_t mask) {
      const Block *block = findBlock(number);
      uint64_t wanted = block ? block->used & mask : 0;
      if (wanted && std::ranges::count(block->types, type) != blockSize)
        for (size_t index = 0; index < blockSize; ++index)
          wanted &= ~(uint64_t{block->types[index] != type} << index);
      for (; wanted; wanted &= wanted + (wanted & -wanted)) {
        size_t first = std::countr_zero(wanted), count = std::countr_one(wanted >> first);
        for (auto [field, plane] : llvm::zip(block->fields, to))
          if (double *target = plane + lane + (number * blockSize + first - begin); field.each)
            copyFew(&(*field.each)[first], count, target);
          else
            std::fill_n(target, count, field.common);
        found += count;
      }
    });
  });
  return found;
}

void Totals::Block::take(uint64_t mask, size_t count, Scalar type, const SumPlanes &from) {
  size_t first = std::countr_zero(mask);
  for (auto [field, source] : llvm::zip(fields, from)) {
    if (!field.each) {
      field.common = used & ~mask ? field.common : *source;
      if (areAll(source, count, field.common))
        continue;
      field.each = std::make_unique<std::array<double, blockSize>>();
      field.each->fill(field.common);
    }
    if (double *target = &(*field.each)[first]; target != source)
      copyFew(source, count, target);
  }
  used |= mask;
  std::fill_n(&types[first], count, type);
  std::fill_n(&shifts[first], count, 0);
}

void Totals::write(uint64_t begin, uint64_t end, Scalar type, const SumPlanes &from, size_t lane) {
  vectorised<Vectors::Avx512>([&] {
    forEachWord(begin, end, [&](uint64_t number, uint64_t mask) {
      SumPlanes piece = from;
      for (double *&plane : piece)
        plane += lane + (number * blockSize + std::countr_zero(mask) - begin);
      blockAt(number).take(mask, std::popcount(mask), type, piece);
    });
  });
}

void Totals::update(uint64_t begin, uint64_t end, Scalar type,
                    llvm::function_ref<void(const SumPlanes &, size_t, size_t)> change) {
  alignas(64) std::array<std::array<double, blockSize>, std::tuple_size_v<SumPlanes>> spelledOut;
  auto updatePiece = [&](uint64_t number, uint64_t mask, size_t count) {
    Block &block = blockAt(number);
    size_t first = std::countr_zero(mask);
    SumPlanes planes;
    for (size_t index = 0; index < planes.size(); ++index) {
      const Field &field = block.fields[index];
      planes[index] = field.each ? &(*field.each)[first] : spelledOut[index].data();
      if (!field.each)
        std::fill_n(planes[index], count, field.common);
    }
    change(planes, number * blockSize + first - begin, count);
    block.take(mask, count, type, planes);
  };
  // Scattered lanes come one by one, and get code without loops.
  if (end - begin == 1)
    return portably([&] { updatePiece(begin / blockSize, uint64_t{1} << begin % blockSize, 1); });
  vectorised<Vectors::Avx512>([&] {
    forEachWord(begin, end, [&](uint64_t number, uint64_t mask) {
      updatePiece(number, mask, std::popcount(mask));
    });
  });
}

} // namespace tilecheck
