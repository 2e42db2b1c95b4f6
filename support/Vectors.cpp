#include "support/Vectors.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace tilecheck {
namespace {

Vectors findVectors() {
  Vectors best = Vectors::Portable;
#ifdef __x86_64__
  __builtin_cpu_init();
  // Every processor with these has the rest of what Highway's targets use.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2"))
    best = Vectors::Avx2;
  if (best == Vectors::Avx2 && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
    best = Vectors::Avx512;
#endif
  const char *variable = std::getenv("TILECHECK_VECTORS");
  std::string_view wanted = variable ? variable : "";
  if (wanted == "portable")
    return Vectors::Portable;
  return wanted == "avx2" ? std::min(best, Vectors::Avx2) : best;
}

} // namespace

Vectors hostVectors = findVectors();

} // namespace tilecheck
