// Which of a target's units compute a dot, and how.
#pragma once

#include "interp/ops/dot/MatrixProduct.h"
#include "interp/plan/Plan.h"
#include "support/Target.h"

#include <bit>
#include <cmath>

namespace tilecheck {

class Frame;

enum class DotUnit : uint8_t {
  /// Multiplies and adds in the result's type, fused or not, in any order.
  Scalar,
  /// Adds exact products in blocks, and truncates to about f32.
  TensorCore,
  /// The same, but keeps 13 bits below the largest addend, as Hopper does for fp8.
  Float8Core,
  /// The same for short runs of products, whose totals are added to the accumulator in f32.
  LimitedFloat8Core,
};

/// The products that a Float8Core adds at once, on Hopper and on Ada.
inline constexpr uint8_t hopperBlock = 32;
inline constexpr uint8_t adaBlock = 16;

/// How a product may be computed.
struct DotMethod {
  DotUnit unit = DotUnit::Scalar;
  /// Anything but IEEE only for f32 operands.
  DotPrecision precision = DotPrecision::IEEE;
  /// The length of a LimitedFloat8Core's runs.
  size_t run = ~size_t{0};
  /// The least and the most products that a Float8Core may add at once.
  std::array<uint8_t, 2> blocks{hopperBlock, hopperBlock};
  /// The formats in which the unit reads the two factors.
  std::array<Scalar, 2> formats{Scalar::F32, Scalar::F32};
  bool mayFlushFactors = false;

  /// A factor below this in magnitude may be read as zero. 0 if none is.
  double flushLimit(DotOperand which) const;
};

/// What decides which of a target's instructions compute a dot.
struct DotProblem {
  /// Of the three operands.
  std::array<Scalar, 3> types;
  ProductSize size;
  Accuracy accuracy;
  /// Whether it is one matrix, and the threads that hold it make up whole warp groups.
  bool fitsWarpGroups = true;
};

/// From the shapes of the left operand and the result.
ProductSize sizeOf(const Shape &a, const Shape &c);
DotMethod methodOf(const DotProblem &problem, DotHardware hardware);
/// For the Dot `instruction`.
DotMethod methodOf(const Frame &frame, const Instruction &instruction);

/// An f32 without the 13 low bits that a tensor core does not read.
inline float truncateToTF32(float value) {
  return std::isnan(value) ? value
                           : std::bit_cast<float>(std::bit_cast<uint32_t>(value) & ~0x1fffU);
}

} // namespace tilecheck
