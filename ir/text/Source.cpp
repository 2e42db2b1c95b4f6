#include "ir/text/Source.h"

#include "ir/text/Limits.h"
#include "support/File.h"
#include "support/Text.h"

#include <algorithm>

namespace tilecheck {
namespace {

bool continuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

} // namespace

Result<Source> Source::fromBytes(std::string_view bytes, std::string_view fileName) {
  std::string place(fileName);
  if (bytes.size() > limits::irBytes)
    return inconclusive(place, concat("the IR is larger than the limit of ", limits::irBytes >> 20,
                                      " MiB; pass one kernel at a time"));
  if (bytes.starts_with("ML\xEFR"))
    return badInput(place, "this is MLIR bytecode; pass the IR as text");
  std::string text = TILECHECK_GET(decodeText(std::string(bytes), place));
  return Source(withPlainSpaces(std::move(text)), fileName);
}

Source::Source(std::string content, std::string_view fileName)
    : name(fileName), content(std::move(content)), lineStarts{0} {
  for (size_t end = text().find('\n'); end != std::string::npos; end = text().find('\n', end + 1))
    lineStarts.push_back(end + 1);
}

size_t Source::lineIndexOf(size_t offset) const {
  return std::ranges::upper_bound(lineStarts, offset) - lineStarts.begin() - 1;
}

SourceLoc Source::placeOf(size_t offset) const {
  size_t line = lineIndexOf(offset);
  return SourceLoc(name, line + 1, offset - lineStarts[line] + 1);
}

Failure Source::failureAt(size_t offset, Failure::Kind kind, std::string message) const {
  // A function's first line can run to thousands of characters.
  constexpr size_t reach = 100;
  size_t lineStart = lineStarts[lineIndexOf(offset)];
  size_t lineEnd = std::min(content.find('\n', offset), content.size());
  size_t first = offset - std::min(offset - lineStart, reach);
  size_t last = std::min(lineEnd, std::max(offset + reach / 2, first + 3 * reach / 2));
  auto shown = [&](size_t from, size_t to) {
    std::string part = content.substr(from, to - from);
    std::ranges::replace(part, '\t', ' ');
    return printable(part);
  };
  std::string before = (first > lineStart ? "..." : "") + shown(first, offset);
  size_t width = before.size() - std::ranges::count_if(before, continuesCharacter);
  return {kind, std::move(message), placeOf(offset),
          concat(before, shown(offset, last), last < lineEnd ? "..." : "", '\n',
                 std::string(width, ' '), '^')};
}

} // namespace tilecheck
