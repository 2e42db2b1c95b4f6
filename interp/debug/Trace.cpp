#include "interp/debug/Trace.h"

#include "interp/debug/Inspector.h"
#include "interp/engine/Frame.h"
#include "support/Text.h"

namespace tilecheck::debug {

Status Trace::before(Frame &frame, const Instruction &instruction) {
  if (frame.program == program)
    for (uint32_t op : listing.beginningAt(frame.machine.executable.labelOf(instruction)))
      if (listing.isEmpty(op))
        show(frame, op);
  return {};
}

Status Trace::after(Frame &frame, const Instruction &instruction) {
  if (frame.program == program)
    for (uint32_t op : listing.endingAt(frame.machine.executable.labelOf(instruction)))
      show(frame, op);
  return {};
}

void Trace::show(Frame &frame, uint32_t op) const {
  const Site &site = listing.siteOf(op);
  std::string start = concat(Line::of(site.place()).shortName(), ": ", site.op);
  const std::vector<uint32_t> &results = listing.outline.ops[op].results;
  if (results.empty())
    print(start);
  for (uint32_t result : results) {
    const Outline::Value &value = listing.outline.values[result];
    auto tileIn = [&](Register held) -> const Tile & { return frame[held]; };
    print(concat(start, " %", value.spelling, ": ",
                 summarize(value, listing.plan, tileIn, frame.machine.launch.buffers)));
  }
}

} // namespace tilecheck::debug
