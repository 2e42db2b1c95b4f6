// One launch of a kernel: its grid, its memory and its arguments, checked against the signature.
#pragma once

#include "case/Bytes.h"
#include "support/Scalar.h"
#include "support/WrittenBits.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

namespace tilecheck {

/// A whole allocation. On a device its base is aligned to `alignment`.
struct Buffer {
  static constexpr uint64_t alignment = 256;

  std::string name;
  /// BOOL is I1.
  Scalar type = Scalar::I8;
  bool isUnsigned = false;
  std::vector<int64_t> shape;
  Bytes bytes;
  /// Only PyTorch's device keeps these two. A run marks what it stores.
  WrittenBits written;
  /// The line that allocated the bytes which nothing has written, such as `model.py:12`.
  std::string allocatedAt;

  /// A buffer on the same memory, for a holder that only reads it.
  Buffer share() const { return {name, type, isUnsigned, shape, bytes.share()}; }
  size_t elementCount() const { return bytes.size() / byteWidth(type); }
  /// The `size` bytes at `offset`, at most 8, zero-extended.
  uint64_t bitsAt(uint64_t offset, size_t size) const {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data() + offset, size);
    return bits;
  }
};

inline std::vector<Buffer> share(const std::vector<Buffer> &buffers) {
  std::vector<Buffer> shared;
  shared.reserve(buffers.size());
  for (const Buffer &buffer : buffers)
    shared.push_back(buffer.share());
  return shared;
}

/// The tensor that a pointer is the first element of.
struct TensorView {
  /// How it stands to the larger tensor that it was cut from.
  enum class Cut : uint8_t {
    Part,
    /// As `x[0]`, which may be meant for all of `x`.
    FirstSlice,
    /// The rest only rounds its sizes up, and no other tensor has it.
    Unpadded,
  };
  /// By `Cut`.
  static constexpr std::array<std::string_view, 3> cutNames{"part", "first_slice", "unpadded"};

  /// In elements of the type that the parameter points to.
  std::vector<int64_t> sizes, strides;
  Cut cut = Cut::Part;

  bool operator==(const TensorView &) const = default;
};

/// How a descriptor in im2col mode walks over the pixels of its tensor, whose dimensions are the
/// batch, one to three of space, and the channels. Each list has the outermost dimension first.
struct Im2col {
  /// For each dimension of space: how far the box of pixels starts after the tensor's first pixel,
  /// and ends after its last.
  std::vector<int64_t> lowerCorner, upperCorner;
  /// For each dimension of the tensor.
  std::vector<int64_t> elementStrides;

  bool operator==(const Im2col &) const = default;
};

/// What is passed for one parameter.
struct Argument {
  /// For a pointer or a descriptor: an index into the launch's buffers. None is a null pointer.
  std::optional<size_t> buffer;
  /// In bytes from the buffer's base.
  int64_t offset = 0;
  /// For a value: its bits in the parameter's type, zero-extended.
  uint64_t bits = 0;
  /// For a descriptor: reads outside it give NaN, not zero.
  bool padsWithNaN = false;
  /// Without one, a pointer stands for its whole buffer.
  std::optional<TensorView> view;
  /// Just for a descriptor in im2col mode.
  std::optional<Im2col> im2col;
};

using Grid = std::array<uint32_t, 3>;

struct Launch {
  Grid grid{1, 1, 1};
  std::vector<Buffer> buffers;
  /// One for each parameter of the signature.
  std::vector<Argument> arguments;

  Launch share() const { return {grid, tilecheck::share(buffers), arguments}; }
};

} // namespace tilecheck
