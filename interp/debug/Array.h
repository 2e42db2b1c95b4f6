// A tile or a stretch of memory as an array that can be sliced, shown and saved.
#pragma once

#include "case/Launch.h"
#include "interp/tile/Rearrange.h"
#include "support/Result.h"

#include <functional>
#include <span>

namespace tilecheck::debug {

struct Cell {
  uint64_t bits = 0;
  Taints taints = 0;
  /// It is what a pointer outside every buffer leads to.
  bool isOutside = false;
};

struct Array {
  Scalar type = Scalar::I32;
  bool isUnsigned = false;
  /// Set if the cells are pointers.
  std::optional<Scalar> pointee;
  /// Over the positions that `cell` takes.
  View view;
  std::function<Cell(int64_t position)> cell;
  /// What pointers point into.
  std::span<const Buffer> buffers;

  static Array ofTile(Tile tile, const Shape &shape, std::span<const Buffer> buffers);
  /// The elements of `type` from byte `offset` to the end, in the buffer's shape if that is all of
  /// it.
  static Array ofBuffer(const Buffer &buffer, Scalar type, uint64_t offset);

  Shape shape() const;
  /// `f32[4, 8]`, or `*f32` for one pointer.
  std::string typeName() const;
  /// Calls `visit` with every cell, in row-major order.
  void forEach(llvm::function_ref<void(const Cell &)> visit) const;
  /// The buffer that a pointer belongs to, and its offset in bytes. Null if there is none.
  std::pair<const Buffer *, int64_t> locate(const Cell &pointer) const;
  /// What the pointers lead to.
  Array pointees() const;
  /// Applies what Python would have between brackets, such as `0:4, -1`.
  Status slice(std::string_view subscripts);
};

/// For a terminal: rows are wrapped, and only an array of over 1,024 cells is abridged.
std::vector<std::string> linesOf(const Array &array);
/// One short line, with no more than a few cells.
std::string summaryOf(const Array &array);

/// Writes a .npy file. NumPy has no bf16, fp8 or pointers: the first two become float32, which is
/// exact, and a pointer the index of its element. Gives the dtype that was written.
Result<std::string> writeNpy(const Array &array, const std::string &path);

} // namespace tilecheck::debug
