#include "interp/accuracy/Attribution.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::accuracy {
namespace {

/// A smaller share is not reported, nor looked into.
constexpr double leastShare = 0.01;
/// A hazard is what a source acts through if mending it leaves less than this of the squared error.
constexpr double mostLeft = 0.25;
/// Beyond this factor between the squares, the lines' errors do not make up the whole.
constexpr double mostInteraction = 9;

/// Whether it is a loss of its own, with its own cure, even where a cancellation magnifies it.
bool standsAlone(const Source &source) {
  using enum Loss;
  if (llvm::is_contained({Arithmetic, Function, Reduction}, source.loss))
    return false;
  return source.loss == Integer || !source.isOrdinary();
}

class Attribution {
public:
  Attribution(const WidePlan &wide, Evaluator &evaluator, const Suspects &suspects,
              llvm::ArrayRef<OutputError *> outputs)
      : wide(wide), evaluator(evaluator), suspects(suspects), outputs(outputs) {}

  Status run() {
    Experiment plain = with({});
    plain.recorded = suspects.hazards;
    exact = TILECHECK_GET(evaluator.run(plain));
    wholes = TILECHECK_GET(squaresIn(with(suspects.sources)));
    parts.resize(outputs.size());
    TILECHECK_TRY(search(suspects.sources));
    TILECHECK_TRY(addInTurn());
    for (auto [output, whole, found] : llvm::zip_equal(outputs, wholes, parts))
      summarize(*output, whole, found);
    return {};
  }

private:
  struct Part {
    uint32_t source;
    double square = 0;
    std::optional<Label> hazard;
    /// Of `square`, once the hazard is mended.
    double left = mostLeft;
  };

  Experiment with(llvm::ArrayRef<uint32_t> sources) const {
    Experiment experiment{.rounds = std::vector<bool>(wide.sources.size())};
    for (uint32_t source : sources)
      experiment.rounds[source] = true;
    llvm::append_range(experiment.groups, llvm::make_first_range(suspects.sample));
    llvm::sort(experiment.groups);
    return experiment;
  }

  Result<std::vector<Squares>> squaresIn(const Experiment &experiment) {
    Evaluation found = TILECHECK_GET(evaluator.run(experiment));
    std::vector<Squares> squares;
    for (const OutputError *output : outputs)
      squares.push_back(
          squaresOf(found.memory[*output], exact.memory[*output], *output, suspects.sample));
    return squares;
  }

  bool matters(const std::vector<Squares> &squares, double share) const {
    return llvm::any_of(llvm::zip_equal(squares, wholes), [&](const auto &pair) {
      return std::get<0>(pair).avoidable > share * std::get<1>(pair).all;
    });
  }

  /// Most sources matter little, so they are tried in groups.
  Status search(std::vector<uint32_t> sources) {
    auto isOrdinary = [&](uint32_t source) { return wide.sources[source].isOrdinary(); };
    auto ordinary = std::ranges::stable_partition(sources, std::not_fn(isOrdinary));
    for (uint32_t source : llvm::make_range(sources.begin(), ordinary.begin()))
      TILECHECK_TRY(searchGroup(source));
    return ordinary.empty() ? Status() : searchGroup({&ordinary.front(), ordinary.size()});
  }

  Status searchGroup(llvm::ArrayRef<uint32_t> group) {
    std::vector<Squares> squares = TILECHECK_GET(squaresIn(with(group)));
    if (group.size() > 1) {
      size_t size = group.size() > 8 ? group.size() / 4 : 1;
      for (size_t first = 0; first < group.size() && matters(squares, leastShare / 4);
           first += size)
        TILECHECK_TRY(searchGroup(group.slice(first).take_front(size)));
      return {};
    }
    for (auto [found, square] : llvm::zip_equal(parts, squares))
      found.push_back({group[0], square.avoidable});
    if (matters(squares, leastShare))
      for (Label hazard : suspects.hazards)
        TILECHECK_TRY(tryHazard(group[0], hazard));
    return {};
  }

