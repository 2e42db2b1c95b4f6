#include "support/HalfFloats.h"

#include "support/Vectors.h"

#define HWY_TARGET_INCLUDE "support/HalfFloats.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

// Highway's own conversions know no infinity, and do not round to nearest.
size_t widenHalves(const char *, float *, size_t) { return 0; }
size_t narrowToHalves(const float *, char *, size_t) { return 0; }
size_t roundToHalves(float *, size_t) { return 0; }

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr hn::Rebind<hwy::float16_t, decltype(floats)> halves;
constexpr size_t width = hn::MaxLanes(floats);

size_t widenHalves(const char *packed, float *wide, size_t count) {
  const hn::Repartition<uint8_t, decltype(halves)> bytes;
  size_t done = 0;
  for (; done + width <= count; done += width) {
    auto raw = hn::LoadU(bytes, reinterpret_cast<const uint8_t *>(packed) + 2 * done);
    auto values = hn::PromoteTo(floats, hn::BitCast(halves, raw));
    if (!hn::AllFalse(floats, hn::IsNaN(values)))
      break;
    hn::StoreU(values, floats, wide + done);
  }
  return done;
}

size_t narrowToHalves(const float *wide, char *packed, size_t count) {
  const hn::Repartition<uint8_t, decltype(halves)> bytes;
  size_t done = 0;
  for (; done + width <= count; done += width) {
    auto values = hn::LoadU(floats, wide + done);
    if (!hn::AllFalse(floats, hn::IsNaN(values)))
      break;
    hn::StoreU(hn::BitCast(bytes, hn::DemoteTo(halves, values)), bytes,
               reinterpret_cast<uint8_t *>(packed) + 2 * done);
  }
  return done;
}

size_t roundToHalves(float *values, size_t count) {
  size_t done = 0;
  for (; done + width <= count; done += width) {
    auto wide = hn::LoadU(floats, values + done);
    if (!hn::AllFalse(floats, hn::IsNaN(wide)))
      break;
    hn::StoreU(hn::PromoteTo(floats, hn::DemoteTo(halves, wide)), floats, values + done);
  }
  return done;
}

#endif

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {

size_t widenHalves(const char *packed, float *wide, size_t count) {
  return TILECHECK_DISPATCH(widenHalves)(packed, wide, count);
}

size_t narrowToHalves(const float *wide, char *packed, size_t count) {
  return TILECHECK_DISPATCH(narrowToHalves)(wide, packed, count);
}

size_t roundToHalves(float *values, size_t count) {
  return TILECHECK_DISPATCH(roundToHalves)(values, count);
}

} // namespace tilecheck
#endif
