#include "emulator/ptx/TensorMap.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {

std::string_view TensorMap::findFlaw() const {
  constexpr uint32_t chunkBytes = 16, longestSide = 256, mostPixels = 1024;
  if (rank() > maxRank || element > Element::PaddedFp4 || swizzle > 3 ||
      (isIm2col != 0 && rank() < 3))
    return "that is not one";
  uint64_t rowBits = uint64_t{box[0]} * (element == Element::PaddedFp4 ? 8 : elementBits());
  auto isOdd = [](uint64_t bytes) { return bytes % chunkBytes != 0; };
  if (isOdd(base) || rowBits % (8 * chunkBytes) != 0 ||
      llvm::any_of(std::span(strides).first(rank() - 1), isOdd))
    return "whose address, strides or row of the box are no multiples of 16 bytes";
  if (llvm::any_of(std::span(box).first(isIm2col != 0 ? 1 : rank()),
                   [](uint32_t size) { return size - 1 >= longestSide; }))
    return "whose box has a size outside 1 to 256";
  if (isIm2col != 0 && box[1] - 1 >= mostPixels)
    return "whose box has a number of pixels outside 1 to 1024";
  if (llvm::is_contained(std::span(sizes).first(rank()), 0U))
    return "whose tensor has a size of 0";
  if (swizzle != 0 && rowBits > 8 * swizzleBytes())
    return "whose box has longer rows than its swizzle";
  if (element == Element::PaddedFp4 && box[0] != 128)
    return "of padded fp4 whose box has no rows of 128 numbers";
  return {};
}

} // namespace tilecheck::emulator::ptx
