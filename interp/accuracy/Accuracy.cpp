#include "interp/accuracy/Accuracy.h"

#include "interp/accuracy/Attribution.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::accuracy {
namespace {

/// The work for the run that gives the errors, and for each of those that give the shares.
constexpr uint64_t measuringBudget = 8'000'000, experimentBudget = 200'000;
constexpr double leastSample = 3;
/// Between unrelated numbers, about 1 difference in 12 cancels, and 1 in 1,500 far.
constexpr double oftenCancels = 0.12, oftenCancelsFar = 0.0025;
/// An error within the first factor of the final rounding's is as small as the type allows. If it
/// is made of ordinary roundings in f32, so is one within the second, and the third is usual.
constexpr double slack = 1.1, fewRoundings = 6, manyRoundings = 64;

/// About `size` groups for each output, each as likely as its part of the error makes it. So the
/// one row that overflows is among them.
ByGroup sampleOf(llvm::ArrayRef<ByGroup> squares, double size) {
  ByGroup chances, sample;
  for (const ByGroup &output : squares) {
    std::map<uint32_t, double> inOrder(output.begin(), output.end());
    double passed = 0.5, sum = 0;
    for (auto [group, square] : inOrder)
      sum += square;
    for (auto [group, square] : inOrder) {
      chances[group] += size * square / sum;
      passed += size * square / sum;
      if (passed >= 1)
        sample[group] = 0;
      passed -= std::floor(passed);
    }
  }
  for (auto &[group, weight] : sample)
    weight = 1 / std::min(1.0, chances[group]);
  return sample;
}

bool exceeds(const OutputError &output, double factor) {
  if (output.measure == Measure::NonFinite || output.measure == Measure::Unequal)
    return output.error > 0;
  return output.error > factor * std::max(output.unavoidable, usualError(output.type));
}

OutputError::Kind kindOf(const OutputError &output, const Report &report) {
  using enum OutputError::Kind;
  double unusual = 0, ownLosses = 0;
  for (const Contribution &each : output.contributions) {
    unusual += each.source.isOrdinary() && each.source.loss != Loss::Approximation ? 0 : each.share;
    ownLosses +=
        each.source.isOrdinary() || each.source.loss == Loss::Cancellation ? 0 : each.share;
  }
  bool isSingle = output.type == Scalar::F32;
  bool isAccurate = !exceeds(output, isSingle && ownLosses < 0.5 ? fewRoundings : slack);
  if (!isAccurate && (!isSingle || unusual >= 0.5 || exceeds(output, manyRoundings)))
    return Loses;
  if (output.tooLarge)
    return Overflows;
  if (!report.opaque.empty() || !report.constants.empty() || output.type == Scalar::F64 ||
      output.nans || output.unmatched)
    return Unknown;
  return isAccurate ? Accurate : Usual;
}

void judge(OutputError &output, const Report &report) {
  using enum OutputError::Kind;
  output.kind = kindOf(output, report);
  if (output.kind == Loses || output.kind == Usual)
    return;
  output.addsUp = true;
  // The last bit can be had, too, where a precise function would give it.
  std::erase_if(output.contributions, [&](const Contribution &each) {
    return output.kind != Accurate || each.source.loss != Loss::Approximation || each.share < 0.5;
  });
}

void addOnce(auto &list, auto entry) {
  if (!llvm::is_contained(list, entry))
    list.push_back(std::move(entry));
}

Suspects findSuspects(const WidePlan &wide, const Evaluation &found, const Evaluation &exact,
                      Report &report) {
  Suspects suspects;
  for (auto [source, hasRounded] : llvm::enumerate(found.hasRounded))
    if (hasRounded)
      suspects.sources.push_back(source);
  for (auto [label, step, seen, right] :
       llvm::enumerate(wide.steps, found.watches, exact.watches)) {
    if (step.isOpaque && seen.runs)
      addOnce(report.opaque,
              std::pair(wide.lineOf(label), wide.plan.sites[wide.plan.code[label].site].op));
    if (step.isDoubtful)
      addOnce(report.constants, wide.lineOf(label));
    if (seen.outcomes != right.outcomes)
      addOnce(report.decisions, wide.lineOf(label));
    if (seen.outcomes != right.outcomes ||
        static_cast<double>(right.cancelled) > oftenCancels * static_cast<double>(right.lanes) ||
        static_cast<double>(right.cancelledFar) >
            oftenCancelsFar * static_cast<double>(right.lanes))
      suspects.hazards.push_back(label);
  }
  return suspects;
}

/// Where f64 has NaNs too, blames an exponential if they go once that cannot overflow.
Status blameOverflows(const WidePlan &wide, Evaluator &evaluator, Experiment experiment,
                      Evaluation &found, const Evaluation &exact, Report &report) {
  for (auto [label, watch] : llvm::enumerate(exact.watches)) {
    if (!watch.hasOverflowed || llvm::none_of(report.outputs, std::mem_fn(&OutputError::nans)))
      continue;
    experiment.saturated = label;
    Evaluation saturated = TILECHECK_GET(evaluator.run(experiment));
    for (OutputError &output : report.outputs) {
      ByGroup squares;
      OutputError other = measure(output, found.memory[output], saturated.memory[output], squares);
      if (other.nans >= output.nans || other.measure != Measure::NonFinite)
        continue;
      // Its exact values mean nothing.
      other.worst.exact = NAN;
      other.contributions = {{wide.sources[wide.steps[label].sources[Step::Overflow]], 1}};
      output = std::move(other);
    }
  }
  return {};
}

void giveNames(OutputError &output, const Signature &signature, const Launch &launch) {
  size_t views = 0;
  for (auto [parameter, argument] : llvm::zip_equal(signature.parameters, launch.arguments))
    views += argument.buffer == output.buffer && !parameter.name.empty();
  output.name = output.parameter && views > 1 ? signature.parameters[*output.parameter].name
                                              : launch.buffers[output.buffer].name;
  llvm::SmallBitVector roots(signature.parameters.size());
  if (output.parameter)
    roots.set(*output.parameter);
  output.worst.element =
      provenance::elementAt({output.buffer, output.worst.index * byteWidth(output.type)},
                            output.type, roots, signature, launch);
}

} // namespace

