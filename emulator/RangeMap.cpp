#include "emulator/RangeMap.h"

namespace tilecheck::emulator {

void RangeMap::turnTo(uint64_t number) {
  auto [known, isNew] = directory.try_emplace(number, used);
  currentNumber = number;
  current = known->second;
  if (!isNew)
    return;
  if (used++ == pages.size())
    pages.emplace_back();
  pages[current].granules.assign(1, 0);
  pages[current].shift = pageBits;
  ++granuleCount;
}

void RangeMap::refine(Page &page, unsigned shift) {
  size_t count = page.granules.size();
  size_t parts = size_t{1} << (page.shift - shift);
  page.granules.resize_for_overwrite(count * parts);
  granuleCount += count * (parts - 1);
  while (count-- > 0)
    std::fill_n(&page.granules[count * parts], parts, uint32_t{page.granules[count]});
  page.shift = shift;
}

} // namespace tilecheck::emulator
