// Loops and branches. A rule inside a loop can add a carried value at any time.
#pragma once

#include "fuzz/generate/Ops.h"

namespace tilecheck::generate {

struct LoopStyle {
  bool isWhile = false;
  bool isFlattened = false;
};

/// Writes a loop with random bounds and attributes around what `body` writes. It gives the last
/// value of all that is carried, and offers the data among them.
Values loop(TextDraft &draft, LoopStyle style, const std::function<void()> &body);

/// 0 in the first trip, 1 in the second.
Value tripNumber(TextDraft &draft, const Trips &trips);

struct Carry {
  size_t index = 0;
  Value current;
  /// The most times that it is passed on.
  int64_t trips = 1;
};

struct CarryStyle {
  /// As `Carried::isResult`.
  bool isResult = true;
  /// Whether it may start before the loop around this one, which then carries it too.
  bool mayCross = true;
};

/// Adds a carried value to the loop whose body is the current block. `first` runs before that loop.
Carry carry(TextDraft &draft, CarryStyle style, const std::function<Value()> &first);
/// Sets what the next trip gets.
void pass(TextDraft &draft, const Carry &carried, const Value &next);
/// The facts of a carried integer or pointer to which each trip adds at most `step`.
Facts afterSteps(const Carry &carried, const Facts &step);
/// Combines `value` over the trips of the current loop, and gives the total so far.
Value accumulate(TextDraft &draft, const Value &value, Op op);

using Arm = std::function<Values()>;
/// Writes an `scf.if`. Both arms give values of the same types. `otherwise` may be null if none.
Values branch(TextDraft &draft, const Value &condition, const Arm &then, const Arm &otherwise);
/// A `select` or an `scf.if`.
Value either(TextDraft &draft, const Value &condition, const std::function<Value()> &then,
             const std::function<Value()> &otherwise);
/// A new name for a value that is one of two.
Value merged(TextDraft &draft, const Value &a, const Value &b);

} // namespace tilecheck::generate
