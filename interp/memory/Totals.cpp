#include "interp/memory/Totals.h"

#include "interp/memory/SparseBits.h"
#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

bool areAll(const double *numbers, size_t count, double wanted) {
  auto isWanted = [=](size_t index) {
    return std::bit_cast<uint64_t>(numbers[index]) == std::bit_cast<uint64_t>(wanted);
  };
  return isWanted(count - 1) && (count == 1 || allLanes(count, isWanted));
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

void Totals::read(uint64_t begin, uint64_t end, Scalar type, const SumPlanes &to,
                  size_t lane) const {
  forEachWord(begin, end, [&](uint64_t number, uint64_t mask) {
    const Block *block = findBlock(number);
    auto isWanted = [&](size_t index) {
      return (block->used & mask) >> index & 1 && block->types[index] == type;
    };
    size_t stop = blockSize - std::countl_zero(mask);
    for (size_t first = std::countr_zero(mask), last = 0; block && first < stop; first = last + 1) {
      for (last = first; last < stop && isWanted(last);)
        ++last;
      for (size_t index = 0; first < last && index < to.size(); ++index) {
        const Field &field = block->fields[index];
        double *target = to[index] + lane + (number * blockSize + first - begin);
        if (last - first == 1)
          *target = field.at(first);
        else if (field.each)
          std::copy_n(&(*field.each)[first], last - first, target);
        else
          forLanes(last - first, [=, common = field.common](size_t i) { target[i] = common; });
      }
    }
  });
}

void Totals::write(uint64_t begin, uint64_t end, Scalar type, const SumPlanes &from, size_t lane) {
  forEachWord(begin, end, [&](uint64_t number, uint64_t mask) {
    std::unique_ptr<Block> &block = blocks[number];
    if (!block)
      block = std::make_unique<Block>();
    size_t first = std::countr_zero(mask), count = blockSize - std::countl_zero(mask) - first;
    for (size_t index = 0; index < from.size(); ++index) {
      Field &field = block->fields[index];
      const double *source = from[index] + lane + (number * blockSize + first - begin);
      if (!field.each) {
        field.common = block->used & ~mask ? field.common : *source;
        if (areAll(source, count, field.common))
          continue;
        field.each = std::make_unique<std::array<double, blockSize>>();
        field.each->fill(field.common);
      }
      if (count == 1)
        (*field.each)[first] = *source;
      else
        std::copy_n(source, count, &(*field.each)[first]);
    }
    block->used |= mask;
    std::fill_n(&block->types[first], count, type);
    std::fill_n(&block->shifts[first], count, 0);
  });
}

} // namespace tilecheck
