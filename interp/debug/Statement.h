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
  /// For each target, the variable that it takes if the statement makes no op: `x` for `y = x`,
  /// `y = x.to(type)` and `y = tl.multiple_of(x, 16)`. Empty if it has another form.
  std::vector<std::string> copied;
  /// Whether it begins with `else` or `elif`.
  bool isElse = false;
};

/// In the order of the file, without blank lines and comments.
std::vector<Statement> readStatements(const std::vector<std::string> &lines);

} // namespace tilecheck::debug
