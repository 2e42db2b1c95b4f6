// What a paste says of where it comes from.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace tilecheck {

/// The passes of a crash reproducer's pipeline, as triton-opt spells them.
std::vector<std::string> passesIn(llvm::StringRef paste);
/// Whether `pass` is one of those with which the backends start the llir stage.
bool startsLowering(llvm::StringRef pass);

/// A reproducer from TRITON_REPRODUCER_PATH holds only the pass that failed, and that pass's input.
struct LonePass {
  std::string name;
  /// Without blanks.
  std::string pipeline;

  /// Whether a pass that a pipeline spells so is this one, with the same options.
  bool isSpelled(llvm::StringRef spelling) const;
};

/// A comment for the end of the TTGIR `module`, which keeps the lone pass of `paste` with it even
/// in a saved case. Empty if there is none.
std::string lonePassComment(llvm::StringRef paste, llvm::StringRef module);
std::optional<LonePass> lonePassOf(llvm::StringRef module);

/// Whether `paste` is the report.md of `tilecheck reduce`.
bool isOwnReport(llvm::StringRef paste);

} // namespace tilecheck
