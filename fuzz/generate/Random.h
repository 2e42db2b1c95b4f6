// Random choices that are the same on every machine, which the standard distributions are not.
#pragma once

#include "support/Assert.h"

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <utility>

namespace tilecheck::generate {

/// C++ leaves the order of a call's arguments open, so no expression may draw twice.
class Random {
public:
  /// Each `stream` of a seed is independent of the others.
  explicit Random(uint64_t seed, uint32_t stream = 0) : engine(seeded(seed, stream)) {}

  uint64_t bits() { return engine(); }
  /// From 0 to `count` - 1.
  uint64_t below(uint64_t count) { return engine() % count; }
  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(below(static_cast<uint64_t>(high - low) + 1));
  }
  bool percent(unsigned chance) { return below(100) < chance; }

  template <typename T>
  T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  /// `choices` must not be empty.
  template <typename List>
  auto pick(const List &choices) {
    TILECHECK_ASSERT(std::size(choices) > 0);
    return choices[below(std::size(choices))];
  }
  /// Each choice has a `weight`, and not all may be zero.
  template <typename List>
  auto pickWeighted(const List &choices) {
    uint64_t total = 0;
    for (const auto &choice : choices)
      total += choice.weight;
    TILECHECK_ASSERT(total > 0);
    uint64_t drawn = below(total);
    auto choice = choices.begin();
    for (; drawn >= choice->weight; ++choice)
      drawn -= choice->weight;
    return *choice;
  }
  template <typename List>
  void shuffle(List &list) {
    for (size_t count = list.size(); count > 1; --count)
      std::swap(list[count - 1], list[below(count)]);
  }

private:
  static std::mt19937_64 seeded(uint64_t seed, uint32_t stream) {
    std::seed_seq words{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32), stream};
    return std::mt19937_64(words);
  }

  std::mt19937_64 engine;
};

} // namespace tilecheck::generate
