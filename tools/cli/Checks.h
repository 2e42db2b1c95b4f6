// What `run` and `debug` share: how a launch is checked, and how its end is put into words.
#pragma once

#include "interp/debug/Listing.h"
#include "oracle/reference/Subject.h"
#include "tools/cli/Commands.h"

namespace tilecheck {

/// Races are looked for unless the options say otherwise.
RunSettings checksFor(const InterpreterOptions &options, const Subject &subject);

/// Says which arguments have a view that cannot be checked, since it does not fit in its buffer.
void noteUnfitViews(const Subject &subject, Notes &notes);

/// The kernel as the debugger and the trace see it. `sources` gets the text of its IR.
Result<debug::Listing> listingOf(const InterpreterOptions &options, const Subject &subject,
                                 debug::Sources &sources);

/// The answer for a run that left `launch`, with the source lines that a failure names.
Answer answerFor(const Result<RunReport> &report, const Launch &launch,
                 const InterpreterOptions &options);

} // namespace tilecheck
