#include "debug/Sources.h"

#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace tilecheck::debug {
namespace {

using llvm::StringRef;

constexpr uint64_t maxSourceBytes = uint64_t{16} << 20;

/// The place that ends at the end of `before` and the start of `after`. A path may have spaces, so
/// it is taken to begin after the last word that leads up to one.
Line lineBetween(StringRef before, StringRef after) {
  size_t start = 0;
  for (StringRef lead : {" at ", "\n", "called from "})
    if (size_t at = before.rfind(lead); at != StringRef::npos)
      start = std::max(start, at + lead.size());
  Line line{before.substr(start).str()};
  after.consumeInteger(10, line.number);
  return line;
}

} // namespace

Line Line::of(std::string_view place) {
  auto [file, number] = StringRef(place).rsplit(':').first.rsplit(':');
  Line line{file.str()};
  return number.getAsInteger(10, line.number) ? Line() : line;
}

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

std::string Sources::quote(std::string_view report) {
  constexpr StringRef ending = ".py:";
  constexpr size_t longestLine = 300;
  std::vector<Line> quoted;
  std::string lines;
  for (size_t at = report.find(ending); at != StringRef::npos; at = report.find(ending, at + 1)) {
    Line line = lineBetween(report.substr(0, at + 3), report.substr(at + ending.size()));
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
