// What the families of library functions have in common: how a call reaches them, and its lanes.
#pragma once

#include "interp/mathlib/LaneFunction.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace tilecheck {

/// Whose code computes the function on a GPU. For a `math` op it may be either vendor's.
enum class Vendor : uint8_t { Either, Nvidia, Amd };

struct Call {
  Vendor vendor = Vendor::Either;
  /// Without the library's prefix and the suffix that gives the type: `exp` for `__nv_expf`.
  llvm::StringRef name;
  llvm::ArrayRef<Scalar> operands;
  Scalar result = Scalar::F32;

  /// Whether the name is among `names`, which blanks separate.
  bool isOneOf(llvm::StringRef names) const {
    for (auto words = names.split(' '); !words.first.empty(); words = words.second.split(' '))
      if (words.first == name)
        return true;
    return false;
  }
};

using LaneFunctionPtr = std::shared_ptr<const LaneFunction>;

// Each gives null if its family has no such function for these types.

/// From floats to a float.
LaneFunctionPtr findRealFunction(const Call &call);
/// With an integer result.
LaneFunctionPtr findDiscreteFunction(const Call &call);
/// Defined as a few PTX instructions. `call.name` keeps its suffix.
LaneFunctionPtr findIntrinsic(const Call &call);

/// Lane `lane` of an array of `type`, laid out as `LaneFunction::evaluate` describes.
template <typename T>
T readLane(const void *lanes, Scalar type, size_t lane) {
  if (type == Scalar::F64)
    return static_cast<T>(static_cast<const double *>(lanes)[lane]);
  if (type == Scalar::I64)
    return static_cast<T>(static_cast<const int64_t *>(lanes)[lane]);
  return isFloat(type) ? static_cast<T>(static_cast<const float *>(lanes)[lane])
                       : static_cast<T>(static_cast<const int32_t *>(lanes)[lane]);
}

inline void writeIntegerLane(void *lanes, Scalar type, size_t lane, uint64_t bits) {
  int64_t value = signExtend(bits, bitWidth(type));
  if (type == Scalar::I64)
    static_cast<int64_t *>(lanes)[lane] = value;
  else
    static_cast<int32_t *>(lanes)[lane] = static_cast<int32_t>(value);
}

} // namespace tilecheck
