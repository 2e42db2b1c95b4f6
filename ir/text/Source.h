// The text of an IR file, and places in it.
#pragma once

#include "support/Result.h"

#include <string>
#include <string_view>
#include <vector>

namespace tilecheck {

class Source {
public:
  /// Takes text as editors and browsers leave it: UTF-8 or UTF-16, any line ends, odd spaces.
  static Result<Source> fromBytes(std::string_view bytes, std::string_view fileName);

  const std::string &fileName() const { return name; }
  /// UTF-8 with plain spaces and line feeds.
  const std::string &text() const { return content; }

  SourceLoc placeOf(size_t offset) const;
  /// A failure whose detail shows the line, with a caret under `offset`.
  Failure failureAt(size_t offset, Failure::Kind kind, std::string message) const;

private:
  Source(std::string content, std::string_view fileName);

  size_t lineIndexOf(size_t offset) const;

  std::string name;
  std::string content;
  std::vector<size_t> lineStarts;
};

} // namespace tilecheck
