// Tells what any schedule may leave in a buffer, where other schedules only round differently. It
// needs no ranges of theirs: those of the first move with the values.
#pragma once

#include "case/Launch.h"
#include "interp/memory/StoredValue.h"

namespace tilecheck {

class Drift {
public:
  /// `first` has the ranges of the first schedule, which has made `after` of `before`. All three
  /// must outlive this.
  Drift(const LegalBuffer &first, const Buffer &before, const Buffer &after)
      : first(first), before(before), after(after) {}

  /// Takes in the buffer as one more schedule leaves it. False if it may differ by more than
  /// rounding: in an integer, in the places that are stored to, or by a trade of places.
  bool include(const Buffer &other);

  /// The values with no taint of the schedule. Nothing if they lie too far apart for rounding.
  std::optional<StoredValues> conclude() const;

private:
  /// How far a value has moved, down and up.
  struct Shift {
    float down = 0, up = 0;
  };

  /// False if a value has moved by more than a finite number.
  static bool widen(Shift *shifts, const float *old, const float *now, size_t count);

  const LegalBuffer &first;
  const Buffer &before, &after;
  /// For each stored value. Empty while all schedules stay in the ranges of the first.
  std::vector<Shift> shifts;
};

} // namespace tilecheck
