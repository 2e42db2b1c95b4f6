// The source lines and the variables that a plan's instructions belong to.
#pragma once

#include "interp/debug/Variables.h"

#include "llvm/ADT/DenseMap.h"

namespace tilecheck::provenance {

class Lines {
public:
  explicit Lines(const debug::Listing &listing);

  /// The first line of the instruction's statement.
  const debug::Line &lineOf(Label label) const { return listing.ops[opOf(label)].statement; }
  const Site &siteOf(Label label) const {
    return listing.plan.sites[listing.plan.code[label].site];
  }
  /// The whole statement on one line. Empty if its file cannot be read, or has changed.
  std::string sourceOf(Label label) const;
  /// Whether it lies in a function of Triton's own.
  bool isInLibrary(Label label) const {
    return listing.outline.ops[listing.ownerOf(label)].isInLibrary;
  }

  /// The same number for the copies of an op that unrolling has made.
  uint32_t kindOf(Label label) const { return kinds[label]; }
  /// Whether one execution of the statement of `root` has run `part` before it. `isCarried` says
  /// that the two ran in different iterations of one loop.
  bool isPartOf(Label part, Label root, bool isCarried) const;

  /// The variable that holds `value` before the statement of `label`, or an empty string.
  std::string nameBefore(Label label, Register value) const;
  std::string nameAfter(Label label, Register value) const;

  const debug::Listing &listing;
  const bool isOptimized = listing.isOptimized();

private:
  /// The op that the user wrote: for an op in one of Triton's functions, the call.
  uint32_t opOf(Label label) const;
  /// The debugger reads such a line as one statement, and would give its first name to the last.
  bool hasSeveralStatements(const debug::Line &line) const;
  std::string nameAt(debug::Position position, Label label, Register value) const;

  debug::Variables variables;
  std::vector<uint32_t> kinds;
  /// For each op, the first op of the same copy of its statement.
  std::vector<uint32_t> firstOps;
};

} // namespace tilecheck::provenance
