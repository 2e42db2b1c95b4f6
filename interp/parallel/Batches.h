// Runs programs side by side, in batches whose stores wait in journals and take effect in order.
#pragma once

#include "interp/engine/Machine.h"
#include "interp/memory/Journal.h"

namespace tilecheck {

/// Whether threads would save more time than it takes to start them.
bool deservesThreads(const Machine &machine);

/// Runs the launch for as long as its programs give no warning, do not fail, and pass the audit.
/// The machine counts the programs and steps that got that far, and a scheduler can go on from
/// there. For `Purpose::Bound`, gives what they stored, if they all did. Fails only at the limit on
/// steps, or if the caller interrupts the run. A run whose memory has a backup gets
/// only as far as its programs are sure to have no race.
Result<std::vector<LegalBuffer>> runBatches(Machine &machine, Purpose purpose);

} // namespace tilecheck
