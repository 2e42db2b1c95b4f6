// The little of Python that the debugger reads: where statements begin, and what they assign.
#pragma once

#include <string>
#include <vector>

namespace tilecheck::debug {

struct Statement {
  /// Counted from 1.
  unsigned firstLine = 0;
  unsigned indent = 0;
  /// The names left of `=` or `+=`.
  std::vector<std::string> targets;
  /// The name after `for`.
  std::string counter;
  /// `x` for `y = x` and `y = tl.multiple_of(x, 16)`, which make no op.
  std::string copied;
};

/// In the order of the file, without blank lines and comments.
std::vector<Statement> readStatements(const std::vector<std::string> &lines);

} // namespace tilecheck::debug
