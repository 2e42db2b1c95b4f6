#include "interp/range/Limits.h"

namespace tilecheck {

const Limits &Limits::of(Scalar type) {
  static const auto table = [] {
    std::array<Limits, static_cast<size_t>(Scalar::F64) + 1> all{};
    for (auto index = static_cast<size_t>(Scalar::F4E2M1); index < all.size(); ++index) {
      auto each = static_cast<Scalar>(index);
      const FloatFormat &format = formatOf(each);
      all[index] = {each,       format.hasInfinity,   format.precision,
                    format.max, smallestNormal(each), ulpOf(1, each)};
    }
    return all;
  }();
  return table[static_cast<size_t>(type)];
}

} // namespace tilecheck
