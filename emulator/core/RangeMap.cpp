#include "emulator/core/RangeMap.h"

namespace tilecheck::emulator {

uint32_t RangeMap::findPage(uint64_t number) {
  auto [known, isNew] = directory.try_emplace(number, used);
  if (isNew) {
    Page &page = used++ == pages.size() ? pages.emplace_back() : pages[known->second];
    page.granules.assign(1, 0);
    page.shift = pageBits;
    page.number = number;
    ++granuleCount;
  }
  return known->second;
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
