// What passes through a lock or a flag often does not depend on the schedule after all.
#pragma once

#include "interp/Runs.h"

namespace tilecheck {

/// Determines those of the forward schedule's `results` on which other schedules agree. Fails only
/// if the kernel is undefined under one of them.
Status tryOtherSchedules(Runs &runs, LegalResults &results);

} // namespace tilecheck
