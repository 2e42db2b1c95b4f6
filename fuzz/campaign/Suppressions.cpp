#include "fuzz/campaign/Suppressions.h"

#include "support/File.h"

#include "llvm/ADT/StringExtras.h"

#include <fnmatch.h>

namespace tilecheck::campaign {
namespace {

/// Brackets and backslashes are common in signatures, so they stand for themselves.
bool matches(llvm::StringRef line, const std::string &text) {
  std::string pattern;
  for (char c : line) {
    if (c == '[' || c == '\\')
      pattern += '\\';
    pattern += c;
  }
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

} // namespace

Suppressions::Suppressions(std::string_view text) {
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    // A signature may name a layout, such as #ttg.blocked.
    line = line.split(" # ").first.split("\t#").first.trim();
    if (!line.empty() && !line.starts_with('#'))
      lines.push_back(line.str());
  }
}

Result<Suppressions> Suppressions::read(const std::string &path) {
  Result<std::string> text = readText(path, 1 << 20);
  if (!text)
    return badInput(text.failure().place, text.failure().message);
  return Suppressions(*text);
}

std::optional<std::string> Suppressions::match(const std::string &signature,
                                               const std::string &name) const {
  for (const std::string &line : lines) {
    llvm::StringRef folder = llvm::StringRef(line).rtrim('/');
    if (folder.contains("findings/"))
      folder = folder.rsplit("findings/").second;
    if (matches(line, signature) || matches(folder, name))
      return line;
  }
  return std::nullopt;
}

} // namespace tilecheck::campaign