  /// For the source that was tried last.
  Status tryHazard(uint32_t source, Label hazard) {
    Experiment experiment = with(source);
    experiment.mended = hazard;
    experiment.tape = &exact.tapes[hazard];
    std::vector<Squares> squares = TILECHECK_GET(squaresIn(experiment));
    // Of two in a row, the first is where the bits are lost.
    for (auto [found, square] : llvm::zip_equal(parts, squares))
      if (Part &part = found.back(); square.avoidable < part.left * part.square) {
        part.hazard = hazard;
        part.left =
            square.avoidable / part.square < leastShare ? 0 : square.avoidable / part.square;
      }
    return {};
  }

  static double totalOf(const Squares &whole, const std::vector<Part> &found) {
    double total = whole.unavoidable;
    for (const Part &part : found)
      total += part.square;
    return total;
  }

  /// Some roundings lose nothing unless another has come before, as that of the low part of a split
  /// number. Where much is unexplained, a source gets what it adds to those before it.
  Status addInTurn() {
    std::vector<size_t> unexplained;
    for (auto [index, whole, found] : llvm::enumerate(wholes, parts))
      if (totalOf(whole, found) < mostLeft * whole.all)
        unexplained.push_back(index);
    std::vector<Squares> before(outputs.size());
    for (size_t count = 1; !unexplained.empty() && count <= suspects.sources.size(); ++count) {
      llvm::ArrayRef<uint32_t> sources = llvm::ArrayRef(suspects.sources).take_front(count);
      std::vector<Squares> squares = TILECHECK_GET(squaresIn(with(sources)));
      for (size_t index : unexplained) {
        auto known = std::ranges::find(parts[index], sources.back(), &Part::source);
        Part &part =
            known == parts[index].end() ? parts[index].emplace_back(sources.back()) : *known;
        part.square = std::max(0.0, squares[index].avoidable - std::max(before[index].avoidable,
                                                                        wholes[index].unavoidable));
      }
      before = std::move(squares);
    }
    return {};
  }

  void summarize(OutputError &output, const Squares &whole, std::vector<Part> &found) const {
    double total = totalOf(whole, found);
    output.addsUp = total * mostInteraction > whole.all && total < whole.all * mostInteraction;
    if (total == 0)
      return;
    output.unavoidableShare = whole.unavoidable / total;
    std::ranges::stable_sort(found, std::greater(), &Part::square);
    std::vector<Contribution> &lines = output.contributions;
    for (const Part &part : found) {
      const Source &source = wide.sources[part.source];
      Contribution next{source};
      if (part.hazard) {
        const Step &step = wide.steps[*part.hazard];
        SourceLoc line = wide.lineOf(*part.hazard);
        if (step.hazard == Step::Hazard::Decides)
          next.decision = line;
        else if (standsAlone(source))
          next.magnifier = line == source.line ? SourceLoc() : line;
        else
          next.source = {Loss::Cancellation, line, source.type, step.cancelled};
      }
      auto same = llvm::find_if(
          lines, [&](const Contribution &each) { return each.source.line == next.source.line; });
      Contribution &line = same == lines.end() ? lines.emplace_back(next) : *same;
      line.share += part.square / total;
      if (next.source.loss == Loss::Cancellation &&
          !llvm::is_contained(line.magnified, source.line))
        line.magnified.push_back(source.line);
    }
    std::erase_if(lines, [](const Contribution &each) { return each.share < leastShare; });
    std::ranges::stable_sort(lines, std::greater(), &Contribution::share);
  }

  const WidePlan &wide;
  Evaluator &evaluator;
  const Suspects &suspects;
  llvm::ArrayRef<OutputError *> outputs;
  Evaluation exact;
  /// These two have an entry for each output.
  std::vector<Squares> wholes;
  std::vector<std::vector<Part>> parts;
};

} // namespace

Status attribute(const WidePlan &wide, Evaluator &evaluator, const Suspects &suspects,
                 llvm::ArrayRef<OutputError *> outputs) {
  return Attribution(wide, evaluator, suspects, outputs).run();
}

} // namespace tilecheck::accuracy
