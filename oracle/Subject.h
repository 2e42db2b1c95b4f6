// A case that is ready to run: read, lowered, and checked against its kernel's signature.
#pragma once

#include "interp/plan/Plan.h"
#include "oracle/OpenCase.h"

namespace tilecheck {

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

/// `source` is what `openCase` gave for `request`.
Result<Subject> prepare(Case source, const CaseRequest &request, CaseBuffers buffers, Notes &notes);

} // namespace tilecheck
