// The instructions through which the lanes of a warp see each other's registers.
#include "emulator/ptx/Combiner.h"
#include "emulator/ptx/instructions/Instructions.h"
#include "emulator/ptx/rows/Lookup.h"

namespace tilecheck::emulator::ptx {
namespace {

/// The last operand of a `.sync` instruction.
Operand takeMembers(Syntax &syntax) {
  syntax.takeOne({"sync"});
  Operand members = syntax.source(b32);
  syntax.gather(members);
  return members;
}

/// Gives each lane `rule(lane, its members that take part)`.
template <typename Rule>
Flow giveEach(Step &step, const Operand &target, const Operand &members, Rule rule) {
  WarpRegister values = step.read(members);
  for (unsigned lane : step.lanes())
    values[lane] = rule(lane, static_cast<uint32_t>(values[lane]) & step.active);
  step.write(target, values);
  return Flow::Next;
}

} // namespace

Action decodeShuffle(Syntax &syntax) {
  char mode = syntax.takeOne({"up", "down", "bfly", "idx"}).front();
  syntax.takeOne({"b32"});
  auto targets = syntax.destinationAndPredicate();
  Operand source = syntax.source(b32);
  Operand distance = syntax.source(b32);
  Operand control = syntax.source(b32);
  takeMembers(syntax);
  return [=](Step &step) {
    inVectors([&, mode] {
      Row values = step.fromAllLanes(step.readWords(source));
      Row distances = step.readWords(distance);
      Row controls = step.readWords(control);
      Row origins, isValid, results;
      forEachLane([&](int lane) {
        int b = distances[lane] & 31;
        int segment = controls[lane] >> 8 & 31;
        int bound = (lane & segment) | (controls[lane] & 31 & ~segment);
        int from = (lane & segment) | (b & ~segment);
        if (mode != 'i')
          from = mode == 'b' ? lane ^ b : lane + (mode == 'u' ? -b : b);
        isValid[lane] = (mode == 'u' ? from >= bound : from <= bound) ? 1 : 0;
        origins[lane] = isValid[lane] != 0 ? from : lane;
      });
      lookUp(values, origins, {&results, 1});
      step.write(targets.first, results);
      if (targets.second)
        step.warp.registers.writePredicate(
            targets.second->index, lanesWhere([&](unsigned lane) { return isValid[lane] != 0; }),
            step.active);
    });
    return Flow::Next;
  };
}

Action decodeVote(Syntax &syntax) {
  StringRef mode = syntax.takeOne({"all", "any", "uni", "ballot"});
  bool isBallot = mode == "ballot";
  bool acceptsAll = mode == "all" || mode == "uni";
  bool acceptsNone = mode == "uni";
  Operand target = syntax.destination(syntax.takeType());
  Operand source = syntax.source(pred);
  Operand members = takeMembers(syntax);
  return [=](Step &step) {
    uint32_t yes = step.warp.registers.lanesWhere(source);
    return giveEach(step, target, members, [&](unsigned, uint32_t voters) -> uint64_t {
      uint32_t votes = yes & voters;
      if (isBallot)
        return votes;
      return (acceptsAll ? votes == voters || (acceptsNone && votes == 0) : votes != 0) ? 1 : 0;
    });
  };
}

Action decodeWarpReduction(Syntax &syntax) {
  std::string name = syntax.takeOne({"add", "min", "max", "and", "or", "xor"}).str();
  StringRef type = syntax.takeOne({"s32", "u32", "b32", "f32"});
  uint32_t kept = type == "f32" && syntax.take("abs") ? 0x7fffffff : ~0U;
  name += syntax.take("NaN") ? ".NaN" : "";
  std::optional<Combiner> combiner = Combiner::find(name, type, /*flushes=*/false);
  syntax.require(combiner && combiner->commutes(), "this form of it is not known");
  Operand target = syntax.destination(b32);
  Operand source = syntax.source(b32);
  Operand members = takeMembers(syntax);
  return [=](Step &step) {
    WarpRegister values = step.read(source);
    for (uint64_t &value : values)
      value &= kept;
    uint32_t lastGroup = 0;
    uint64_t total = 0;
    return giveEach(step, target, members, [&](unsigned, uint32_t group) {
      if (group != std::exchange(lastGroup, group))
        for (unsigned lane : Lanes(group))
          total = lane == *Lanes(group) ? values[lane] : combiner.value()(total, values[lane]);
      return total;
    });
  };
}

Action decodeMatch(Syntax &syntax) {
  bool wantsAll = syntax.takeOne({"any", "all"}) == "all";
  auto targets = syntax.destinationAndPredicate();
  Operand source = syntax.source(syntax.takeType());
  Operand members = takeMembers(syntax);
  return [=](Step &step) {
    WarpRegister values = step.read(source);
    WarpRegister areAllEqual{};
    giveEach(step, targets.first, members, [&](unsigned lane, uint32_t group) {
      uint32_t equal = 0;
      for (unsigned other : Lanes(group))
        equal |= static_cast<uint32_t>(values[other] == values[lane]) << other;
      areAllEqual[lane] = equal == group ? 1 : 0;
      return wantsAll && equal != group ? 0 : equal;
    });
    if (targets.second)
      step.write(*targets.second, areAllEqual);
    return Flow::Next;
  };
}

Action decodeElection(Syntax &syntax) {
  auto targets = syntax.destinationAndPredicate();
  Operand members = takeMembers(syntax);
  return [=](Step &step) {
    WarpRegister isLeader{};
    giveEach(step, targets.first, members, [&](unsigned lane, uint32_t group) {
      isLeader[lane] = lane == *Lanes(group) ? 1 : 0;
      return *Lanes(group);
    });
    if (targets.second)
      step.write(*targets.second, isLeader);
    return Flow::Next;
  };
}

Action decodeActiveMask(Syntax &syntax) {
  Operand target = syntax.destination(syntax.takeType());
  return [=](Step &step) {
    step.write(target, step.read(Operand{.constant = step.active}));
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
