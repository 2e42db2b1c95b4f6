#include "ir/text/EditedText.h"

#include <algorithm>

namespace tilecheck {

void EditedText::replace(llvm::StringRef part, llvm::StringRef replacement) {
  size_t start = part.data() - original.data();
  edited += original.slice(copied(), start);
  edits.push_back({edited.size(), edited.size() + replacement.size(), start, start + part.size()});
  edited += replacement;
}

void EditedText::finish() {
  edited += original.substr(copied());
  original = {};
}

size_t EditedText::originOf(size_t offset) const {
  auto after = std::ranges::upper_bound(edits, offset, {}, &Edit::start);
  if (after == edits.begin())
    return offset;
  const Edit &edit = *std::prev(after);
  return offset < edit.end ? edit.originalStart : edit.originalEnd + (offset - edit.end);
}

} // namespace tilecheck
