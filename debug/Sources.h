// The files that places such as `kernel.py:12:8` point into.
#pragma once

#include "debug/Statement.h"

#include <map>
#include <string_view>

namespace tilecheck::debug {

struct Line {
  std::string file;
  /// 0 if there is none.
  unsigned number = 0;

  /// From `file:line:column`.
  static Line of(std::string_view place);
  /// `kernel.py:12`, without the folder.
  std::string shortName() const;
  auto operator<=>(const Line &) const = default;
};

struct SourceFile {
  std::vector<std::string> lines;
  /// Empty unless it is Python.
  std::vector<Statement> statements;

  /// Null before the first.
  const Statement *statementAt(unsigned line) const;
};

class Sources {
public:
  /// For a file that has been read already.
  void add(const std::string &name, std::string_view text);
  /// Empty if it cannot be read. IR can name any file, so only Python files are opened.
  const SourceFile &operator[](const std::string &name);
  /// Without its indentation. Empty if there is no such line.
  std::string textOf(const Line &line);

  /// A line such as `kernel.py:12 | x = tl.load(p)` for each place in `report` that can be read.
  std::string quote(std::string_view report);

private:
  std::map<std::string, SourceFile> files;
};

} // namespace tilecheck::debug
