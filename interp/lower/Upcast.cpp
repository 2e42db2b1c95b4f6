#include "interp/lower/Upcast.h"

#include "interp/lower/Lowering.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/AmdOps.h"
#include "ir/dialect/GpuOps.h"
#include "ir/dialect/Layout.h"

#include <bit>
#include <numeric>

using namespace mlir;

namespace tilecheck::lower {
namespace {

constexpr const char *misfit = "shapes or types of an upcast";

Register convert(Builder &builder, Register value, Scalar type) {
  if (builder.typeOf(value).element == type)
    return value;
  return builder.compute(Opcode::ConvertF, value, numbers(type, builder.shapeOf(value)),
                         Conversion());
}

Register bitcast(Builder &builder, Register value, Scalar type) {
  return builder.compute(Opcode::Bitcast, value, numbers(type, builder.shapeOf(value)));
}

Register withConstant(Builder &builder, Opcode opcode, Register value, uint64_t bits) {
  return builder.binary(opcode, value, builder.constantLike(value, bits));
}

/// The e2m1 numbers in the bytes of `packed`, low nibble first, as f32 of `shape`. None if `shape`
/// is not that of the bytes, doubled along `axis`.
std::optional<Register> unpack(Builder &builder, Register packed, size_t axis, const Shape &shape) {
  Shape doubled = builder.shapeOf(packed);
  if (axis >= doubled.size() || builder.typeOf(packed).element != Scalar::I8)
    return std::nullopt;
  doubled[axis] *= 2;
  if (doubled != shape)
    return std::nullopt;
  Register high = withConstant(builder, Opcode::ShrUI, packed, 4);
  Register nibbles = builder.resize(alternate(builder, packed, high, axis + 1), Scalar::I16);
  // In the lowest bits of an f16's exponent, they stand for their value times 2^-14.
  Register size =
      withConstant(builder, Opcode::ShlI, withConstant(builder, Opcode::AndI, nibbles, 7), 9);
  Register sign =
      withConstant(builder, Opcode::ShlI, withConstant(builder, Opcode::AndI, nibbles, 8), 12);
  Register small = bitcast(builder, builder.binary(Opcode::OrI, size, sign), Scalar::F16);
  return builder.reshape(withConstant(builder, Opcode::MulF, convert(builder, small, Scalar::F32),
                                      std::bit_cast<uint32_t>(0x1p14F)),
                         shape);
}

/// Repeats each lane along each axis, up to `shape`.
std::optional<Register> stretch(Builder &builder, Register value, const Shape &shape) {
  Shape own = builder.shapeOf(value);
  if (own.size() != shape.size() || 2 * own.size() > maxRank)
    return std::nullopt;
  Shape narrow, wide;
  for (auto [have, want] : llvm::zip_equal(own, shape)) {
    if (want % have != 0)
      return std::nullopt;
    narrow.insert(narrow.end(), {have, 1});
    wide.insert(wide.end(), {have, want / have});
  }
  return builder.reshape(builder.broadcast(builder.reshape(value, narrow), wide), shape);
}

/// As f32. A byte is shifted into the exponent, so that 255 is infinity unless `keepsNaN`.
Register decodeScales(Builder &builder, Register scales, bool keepsNaN) {
  if (isFloat(builder.typeOf(scales).element))
    return convert(builder, scales, Scalar::F32);
  Register exponent = builder.resize(scales, Scalar::I32, /*isSigned=*/false);
  Register bits = withConstant(builder, Opcode::ShlI, exponent, 23);
  if (keepsNaN) {
    Register isNaN =
        builder.compare(IntPredicate::EQ, exponent, builder.constantLike(exponent, 255));
    bits = builder.compute(Opcode::Select, {isNaN, builder.constantLike(bits, 0x7fc00000), bits},
                           builder.typeOf(bits));
  }
  return bitcast(builder, bits, Scalar::F32);
}

/// `axis` is set if the source holds pairs of e2m1.
Status rescale(Lowering &lowering, Operation *op, std::optional<size_t> axis, Register scales) {
  TileType type = tileTypeOf(op->getResult(0).getType());
  std::optional<Register> values = lowering[op->getOperand(0)];
  if (axis)
    values = unpack(lowering, *values, *axis, type.shape);
  std::optional<Register> factors = stretch(lowering, scales, type.shape);
  if (!values || !factors || !isFloat(type.element) || !isFloat(lowering.typeOf(*values).element) ||
      lowering.shapeOf(*values) != type.shape)
    return lowering.unsupported(op, misfit);
  Register product =
      lowering.binary(Opcode::MulF, convert(lowering, *values, Scalar::F32), *factors);
  lowering.bind(op->getResult(0), convert(lowering, product, type.element));
  return {};
}

Status lowerFp4ToFp(Lowering &lowering, ttg::Fp4ToFpOp op) {
  TileType type = tileTypeOf(op.getType());
  std::optional<Register> values =
      unpack(lowering, lowering[op.getSource()], op.getAxis(), type.shape);
  if (!values)
    return lowering.unsupported(op, misfit);
  lowering.bind(op.getResult(), convert(lowering, *values, type.element));
  return {};
}

template <typename Op>
Status lowerScaledUpcast(Lowering &lowering, Op op) {
  std::optional<size_t> axis;
  if constexpr (requires { op.getAxis(); })
    axis = op.getAxis();
  Register scales = decodeScales(lowering, lowering[op.getScale()], /*keepsNaN=*/false);
  return rescale(lowering, op, axis, scales);
}

/// The layout tells which operand of a dot this is. The scales of either have K last.
Status lowerUpcastMxfp(Lowering &lowering, amdg::UpcastMxfpOp op) {
  std::optional<ttg::Layout> layout = ttg::Layout::of(op.getSource().getType().getEncoding());
  std::optional<int64_t> operand = layout ? layout->integer("opIdx") : std::nullopt;
  Register scales = decodeScales(lowering, lowering[op.getScale()], !op.getFastMath());
  size_t rank = lowering.shapeOf(scales).size();
  if (!operand || rank < 2)
    return lowering.unsupported(op, misfit);
  size_t k = rank - 1;
  if (*operand == 1) {
    std::vector<unsigned> order(rank);
    std::iota(order.begin(), order.end(), 0);
    --k;
    std::swap(order[k], order.back());
    scales = lowering.transpose(scales, std::move(order));
  }
  bool isPacked = op.getFpType() == tt::ScaledFormat::E2M1;
  return rescale(lowering, op, isPacked ? std::optional(k) : std::nullopt, scales);
}

} // namespace

Register alternate(Builder &builder, Register first, Register second, size_t axis) {
  TileType type = builder.typeOf(first);
  int64_t run = llvm::product_of(ArrayRef(type.shape).drop_front(axis));
  int64_t runs = static_cast<int64_t>(laneCount(type.shape)) / run;
  type.shape = {runs, run, 2};
  Register pairs = builder.compute(
      Opcode::Join, {builder.reshape(first, {runs, run}), builder.reshape(second, {runs, run})},
      type);
  return builder.reshape(builder.transpose(pairs, {0, 2, 1}), {runs * 2 * run});
}

void addUpcastRules(Rules &rules) {
  rules.add(lowerFp4ToFp);
  rules.add(lowerScaledUpcast<amdg::ScaledUpcastFp4Op>);
  rules.add(lowerScaledUpcast<amdg::ScaledUpcastFp8Op>);
  rules.add(lowerUpcastMxfp);
}

} // namespace tilecheck::lower
