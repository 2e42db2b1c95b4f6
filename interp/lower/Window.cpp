#include "interp/lower/Window.h"

#include "interp/plan/Opcode.h"
#include "support/Text.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tilecheck::lower {
namespace {

constexpr unsigned descriptorAlignment = 16;

/// Requires that `count` things of `bytes` each make a multiple of the alignment.
void requireAligned(Builder &builder, Register count, unsigned bytes, std::string_view what) {
  Register lowBits = builder.constantLike(count, descriptorAlignment / bytes - 1);
  Register excess = builder.binary(Opcode::AndI, count, lowBits);
  builder.require(builder.compare(IntPredicate::EQ, excess, builder.constantLike(count, 0)),
                  concat(what, " is not a multiple of ", descriptorAlignment, " bytes"));
}

std::vector<TileType> baseAndIntegers(size_t count) {
  std::vector<TileType> types(1 + count, numbers(Scalar::I64));
  types.front().isPointer = true;
  return types;
}

} // namespace

Registers Window::parts() const {
  Registers all{base};
  all.append(sizes);
  all.append(strides);
  all.append(rest);
  return all;
}

Window Window::fromParts(RegisterList parts, size_t rank) {
  TILECHECK_ASSERT(parts.size() > 2 * rank);
  return {parts.front(), Registers(parts.slice(1, rank)), Registers(parts.slice(1 + rank, rank)),
          Registers(parts.drop_front(1 + 2 * rank))};
}

std::vector<TileType> Window::blockPointerTypes(size_t rank) { return baseAndIntegers(3 * rank); }

std::vector<TileType> Window::descriptorTypes(size_t rank) {
  std::vector<TileType> types = baseAndIntegers(2 * rank);
  types.push_back(numbers(Scalar::I1));
  return types;
}

Registers widen(Builder &builder, RegisterList values) {
  return llvm::map_to_vector(values,
                             [&](Register value) { return builder.resize(value, Scalar::I64); });
}

Registers blockIndices(Builder &builder, RegisterList offsets, llvm::ArrayRef<int64_t> shape) {
  Registers indices;
  for (auto [offset, size] : llvm::zip_equal(widen(builder, offsets), shape)) {
    Register range = builder.compute(Opcode::Iota, {}, numbers(Scalar::I64, {size}), Start{0});
    indices.push_back(builder.binary(Opcode::AddI, range, offset));
  }
  return indices;
}

MaskedAccess locate(Builder &builder, const Window &window, RegisterList indices, Scalar element,
                    llvm::ArrayRef<int32_t> checked, Pairing pairing) {
  builder.plan.sites[builder.site].hasCoordinates = true;
  MaskedAccess access{window.base, std::nullopt};
  // The tiles grow by one dimension at a time, so that only the last step has every lane.
  Shape shape(pairing == Pairing::None ? indices.size() : 2, 1);
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    Register index = indices[axis];
    Shape along(shape.size(), 1);
    size_t d = pairing == Pairing::None ? axis : (axis + 1) / indices.size();
    along[d] = shape[d] = builder.shapeOf(index).front();
    auto spread = [&](Register line) {
      return builder.broadcast(builder.reshape(line, along), shape);
    };

    Register offsets = spread(builder.binary(Opcode::MulI, index, window.strides[axis]));
    Register pointers = builder.broadcast(access.pointers, shape);
    access.pointers = builder.compute(Opcode::AddPtr, {pointers, offsets}, builder.typeOf(pointers),
                                      Stride{byteWidth(element)});

    if (!llvm::is_contained(checked, static_cast<int32_t>(axis)))
      continue;
    Register fromStart = builder.compare(IntPredicate::SGE, index, builder.constantLike(index, 0));
    Register beforeEnd = builder.compare(IntPredicate::SLT, index, window.sizes[axis]);
    Register inside = spread(builder.binary(Opcode::AndI, fromStart, beforeEnd));
    if (access.mask)
      inside = builder.binary(Opcode::AndI, builder.broadcast(*access.mask, shape), inside);
    access.mask = inside;
  }
  if (access.mask)
    access.mask = builder.broadcast(*access.mask, shape);
  return access;
}

Window makeDescriptor(Builder &builder, Register base, RegisterList sizes, RegisterList strides,
                      Register padsWithNaN, Scalar element) {
  TILECHECK_ASSERT(!strides.empty());
  requireAligned(builder, builder.toNumbers(base), 1, "a tensor descriptor's base address");
  for (Register stride : strides.drop_back())
    requireAligned(builder, stride, byteWidth(element), "a stride of a tensor descriptor");
  Register last = strides.back();
  builder.require(builder.compare(IntPredicate::EQ, last, builder.constantLike(last, 1)),
                  "the last stride of a tensor descriptor is not 1");
  return {base, widen(builder, sizes), Registers(strides), {padsWithNaN}};
}

void requireWholeRows(Builder &builder, int64_t length, Scalar element) {
  if (length * byteWidth(element) < descriptorAlignment)
    builder.require(builder.constant(numbers(Scalar::I1), 0),
                    "a row of a tensor descriptor's block has fewer than 16 bytes");
}

MaskedAccess locateInDescriptor(Builder &builder, const Window &descriptor, RegisterList indices,
                                Register lastOffset, Scalar element, Pairing pairing) {
  requireAligned(builder, lastOffset, byteWidth(element),
                 "the offset in the last dimension of a tensor descriptor");
  for (Register size : descriptor.sizes)
    builder.require(builder.compare(IntPredicate::SGT, size, builder.constantLike(size, 0)),
                    "a size of a tensor descriptor is not positive");
  auto everyAxis = llvm::to_vector(llvm::seq(static_cast<int32_t>(indices.size())));
  return locate(builder, descriptor, indices, element, everyAxis, pairing);
}

Window withWholeGroups(Builder &builder, Window descriptor, Scalar element) {
  Register &size = descriptor.sizes.back();
  uint64_t spare = descriptorAlignment / byteWidth(element) - 1;
  size = builder.binary(Opcode::AndI,
                        builder.binary(Opcode::AddI, size, builder.constantLike(size, spare)),
                        builder.constantLike(size, ~spare));
  return descriptor;
}

} // namespace tilecheck::lower
