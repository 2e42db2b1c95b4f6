// The one search: it tries the rewrites in their order, and goes on until none makes a case
// smaller.
#pragma once

#include "fuzz/reduce/Reducible.h"
#include "fuzz/reduce/Tester.h"

namespace tilecheck::reduce {

class Search {
public:
  /// Takes each new best case, and the name of the rewrite that made it.
  using Listener = std::function<Status(const Search &, std::string_view)>;

  /// Every trial is `first` with another case. `reproduction` is what `first` showed.
  Search(Reducible best, Constraints constraints, Trial first, Reproduction reproduction,
         Tester &tester, Listener listener, std::function<bool()> shouldStop)
      : best(std::move(best)), reproduction(std::move(reproduction)), constraints(constraints),
        pattern(std::move(first)), tester(tester), listener(std::move(listener)),
        shouldStop(std::move(shouldStop)) {}

  /// Takes the first of `kernels` that is smaller and still fails.
  Status offer(std::span<const std::string> kernels, std::string_view name);
  Status run();

  Reducible best;
  Reproduction reproduction;

private:
  /// Gives the index of the proposal that it took.
  Result<std::optional<size_t>> takeFirst(std::span<const Proposal> proposals,
                                          std::string_view name);
  Status sweep(std::string_view rewrite);
  Status sweepAll(Grain grain);

  Constraints constraints;
  Trial pattern;
  Tester &tester;
  Listener listener;
  std::function<bool()> shouldStop;
  size_t steps = 0;
};

/// Leaves out as many of `steps` as it can, for `trial` to fail in the last of them still.
Result<std::vector<Trace::Step>> shortenPasses(std::vector<Trace::Step> steps, Trial trial,
                                               Tester &tester);

} // namespace tilecheck::reduce
