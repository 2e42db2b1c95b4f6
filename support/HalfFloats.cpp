#include "support/HalfFloats.h"

#include "support/Vectors.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tilecheck {

#ifdef __x86_64__

namespace {

constexpr size_t width = 8;

[[TILECHECK_AVX2]] bool hasNaN(__m256 values) {
  return _mm256_movemask_ps(_mm256_cmp_ps(values, values, _CMP_UNORD_Q));
}

[[TILECHECK_AVX2]] size_t widenVectors(const char *packed, float *wide, size_t count) {
  size_t done = 0;
  for (; done + width <= count; done += width) {
    __m256 values =
        _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i_u *>(packed + 2 * done)));
    if (hasNaN(values))
      break;
    _mm256_storeu_ps(wide + done, values);
  }
  return done;
}

[[TILECHECK_AVX2]] size_t roundVectors(float *values, size_t count) {
  size_t done = 0;
  for (; done + width <= count; done += width) {
    __m256 wide = _mm256_loadu_ps(values + done);
    if (hasNaN(wide))
      break;
    _mm256_storeu_ps(values + done,
                     _mm256_cvtph_ps(_mm256_cvtps_ph(wide, _MM_FROUND_TO_NEAREST_INT)));
  }
  return done;
}

} // namespace

size_t widenHalves(const char *packed, float *wide, size_t count) {
  return hostVectors >= Vectors::Avx2 ? widenVectors(packed, wide, count) : 0;
}

size_t roundToHalves(float *values, size_t count) {
  return hostVectors >= Vectors::Avx2 ? roundVectors(values, count) : 0;
}

#else

size_t widenHalves(const char *, float *, size_t) { return 0; }
size_t roundToHalves(float *, size_t) { return 0; }

#endif

} // namespace tilecheck
