// The files that places such as `kernel.py:12:8` point into.
#pragma once

#include "interp/debug/Statement.h"
#include "support/SourceLoc.h"

#include <map>
#include <span>
#include <string_view>

namespace tilecheck::debug {

struct Line {
  std::string file;
  /// 0 if there is none.
  unsigned number = 0;

  static Line of(const SourceLoc &place) { return {place.file, place.line}; }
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

  /// A line such as `kernel.py:12 | x = tl.load(p)` for each of `places` that can be read.
  std::string quote(std::span<const SourceLoc> places);

private:
  std::map<std::string, SourceFile> files;
};

} // namespace tilecheck::debug
