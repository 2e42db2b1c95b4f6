// Says what one build of Triton is to `git bisect`.
#pragma once

#include "oracle/check/Checker.h"

namespace tilecheck::replay {

enum class Commit : uint8_t { Good, Bad, Skip };

/// The passes end before LLVM and the assembler do their work. Where `known` may be a crash of
/// those, or is the compiler's and the results cannot be judged, a whole compilation decides.
void compileIfNeeded(Verdict &verdict, const Expectation &known, const Case &source,
                     Checker &checker);

/// Whether the known failure is gone, after `compileIfNeeded`.
inline bool isMended(const Verdict &verdict) {
  return verdict.kind == Verdict::Kind::Agree || verdict.checked.compiles;
}

/// For a verdict after `compileIfNeeded`. An error if every commit would be good, since `known`
/// cannot show where the verdict comes from.
Result<Commit> classify(const Verdict &verdict, const Expectation &known);

} // namespace tilecheck::replay
