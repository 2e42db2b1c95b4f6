// A case that is ready to run: read, lowered, and checked against its kernel's signature.
#pragma once

#include "case/Case.h"
#include "interp/plan/Plan.h"

namespace tilecheck {

/// Where a case comes from, and what is to be changed in it.
struct CaseRequest {
  /// A case folder, an IR file, or `-`.
  std::string input;
  // Each of these may be empty.
  std::string kernel;
  std::string entry;
  std::string grid;
  std::vector<std::string> arguments;
  std::vector<std::string> options;
};

/// The case with its kernel, entry, grid and options. Arguments need the kernel's signature.
Result<Case> openCase(const CaseRequest &request);

struct Subject {
  Case source;
  Plan plan;
  Launch launch;
};

enum class CaseBuffers : uint8_t {
  /// The case keeps its buffers, and the launch has a copy.
  Keep,
  /// They move to the launch.
  Move,
};

Result<Subject> prepare(const CaseRequest &request, CaseBuffers buffers);

} // namespace tilecheck
