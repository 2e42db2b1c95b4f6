// Opens the case or the IR that the user names.
#pragma once

#include "case/Case.h"

namespace tilecheck {

/// Lines that tell the user what was repaired, assumed or made up on the way.
using Notes = std::vector<std::string>;

/// Where a case comes from, and what is to be changed in it.
struct CaseRequest {
  /// A case folder, an IR file, or `-`.
  std::string input;
  // Each of these may be empty.
  std::string kernel;
  std::string entry;
  std::string grid;
  std::string target;
  std::vector<std::string> arguments;
  std::vector<std::string> options;
  /// For the inputs that are made up.
  uint64_t seed = 0;
  /// If not empty, the folder in which to save the case as it will be launched.
  std::string saveFolder;
};

/// The case with its kernel, entry, grid and options. Arguments need the kernel's signature.
Result<Case> openCase(const CaseRequest &request, Notes &notes);

/// The request's, else the case's, else its recording's. May be empty.
std::string targetOf(const CaseRequest &request, const Case &source);

} // namespace tilecheck
