#include "interp/debug/Statement.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck::debug {
namespace {

using llvm::StringRef;

StringRef takeName(StringRef &text) {
  text = text.ltrim();
  StringRef name = text.take_while(
      [](char letter) { return llvm::isAlnum(letter) || letter == '_' || !llvm::isASCII(letter); });
  if (!name.empty() && llvm::isDigit(name.front()))
    return {};
  text = text.drop_front(name.size()).ltrim();
  return name;
}

std::vector<std::string> takeNames(StringRef &text) {
  std::vector<std::string> names;
  text = text.ltrim(" (");
  do {
    if (StringRef name = takeName(text); !name.empty())
      names.push_back(name.str());
  } while (text.consume_front(","));
  text = text.ltrim(" )");
  return names;
}

std::vector<std::string> copiedBy(StringRef value) {
  for (bool isHinted = false;; isHinted = true) {
    StringRef first = value;
    std::vector<std::string> names = takeNames(value);
    if (value.empty() && !isHinted)
      return names;
    StringRef name = takeName(first);
    if ((isHinted && first.starts_with(",")) || first.starts_with(".to("))
      return {name.str()};
    if (first.consume_front("."))
      name = takeName(first);
    if (!llvm::is_contained({"multiple_of", "max_contiguous", "max_constancy"}, name) ||
        !first.consume_front("("))
      return {};
    value = first;
  }
}

void readAssignment(StringRef text, Statement &statement) {
  std::vector<std::string> names = takeNames(text);
  statement.isElse = !names.empty() && (names[0] == "else" || names[0] == "elif");
  if (names == std::vector<std::string>{"for"})
    statement.counter = takeName(text).str();
  if (names.size() == 1 && !statement.isElse && text.starts_with(":"))
    text = text.substr(text.find('='));
  StringRef sign = text.take_front(text.find('='));
  bool isAugmented = llvm::is_contained(
      {"+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>", "@"}, sign);
  text = text.drop_front(sign.size());
  if (!(sign.empty() || isAugmented) || !text.consume_front("=") || text.starts_with("="))
    return;
  statement.targets = std::move(names);
  if (std::vector<std::string> copied = copiedBy(text);
      sign.empty() && copied.size() == statement.targets.size())
    statement.copied = std::move(copied);
}

/// Joins the lines of one statement, without its comments and the contents of its strings.
class Joiner {
public:
  /// Whether the statement ends with this line.
  bool add(StringRef line) {
    bool continues = line.ends_with("\\");
    while (!line.empty()) {
      if (!quote.empty()) {
        if (line.consume_front(quote))
          quote = {};
        else
          line = line.substr(line.front() == '\\' ? 2 : 1);
        continue;
      }
      char letter = line.front();
      if (letter == '#') {
        continues = false;
        break;
      }
      if (letter == '"' || letter == '\'')
        quote = std::string(line.starts_with(std::string(3, letter)) ? 3 : 1, letter);
      depth += StringRef("([{").contains(letter) - (depth > 0 && StringRef(")]}").contains(letter));
      text += letter == '\\' || letter == '\t' ? ' ' : letter;
      line = line.drop_front(std::max<size_t>(quote.size(), 1));
    }
    if (quote.size() == 1 && !continues)
      quote = {};
    return depth == 0 && quote.empty() && !continues;
  }

  std::string text;

private:
  std::string quote;
  int depth = 0;
};

} // namespace

std::vector<Statement> readStatements(const std::vector<std::string> &lines) {
  std::vector<Statement> statements;
  for (size_t next = 0; next < lines.size();) {
    Statement statement{static_cast<unsigned>(next + 1),
                        static_cast<unsigned>(lines[next].find_first_not_of(" \t"))};
    Joiner joiner;
    for (bool hasEnded = false; !hasEnded && next < lines.size(); ++next) {
      hasEnded = joiner.add(lines[next]);
      joiner.text += ' ';
    }
    if (StringRef(joiner.text).trim().empty())
      continue;
    readAssignment(joiner.text, statement);
    statements.push_back(std::move(statement));
  }
  return statements;
}

} // namespace tilecheck::debug
