// Block pointers and tensor descriptors. Both are a window on a strided tensor, which a plan holds
// in scalar registers and accesses with ordinary pointers and masks.
#pragma once

#include "interp/lower/Builder.h"

namespace tilecheck::lower {

struct Window {
  Register base = 0;
  /// An i64 for each dimension, in elements.
  Registers sizes;
  Registers strides;
  /// A block pointer's i64 offsets, or a descriptor's one i1 that asks for NaN as padding.
  Registers rest;

  /// The registers of one IR value, and back.
  Registers parts() const;
  static Window fromParts(RegisterList parts, size_t rank);
  static std::vector<TileType> blockPointerTypes(size_t rank);
  static std::vector<TileType> descriptorTypes(size_t rank);
};

/// The lanes that one access to a window touches.
struct MaskedAccess {
  Register pointers = 0;
  /// True inside the tensor. None if no dimension is checked.
  std::optional<Register> mask;
};

/// Each of `values` as i64.
Registers widen(Builder &builder, RegisterList values);

/// For each dimension, the i64 indices of a block of `shape` that starts at `offsets`.
Registers blockIndices(Builder &builder, RegisterList offsets, llvm::ArrayRef<int64_t> shape);

/// Which lists of indices are walked together. The others span a dimension of the access each.
enum class Pairing : uint8_t { None, AllButLast };

/// `indices` has a tile of rank 1 for each dimension. The mask tests those in `checked`.
MaskedAccess locate(Builder &builder, const Window &window, RegisterList indices, Scalar element,
                    llvm::ArrayRef<int32_t> checked, Pairing pairing = Pairing::None);

/// A descriptor, after checking what Triton's manual asks of `make_tensor_descriptor`.
Window makeDescriptor(Builder &builder, Register base, RegisterList sizes, RegisterList strides,
                      Register padsWithNaN, Scalar element);

/// Triton's frontend refuses a block whose rows have under 16 bytes, and TMA faults on one.
void requireWholeRows(Builder &builder, int64_t length, Scalar element);

/// `locate` for a descriptor. `lastOffset` is where the access starts in the last dimension.
MaskedAccess locateInDescriptor(Builder &builder, const Window &descriptor, RegisterList indices,
                                Register lastOffset, Scalar element,
                                Pairing pairing = Pairing::None);

/// The descriptor with its rows lengthened to a multiple of 16 bytes, which is what TMA writes.
Window withWholeGroups(Builder &builder, Window descriptor, Scalar element);

} // namespace tilecheck::lower
