// What `run` and `debug` share: how a launch is checked, and how its end is put into words.
#pragma once

#include "debug/Listing.h"
#include "oracle/Subject.h"
#include "tools/cli/Options.h"

namespace tilecheck {

/// Races are looked for unless the launch is large, or the options say which it is to be.
RunSettings checksFor(const Options &options, const Subject &subject, Notes &notes);

/// The kernel as the debugger and the trace see it. `sources` gets the text of its IR.
Result<debug::Listing> listingOf(const Options &options, const Subject &subject,
                                 debug::Sources &sources);

/// The verdict on a run that left `launch`, with the source lines that a failure names.
Verdict verdictOn(const Result<RunReport> &report, const Launch &launch, const Options &options);

} // namespace tilecheck
