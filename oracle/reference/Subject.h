// A case that is ready to run: read, lowered, and checked against its kernel's signature.
#pragma once

#include "interp/plan/Plan.h"
#include "oracle/reference/OpenCase.h"

namespace tilecheck {

struct Subject {
  Case source;
  Plan plan;
  Launch launch;
  /// Whether some of the launch was synthesized, so that another seed gives another.
  bool isSynthesized = false;
  /// Whether it repeats a launch that has been checked, with other floats.
  bool isFurther = false;
};

enum class CaseBuffers : uint8_t {
  /// The case and the launch share their memory, so neither may be run on.
  Keep,
  /// They move to the launch.
  Move,
};

/// `source` is what `openCase` gave for `request`. What a bare kernel was not given is synthesized,
/// and the case is saved if the request says so.
Result<Subject> prepare(Case source, const CaseRequest &request, CaseBuffers buffers, Notes &notes);

/// For a case that needs nothing more. The subject shares its buffers.
Result<Subject> subjectOf(const Case &source);

} // namespace tilecheck
