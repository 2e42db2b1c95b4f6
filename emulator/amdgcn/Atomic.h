// The operations of the atomics.
#pragma once

#include "emulator/core/DeferredUpdates.h"

#include "llvm/ADT/StringRef.h"

namespace tilecheck::emulator::amdgcn {

struct Atomic final : Update {
  using Rule = uint64_t (*)(uint64_t old, uint64_t value);

  /// From the end of a mnemonic, such as `umax_x2`, or `max_u64` in LDS. Null if it is not known.
  static const Atomic *find(llvm::StringRef name);

  Atomic(uint32_t bytes, Rule rule, bool commutes = true, bool overwrites = false)
      : bytes(bytes), rule(rule), commutes(commutes), overwrites(overwrites) {}

  /// From the lowest lane. With `expected`, a lane leaves any other value as it is.
  Change update(const Places &places, const std::byte *values, const std::byte *expected,
                LaneBytes &olds) const;
  void apply(const Places &places, const std::byte *values) const override {
    LaneBytes olds;
    update(places, values, nullptr, olds);
  }

  uint32_t bytes;
  Rule rule;
  /// Whether many updates give the same in any order.
  bool commutes;
  bool overwrites;
};

} // namespace tilecheck::emulator::amdgcn
