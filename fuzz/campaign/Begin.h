// Settles what a campaign tests, before it starts or goes on.
#pragma once

#include "fuzz/campaign/Record.h"
#include "fuzz/campaign/Settings.h"

namespace tilecheck::campaign {

/// Fills in what `settings` leave open, and checks that Triton and the GPU can serve them. With the
/// folder's `earlier` setup, any difference from that is an error.
Result<Setup> chooseSetup(const Settings &settings, const Setup *earlier);

} // namespace tilecheck::campaign
