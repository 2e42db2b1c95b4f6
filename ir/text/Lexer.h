// The tokens of MLIR's text, for the passes that work on it before the parser or after the printer.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace tilecheck {

/// Takes any text. A shape and the name that follows it, as in `8x4xf32`, are one token.
class Lexer {
public:
  explicit Lexer(llvm::StringRef text) : remaining(text) {}

  /// A part of the text; empty at its end.
  llvm::StringRef next();
  llvm::StringRef peek() const { return Lexer(*this).next(); }
  /// Takes the next token if it is `token`.
  bool consume(llvm::StringRef token);
  /// The text from the next token on.
  llvm::StringRef rest() const { return skipBlanks(remaining); }

  /// MLIR takes spaces and comments between any two tokens.
  static llvm::StringRef skipBlanks(llvm::StringRef text);
  static bool isNameCharacter(char c);

private:
  llvm::StringRef remaining;
};

/// A token without its quotes, or without its leading `#` or `!`.
llvm::StringRef nameIn(llvm::StringRef token);

} // namespace tilecheck
