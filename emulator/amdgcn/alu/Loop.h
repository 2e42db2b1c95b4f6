// Makes a loop over a wave's lanes of the rule for one lane.
#pragma once

#include "emulator/amdgcn/Vector.h"

#include <utility>

namespace tilecheck::emulator::amdgcn {

/// A value of 64 bits takes two vectors, and any other one. A result may be in a source's place.
using Loop = void (*)(const Vector *const *sources, Vector *const *results);

/// A result with a bit of a lane mask.
template <typename T>
struct Flagged {
  T value;
  uint32_t flag;
};

namespace loop {

template <typename T>
T read(const Vector *const *vectors, size_t lane) {
  if constexpr (sizeof(T) == 8)
    return std::bit_cast<T>(uint64_t{(*vectors[1])[lane]} << 32 | (*vectors[0])[lane]);
  else
    return std::bit_cast<T>((*vectors[0])[lane]);
}

template <typename T>
void write(Vector *const *vectors, size_t lane, T value) {
  if constexpr (requires { value.flag; }) {
    write(vectors, lane, value.value);
    write(vectors + (sizeof value.value == 8 ? 2 : 1), lane, value.flag);
  } else if constexpr (sizeof(T) == 8) {
    (*vectors[0])[lane] = std::bit_cast<uint64_t>(value);
    (*vectors[1])[lane] = std::bit_cast<uint64_t>(value) >> 32;
  } else {
    (*vectors[0])[lane] = std::bit_cast<uint32_t>(value);
  }
}

template <auto function>
struct Call {
  auto operator()(auto... sources) const { return function(sources...); }
};

template <typename Rule, typename Value, typename... Sources>
constexpr Loop of(Value (*)(Sources...)) {
  return [](const Vector *const *sources, Vector *const *results) {
    inVectors([=] {
      constexpr auto starts = [] {
        std::array<size_t, sizeof...(Sources) + 1> sums{0, sizeof(Sources) / 4 ...};
        std::partial_sum(sums.begin(), sums.end(), sums.begin());
        return sums;
      }();
      [&]<size_t... i>(std::index_sequence<i...>) {
        forWave([&](unsigned lane) {
          write(results, lane,
                Rule()(
                    read<Sources>(sources + std::integral_constant<size_t, starts[i]>(), lane)...));
        });
      }(std::index_sequence_for<Sources...>());
    });
  };
}

} // namespace loop

/// Of a lambda or a function, whose values have 32 or 64 bits.
template <typename Rule>
constexpr Loop loopOf(Rule rule) {
  return loop::of<Rule>(+rule);
}
template <auto function>
constexpr Loop loopOf() {
  return loop::of<loop::Call<function>>(function);
}

} // namespace tilecheck::emulator::amdgcn
