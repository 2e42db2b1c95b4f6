#include "interp/onchip/MBarrier.h"

#include "support/Text.h"

namespace tilecheck {
namespace {

/// A waiter that is further behind than this learns nothing.
constexpr size_t rememberedPhases = 8;

} // namespace

void MBarrier::initialize(uint32_t arrivals) {
  expected = pending = arrivals;
  bytes = 0;
  phase = 0;
  gathered = {};
  ended.clear();
  ++tick;
}

bool MBarrier::arrive(uint32_t count, uint32_t moreBytes, const Clock &done) {
  if (count > pending)
    return false;
  pending -= count;
  bytes += moreBytes;
  gathered.add(done);
  advance();
  return true;
}

void MBarrier::deliver(uint32_t count, const Clock &done) {
  bytes -= count;
  gathered.add(done);
  gathered.add(phaseEnd());
  advance();
}

void MBarrier::advance() {
  if (pending != 0 || bytes != 0)
    return;
  ended.push_front(gathered);
  if (ended.size() > rememberedPhases)
    ended.pop_back();
  pending = expected;
  ++phase;
  ++tick;
}

bool MBarrier::tryWait(bool parity, Clock &known) const {
  if ((phase & 1) == parity)
    return false;
  // A parity stands for every second phase. Unless the waiter knows that the phase before the last
  // has ended, the work may be slower than here, and the wait may be over two phases earlier.
  size_t age = 0;
  while (age + 1 < ended.size() && !known.has(ended[age + 1]))
    age += 2;
  if (age < ended.size())
    known.add(ended[age]);
  return true;
}

std::string MBarrier::describeState() const {
  return concat("phase ", phase, " lacks ", pending, " of ", plural(expected, "arrival"), " and ",
                bytes < 0 ? concat("has ", plural(-bytes, "byte"), " too many")
                          : plural(bytes, "byte"));
}

} // namespace tilecheck
