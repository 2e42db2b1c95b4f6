// Finds accesses that take a permuted tensor for one with other strides. Such a tensor has all the
// bytes that a contiguous one has, so only the way in which offsets are made gives the fault away.
#pragma once

#include "case/Launch.h"
#include "interp/engine/Executable.h"

#include <map>

namespace tilecheck {

struct Misreading {
  unsigned parameter = 0;
  /// The strides that the access goes by.
  std::vector<int64_t> assumed;
  /// The parameter that has those strides, unless they are just the contiguous ones.
  std::optional<unsigned> model;
};
using Misreadings = std::map<Label, Misreading>;

/// `fitting` has the parameters whose views lie in their buffers.
Misreadings findMisreadings(const Executable &executable, const Launch &launch,
                            const llvm::SmallBitVector &fitting);

} // namespace tilecheck
