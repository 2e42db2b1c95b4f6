#include "fuzz/generate/Growth.h"

#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Memory.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/Weights.h"

namespace tilecheck::generate {

void startKernel(TextDraft &draft) {
  std::optional<Value> &program = draft.program;
  for (size_t axis = 3; axis-- > 0;) {
    double size = draft.profile.grid[axis];
    if (size == 1)
      continue;
    Value id = draft.pure({}, concat("tt.get_program_id ", "xyz"[axis], " : i32"), {0, size - 1});
    draft.block().indices.push_back(id);
    if (draft.draws(Feature::Assumptions, 40))
      assume(draft, compare(draft, Order::AtLeast, id, 0));
    if (program) {
      Value count =
          draft.pure({}, concat("tt.get_num_programs ", "xyz"[axis], " : i32"), {size, size});
      id = apply(draft, Op::Add, {apply(draft, Op::Mul, {*program, count}), id});
    }
    program = id;
  }
}

void grow(TextDraft &draft, int64_t count) {
  constexpr size_t deepest = 4;
  std::vector<RuleWeight> choices;
  for (RuleWeight choice : ruleWeights()) {
    if (draft.depth() > 0)
      choice.weight = choice.innerWeight;
    if (draft.has(choice.feature) &&
        (draft.depth() < deepest || choice.feature == Feature::Arithmetic))
      choices.push_back(choice);
  }
  for (; count > 0; --count)
    draft.random.pickWeighted(choices).rule(draft);
}

Values takeUnused(TextDraft &draft, size_t most) {
  Values taken;
  Values &data = draft.block().data;
  for (size_t index = data.size(); index-- > 0 && taken.size() < most;) {
    if (draft.isUsed(data[index]))
      continue;
    taken.push_back(data[index]);
    data.erase(data.begin() + index);
  }
  return taken;
}

void settle(TextDraft &draft) {
  for (Values unused; !(unused = takeUnused(draft, 1)).empty();) {
    if (draft.isInLoop() && draft.random.percent(70))
      accumulate(draft, unused[0], draft.random.oneOf({Op::Add, Op::Add, Op::Sub, Op::Max}));
    else
      storeFresh(draft, unused[0]);
  }
}

} // namespace tilecheck::generate
