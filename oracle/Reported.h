// Holds the failure that a pasted report names against the one that is found.
#pragma once

#include "oracle/OpenCase.h"
#include "oracle/Verdict.h"

namespace tilecheck {

/// Adds a note if `paste` names a pass that has failed.
void noteReportedFailure(std::string_view paste, Notes &notes);

/// Goes on with that note, if there is one, where `verdict` on the compiler is another.
void compareWithReport(const Verdict &verdict, Notes &notes);

} // namespace tilecheck
