// A place that a message points to.
#pragma once

#include <compare>
#include <optional>
#include <string>

namespace tilecheck {

struct SourceLoc {
  SourceLoc() = default;
  SourceLoc(std::string file, unsigned line = 0, std::optional<unsigned> column = {})
      : file(std::move(file)), line(line), column(column) {}
  SourceLoc(const char *file) : file(file) {}

  /// Or what stands for one, such as `--target` or `case.json: args[2]`. Empty if no place applies.
  std::string file;
  /// 0 if it is not known.
  unsigned line = 0;
  std::optional<unsigned> column;

  bool empty() const { return file.empty() && !line; }
  /// `file`, `file:line` or `file:line:column`.
  std::string text() const;
  auto operator<=>(const SourceLoc &) const = default;
};

} // namespace tilecheck
