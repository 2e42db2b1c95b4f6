#include "emulator/ptx/rows/Lookup.h"

#define HWY_TARGET_INCLUDE "emulator/ptx/rows/Lookup.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilecheck::emulator::ptx::HWY_NAMESPACE {

void lookUp(std::span<const uint32_t> tables, const Row &indices, std::span<Row> entries) {
  const uint32_t size =
      static_cast<uint32_t>(tables.size()) / static_cast<uint32_t>(entries.size());
  for (const uint32_t *table = tables.data(); Row &row : entries) {
#if HWY_TARGET == HWY_AVX3
    // A permutation of each part of the table is quicker than a gather.
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<uint32_t> tag;
    constexpr uint32_t width = hn::MaxLanes(tag);
#pragma GCC unroll 2
    for (unsigned lane = 0; lane < rowLanes; lane += width) {
      auto wanted = hn::Load(tag, &indices[lane]);
      auto from = [&](uint32_t start) HWY_ATTR {
        return decltype(wanted){
            _mm512_permutex2var_epi32(hn::LoadU(tag, table + start).raw, wanted.raw,
                                      hn::LoadU(tag, table + start + width).raw)};
      };
      auto found = from(0);
      for (uint32_t start = 2 * width; start < size; start += 2 * width)
        found = hn::IfThenElse(hn::Lt(wanted, hn::Set(tag, start)), found, from(start));
      hn::Store(found, tag, &row[lane]);
    }
#else
    for (unsigned lane = 0; lane < rowLanes; ++lane)
      row[lane] = table[indices[lane]];
#endif
    table += size;
  }
}

} // namespace tilecheck::emulator::ptx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck::emulator::ptx {

void lookUp(std::span<const uint32_t> tables, const Row &indices, std::span<Row> entries) {
  TILECHECK_DISPATCH(lookUp)(tables, indices, entries);
}

} // namespace tilecheck::emulator::ptx
#endif
