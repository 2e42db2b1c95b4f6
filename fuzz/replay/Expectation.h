// A known failure, and whether another Triton fails in the same way.
#pragma once

#include "oracle/Verdict.h"

#include <optional>

namespace tilecheck::replay {

/// Any member may be empty.
struct Expectation {
  std::string verdict;
  std::string pass;
  std::string signature;
  std::string against;
  std::string target;

  /// Whether `other` is this failure, as far as that can be told across Triton's commits.
  bool isMetBy(const Verdict &other) const;
  /// Whether the compiler fails or hangs, so that it takes no launch to show.
  bool isOfCompiler() const;
  /// Whether it is a crash of the compiler that may come after the last pass of a trace.
  bool mayFollowPasses() const;
  /// Whether `--against way` can show it. A failure that no pass is blamed for needs a launch.
  bool canShowIn(std::string_view way) const;
  /// The signature, or else what is known.
  std::string describe() const;
};

/// What the finding.json in `folder` says. None if there is no such file.
Result<std::optional<Expectation>> readExpectation(const std::string &folder);

/// Refuses what no verdict has for a signature, or for the start of one.
Status checkSignature(const std::string &signature, const std::string &place);

} // namespace tilecheck::replay
