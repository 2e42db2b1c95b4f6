// A plan rewritten so that its floats are f64, with a note of each rounding that this leaves out.
#pragma once

#include "interp/accuracy/Accuracy.h"
#include "interp/accuracy/Dots.h"
#include "interp/accuracy/Functions.h"

namespace tilecheck::accuracy {

/// What an instruction of the wide plan does, beyond its opcode.
struct Step {
  enum class Role : uint8_t {
    Plain,
    /// It is computed in f64, and then rounded.
    Round,
    /// narrow constant or argument -> `original`, or the same number if it is rounded.
    Restore,
    Function,
    Dot,
    /// pointer, mask, what a load gave -> the same with the wide values of what has been stored.
    Recall,
    /// pointer, mask, the wide value of a store.
    Keep,
    /// pointer, mask, the wide operand of an atomic, what that gave -> the old wide value.
    Update,
    /// pointer, mask: places of `type` that have been written with no wide value.
    Refresh,
  };
  /// What an error can grow by, on its way through the instruction.
  enum class Hazard : uint8_t { None, Cancels, Decides };
  /// Which of its roundings a source stands for.
  enum Slot : uint8_t { Precision, Overflow, Underflow, Inputs };

  Role role = Role::Plain;
  Hazard hazard = Hazard::None;
  /// It works in its own types, or on an operand that is narrowed for it.
  bool isOpaque = false;
  /// A 16-bit constant that looks rounded, though nothing tells from what.
  bool isDoubtful = false;
  /// Of the result, or of the elements in memory.
  Scalar type = Scalar::F64;
  Conversion conversion;
  /// For a write: the parameters that its pointer may come from.
  llvm::SmallBitVector roots;
  /// By slot, an index into the plan's sources. 0 is none.
  std::array<uint32_t, 4> sources{};
  double original = 0;
  std::optional<Function> function;
  std::optional<DotModel> dot;
  /// For a cancellation: the function whose result cancels, `square` or `constant`.
  std::string cancelled;
};

/// How programs act on each other.
enum class Coupling : uint8_t {
  None,
  /// Through atomics whose results are dropped.
  Updates,
  Any,
};

struct WidePlan {
  Plan plan;
  /// One for each instruction.
  std::vector<Step> steps;
  /// The first stands for none.
  std::vector<Source> sources;
  Coupling coupling = Coupling::None;

  SourceLoc lineOf(Label label) const;
};

Result<WidePlan> widen(const Plan &plan, const Launch &launch, const Settings &settings);

} // namespace tilecheck::accuracy
