// Assumptions, assertions and printing.
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

/// A condition that holds here, and perhaps nowhere else.
Value truth(TextDraft &draft) {
  Random &random = draft.random;
  Values truths = draft.visible(&Block::truths);
  if (!truths.empty() && random.percent(70))
    return random.pick(truths);
  if (std::vector<Trips> loops = draft.loops(); !loops.empty() && random.percent(50)) {
    Trips trips = random.pick(loops);
    return compare(draft, Order::Greater,
                   {trips.upper, random.oneOf({trips.lower, trips.counter})});
  }
  Values indices = draft.visible(&Block::indices);
  Value index = !indices.empty() && random.percent(70) ? random.pick(indices) : varyingIndex(draft);
  bool isStrict = random.percent(50);
  if (random.percent(60))
    return compare(draft, isStrict ? Order::Greater : Order::AtLeast, index,
                   index.facts.low - isStrict);
  return compare(draft, isStrict ? Order::Less : Order::AtMost, index, index.facts.high + isStrict);
}

} // namespace

void addAssumption(TextDraft &draft) { assume(draft, truth(draft)); }

void addAssertion(TextDraft &draft) {
  Value holds = truth(draft);
  if (draft.random.percent(50)) {
    Value index = twist(draft, range(draft, freshType(draft, 1, 1)));
    holds = compare(draft, Order::AtMost, index, index.facts.high);
  }
  draft.write(concat("tt.assert ", holds.name(), ", \"holds\" : ", holds.type.text()));
}

// No launch prints, so that a campaign on a GPU stays quiet.
void addPrint(TextDraft &draft) {
  Values data = draft.visible(&Block::data);
  std::erase_if(data, [&](const Value &value) { return !draft.isUsed(value); });
  Value flag = argument(draft, Scalar::I32, {0, 3});
  Value shown = data.empty() ? flag : draft.random.pick(data);
  Arm print = [&] {
    draft.write(concat(R"(tt.print " x: " {hex = false, isSigned = array<i32: )",
                       shown.type.isInteger() ? 1 : 0, ">} : ", shown.name(), " : ",
                       shown.type.text()));
    return Values();
  };
  branch(draft, compare(draft, Order::Less, flag, 0), print, nullptr);
}

} // namespace tilecheck::generate
