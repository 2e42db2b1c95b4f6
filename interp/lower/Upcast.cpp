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

Register compareWith(Builder &builder, Register value, FloatPredicate predicate, double number) {
  return builder.compute(Opcode::CmpF,
                         {value, builder.constantLike(value, std::bit_cast<uint64_t>(number))},
                         numbers(Scalar::I1, builder.shapeOf(value)), predicate);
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

/// The e2m1 codes nearest to the f64 `values`, as bytes. Ties go to the even code.
Register encodeFp4(Builder &builder, Register values) {
  constexpr std::array midpoints{0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0};
  auto asByte = [&](Register flag) { return builder.resize(flag, Scalar::I8, /*isSigned=*/false); };
  Register bits = bitcast(builder, values, Scalar::I64);
  Register isNegative = builder.compare(IntPredicate::SLT, bits, builder.constantLike(bits, 0));
  Register codes = withConstant(builder, Opcode::ShlI, asByte(isNegative), 3);
  Register size = builder.compute(Opcode::AbsF, values, builder.typeOf(values));
  for (auto [below, midpoint] : llvm::enumerate(midpoints))
    codes = builder.binary(
        Opcode::AddI, codes,
        asByte(compareWith(builder, size, {.equal = below % 2 == 1, .greater = true}, midpoint)));
  return codes;
}

/// The hardware divides exactly and rounds once. What it makes of a NaN or an infinity, and of an
/// overflow of fp8, depends on a mode of the wave, so those lanes are left open.
template <typename Op>
Status lowerScaledDowncast(Lowering &lowering, Op op) {
  constexpr bool isPacked = std::is_same_v<Op, amdg::ScaledDowncastFp4Op>;
  TileType from = tileTypeOf(op.getSource().getType()), to = tileTypeOf(op.getType());
  Shape unpacked = to.shape;
  if (isPacked && op.getAxis() < unpacked.size())
    unpacked[op.getAxis()] *= 2;
  std::optional<Register> scales = stretch(lowering, lowering[op.getScale()], from.shape);
  if (!scales || lowering.typeOf(*scales).element != Scalar::I8 || !isFloat(from.element) ||
      op.getAxis() >= unpacked.size() || unpacked != from.shape ||
      !(isPacked ? to.element == Scalar::I8
                 : to.element == Scalar::F8E4M3FN || to.element == Scalar::F8E5M2))
    return lowering.unsupported(op, "shapes or types of a downcast");

  Register exponents = lowering.resize(*scales, Scalar::I64, /*isSigned=*/false);
  Register inverse = lowering.binary(
      Opcode::SubI, lowering.constant(lowering.typeOf(exponents), 1023 + 127), exponents);
  Register quotients = lowering.binary(
      Opcode::MulF, convert(lowering, lowering[op.getSource()], Scalar::F64),
      bitcast(lowering, withConstant(lowering, Opcode::ShlI, inverse, 52), Scalar::F64));
  Register codes = isPacked ? encodeFp4(lowering, quotients)
                            : bitcast(lowering,
                                      lowering.compute(Opcode::ConvertF, quotients, to,
                                                       Conversion{.overflow = Overflow::Saturate}),
                                      Scalar::I8);

  // Up to half a step above the largest number, rounding gives that number.
  double limit = isPacked                         ? std::numeric_limits<double>::infinity()
                 : to.element == Scalar::F8E4M3FN ? 464
                                                  : 61440;
  Register size = lowering.compute(Opcode::AbsF, quotients, lowering.typeOf(quotients));
  Register isFixed = lowering.binary(
      Opcode::AndI, compareWith(lowering, size, {.less = true}, limit),
      lowering.compare(IntPredicate::NE, exponents, lowering.constantLike(exponents, 255)));
  Register open = lowering.binary(Opcode::XorI, codes,
                                  lowering.compute(Opcode::Unspecified, {}, numbers(Scalar::I8)));
  codes = lowering.compute(Opcode::Select, {isFixed, codes, open}, lowering.typeOf(codes));
  lowering.bind(op.getResult(), isPacked ? packNibbles(lowering, codes, op.getAxis(), to.shape)
                                         : bitcast(lowering, codes, to.element));
  return {};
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

Register packNibbles(Builder &builder, Register nibbles, size_t axis, const Shape &shape) {
  int64_t run = llvm::product_of(ArrayRef(shape).drop_front(axis + 1));
  int64_t runs = static_cast<int64_t>(laneCount(shape)) / run;
  TileType half = numbers(Scalar::I8, {runs, run});
  Registers halves{builder.newRegister(half), builder.newRegister(half)};
  builder.emit(Opcode::Split,
               builder.transpose(builder.reshape(nibbles, {runs, 2, run}), {0, 2, 1}), halves);
  return builder.reshape(
      builder.binary(Opcode::OrI, halves[0], withConstant(builder, Opcode::ShlI, halves[1], 4)),
      shape);
}

void addUpcastRules(Rules &rules) {
  rules.add(lowerScaledDowncast<amdg::ScaledDowncastFp4Op>);
  rules.add(lowerScaledDowncast<amdg::ScaledDowncastFp8Op>);
  rules.add(lowerFp4ToFp);
  rules.add(lowerScaledUpcast<amdg::ScaledUpcastFp4Op>);
  rules.add(lowerScaledUpcast<amdg::ScaledUpcastFp8Op>);
  rules.add(lowerUpcastMxfp);
}

} // namespace tilecheck::lower
