// Code that is compiled for three of Highway's targets, and runs with the host's best.
//
// A plain loop that GCC vectorises well goes through `forLanes`, `allLanes` or `vectorised`. A
// kernel in Highway's own ops has a file that includes itself once for each target:
//
//   #include "support/Vectors.h" // And all other headers of ours.
//   #define HWY_TARGET_INCLUDE "folder/This.cpp"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
//
//   HWY_BEFORE_NAMESPACE();
//   namespace tilecheck::HWY_NAMESPACE {
//   void scale(float *lanes, size_t count) { ... } // A lambda in here needs HWY_ATTR.
//   }
//   HWY_AFTER_NAMESPACE();
//
//   #if HWY_ONCE
//   void tilecheck::scale(float *lanes, size_t count) { TILECHECK_DISPATCH(scale)(lanes, count); }
//   #endif
//
// HalfFloats.cpp is a short example. The portable target has one lane. There `MulAdd` rounds twice,
// `DemoteTo` truncates to f16, `Min` and `Max` treat NaNs otherwise, and most shuffles are missing.
#pragma once

#define HWY_BASELINE_TARGETS HWY_SCALAR
#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | HWY_AVX2 | HWY_AVX3))
#define HWY_BROKEN_EMU128 1
#define HWY_DISABLE_PCLMUL_AES
// Highway's assertions would need its library, which is not linked.
#define HWY_IS_DEBUG_BUILD 0

#include <hwy/ops/set_macros-inl.h>

#include <cstddef>
#include <cstdint>

namespace tilecheck {

/// Each includes the ones before it. A loop gives the same bits with all of them, but for the
/// payloads of NaNs.
enum class Vectors : uint8_t { Portable, Avx2, Avx512 };

/// The best that the host has, or what `$TILECHECK_VECTORS` names if that is less. Tests lower it.
extern Vectors hostVectors;

/// A pointer to the host's version of `function`, which is defined in `HWY_NAMESPACE`.
#define TILECHECK_DISPATCH(function)                                                               \
  (::tilecheck::hostVectors == ::tilecheck::Vectors::Avx512 ? HWY_CHOOSE_AVX3(function)            \
   : ::tilecheck::hostVectors == ::tilecheck::Vectors::Avx2 ? HWY_CHOOSE_AVX2(function)            \
                                                            : &N_SCALAR::function)

#ifdef __x86_64__
#define TILECHECK_AVX2 gnu::target(HWY_TARGET_STR_AVX2)
#define TILECHECK_AVX512 gnu::target(HWY_TARGET_STR_AVX3)
#else
#define TILECHECK_AVX2
#define TILECHECK_AVX512
#endif

#ifdef __clang__
#define TILECHECK_INDEPENDENT
#else
#define TILECHECK_INDEPENDENT _Pragma("GCC ivdep")
#endif

// All that `work` calls is inlined, and so compiled for these instructions.
template <typename Work>
[[gnu::flatten]] auto portably(Work work) {
  return work();
}
template <typename Work>
[[TILECHECK_AVX2, gnu::flatten]] auto withAvx2(Work work) {
  return work();
}
template <typename Work>
[[TILECHECK_AVX512, gnu::flatten]] auto withAvx512(Work work) {
  return work();
}

/// Calls `work`, which should capture by value. AVX-512 pays only where arithmetic is the limit.
template <Vectors widest = Vectors::Avx2, typename Work>
auto vectorised(Work work) {
#ifdef __x86_64__
  if constexpr (widest == Vectors::Avx512)
    if (hostVectors == Vectors::Avx512)
      return withAvx512(work);
  if (hostVectors >= Vectors::Avx2)
    return withAvx2(work);
#endif
  return portably(work);
}

/// Calls `body(lane)` for each lane. No lane may depend on what another writes.
template <Vectors widest = Vectors::Avx2, typename Body>
void forLanes(size_t count, Body body) {
  vectorised<widest>([=] {
    TILECHECK_INDEPENDENT
    for (size_t lane = 0; lane < count; ++lane)
      body(lane);
  });
}

/// The same, and whether every call gave true. It does not stop early.
template <Vectors widest = Vectors::Avx2, typename Body>
bool allLanes(size_t count, Body body) {
  return vectorised<widest>([=] {
    int32_t failures = 0;
    TILECHECK_INDEPENDENT
    for (size_t lane = 0; lane < count; ++lane)
      failures |= body(lane) ? 0 : 1;
    return failures == 0;
  });
}

} // namespace tilecheck
