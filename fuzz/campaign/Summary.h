// Puts a campaign into words.
#pragma once

#include "fuzz/campaign/Ledger.h"
#include "oracle/verdict/Render.h"

namespace tilecheck::campaign {

std::string statusLine(const Ledger &ledger);
/// For a finding that is new, or newly reduced.
std::string findingLine(const Record &record, const FindingRecord &finding);

/// A mismatch or a crash if there is a finding that is not suppressed, and inconclusive if no
/// program could be judged.
Answer summarize(const Ledger &ledger, bool isInterrupted);

} // namespace tilecheck::campaign
