#include "interp/accuracy/Accuracy.h"

#include "interp/accuracy/Attribution.h"
#include "interp/engine/Machine.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::accuracy {
namespace {

/// The work for the run that gives the errors, and for each of those that give the shares.
constexpr uint64_t measuringBudget = 8'000'000, experimentBudget = 200'000;
constexpr double leastSample = 3;
/// Between unrelated numbers, about 1 difference in 12 cancels.
constexpr double oftenCancels = 0.12;
/// An error within the first factor of the final rounding's is as small as the type allows. If it
/// is made of ordinary roundings in f32, so is one within the second, and the third is usual.
constexpr double slack = 1.1, fewRoundings = 6, manyRoundings = 64;

/// All programs, or of very many as many as the budget could allow, in a random order.
std::vector<uint32_t> shuffledPrograms(uint64_t count) {
  constexpr uint64_t most = 1 << 20;
  std::vector<uint32_t> programs = Random(0).permutation(std::min(count, most));
  for (uint32_t &program : programs)
    program = program * count / programs.size();
  return programs;
}

/// About `size` programs, each as likely as its part of the errors makes it. So the one row that
/// overflows is among them.
ByProgram sampleOf(llvm::ArrayRef<ByProgram> squares, double size) {
  ByProgram chances;
  for (const ByProgram &output : squares) {
    double sum = 0;
    for (auto [program, square] : output)
      sum += square;
    for (auto [program, square] : output)
      chances[program] += size * square / sum;
  }
  ByProgram sample;
  // Each output is walked apart, so that each has its programs.
  for (const ByProgram &output : squares) {
    std::map<uint32_t, double> inOrder(output.begin(), output.end());
    double passed = 0.5, sum = 0;
    for (auto [program, square] : inOrder)
      sum += square;
    for (auto [program, square] : inOrder)
      if (passed += size *square / sum; passed >= 1) {
        passed -= std::floor(passed);
        sample[program] = 1 / std::min(1.0, chances[program]);
      }
  }
  return sample;
}

bool exceeds(const OutputError &output, double factor) {
  if (output.measure == Measure::NonFinite || output.measure == Measure::Unequal)
    return output.error > 0;
  return output.error > factor * std::max(output.unavoidable, usualError(output.type));
}

void judge(OutputError &output, const Report &report) {
  using enum OutputError::Kind;
  double unusual = 0;
  for (const Contribution &each : output.contributions)
    unusual += each.source.isOrdinary() ? 0 : each.share;
  bool isOrdinary = output.type == Scalar::F32 && unusual < 0.5;
  bool hasCancelledLittle = output.type == Scalar::F32 && !output.contributions.empty() &&
                            output.contributions[0].source.loss == Loss::Cancellation &&
                            !exceeds(output, fewRoundings);
  output.kind = !exceeds(output, isOrdinary ? fewRoundings : slack) || hasCancelledLittle ? Accurate
                : isOrdinary && !exceeds(output, manyRoundings)                           ? Usual
                                                                                          : Loses;
  if (output.kind == Accurate) {
    output.addsUp = true;
    // The last bit can be had, too, where a precise function would give it.
    std::erase_if(output.contributions, [](const Contribution &each) {
      return each.source.loss != Loss::Approximation || each.share < 0.5;
    });
  }
  if (output.kind != Loses && (!report.opaque.empty() || output.type == Scalar::F64 ||
                               output.nans || output.unmatched || output.tooLarge))
    output.kind = Unknown;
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
    if (seen.outcomes != right.outcomes)
      addOnce(report.decisions, wide.lineOf(label));
    if (seen.outcomes != right.outcomes ||
        static_cast<double>(right.cancelled) > oftenCancels * static_cast<double>(right.lanes))
      suspects.hazards.push_back(label);
  }
  return suspects;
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
  if (evaluator.hasIndependentPrograms())
    experiment.programs = shuffledPrograms(report.programs);
  Evaluation found = TILECHECK_GET(evaluator.run(experiment));
  report.measured = found.programs;
  experiment.programs.resize(std::min<size_t>(experiment.programs.size(), found.programs));
  Result<Evaluation> exact = evaluator.run({.rounds = std::vector<bool>(wide.sources.size()),
                                            .programs = experiment.programs,
                                            .countsCancellations = true});
  if (!exact)
    return exact.failure().within("in f64, ");
  Suspects suspects = findSuspects(wide, found, *exact, report);

  std::vector<ByProgram> squares;
  for (auto [index, stored, right] : llvm::enumerate(found.memory, exact->memory)) {
    if (!stored.type && !right.type)
      continue;
    OutputError &output =
        report.outputs.emplace_back(measure(stored, right, squares.emplace_back()));
    output.buffer = index;
    output.name = launch.buffers[index].name;
    if (!exceeds(output, slack))
      squares.pop_back();
  }
  std::vector<OutputError *> losing;
  for (OutputError &output : report.outputs)
    if (exceeds(output, slack))
      losing.push_back(&output);

  if (!experiment.programs.empty() && found.work > 2 * experimentBudget) {
    double size = double(experimentBudget) * found.programs / static_cast<double>(found.work);
    suspects.sample =
        sampleOf(squares, std::max(leastSample, size / static_cast<double>(losing.size() + 1)));
  }
  if (!losing.empty())
    report.attributed = suspects.sample.empty() ? report.measured : suspects.sample.size();
  found = {};
  *exact = {};
  // A run in which only some lines round can fault, where neither of the two above does.
  if (Status status = losing.empty() ? Status() : attribute(wide, evaluator, suspects, losing);
      !status) {
    if (settings.run.progress && !settings.run.progress(0, report.programs))
      return status.failure();
    for (OutputError *output : losing)
      output->addsUp = false;
  }
  for (OutputError &output : report.outputs)
    judge(output, report);
  return report;
}

} // namespace tilecheck::accuracy
