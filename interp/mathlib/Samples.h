// The few points at which a piecewise monotone function takes its extremes over a box of operands.
#pragma once

#include "interp/range/Interval.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <array>

namespace tilecheck {

inline constexpr size_t maxArity = 4;

/// `x` with its ends moved outwards to numbers of `type`.
Interval roundedOutwards(const Interval &x, Scalar type);

/// `withFlushed` for an f32 result. One that rounds up to the smallest normal number may be flushed
/// as well.
Interval withFlushedResult(const Interval &x);

/// The ends of `x`; both zeros and the `breaks`, where they lie inside; and a NaN of each sign if
/// `x` may be one. A function that is monotone or NaN between these has its extremes at them.
llvm::SmallVector<double, 8> samplesOf(const Interval &x, llvm::ArrayRef<double> breaks = {});

/// Calls `visit` with a pointer to each way of choosing one value from each list.
template <typename T, typename Visit>
void forEachCorner(llvm::ArrayRef<llvm::SmallVector<T, 8>> lists, Visit visit) {
  std::array<size_t, maxArity> places{};
  std::array<T, maxArity> corner{};
  for (size_t axis = 0; axis < lists.size();) {
    for (size_t i = 0; i < lists.size(); ++i) {
      if (lists[i].empty())
        return;
      corner[i] = lists[i][places[i]];
    }
    visit(corner.data());
    for (axis = 0; axis < lists.size() && ++places[axis] == lists[axis].size(); ++axis)
      places[axis] = 0;
  }
}

/// `x` and every number of `type` that lies within `distance` of it.
Interval widenedBy(const Interval &x, double distance, Scalar type);

/// What an approximation that is at most `ulps` from the correctly rounded value may give. `value`
/// is the host's: a long double for f64, else a double. An exact zero stays one, and a value that
/// is far out of the type's range gives just zero or infinity.
template <typename Wide>
Interval approximationsOf(Wide value, Scalar type, int ulps);

} // namespace tilecheck
