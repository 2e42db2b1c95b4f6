// The names whose meaning changed between releases, and what they mean in one text.
#pragma once

#include "ir/text/Release.h"
#include "ir/text/Source.h"

#include "llvm/ADT/StringRef.h"

namespace tilecheck {

/// Triton wrote `f8E4M3FNUZ` for NVIDIA's `f8E4M3FN` until August 2024, that is up to 3.1.
inline constexpr llvm::StringLiteral nvidiaE4M3 = "f8E4M3FN";
inline constexpr llvm::StringLiteral amdE4M3 = "f8E4M3FNUZ";
inline constexpr Release rightE4M3Release{3, 2};
/// What Triton 2.1 to 2.3 wrote for a format with an exponent bias of 15, which MLIR lacks.
inline constexpr llvm::StringLiteral bias15E4M3 = "f8E4M3B11FNUZ";
/// The module attribute by which IR that we print says whether it uses the old name.
inline constexpr llvm::StringLiteral oldE4M3Mark = "tilecheck.fnuz_means_fn";

struct Meanings {
  /// `f8E4M3FNUZ` stands for `f8E4M3FN`.
  bool hasOldE4M3 = false;
  /// `arith.maximumf` and `minimumf` stand for `maxnumf` and `minnumf`.
  bool hasOldMaximum = false;
  /// Which of the names the text has.
  bool hasNvidiaName = false;
  bool hasAmdName = false;
  bool hasMaximum = false;

  /// Whether a release takes one of the text's names for something else.
  bool differIn(Release release, std::string_view target) const;
};

/// Goes by what the text shows of its age and vendor, and then by `target`, which may be empty.
/// Inconclusive if the text has such a name and neither tells.
Result<Meanings> meaningsIn(const Source &source, std::string_view target);

} // namespace tilecheck
