// Which value of the IR a Python name stands for at each place in a kernel.
#pragma once

#include "interp/debug/Listing.h"

#include <functional>

namespace tilecheck::debug {

using Callers = std::vector<SourceLoc>;

struct Variable {
  std::string name;
  /// None if the IR does not say which value was assigned.
  std::optional<uint32_t> value;
  /// Where it was assigned.
  Line line;
};

/// A place in a running program, and one of the calls that led there.
struct Scope {
  Position position;
  /// As in `Site::callers`.
  Callers callers;
  /// Whether a block that is not the first of its region has run since that one last did.
  std::function<bool(uint32_t block)> hasRun;
};

class Variables {
public:
  explicit Variables(const Listing &listing);

  /// In the order of their latest assignments.
  std::vector<Variable> visibleIn(const Scope &scope) const;
  /// The innermost value that the IR spells so, if it has been computed.
  std::optional<uint32_t> findSpelling(const Scope &scope, std::string_view spelling) const;

private:
  struct Binding {
    /// It holds from this op of its block on.
    uint32_t from = 0;
    Variable variable;
    Callers callers;
    /// For `y = x`: the variable whose value it takes.
    std::string copied;
    /// Whether the same statement made the binding before this one.
    bool isWithLast = false;
  };
  using Names = std::vector<std::string>;

  static void apply(std::span<const Binding> list, std::vector<Variable> &visible);
  void nameBlock(uint32_t block);
  void nameArguments(uint32_t block);
  void nameCopiesAt(Position position);
  void forgetCopiesIn(uint32_t op, const Names &named);
  void nameStatement(std::span<const uint32_t> run);
  void nameAll(uint32_t block, uint32_t from, uint32_t op, const Names &names,
               std::span<const uint32_t> values, const Callers &callers);
  Names carriedBy(uint32_t loop, uint32_t block) const;
  Names chosenBy(uint32_t branch) const;
  std::string nameIn(uint32_t block, uint32_t value) const;
  std::vector<uint32_t> rootsOf(std::span<const uint32_t> run) const;
  /// The blocks that have led to the position, innermost first, each as far as it has run.
  std::vector<Position> pathTo(const Scope &scope) const;

  const Listing &listing;
  const Outline &outline;
  /// For each block, ordered by `from`.
  std::vector<std::vector<Binding>> bindings;
  std::vector<bool> isUsed;
  /// For each statement, the last op that was made for it, with a result if one has.
  std::map<std::pair<Line, Callers>, uint32_t> lastOps;
};

} // namespace tilecheck::debug