bool Source::isOrdinary() const {
  using enum Loss;
  if (loss == Approximation)
    return llvm::is_contained({"exp", "exp2", "sqrt", "rsqrt", "division", "reciprocal"}, name);
  return type == Scalar::F32 && !llvm::is_contained({DotInputs, Overflow, Cancellation}, loss);
}

Result<Report> evaluate(const Plan &plan, const Launch &launch, const Settings &settings) {
  WidePlan wide = TILECHECK_GET(widen(plan, launch, settings));
  Evaluator evaluator(wide, launch, settings.run);
  Report report{.programs = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2]};

  Experiment experiment{.rounds = std::vector<bool>(wide.sources.size(), true),
                        .budget = measuringBudget};
  experiment.rounds[0] = false;
  experiment.groups = TILECHECK_GET(evaluator.findGroups());
  Evaluation found = TILECHECK_GET(evaluator.run(experiment));
  experiment.groups.resize(found.groups);
  experiment.budget = Experiment().budget;
  if (found.programs < report.programs) {
    // A sample would miss the one row that overflows.
    for (uint32_t group : TILECHECK_GET(evaluator.findNonFiniteGroups(plan)))
      addOnce(experiment.groups, group);
    if (experiment.groups.size() > found.groups) {
      found = {};
      found = TILECHECK_GET(evaluator.run(experiment));
    }
  }
  report.measured = found.programs;
  experiment = {.rounds = std::vector<bool>(wide.sources.size()),
                .groups = experiment.groups,
                .countsCancellations = true};
  Result<Evaluation> exact = evaluator.run(experiment);
  if (!exact)
    return exact.failure().within("in f64, ");
  Suspects suspects = findSuspects(wide, found, *exact, report);

  for (const Output &output : llvm::make_first_range(exact->memory))
    found.memory[output];
  std::vector<ByGroup> squares;
  for (const auto &[output, stored] : found.memory)
    if (OutputError error = measure(output, stored, exact->memory[output], squares.emplace_back());
        error.elements || error.unmatched)
      report.outputs.push_back(std::move(error));
    else
      squares.pop_back();
  TILECHECK_TRY(blameOverflows(wide, evaluator, experiment, found, *exact, report));

  std::vector<OutputError *> losing;
  for (auto [output, own] : llvm::zip_equal(report.outputs, squares))
    if (exceeds(output, slack) && output.contributions.empty())
      losing.push_back(&output);
    else
      own.clear();
  if (!losing.empty()) {
    double size = double{experimentBudget} * found.groups / static_cast<double>(found.work);
    if (found.groups > leastSample && found.work > 2 * experimentBudget)
      suspects.sample =
          sampleOf(squares, std::max(leastSample, size / static_cast<double>(losing.size())));
    else
      for (uint32_t group : experiment.groups)
        suspects.sample[group] = 1;
    report.attributed = suspects.sample.empty() ? report.programs : 0;
    for (uint32_t group : llvm::make_first_range(suspects.sample))
      report.attributed += evaluator.sizeOfGroup(group);
    found = {};
    *exact = {};
    // A run in which only some lines round can fault, where neither of the two above does.
    if (!attribute(wide, evaluator, suspects, losing))
      for (OutputError *output : losing)
        output->addsUp = false;
  }
  for (OutputError &output : report.outputs) {
    output.isSampled = report.measured < report.programs;
    judge(output, report);
    giveNames(output, plan.signature, launch);
  }
  return report;
}

} // namespace tilecheck::accuracy
