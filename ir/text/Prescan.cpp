#include "ir/text/Prescan.h"

#include "ir/text/Lexer.h"
#include "ir/text/Limits.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <algorithm>

using llvm::StringRef;

namespace tilecheck {
namespace {

/// Saturates far above every limit, and far below where a product with one could overflow.
uint64_t consumeNumber(StringRef &text) {
  uint64_t value = 0;
  for (; !text.empty() && llvm::isDigit(text.front()); text = text.drop_front())
    value = std::min(value * 10 + (text.front() - '0'), uint64_t{1} << 32);
  return value;
}

class Scanner {
public:
  explicit Scanner(const Source &source) : source(source), text(source.text()), lexer(text) {}

  Status run() {
    for (token = lexer.next(); !token.empty(); token = lexer.next())
      TILECHECK_TRY(scanToken());
    return {};
  }

private:
  /// How large an attribute or a type is with its aliases written out.
  struct Extent {
    size_t depth = 0;
    size_t bytes = 0;
  };

  size_t start() const { return token.data() - text.data(); }

  Failure refuse(std::string message) const {
    return source.failureAt(start(), Failure::Kind::Inconclusive, std::move(message));
  }

  Status scanToken() {
    char first = token.front();
    switch (first) {
    case '#':
    case '!': return scanAlias();
    case '%': return scanValue();
    case '(': return open(')');
    case '[': return open(']');
    case '{': return open('}');
    case '<': TILECHECK_TRY(checkShape()); return open('>');
    default:
      if (Lexer::isNameCharacter(first))
        return scanWord();
      if (!closers.empty() && closers.back() == first)
        closers.pop_back();
      return {};
    }
  }

  Status scanWord() {
    lastWord = token;
    // The parser takes cubic time over an integer's digits.
    if (llvm::isDigit(lastWord.front()) && lastWord.size() > limits::numberDigits)
      return refuse(
          concat("a number is longer than the limit of ", limits::numberDigits, " digits"));
    // The parser recurses on their operators, with no bracket to count.
    if (lastWord == "affine_map" || lastWord == "affine_set")
      return refuse(concat("unsupported attribute `", lastWord.str(), "`"));
    // The parser aborts on a blob whose alignment cannot be allocated.
    if (lastWord == "dialect_resources" && lexer.peek() == ":")
      return refuse("unsupported section `dialect_resources`");
    if (lastWord == "array")
      TILECHECK_TRY(checkArrayType());
    if (closers.empty() && (lastWord == "module" || lastWord.ends_with("func")))
      defined = nullptr;
    return {};
  }

  /// MLIR 22 crashes on `array<index: 1>`.
  Status checkArrayType() const {
    StringRef after = lexer.rest();
    if (!after.consume_front("<") ||
        llvm::is_contained({"i1", "i8", "i16", "i32", "i64", "f32", "f64"},
                           Lexer::skipBlanks(after).take_while(Lexer::isNameCharacter)))
      return {};
    return source.failureAt(start(), Failure::Kind::Error,
                            "expected an array of integers or floats, such as `array<i32: 0>`");
  }

  Status scanValue() const {
    StringRef after = lexer.rest();
    if (after.consume_front("#") && consumeNumber(after) >= limits::opResults)
      return refuse(concat("an op may have at most ", limits::opResults, " results"));
    return {};
  }

  Status scanAlias() {
    lastWord = token;
    if (closers.empty() && lexer.rest().starts_with('=')) {
      defined = &aliases[token];
      definitionStart = start();
      return {};
    }
    auto used = aliases.find(token);
    if (used == aliases.end())
      return {};
    Extent extent = used->second;
    if (defined) {
      defined->bytes += extent.bytes;
      if (defined->bytes > limits::aliasBytes)
        return refuse(concat("an alias stands for more than the limit of ",
                             limits::aliasBytes >> 20, " MiB of text"));
    }
    return reach(closers.size() + extent.depth);
  }

  Status open(char closer) {
    // Such a bracket opens an op's operands or region, so any definition has ended.
    if (closers.empty() && text.take_front(start()).ends_with('"'))
      defined = nullptr;
    closers.push_back(closer);
    return reach(closers.size());
  }

  Status reach(size_t depth) {
    if (depth > limits::irNesting)
      return refuse(concat("regions, types, attributes or locations are nested deeper than the "
                           "limit of ",
                           limits::irNesting));
    if (defined) {
      defined->depth = std::max(defined->depth, depth);
      defined->bytes += start() + token.size() - definitionStart;
      definitionStart = start() + token.size();
    }
    return {};
  }

  /// Checks the dimensions that follow a `<`, so that no verifier computes with a wild shape.
  Status checkShape() const {
    // A descriptor's type can lose its name, as in `<8x64xf16>`. Hex constants look like shapes.
    if (lastWord == "dense" || lastWord == "sparse")
      return {};
    StringRef shape = lexer.rest();
    uint64_t elements = 1;
    for (size_t rank = 1;; ++rank) {
      bool isDynamic = shape.consume_front("?") || shape.consume_front("*");
      if (!isDynamic && (shape.empty() || !llvm::isDigit(shape.front())))
        return {};
      elements *= consumeNumber(shape);
      shape = Lexer::skipBlanks(shape);
      if (!shape.consume_front("x"))
        return {};
      shape = Lexer::skipBlanks(shape);
      if (isDynamic)
        return refuse("tensors of dynamic shape are not supported");
      if (elements == 0)
        return refuse("tensors with no elements are not supported");
      if (elements > limits::tensorElements)
        return refuse(
            concat("a tensor has more than the limit of ", limits::tensorElements, " elements"));
      if (rank > limits::tensorRank)
        return refuse(
            concat("a tensor has more than the limit of ", limits::tensorRank, " dimensions"));
    }
  }

  const Source &source;
  StringRef text;
  Lexer lexer;
  StringRef token;
  StringRef lastWord;
  /// What would close each bracket that is open.
  std::string closers;
  llvm::StringMap<Extent> aliases;
  /// The alias whose definition is being read, and how much of it has been counted.
  Extent *defined = nullptr;
  size_t definitionStart = 0;
};

} // namespace

Status prescan(const Source &source) { return Scanner(source).run(); }

} // namespace tilecheck
