#include "emulator/rows/Lookup.h"

#define HWY_TARGET_INCLUDE "emulator/rows/Lookup.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilecheck::emulator::HWY_NAMESPACE {

Row lookUp(std::span<const uint32_t> table, const Row &indices) {
  Row entries;
#if HWY_TARGET == HWY_AVX3
  // A permutation of each part of the table is quicker than a gather.
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<uint32_t> tag;
  constexpr uint32_t width = hn::MaxLanes(tag);
  for (unsigned lane = 0; lane < warpSize; lane += width) {
    auto wanted = hn::Load(tag, &indices[lane]);
    auto within = hn::IndicesFromVec(tag, hn::And(wanted, hn::Set(tag, width - 1)));
    auto found = hn::Zero(tag);
    for (uint32_t start = 0; start < table.size(); start += width)
      found = hn::IfThenElse(hn::Lt(wanted, hn::Set(tag, start)), found,
                             hn::TableLookupLanes(hn::LoadU(tag, &table[start]), within));
    hn::Store(found, tag, &entries[lane]);
  }
#else
  for (unsigned lane = 0; lane < warpSize; ++lane)
    entries[lane] = table[indices[lane]];
#endif
  return entries;
}

} // namespace tilecheck::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck::emulator {

Row lookUp(std::span<const uint32_t> table, const Row &indices) {
  return TILECHECK_DISPATCH(lookUp)(table, indices);
}

} // namespace tilecheck::emulator
#endif
