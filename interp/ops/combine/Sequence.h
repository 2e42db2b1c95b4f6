// The elements that a reduction or a scan combines.
#pragma once

#include "interp/ops/combine/Combiner.h"

namespace tilecheck {

struct Slice;

/// The operands with the combined axis outermost: `length()` elements of `width` lanes each, so
/// that one run of the body serves all the other dimensions.
struct Sequence {
  Rows rows;
  size_t width = 1;

  size_t length() const { return rows[0].count / width; }
  /// `count` elements from `first` on, `step` apart.
  Slice slice(size_t first, size_t count, int64_t step = 1) const;
  Sequence followedBy(const Sequence &more) const;
  /// The elements at these positions.
  Sequence at(llvm::ArrayRef<uint32_t> positions) const;
};

/// Some elements of a sequence, which are copied only when they become one.
struct Slice {
  const Sequence &whole;
  size_t first, count;
  int64_t step;

  Slice(const Sequence &whole, size_t first, size_t count, int64_t step)
      : whole(whole), first(first), count(count), step(step) {}
  Slice(const Sequence &whole) : Slice(whole, 0, whole.length(), 1) {}

  operator Sequence() const;
};

inline Slice Sequence::slice(size_t first, size_t count, int64_t step) const {
  return {*this, first, count, step};
}

} // namespace tilecheck
