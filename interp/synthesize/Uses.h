// What a kernel does with a scalar parameter, or with the numbers that it loads through a pointer.
#pragma once

#include "interp/synthesize/DataFlow.h"

#include <map>
#include <set>

namespace tilecheck::inputs {

struct Uses {
  /// What the number is the end of, in masks and loops. `width` is a block, in the number's units.
  Index limited;
  /// The last axis of the grid whose programs count towards it.
  std::optional<unsigned> limitedAxis;
  /// The constants that it is compared with.
  std::set<int64_t> compared;
  /// The constants by which its remainder is taken.
  std::set<int64_t> moduli;
  /// The one value that an assertion allows.
  std::optional<int64_t> required;
  /// The length of what it indexes, where the kernel shows that.
  std::optional<int64_t> indexed;

  /// It is part of an address.
  bool isOffset = false;
  /// It is part of the address of a store that is not atomic.
  bool isStoreOffset = false;
  /// The parameters in whose buffers it is the distance from one index to the next, each with
  /// the least constant that it is multiplied by there.
  std::map<size_t, uint64_t> strideIn;
  /// It multiplies an index.
  bool isFactor = false;
  bool isDivisor = false;
  bool isShiftAmount = false;
  /// If a loop's counter starts at it or goes up by it: the loop's step, where that is known, or 1.
  std::optional<int64_t> startedLoop;
  bool isTestedForEquality = false;
  /// Bits are taken out of it.
  bool isPacked = false;
  bool isConvertedToFloat = false;
  bool isAddress = false;
  /// The float type as which its bits are read.
  std::optional<Scalar> floatBits;
  /// It is the exponent of a scaled dot's scale.
  bool isScale = false;

  // For a pointer.
  bool isRead = false;
  bool isWritten = false;
  /// Programs use it to talk to each other, as a lock, a flag or a counter.
  bool isSignal = false;
  /// Two of its elements are subtracted or compared, as the ends of a segment are.
  bool holdsBoundaries = false;
};

/// One entry for each parameter.
std::vector<Uses> findUses(const DataFlow &flow);

} // namespace tilecheck::inputs
