// The kernel's parameters, and what a launch may put in them and in its buffers.
#pragma once

#include "fuzz/generate/Value.h"

#include <optional>

namespace tilecheck {
struct Case;
} // namespace tilecheck

namespace tilecheck::generate {

struct BufferPlan {
  Scalar type = Scalar::F32;
  /// What its elements are drawn from.
  Facts contents;
  /// Whether any load may read it. No op writes it then.
  bool isShared = false;
  /// In elements, from an address that is aligned to 256 bytes to the arguments that point here.
  int64_t misalignment = 0;
  /// The elements that may be touched, counted from those arguments.
  int64_t first = 0, last = 0;
};

struct ParameterPlan {
  /// A number is drawn from within its facts.
  Value value;
  std::string attributes;
  /// A number is a multiple of this.
  int64_t divisor = 1;
  /// For a pointer or a descriptor.
  std::optional<size_t> buffer;
};

struct Inputs {
  std::vector<BufferPlan> buffers;
  std::vector<ParameterPlan> parameters;

  bool isParameter(size_t id) const;
  /// Makes room for every element that `pointer` may point to.
  void touch(const Value &pointer);
  int64_t elementCount() const;
  /// What stands in the brackets of the kernel's `tt.func`.
  std::string signature() const;

  /// Sets the arguments and buffers of `target`. An element keeps its value when its buffer grows.
  void fill(Case &target, uint64_t seed, unsigned launch) const;
};

} // namespace tilecheck::generate
