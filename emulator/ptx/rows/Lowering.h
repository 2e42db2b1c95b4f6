// Makes row code of an operation. What the host has an instruction for becomes a loop of that, and
// all else goes through `compute`, which defines both.
#pragma once

#include "emulator/ptx/rows/RowCode.h"

#include <unordered_map>

namespace tilecheck::emulator::ptx {

/// A lane of a register, as a `T`. A `bool` is a predicate.
template <typename T>
T readLane(const Row &low, const Row &high, unsigned lane) {
  if constexpr (std::is_same_v<T, bool>)
    return hasLane(low[lane], lane);
  else if constexpr (sizeof(T) == sizeof(uint64_t))
    return std::bit_cast<T>(uint64_t{high[lane]} << 32 | low[lane]);
  else
    return std::bit_cast<T>(low[lane]);
}

/// The loop that sets each lane to `Rule()` of its sources. The rule's types say how registers are
/// read and written.
template <typename Rule, typename = decltype(+Rule())>
struct LoopOf;

template <typename Rule, typename Value, typename... Sources>
struct LoopOf<Rule, Value (*)(Sources...)> {
  template <size_t... positions>
  static void apply(const RowOp &op, Registers registers, std::index_sequence<positions...>) {
    const std::array lows{&registers.low(op.sources[positions])...};
    const std::array highs{&registers.high(op.sources[positions])...};
    auto valueIn = [&](unsigned lane) {
      return Rule()(readLane<Sources>(*lows[positions], *highs[positions], lane)...);
    };
    Row &low = registers.low(op.result);
    Row &high = registers.high(op.result);
    if constexpr (std::is_same_v<Value, bool>)
      low.fill(lanesWhere(valueIn));
    else if constexpr (sizeof(Value) == sizeof(uint64_t))
      forEachLane([&](unsigned lane) {
        auto bits = std::bit_cast<uint64_t>(valueIn(lane));
        low[lane] = bits;
        high[lane] = bits >> 32;
      });
    else
      forEachLane([&](unsigned lane) { low[lane] = std::bit_cast<uint32_t>(valueIn(lane)); });
  }

  static void run(const RowOp &op, Row *rows) {
    inVectors([&op, rows] {
      apply(op, {rows, op.registerCount}, std::index_sequence_for<Sources...>());
    });
  }
};

class Lowering {
public:
  /// The index of a register.
  using Value = uint32_t;

  Lowering(RowCode &code, std::span<const uint8_t> widths);
  void add(const Operation &next);

  /// Gives a temporary the result of `loop`.
  Value emit(RowOp::Loop loop, std::array<Value, 3> sources = {});
  /// For a `loop` that sets no register.
  void emitEffect(RowOp::Loop loop);
  template <typename Rule>
  Value apply(Rule, Value a, Value b = 0, Value c = 0) {
    return emit(LoopOf<Rule>::run, {a, b, c});
  }
  Value constant(uint64_t bits);
  /// A source of the operation, or zero past the last. A narrow one is extended to 32 bits.
  Value source(size_t position);
  /// `width` bits of a word from `offset` on, extended.
  Value field(Value word, unsigned offset, unsigned width, bool isSigned);
  /// 32 bits, extended to 64.
  Value widen(Value word, bool isSigned);

  /// Sets its result as `compute` or the estimates do.
  static void computeInGeneral(const RowOp &op, Row *rows);

  const Operation *operation = nullptr;

private:
  Value read(const Operand &operand);
  Value copy(Value value, unsigned width);
  Value choose(Value predicate, Value yes, Value no, unsigned width);
  void write(Value value);

  RowCode &code;
  std::span<const uint8_t> widths;
  Value nextTemporary = 0;
  /// What the last loop gives, if that can set the destination in its place.
  std::optional<Value> lastResult;
  std::unordered_map<uint64_t, Value> constants;
};

// These give the result of the operation, or nothing if they have no loop for it. The bits above
// its type's width mean nothing.
std::optional<Lowering::Value> lowerOnIntegers(Lowering &lowering);
std::optional<Lowering::Value> lowerOnFloats(Lowering &lowering);

} // namespace tilecheck::emulator::ptx
