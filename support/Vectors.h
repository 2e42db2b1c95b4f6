// Loops that are compiled for several sets of vector instructions, and run with the host's best.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilecheck {

/// Each includes the ones before it. A loop gives the same bits with all of them, but for the
/// payloads of NaNs.
enum class Vectors : uint8_t { Portable, Avx2, Avx512 };

/// The best that the host has, or what `$TILECHECK_VECTORS` names if that is less. Tests lower it.
extern Vectors hostVectors;

#ifdef __x86_64__
#define TILECHECK_AVX2 gnu::target("avx2,fma,f16c")
#define TILECHECK_AVX512 gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma,f16c")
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
