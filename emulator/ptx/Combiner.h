// The operation of an atomic, a `redux` or a reducing copy, on the bits of two values.
#pragma once

#include "emulator/core/DeferredUpdates.h"
#include "emulator/ptx/rows/RowCode.h"

#include <memory>
#include <string_view>

namespace tilecheck::emulator::ptx {

class Combiner final : public Update {
public:
  /// As an instruction spells them, such as `min` and `s32`. `flushes` is for subnormal f32
  /// numbers.
  static std::optional<Combiner> find(std::string_view name, std::string_view type, bool flushes);

  uint64_t operator()(uint64_t old, uint64_t value) const;
  /// The same for each element of `size` bytes.
  void combine(const std::byte *olds, const std::byte *values, std::byte *results,
               size_t size) const;
  /// Whether many updates give the same in any order.
  bool commutes() const;

  /// Combines each lane's part of `values` into its place, from the lowest lane, and gives what was
  /// there to `olds`. With `expected`, a lane leaves any other value as it is.
  Change update(const Places &places, const std::byte *values, LaneBytes &olds,
                const WarpRegister *expected = nullptr) const;
  void apply(const Places &places, const std::byte *values) const override {
    LaneBytes olds;
    update(places, values, olds);
  }

private:
  enum class Kind : uint8_t { PerLane, Exchange, Increment, Decrement };

  uint32_t elementBytes() const { return count * operation.type.width() / 8; }
  Change updateAtOnce(const Places &places, const std::byte *values, LaneBytes &olds) const;

  Kind kind = Kind::PerLane;
  Operation operation;
  /// 2 for a type such as `f16x2`.
  unsigned count = 1;
  /// The operation on each element of a word, if there is such code.
  std::shared_ptr<const RowCode> onWords;
};

} // namespace tilecheck::emulator::ptx
