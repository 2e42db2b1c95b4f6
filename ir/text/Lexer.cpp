#include "ir/text/Lexer.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace tilecheck {
namespace {

size_t lengthOfString(StringRef text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"' && text[end] != '\n')
    end += text[end] == '\\' ? 2 : 1;
  return end + 1;
}

size_t lengthOfToken(StringRef text) {
  StringRef tail = text.drop_front();
  switch (text.front()) {
  case '"': return lengthOfString(text);
  case '-': return tail.starts_with('>') ? 2 : 1;
  case '@': return 1 + tail.take_while(Lexer::isNameCharacter).size();
  case '#':
  case '!':
  case '%':
  case '^':
    // These may hold dashes, as in `%c-1_i32`.
    return 1 + tail.take_while([](char c) { return Lexer::isNameCharacter(c) || c == '-'; }).size();
  default: return std::max<size_t>(1, text.take_while(Lexer::isNameCharacter).size());
  }
}

} // namespace

bool Lexer::isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; }

StringRef Lexer::skipBlanks(StringRef text) {
  for (text = text.ltrim(); text.starts_with("//");)
    text = text.substr(text.find_first_of("\n\r")).ltrim();
  return text;
}

StringRef Lexer::next() {
  remaining = rest();
  StringRef token = remaining.take_front(remaining.empty() ? 0 : lengthOfToken(remaining));
  remaining = remaining.drop_front(token.size());
  return token;
}

bool Lexer::consume(StringRef token) { return peek() == token && !next().empty(); }

StringRef nameIn(StringRef token) {
  if (token.consume_front("\""))
    token.consume_back("\"");
  else if (!token.consume_front("#"))
    token.consume_front("!");
  return token;
}

} // namespace tilecheck
