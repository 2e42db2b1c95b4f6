// Tests Triton on many programs, and keeps the distinct bugs. docs/fuzzing.md describes it.
#pragma once

#include "fuzz/campaign/Record.h"
#include "fuzz/campaign/Settings.h"
#include "oracle/verdict/Notes.h"
#include "oracle/verdict/Render.h"

namespace tilecheck::campaign {

/// Starts the campaign in `settings.folder`, or goes on with it. It forks, so the calling process
/// must have one thread. Whatever becomes of it, the folder holds a state to resume from.
Result<Answer> runCampaign(const Settings &settings, Notes &notes);

} // namespace tilecheck::campaign
