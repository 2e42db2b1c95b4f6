// A known failure, and whether another Triton fails in the same way.
#pragma once

#include "oracle/verdict/Verdict.h"

namespace tilecheck {

inline constexpr const char *findingFileName = "finding.json";
/// What a finding has for `against` if only the user's own command can tell it.
inline constexpr const char *againstCommand = "test";

/// Any member may be empty.
struct Expectation {
  std::optional<Verdict::Kind> verdict;
  std::string pass;
  BugSignature signature;
  std::optional<Against> against;
  std::string target;

  /// Whether `other` is this failure, as far as that can be told across Triton's commits.
  bool isMetBy(const Verdict &other) const;
  /// Whether it is a crash of the compiler that may come after the last pass of a trace.
  bool mayFollowPasses() const;
  /// A failure that no pass is blamed for needs a launch.
  bool canShowIn(Against way) const;
  /// The signature, or else what is known.
  std::string describe() const;
};

/// What the finding.json in `folder` says. None if there is no such file.
Result<std::optional<Expectation>> readExpectation(const std::string &folder);

/// Refuses what no verdict has for a signature, or for the start of one.
Result<BugSignature> parseSignature(std::string_view text, const SourceLoc &place);

} // namespace tilecheck
