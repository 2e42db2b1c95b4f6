// The attributes that the instructions of a plan carry.
#pragma once

#include "support/FloatFormat.h"

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace tilecheck {

class LaneFunction;

/// Names a value of a plan. Only `Move` writes a register that another instruction writes too.
using Register = uint32_t;
/// The index of an instruction.
using Label = uint32_t;

/// Zero-extended bits: one entry for a scalar or a splat, else one for each lane.
struct ConstantBits {
  std::vector<uint64_t> lanes;
};
struct Start {
  int64_t value = 0;
};
struct Axis {
  unsigned index = 0;
};
/// A result that wraps in the named sense is poison.
struct NoWrap {
  bool asSigned = false;
  bool asUnsigned = false;
};

/// In the order of `arith.cmpi`.
enum class IntPredicate : uint8_t { EQ, NE, SLT, SLE, SGT, SGE, ULT, ULE, UGT, UGE };

/// The outcomes of a comparison for which it is true.
struct FloatPredicate {
  bool less = false;
  bool equal = false;
  bool greater = false;
  bool unordered = false;
};

struct Clamp {
  bool propagatesNaN = false;
};
struct Conversion {
  Rounding rounding = Rounding::NearestEven;
  Overflow overflow = Overflow::Standard;
};
/// The size of what a pointer points to.
struct Stride {
  int64_t bytes = 1;
};
struct Callee {
  std::shared_ptr<const LaneFunction> function;
  /// How many lanes the function takes at once.
  unsigned pack = 1;
};
/// Dimension i of the result is dimension `order[i]` of the source.
struct Permutation {
  std::vector<unsigned> order;
};

struct AccessMode {
  /// A volatile or atomic access: programs may use it to talk to each other.
  bool isAtomic = false;
};

/// FMin and FMax come from descriptors only.
enum class AtomicKind : uint8_t { And, Or, Xor, Add, FAdd, Max, Min, UMax, UMin, FMax, FMin, Swap };

/// A factor of `a * b + c`.
enum class DotOperand : uint8_t { A, B };

/// Matters only for f32 operands.
enum class DotPrecision : uint8_t { IEEE, TF32, TF32x3, BF16x3, BF16x6 };

/// Which of its legal results an approximate op gives.
enum class Edge : uint8_t {
  /// One near the true value.
  None,
  Low,
  High,
  /// Either of those two, by the bits of the lane.
  Mixed,
};

struct Accuracy {
  DotPrecision precision = DotPrecision::IEEE;
  /// For fp8 operands: after this many products, their sum is added to the result in full f32.
  uint32_t accumulationLimit = 0;
  Edge edge = Edge::None;
};

struct ScaledOperand {
  /// What the operand's bits stand for; its register may have type i8.
  Scalar format = Scalar::BF16;
  bool hasScale = false;
  /// Whether pairs of F4E2M1 lie along K, or along the other dimension.
  bool isPackedAlongK = true;
};
struct Scaling {
  ScaledOperand a;
  ScaledOperand b;
  bool fastMath = false;
};

struct Body {
  /// The body's arguments, in the order of the IR's block.
  std::vector<Register> parameters;
  /// The instruction after the body's Return.
  Label end = 0;
  unsigned axis = 0;      ///< Reduce and Scan.
  bool isReverse = false; ///< Scan.
  unsigned pack = 1;      ///< Map.
};

struct Requirement {
  /// What it means if the condition is false, such as "assertion failed: x > 0".
  std::string message;
};

/// One entry for each dimension (one for a scalar), or none.
struct Promise {
  std::vector<int64_t> divisibility;
  std::vector<int64_t> contiguity;
  std::vector<int64_t> constancy;
  /// What neighbouring lanes differ by when contiguous: a pointer's Stride, else 1.
  int64_t step = 1;
};

struct Printing {
  std::string prefix;
  bool hex = false;
  std::vector<bool> isSigned;
};

struct Destination {
  Label label = 0;
};

/// A branch belongs to a construct (an `if`, a loop, or a region of several blocks), whose code
/// lies from `begin` up to its Merge. Every path from the branch reaches that Merge. If the
/// condition is tainted, so is all that the construct yields and stores.
struct Fork {
  Label ifTrue = 0;
  Label ifFalse = 0;
  Label begin = 0;
  Label merge = 0;
};

/// Where the elements of a buffer lie on the chip. Memory is a number of *lines*: the shared memory
/// of each block of a cluster, or each row of each block's tensor memory. A line has *slots* as
/// wide as an element. Each bit of the number of a slot or a line flips some bits of the row-major
/// number of the element, as in Triton's linear layouts.
struct Placement {
  /// No line is longer than this many bits can count.
  static constexpr unsigned byteBits = 20;

  /// A bit that flips none leads to padding.
  std::vector<uint32_t> slotBits;
  /// A bit that flips none leads to a copy, unless it is among `unusedLines`.
  std::vector<uint32_t> lineBits;
  uint32_t unusedLines = 0;
  /// How far apart the stages of a pipeline lie in a line. 0 if the placement is not known.
  uint32_t stageBytes = 0;

  bool operator==(const Placement &) const = default;
};

struct Extent {
  Scalar element = Scalar::I8;
  std::vector<int64_t> shape;
  /// Bytes that it surely takes on the chip. None until a pass has placed it.
  int64_t begin = 0;
  int64_t end = 0;
  /// Only in a kernel that reinterprets memory.
  Placement placement;
};

/// How a tensor map describes its elements and its box, or what a copy needs of that.
struct MapFormat {
  int64_t elementBytes = 1;
  /// A bit for each of the hardware's element types that it has, or that will do.
  uint32_t types = ~uint32_t{0};
  /// The width of the swizzle in bytes. Negative if any will do.
  int64_t swizzle = -1;
  /// Innermost first. Empty if any will do.
  std::vector<int64_t> box;
};

/// A box of `sizes` in a view of `shape`. Dimension i of the result is dimension `order[i]` of it.
struct Selection {
  std::vector<int64_t> shape;
  std::vector<int64_t> sizes;
  std::vector<unsigned> order;
};

/// What carries out an access to shared or tensor memory.
enum class Unit : uint8_t {
  Threads,  ///< The partition itself, at once.
  Copies,   ///< cp.async, and AMD's loads to LDS.
  Dots,     ///< wgmma.
  Stores,   ///< TMA, as it reads shared memory.
  Writes,   ///< The same stores, as they write global memory.
  Pipeline, ///< tcgen05, whose dots and copies see each other in the order of their issue.
};
inline constexpr size_t unitCount = 6;

struct Transfer {
  /// How a write chooses its elements. The read of an atomic is marked too.
  enum class Indexing : uint8_t { None, Scatter, Atomic };

  Unit unit = Unit::Threads;
  /// The bytes that it takes off its barrier if it has one, else the instructions that it takes.
  uint32_t weight = 1;
  /// Whether a copy has a mask, and leaves the other lanes alone.
  bool isMasked = false;
  Indexing indexing = Indexing::None;

  /// Whether a write has a mask as its last operand.
  bool hasMask() const { return isMasked || indexing != Indexing::None; }
};

/// How much of a unit's latest work a wait leaves unfinished.
struct Backlog {
  enum class Measure : uint8_t {
    Groups,
    Instructions,
    AfterTokens,
    /// Whichever of Groups and AfterTokens leaves more.
    GroupsOrTokens,
    /// Nothing, in any partition: the program ends.
    Nothing,
  };

  Unit unit = Unit::Copies;
  Measure measure = Measure::Groups;
  uint32_t count = 0;
};

struct Arrival {
  uint32_t count = 1;
  /// How many more bytes the phase waits for.
  uint32_t bytes = 0;
  /// It arrives when all that this unit has been given so far is finished.
  Unit after = Unit::Threads;
};

struct Partitioning {
  struct Partition {
    Label start = 0;
    unsigned threads = 0;
  };
  /// Without the default one.
  std::vector<Partition> partitions;
};

using Attribute =
    std::variant<std::monostate, ConstantBits, Start, Axis, NoWrap, IntPredicate, FloatPredicate,
                 Clamp, Conversion, Stride, Callee, Permutation, AccessMode, AtomicKind, Accuracy,
                 Scaling, Body, Requirement, Promise, Printing, Destination, Fork, Extent,
                 MapFormat, Selection, Transfer, Backlog, Arrival, Partitioning>;

} // namespace tilecheck
