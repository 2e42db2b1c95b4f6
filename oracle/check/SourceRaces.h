// Tells which races in a kernel's code the kernel has itself, so that no compiler is to blame.
#pragma once

#include "emulator/core/Launch.h"
#include "oracle/reference/Reference.h"

#include <mutex>
#include <thread>

namespace tilecheck {

class SourceRaces {
public:
  explicit SourceRaces(const Reference &reference)
      : reference(reference), kinds(reference.subject.launch.buffers.size()) {}

  /// The launch's buffers must be the emulator's first allocations, in their order. Any thread may
  /// ask.
  bool has(const emulator::Race &race);

private:
  const Reference &reference;
  /// Only this one may report progress.
  const std::thread::id caller = std::this_thread::get_id();
  /// For each buffer and byte, a bit for each kind of race. A buffer's take a run of the kernel, so
  /// they are found when they are first needed.
  std::vector<std::pair<std::once_flag, std::vector<uint8_t>>> kinds;
};

} // namespace tilecheck
