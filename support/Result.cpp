#include "support/Result.h"

#include "support/Text.h"

namespace tilecheck {

std::string SourceLoc::text() const {
  return column ? concat(file, ':', line, ':', *column) : line ? concat(file, ':', line) : file;
}

Failure Failure::within(const std::string &before, const std::string &after) const {
  Failure failure = *this;
  failure.message = before + message + after;
  return failure;
}

std::string Failure::explanation() const {
  std::string lines;
  for (const SourceLoc &caller : callers)
    lines += concat("called from ", caller, "\n");
  lines += concat(detail, detail.empty() || detail.ends_with('\n') ? "" : "\n");
  for (const CodeQuote &quote : quotes)
    lines += concat(quote.lead, printable(place.file), ':', quote.line, ": ", quote.text, "\n",
                    quote.source.empty() ? "" : concat("  from ", quote.source, "\n"));
  for (const std::string &frame : frames)
    lines += concat("  at ", printable(frame), "\n");
  return lines;
}

Failure Warning::asFailure() const {
  return {Failure::Kind::Undefined,
          message,
          place,
          "without --strict this is a warning",
          Cause::Other,
          related};
}

} // namespace tilecheck
