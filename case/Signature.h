// What a kernel takes: the part of its IR that a launch has to know.
#pragma once

#include "support/Scalar.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tilecheck {

struct Parameter {
  /// A descriptor is followed by `rank` i32 sizes and `rank` i64 strides, which also describe it.
  enum class Kind : uint8_t { Value, Pointer, Descriptor };

  Kind kind = Kind::Value;
  /// The value's type, or the type of what is pointed to. A pointer to pointers has I64.
  Scalar type = Scalar::I32;
  /// The Python name where the IR has it, else `arg0`, `arg1` and so on.
  std::string name;
  /// The kernel's promise that the value, or the address in bytes, is a multiple of this.
  uint64_t divisibility = 1;
  /// The block of a descriptor.
  std::vector<int64_t> blockShape;
  /// For a descriptor in im2col mode, whose block is pixels by channels: the rank of its tensor.
  size_t im2colRank = 0;

  size_t rank() const { return im2colRank ? im2colRank : blockShape.size(); }
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
};

} // namespace tilecheck
