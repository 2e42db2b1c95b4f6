// Puts a comparison into words and into JSON.
#pragma once

#include "oracle/Comparison.h"
#include "oracle/Subject.h"
#include "oracle/Verdict.h"

namespace tilecheck {

/// Agree, mismatch, or inconclusive if nothing could be compared.
Verdict describe(const Comparison &comparison, const Subject &subject);

/// A value of `type`, in the fewest digits that tell it from its neighbours.
std::string valueText(uint64_t bits, Scalar type, bool isUnsigned);

/// Adds `note`, unless an earlier launch has.
void addOnce(Notes &notes, const std::string &note);

/// `text` with `now` in the place of every `old`.
std::string replaced(std::string_view text, std::string_view old, std::string_view now);

/// Adds what made the results, as far as it is known.
void noteOrigin(Verdict &verdict, const Recording &origin);

} // namespace tilecheck
