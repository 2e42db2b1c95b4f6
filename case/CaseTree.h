// Finds the cases and kernels in a tree of folders.
#pragma once

#include "support/Result.h"

#include <string>
#include <vector>

namespace tilecheck {

struct TreeEntry {
  enum class Kind : uint8_t { Case, Kernel, Unreadable };

  Kind kind = Kind::Case;
  /// As it can be opened.
  std::string path;
  /// From the root, or the root's own name if that is the entry.
  std::string name;
  /// For a folder that cannot be listed.
  std::string problem;
};

struct CaseTree {
  std::vector<TreeEntry> entries;
  /// A campaign may have no findings.
  bool hasCampaign = false;
};

/// The folders with a case.json, and the .ttir, .ttgir, .glir and .mlir files outside them, in the
/// order of their names. Hidden names are left out, and a folder that links lead to is entered
/// once. Of a campaign, only the findings count.
Result<CaseTree> listCaseTree(const std::string &root);

} // namespace tilecheck
