// What terminals, loggers and web pages do to text.
#include "ir/paste/Paste.h"
#include "ir/paste/Steps.h"
#include "support/Text.h"

std::string tilecheck::withoutColours(std::string_view text) {
  std::string plain;
  for (llvm::StringRef rest = text; !rest.empty();) {
    auto [before, after] = rest.split("\x1b[");
    plain += before;
    rest = after.ltrim("0123456789;").substr(1);
  }
  return plain;
}

namespace tilecheck::paste {
namespace {

/// Where IR, or the header of a dump, starts in `line`.
size_t findAnchor(StringRef line) {
  size_t first = StringRef::npos;
  for (StringRef anchor : {"// -----// ", "module {", "module attributes", "\"builtin.module\"",
                           "tt.func ", "func.func "})
    first = std::min(first, line.find(anchor));
  return first;
}

void removeColours(std::string &text, Job &job) {
  if (!StringRef(text).contains("\x1b["))
    return;
  text = withoutColours(text);
  job.noteRepair("removed colour codes");
}

/// The IR of `repr(module)`, or of a JSON string.
void expandEscapedLines(std::string &text, Job &job) {
  std::string expanded;
  for (StringRef line : llvm::split(text, '\n')) {
    size_t anchor = findAnchor(line);
    if (anchor == StringRef::npos || !line.substr(anchor).contains("{\\n")) {
      expanded += concat(line.str(), "\n");
      continue;
    }
    size_t start = line.find_first_of("\"'");
    // In JSON, a key comes first.
    if (size_t value = line.take_front(anchor).rfind("\": \""); value != StringRef::npos)
      start = value + 3;
    bool isQuoted = start < anchor && !StringRef("#!").contains(line.front());
    for (size_t at = isQuoted ? start + 1 : 0; at < line.size(); ++at) {
      if (isQuoted && line[at] == line[start])
        break;
      bool isEscape =
          line[at] == '\\' && at + 1 < line.size() && StringRef("nt\\\"'").contains(line[at + 1]);
      char next = line[at += isEscape];
      expanded += isEscape && next == 'n' ? '\n' : isEscape && next == 't' ? ' ' : next;
    }
    expanded += '\n';
    job.noteRepair("expanded escaped line ends");
  }
  expanded.pop_back();
  text = std::move(expanded);
}

struct Substitution {
  StringRef from, to;
};

void substitute(std::string &text, llvm::ArrayRef<Substitution> table, const char *repair,
                Job &job) {
  for (auto [from, to] : table) {
    if (!StringRef(text).contains(from))
      continue;
    text = llvm::join(llvm::split(text, from), to);
    job.noteRepair(repair);
  }
}

/// How much of `line` is like `prefix`, in which each number and each run of blanks stands for any.
/// 0 if it does not start so.
size_t matchPrefix(StringRef prefix, StringRef line) {
  StringRef rest = line.ltrim();
  while (!prefix.empty()) {
    if (llvm::isDigit(prefix.front()) && !rest.empty() && llvm::isDigit(rest.front())) {
      prefix = prefix.drop_while(llvm::isDigit);
      rest = rest.drop_while(llvm::isDigit);
    } else if (llvm::isSpace(prefix.front())) {
      prefix = prefix.ltrim();
      rest = rest.ltrim();
    } else if (rest.consume_front(prefix.take_front())) {
      prefix = prefix.drop_front();
    } else {
      return 0;
    }
  }
  return line.size() - rest.size();
}

/// What stands before the start of the IR and before the next line too: `> `, pytest's `E `,
/// `[rank0]: `, a time stamp or a line number.
StringRef findPrefix(StringRef text) {
  constexpr size_t longest = 120;
  for (StringRef rest = text; !rest.empty();) {
    auto [line, after] = rest.split('\n');
    rest = after;
    size_t anchor = findAnchor(line);
    if (anchor > longest)
      continue;
    StringRef prefix = line.take_front(anchor).trim();
    if (prefix.empty())
      break;
    if (!prefix.starts_with("//") && matchPrefix(prefix, after.split('\n').first))
      return prefix;
  }
  return "";
}

void removePrefixes(std::string &text, Job &job) {
  StringRef prefix = findPrefix(text);
  if (prefix.empty())
    return;
  job.noteRepair(concat("removed `", printable(prefix), "` from the start of lines"));
  std::string plain;
  for (StringRef line : llvm::split(text, '\n')) {
    size_t length = matchPrefix(prefix, line);
    line = line.drop_front(length);
    if (length && !line.consume_front(" "))
      line.consume_front("\t");
    plain += concat(line.str(), "\n");
  }
  plain.pop_back();
  text = std::move(plain);
}

} // namespace

std::string withoutMarkup(std::string text, Job &job) {
  removeColours(text, job);
  expandEscapedLines(text, job);
  if (StringRef(text).contains("&lt;"))
    substitute(text,
               {{"&lt;", "<"},
                {"&gt;", ">"},
                {"&quot;", "\""},
                {"&#34;", "\""},
                {"&#39;", "'"},
                {"&nbsp;", " "},
                {"&amp;", "&"}},
               "decoded HTML entities", job);
  substitute(text, {{"\u201c", "\""}, {"\u201d", "\""}}, "straightened quotes", job);
  removePrefixes(text, job);
  return text;
}

} // namespace tilecheck::paste
