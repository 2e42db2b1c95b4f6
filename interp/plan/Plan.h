// A kernel as a flat list of instructions over typed registers, with every call inlined. Nothing
// past this point knows MLIR.
#pragma once

#include "case/Signature.h"
#include "interp/plan/Attributes.h"
#include "interp/plan/Traits.h"
#include "support/Assert.h"
#include "support/SourceLoc.h"

#include <optional>
#include <string>
#include <vector>

namespace tilecheck {

/// Empty for a scalar.
using Shape = std::vector<int64_t>;

inline constexpr size_t maxRank = 31;
/// Triton's own limit on a tensor.
inline constexpr size_t maxLanes = size_t{1} << 20;

inline size_t laneCount(const Shape &shape) {
  size_t count = 1;
  for (int64_t size : shape)
    count *= static_cast<size_t>(size);
  return count;
}

struct TileType {
  /// I64 for a pointer.
  Scalar element = Scalar::I32;
  bool isPointer = false;
  Shape shape;

  bool operator==(const TileType &) const = default;
};

/// The most evenly spaced runs, one inside the other, that a view of on-chip memory is made of.
inline constexpr int64_t maxViewAxes = 14;
/// A view is a row of numbers, so that it passes through loops and selects like any tile.
inline TileType viewType() { return {.element = Scalar::I64, .shape = {5 + 2 * maxViewAxes}}; }

/// What an atomic orders. The one result of a run does not depend on it.
struct Ordering {
  /// Later ones are wider. None is that of an op which has no such attribute.
  enum class Scope : uint8_t { None, Cta, Gpu, System };

  bool acquires = false;
  bool releases = false;
  Scope scope = Scope::None;
  /// Whether the lowering puts a barrier before it if it releases, and after it if it acquires.
  bool hasBarriers = false;

  bool operator==(const Ordering &) const = default;
};

/// Where an instruction came from.
struct Site {
  /// Such as `tt.load`.
  std::string op;
  /// `kernel.py:12:8`, or empty if the IR has no location for the op. Inside a function of Triton's
  /// own, such as `tl.sum`, it is the line of the call.
  SourceLoc source;
  /// The source lines of the calls that led here, innermost first.
  std::vector<SourceLoc> callers;
  /// `kernel.ttir:40:5`.
  SourceLoc ir;
  /// The Python variable that the op sets or stores, if the IR names it.
  std::string variable;
  Ordering ordering;
  /// Whether it goes through a descriptor or a block pointer, and so has no mask in the source.
  bool hasCoordinates = false;

  const SourceLoc &place() const { return source.empty() ? ir : source; }
};

struct Instruction {
  Opcode opcode{};
  std::vector<Register> operands;
  std::vector<Register> results;
  Attribute attribute;
  /// An index into the plan's sites.
  uint32_t site = 0;

  template <typename T>
  const T &get() const {
    return std::get<T>(attribute);
  }
};

/// The registers that a launch sets for one parameter.
struct ParameterRegisters {
  /// The value, the pointer, or a descriptor's base pointer.
  Register value = 0;
  /// For a descriptor: an i1.
  std::optional<Register> padsWithNaN;
};

/// Code runs from instruction 0 to the last, which is the program's only Return. Outside Moves, a
/// register is written earlier in the list than it is read.
struct Plan {
  Signature signature;
  std::vector<ParameterRegisters> parameters;
  std::vector<TileType> registers;
  std::vector<Instruction> code;
  std::vector<Site> sites;
  /// The threads of a program, if the IR fixes them.
  std::optional<unsigned> threads;
};

} // namespace tilecheck
