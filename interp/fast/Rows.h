// Bare rows of lanes, as the fast paths of reductions and scans cut them up.
#pragma once

#include "interp/engine/Frame.h"
#include "interp/engine/RowCode.h"
#include "interp/plan/Opcode.h"
#include "support/Vectors.h"

#include <cstring>

namespace tilecheck {

/// The operands of a reduction or a scan: `outer` sequences of `length` blocks of `inner` lanes.
struct Blocks {
  Blocks(const Frame &frame, const Instruction &instruction) {
    const Shape &shape = frame.operandType(instruction, 0).shape;
    unsigned axis = instruction.get<Body>().axis;
    for (size_t d = 0; d < shape.size(); ++d)
      (d < axis ? outer : d == axis ? length : inner) *= shape[d];
  }

  size_t count() const { return outer * length * inner; }

  size_t outer = 1, length = 1, inner = 1;
};

/// An operand as it is held. A reduction of a whole tile does not care how its lanes were shuffled.
inline Tile combinedOperand(Frame &frame, const Instruction &instruction, Register operand) {
  Tile tile = frame[operand].values ? frame[operand] : frame.withValues(operand);
  if (tile.shuffle && instruction.opcode == Opcode::Reduce &&
      laneCount(frame.resultType(instruction).shape) == 1 && frame.commonShuffle(instruction))
    tile.shuffle = 0;
  return tile;
}

/// Every `step`th block of `size` lanes, from block `first` on, as `count` lanes in all.
struct Cut {
  size_t size, first, step, count;

  /// The lanes in `to`, or in `from` itself if they lie side by side there.
  template <typename T>
  const T *of(const T *from, T *to) const {
    from += first * size;
    if (count == size || step == 1)
      return from;
    if (size == 1 && step == 2)
      forLanes(count, [=](size_t i) { to[i] = from[2 * i]; });
    else if (size == 1)
      for (size_t i = 0; i < count; ++i)
        to[i] = from[i * step];
    else
      vectorised([=, *this] {
        for (size_t start = 0; start < count; start += size) {
          TILECHECK_INDEPENDENT
          for (size_t i = start; i < start + size; ++i)
            to[i] = from[i + start * (step - 1)];
        }
      });
    return to;
  }
};

/// The bits of a value that is the same in every lane, as a lane holds them. Nothing if it is an
/// outer value that is not certain.
inline std::optional<uint32_t> laneOf(Frame &frame, const RowCode::Uniform &uniform) {
  Tile tile = uniform.constant ? Tile::scalar(frame.resultType(*uniform.constant).element,
                                              uniform.constant->get<ConstantBits>().lanes[0])
                               : frame[uniform.outer];
  if (!tile.values || tile.count != 1 || !tile.isCertain() || tile.exprs)
    return std::nullopt;
  return *tile.lanes<uint32_t>();
}

} // namespace tilecheck
