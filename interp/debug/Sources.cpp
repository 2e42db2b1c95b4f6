#include "interp/debug/Sources.h"

#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace tilecheck::debug {
namespace {

using llvm::StringRef;

constexpr uint64_t maxSourceBytes = uint64_t{16} << 20;

} // namespace

std::string Line::shortName() const {
  return concat(llvm::sys::path::filename(file).str(), ':', number);
}

const Statement *SourceFile::statementAt(unsigned line) const {
  auto after = std::ranges::upper_bound(statements, line, {}, &Statement::firstLine);
  return after == statements.begin() || line > lines.size() ? nullptr : &*std::prev(after);
}

void Sources::add(const std::string &name, std::string_view text) {
  SourceFile &file = files[name] = {};
  StringRef rest = text;
  rest.consume_back("\n");
  for (StringRef line : llvm::split(rest, '\n'))
    file.lines.push_back(line.rtrim().str());
  if (name.ends_with(".py"))
    file.statements = readStatements(file.lines);
}

const SourceFile &Sources::operator[](const std::string &name) {
  if (!files.contains(name) && name.ends_with(".py") && llvm::sys::fs::is_regular_file(name))
    if (Result<std::string> text = readText(name, maxSourceBytes))
      add(name, *text);
  return files[name];
}

std::string Sources::textOf(const Line &line) {
  const SourceFile &file = (*this)[line.file];
  if (line.number == 0 || line.number > file.lines.size())
    return {};
  return StringRef(file.lines[line.number - 1]).ltrim().str();
}

std::string Sources::quote(std::span<const SourceLoc> places) {
  constexpr size_t longestLine = 300;
  std::vector<Line> quoted;
  std::string lines;
  for (const SourceLoc &place : places) {
    Line line = Line::of(place);
    std::string text = textOf(line);
    if (text.empty() || llvm::is_contained(quoted, line))
      continue;
    lines += concat(line.shortName(), " | ", text.substr(0, longestLine),
                    text.size() > longestLine ? "...\n" : "\n");
    quoted.push_back(std::move(line));
  }
  return lines;
}

} // namespace tilecheck::debug
