// Loops, branches, early returns and calls around other rules.
#include "fuzz/generate/Growth.h"
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Memory.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

/// A value that each trip reads and replaces, and sometimes a second that follows it.
void addRecurrence(TextDraft &draft) {
  Random &random = draft.random;
  Carry state = carry(draft, {}, [&] { return pick(draft); });
  Type type = state.current.type;
  int bits = std::min(exactBits(type.element) - 1, 8);
  draft.offer(state.current);
  grow(draft, random.between(1, 2));
  Value next = within(draft, need(draft, type), isFloat(type.element) ? bits : 64);
  pass(draft, state, next);
  draft.markUsed(next);
  if (random.percent(30)) {
    Value first = draft.block().carried[state.index].first;
    Carry twin = carry(draft, {.mayCross = false}, [&] { return first; });
    uint64_t way = random.below(3);
    pass(draft, twin,
         way == 0   ? state.current
         : way == 1 ? next
                    : apply(draft, Op::Sub, {next, twin.current}));
  }
}

void fillLoop(TextDraft &draft) {
  if (draft.random.percent(25))
    addRecurrence(draft);
  else
    grow(draft, draft.random.between(1, 3));
}

Values needAll(TextDraft &draft, const Values &like) {
  Values values;
  for (const Value &value : like) {
    values.push_back(need(draft, value.type));
    draft.markUsed(values.back());
  }
  return values;
}

/// True in one program. With no other program, it is true in no launch.
Value returnCondition(TextDraft &draft) {
  if (!draft.program)
    return compare(draft, Order::Less, argument(draft, Scalar::I32, {0, 3}), 0);
  return compare(draft, draft.random.oneOf({Order::Equal, Order::AtLeast}), *draft.program,
                 draft.program->facts.high);
}

std::string newLabel(TextDraft &draft) { return concat("^bb", draft.declare({}).id + 1); }

void writeReturnIf(TextDraft &draft, const Value &leaves) {
  std::string exit = newLabel(draft), onward = newLabel(draft);
  draft.write(concat("cf.cond_br ", leaves.name(), ", ", exit, ", ", onward));
  draft.write(exit + ":");
  draft.write(draft.nest({Block::Kind::Arm}, [&] {
    if (draft.program && draft.random.percent(50))
      storeFresh(draft, pick(draft));
    draft.write("tt.return");
  }));
  draft.write(onward + ":");
}

/// An `if` that holds a return becomes blocks, and its results their arguments.
void writeUnstructuredIf(TextDraft &draft) {
  Value chooser = condition(draft);
  std::array labels{newLabel(draft), newLabel(draft), newLabel(draft)};
  draft.write(concat("cf.cond_br ", chooser.name(), ", ", labels[0], ", ", labels[1]));
  std::array<Values, 2> passed;
  for (size_t arm = 0; arm < 2; ++arm) {
    draft.write(labels[arm] + ":");
    draft.write(draft.nest({Block::Kind::Arm}, [&] {
      if (arm == 0) {
        writeReturnIf(draft, returnCondition(draft));
        addArithmetic(draft);
      }
      passed[arm] = arm == 0 ? takeUnused(draft, 1) : needAll(draft, passed[0]);
      settle(draft);
      draft.write(
          concat("cf.br ", labels[2], "(", namesOf(passed[arm]), " : ", typesOf(passed[arm]), ")"));
    }));
  }
  Value result = merged(draft, passed[0][0], passed[1][0]);
  draft.write(concat(labels[2], "(", declarationsOf({result}), "):"));
  draft.offer(result);
}

} // namespace

void addLoop(TextDraft &draft) {
  loop(draft, {}, [&] { fillLoop(draft); });
}

void addWhile(TextDraft &draft) {
  loop(draft, {.isWhile = true}, [&] { fillLoop(draft); });
}

void addNest(TextDraft &draft) {
  Random &random = draft.random;
  loop(draft, {.isFlattened = random.percent(75)}, [&] {
    grow(draft, random.percent(40));
    for (int count = random.percent(12) ? 2 : 1; count > 0; --count)
      (draft.draws(Feature::Dots, 70) ? addDotLoop : addLoop)(draft);
    grow(draft, random.percent(40));
  });
}

void addBranch(TextDraft &draft) {
  Random &random = draft.random;
  Value chooser = condition(draft);
  auto selectToo = [&] {
    Value x = pick(draft);
    draft.markUsed(x);
    draft.offer(select(draft, chooser, {x, need(draft, x.type)}));
  };
  if (random.percent(15))
    selectToo();
  Values yielded;
  size_t count = random.oneOf({0, 1, 1, 1, 1, 2});
  Arm then = [&] {
    grow(draft, random.between(1, 2));
    return yielded = takeUnused(draft, count);
  };
  Arm otherwise = [&] {
    grow(draft, random.percent(40));
    return needAll(draft, yielded);
  };
  for (const Value &result : branch(draft, chooser, then, count ? otherwise : nullptr))
    draft.offer(result);
  if (random.percent(15))
    selectToo();
}

void addEarlyReturn(TextDraft &draft) {
  if (draft.random.percent(40))
    return writeUnstructuredIf(draft);
  // What is unused now is stored only by the programs that go on.
  writeReturnIf(draft, returnCondition(draft));
}

void addCall(TextDraft &draft) {
  Values results;
  Block body = draft.nest({Block::Kind::Callee}, [&] {
    grow(draft, draft.random.between(1, 2));
    results = takeUnused(draft, draft.random.oneOf({0, 1, 1, 2}));
    settle(draft);
    draft.write(results.empty() ? "tt.return"
                                : concat("tt.return ", namesOf(results), " : ", typesOf(results)));
  });
  for (const Value &result : draft.call(body, results))
    draft.offer(result);
}

} // namespace tilecheck::generate
