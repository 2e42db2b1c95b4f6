// IR of any release, written again in the syntax of one.
#pragma once

#include "ir/Release.h"

namespace tilecheck {

struct PrintSettings {
  /// None asks for the pinned release or, if that lacks some op, the nearest one that has them all.
  std::optional<Release> release;
  /// Whether to make TTIR of TTGIR.
  bool dropsLayouts = false;
  /// As for `Module::read`.
  std::string target;
};

/// Reads `text`, which messages call `fileName`, and gives IR that means the same and that the
/// release accepts. What cannot be said in that release, or in TTIR, is inconclusive, by name.
Result<std::string> printModule(std::string_view text, std::string_view fileName,
                                const PrintSettings &settings);

} // namespace tilecheck
