// A text with some parts replaced, which can tell where each of its characters came from.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace tilecheck {

class EditedText {
public:
  /// `original` must last until `finish`.
  explicit EditedText(llvm::StringRef original) : original(original) {}

  /// `part` lies in the original, after the parts that have been replaced so far.
  void replace(llvm::StringRef part, llvm::StringRef replacement);
  /// Takes over what follows the last replacement.
  void finish();

  const std::string &text() const { return edited; }
  /// The offset in the original of an offset in `text`. A replacement maps to the start of its
  /// part.
  size_t originOf(size_t offset) const;

private:
  struct Edit {
    size_t start;
    size_t end;
    size_t originalStart;
    size_t originalEnd;
  };

  size_t copied() const { return edits.empty() ? 0 : edits.back().originalEnd; }

  llvm::StringRef original;
  std::string edited;
  std::vector<Edit> edits;
};

} // namespace tilecheck
