// Runs programs side by side on one memory, in batches, for as long as they never meet there.
#pragma once

#include "interp/engine/Machine.h"

namespace tilecheck {

/// Whether threads would save more time than it takes to start them.
bool deservesThreads(const Machine &machine);

/// False if the kernel shows that its programs may wait for each other, or the caller needs to see
/// them in order.
bool canRunInBatches(const Machine &machine);

/// How much a program may do with its own places. The first is the quicker.
enum class BatchMode : uint8_t {
  /// It stores to each once, and loads nothing that it has stored. Memory may then be frozen.
  StoreOnce,
  /// Anything, and a history looks for missing barriers if there are races to check or ranges to
  /// find.
  Revisit,
};

/// Runs the whole launch, and leaves in the machine what its scheduler would have, with a history
/// that finds no race. Gives false if programs meet, or one fails: the machine is then of no use,
/// and memory holds some of their stores. Fails only at the limit on steps, or if the caller
/// interrupts the run.
Result<bool> runBatches(Machine &machine, BatchMode mode);

} // namespace tilecheck
