// A kernel's IR, and the mutants that the rules make of it. Nothing here runs them.
#pragma once

#include "case/Case.h"
#include "fuzz/generate/Random.h"

#include <memory>

namespace tilecheck::reduce {
class Snapshot;
} // namespace tilecheck::reduce

namespace tilecheck::mutate {

struct Mutant {
  Case launch;
  /// In the order in which they were applied.
  std::vector<std::string> rules;
};

/// One thread may use it at a time.
class Parent {
public:
  static Result<Parent> read(Case source);

  /// Whether Triton's frontend could have emitted this kernel for `target` too.
  bool suits(const std::string &target) const;

  /// Applies up to `count` rules, for `target`. None unless the IR is changed, and valid.
  std::optional<Mutant> mutate(unsigned count, const std::string &target,
                               generate::Random &random) const;

private:
  explicit Parent(std::shared_ptr<const reduce::Snapshot> snapshot)
      : snapshot(std::move(snapshot)) {}

  std::shared_ptr<const reduce::Snapshot> snapshot;
};

} // namespace tilecheck::mutate
