// Holds a launch's actual results against its legal ones.
#pragma once

#include "case/Launch.h"
#include "interp/memory/StoredValue.h"
#include "oracle/verdict/Elements.h"

#include <span>

namespace tilecheck {

struct WrongElement {
  /// For an element that the kernel does not store to, its value before the launch.
  StoredValue expected;
  bool isStored = true;
  uint64_t actualBits = 0;
  /// From the nearest legal value.
  double distance = 0;
};

struct WrongBuffer {
  size_t buffer = 0;
  uint64_t count = 0;
  WrongElement first;
  WrongElement worst;
};

struct UndeterminedBuffer {
  size_t buffer = 0;
  /// In bytes, and ascending.
  std::vector<uint64_t> offsets;
  /// The taints of those elements.
  Taints taints = 0;
};

struct Comparison {
  ElementCounts counts;
  /// Whether some compared element would have been wrong, had the kernel done nothing.
  bool showsWork = false;
  std::vector<UndeterminedBuffer> undetermined;
  /// The widths of the bounded elements' ranges, in units in the last place.
  double medianWidth = 0;
  double largestWidth = 0;
  std::vector<WrongBuffer> wrong;
  /// Whether it is that of every result that `liesPlainlyIn` the legal ones.
  bool isPlain = true;
};

/// The three spans have one entry for each buffer, and `before` and `after` have the same sizes.
Comparison compare(std::span<const LegalBuffer> legal, std::span<const Buffer> before,
                   std::span<const Buffer> after);

/// Whether nothing is wrong, no value has to be matched with a place, and no other byte has
/// changed. The comparison is the same for all such results, and this takes a fraction of its time.
bool liesPlainlyIn(std::span<const LegalBuffer> legal, std::span<const Buffer> before,
                   std::span<const Buffer> after);

} // namespace tilecheck
