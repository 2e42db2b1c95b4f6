// The operation of an atomic, a `redux` or a reducing copy, on the bits of two values.
#pragma once

#include "emulator/ptx/Operation.h"

#include <string_view>

namespace tilecheck::emulator {

class Combiner {
public:
  /// As an instruction spells them, such as `min` and `s32`. `flushes` is for subnormal f32
  /// numbers.
  static std::optional<Combiner> find(std::string_view name, std::string_view type, bool flushes);

  uint64_t operator()(uint64_t old, uint64_t value) const;
  /// Whether many updates give the same in any order.
  bool commutes() const;

private:
  enum class Kind : uint8_t { PerLane, Exchange, Increment, Decrement };

  Kind kind = Kind::PerLane;
  ptx::Operation operation;
  /// 2 for a type such as `f16x2`.
  unsigned count = 1;
};

} // namespace tilecheck::emulator
