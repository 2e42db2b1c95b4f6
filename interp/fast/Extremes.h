// The interval rule of float minima and maxima, over the bounds of many lanes.
#pragma once

#include "interp/engine/LazyRanges.h"
#include "interp/plan/Opcode.h"
#include "interp/range/FloatRules.h"
#include "support/Vectors.h"

namespace tilecheck {

/// Nothing if some lane is a NaN.
inline std::optional<Bounds> boundExtremes(Opcode opcode, const Bounds &a, const Bounds &b,
                                           size_t count) {
  Bounds bounds = Bounds::blank(count);
  float *lo = bounds.low.as<float>(), *hi = bounds.high.as<float>();
  int32_t mixesZeros = opcode == Opcode::MinNumF || opcode == Opcode::MaxNumF;
  auto run = [&](auto choose) {
    return allLanes(count, [=, aLo = a.lo(), aHi = a.hi(), bLo = b.lo(), bHi = b.hi()](size_t i) {
      float least = choose(aLo[i], bLo[i]), most = choose(aHi[i], bHi[i]);
      // Where both may be zero, so may the result, with a sign that either has.
      bool areZero =
          (mixesZeros != 0) & (aLo[i] <= 0) & (aHi[i] >= 0) & (bLo[i] <= 0) & (bHi[i] >= 0);
      float minusZero = std::copysign(0.0F, lower(aLo[i], bLo[i]));
      float plusZero = std::copysign(0.0F, higher(aHi[i], bHi[i]));
      lo[i] = lower(least, areZero ? minusZero : least);
      hi[i] = higher(most, areZero ? plusZero : most);
      return (aLo[i] <= aHi[i]) & (bLo[i] <= bHi[i]);
    });
  };
  bool areNumbers = opcode == Opcode::MaxNumF || opcode == Opcode::MaximumF
                        ? run([](float x, float y) { return higher(x, y); })
                        : run([](float x, float y) { return lower(x, y); });
  return areNumbers ? std::optional(std::move(bounds)) : std::nullopt;
}

/// Whether some lane may keep the Expr of an operand: the other is infinite, or the two are equal.
inline bool mayFoldAway(const Bounds &a, const Bounds &b, size_t count) {
  return !allLanes(count, [aLo = a.lo(), aHi = a.hi(), bLo = b.lo(), bHi = b.hi()](size_t i) {
    return isFinite(aLo[i]) & isFinite(bLo[i]) & ((aLo[i] != bLo[i]) | (aHi[i] != bHi[i]));
  });
}

} // namespace tilecheck
