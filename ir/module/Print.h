// IR of any release, written again in the syntax of one.
#pragma once

#include "ir/text/Release.h"

namespace tilecheck {

struct PrintSettings {
  /// None asks for the pinned release or, if that lacks some op, the nearest one that has them all.
  /// Unknown ops are then kept, and so is a module that no release can take.
  std::optional<Release> release;
  /// Whether to make TTIR of TTGIR.
  bool dropsLayouts = false;
  /// As for `Module::read`.
  std::string target;
  /// Whether `release` is trusted to know the ops that we do not.
  bool keepsUnknownOps = false;
};

/// Reads `text`, which messages call `fileName`, and gives IR that means the same and that the
/// release accepts. What cannot be said in that release, or in TTIR, is inconclusive, by name.
Result<std::string> printModule(std::string_view text, std::string_view fileName,
                                const PrintSettings &settings);

/// Whether `text` could mean something else to `release` than it does to us, if that release can
/// parse it at all. `target` is the one that it is compiled for. This parses nothing.
bool needsPrinting(std::string_view text, std::string_view target, Release release);

} // namespace tilecheck
