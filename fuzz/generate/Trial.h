// Runs a draft, to learn its values and to undo a step that made it undefined, open or dull.
#pragma once

#include "case/Case.h"
#include "interp/LegalResults.h"

namespace tilecheck::generate {

class TextDraft;

/// A case's launch, and what it may give.
struct Rehearsal {
  Launch launch;
  LegalResults legal;
};
Result<Rehearsal> rehearse(const Case &source, const RunSettings &settings);

/// Runs the step that was just written, and narrows the facts of its values to what they were.
/// `source` has all but the kernel and its inputs. A failure says what is wrong with the step.
Status tryStep(TextDraft &draft, Case source, uint64_t seed);

/// Launch number `launch` of a finished draft, if it is defined and its results are determined.
Result<Case> tryLaunch(const TextDraft &draft, Case source, uint64_t seed, unsigned launch);

} // namespace tilecheck::generate
