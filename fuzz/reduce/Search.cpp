#include "fuzz/reduce/Search.h"

namespace tilecheck::reduce {

Result<std::optional<size_t>> Search::takeFirst(std::span<const Proposal> proposals,
                                                std::string_view name) {
  Result<std::optional<Tester::Success>> found =
      tester.findFirst(proposals.size(), [&](size_t index) -> std::optional<Trial> {
        std::optional<Case> candidate = shouldStop() ? std::nullopt : proposals[index].make();
        if (!candidate)
          return std::nullopt;
        return Trial{std::move(*candidate), pattern.passes, pattern.limit};
      });
  TILECHECK_TRY(found);
  std::optional<Tester::Success> &success = *found;
  if (!success)
    return std::optional<size_t>();
  best = TILECHECK_GET(Reducible::open(std::move(success->trial.source), constraints));
  reproduction = std::move(success->reproduction);
  ++steps;
  TILECHECK_TRY(listener(*this, name));
  return std::optional(success->index);
}

Status Search::offer(std::span<const std::string> kernels, std::string_view name) {
  std::vector<Proposal> proposals;
  for (const std::string &text : kernels)
    proposals.push_back({0, [&]() -> std::optional<Case> {
                           Case other = best.source().share();
                           other.kernelText = text;
                           Result<Reducible> opened =
                               Reducible::open(std::move(other), constraints);
                           if (!opened || opened->size() >= best.size())
                             return std::nullopt;
                           Result<Case> tidy = opened->tidied();
                           return tidy ? std::optional(std::move(*tidy)) : std::nullopt;
                         }});
  TILECHECK_TRY(takeFirst(proposals, name));
  return {};
}

Status Search::sweep(std::string_view rewrite) {
  for (uint64_t rank = 0;;) {
    std::vector<Proposal> proposals = best.propose(rewrite);
    std::erase_if(proposals, [&](const Proposal &proposal) { return proposal.rank < rank; });
    std::optional<size_t> taken = TILECHECK_GET(takeFirst(proposals, rewrite));
    if (!taken)
      return {};
    rank = proposals[taken.value()].rank;
  }
}

Status Search::sweepAll(Grain grain) {
  for (std::string_view rewrite : rewritesFor(constraints.needs, grain))
    TILECHECK_TRY(sweep(rewrite));
  return {};
}

Status Search::run() {
  for (std::optional<size_t> before; before != steps;) {
    before = steps;
    // The large cuts go on alone for as long as they take away a good part.
    for (uint64_t ops = ~uint64_t{0}; best.size().ops < ops - ops / 4;) {
      ops = best.size().ops;
      TILECHECK_TRY(sweepAll(Grain::Coarse));
    }
    TILECHECK_TRY(sweepAll(Grain::Fine));
  }
  return {};
}

Result<std::vector<Trace::Step>> shortenPasses(std::vector<Trace::Step> steps, Trial trial,
                                               Tester &tester) {
  using Steps = std::vector<Trace::Step>;
  steps.erase(steps.begin());
  trial.passes = {PassChoice::IR::None, steps.back().key};
  auto takeFirst = [&](const std::vector<Steps> &lists) -> Result<bool> {
    Result<std::optional<Tester::Success>> found =
        tester.findFirst(lists.size(), [&](size_t index) {
          trial.passes.only.clear();
          for (const Trace::Step &step : lists[index])
            trial.passes.only.push_back(step.key);
          return trial;
        });
    TILECHECK_TRY(found);
    if (*found)
      steps = lists[found->value().index];
    return found->has_value();
  };

  Steps changing = steps;
  std::erase_if(changing, [&](const Trace::Step &step) {
    return step.text.empty() && step.key != trial.passes.last;
  });
  TILECHECK_TRY(takeFirst({{steps.back()}, changing}));
  for (Result<bool> isShorter = true; *isShorter;) {
    std::vector<Steps> lists(steps.size() - 1, steps);
    for (auto [index, list] : llvm::enumerate(lists))
      list.erase(list.end() - 2 - static_cast<ptrdiff_t>(index));
    isShorter = takeFirst(lists);
    TILECHECK_TRY(isShorter);
  }
  return steps;
}

} // namespace tilecheck::reduce
