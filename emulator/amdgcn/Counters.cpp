#include "emulator/amdgcn/Counters.h"

namespace tilecheck::emulator::amdgcn {

void Counters::reset() {
  for (Queue &queue : queues)
    queue.issued = queue.finished = queue.lastUnordered = 0;
  pending = {};
}

std::optional<unsigned> Counters::issue(Traffic traffic, uint32_t instruction,
                                        RegisterSpan targets) {
  if (traffic != Traffic::Scalar)
    finish(traffic, (traffic == Traffic::Vector ? maxVector : maxLds) - 1);
  Queue &queue = queueOf(traffic);
  queue.targets[++queue.issued % queue.targets.size()] = targets;
  for (unsigned number = targets.first; number < targets.first + targets.count; ++number) {
    uint64_t bit = uint64_t{1} << number % 64;
    if ((pending[number / 64] & bit) != 0 &&
        (loads[number].traffic != traffic || traffic == Traffic::Scalar))
      return number;
    pending[number / 64] |= bit;
    loads[number] = {instruction, queue.issued, traffic};
  }
  return std::nullopt;
}

void Counters::wait(Traffic traffic, uint32_t left) {
  Queue &queue = queueOf(traffic);
  if (left == 0 && traffic == Traffic::Scalar) {
    std::fill_n(pending.begin(), scalarRegisters / 64, 0);
    queue.finished = queue.issued;
  } else if (traffic != Traffic::Scalar && (left == 0 || queue.lastUnordered <= queue.finished)) {
    finish(traffic, left);
  }
}

void Counters::finish(Traffic traffic, uint32_t left) {
  for (Queue &queue = queueOf(traffic); queue.issued - queue.finished > left;) {
    RegisterSpan targets = queue.targets[++queue.finished % queue.targets.size()];
    for (unsigned number = targets.first; number < targets.first + targets.count; ++number)
      if (loads[number].serial == queue.finished)
        pending[number / 64] &= ~(uint64_t{1} << number % 64);
  }
}

} // namespace tilecheck::emulator::amdgcn
