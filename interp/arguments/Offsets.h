// Each integer and pointer of a plan as a sum of multiples, with a launch's arguments put in.
#pragma once

#include "case/Launch.h"
#include "interp/plan/Plan.h"

#include <map>

namespace tilecheck {

/// A pointer counts elements from the argument that it came from.
struct Offset {
  /// The key of the constant term.
  static constexpr uint64_t one = 0;

  /// Factors by a hash of what they multiply, such as a program's id or a range along one axis.
  std::map<uint64_t, int64_t> terms;
  /// Whether something in it was multiplied by 1, as it is by a stride.
  bool hasUnitStride = false;
  /// Whether it has a term that a loop or a branch sets, whose steps are then not among the
  /// factors.
  bool isCarried = false;

  std::optional<int64_t> constant() const {
    if (terms.size() > terms.count(one))
      return std::nullopt;
    return terms.empty() ? 0 : terms.begin()->second;
  }
};

struct Offsets {
  /// Equal terms mean equal values, but for what a loop adds.
  std::vector<Offset> ofRegister;
  /// The constants that loops add to what they carry.
  std::vector<int64_t> steps;
};

Offsets findOffsets(const Plan &plan, const Launch &launch);

} // namespace tilecheck
