#include "oracle/check/Passes.h"

#include "interp/lower/Lower.h"
#include "oracle/reference/Dataflow.h"
#include "oracle/reference/NormalForm.h"
#include "oracle/reference/SamePlan.h"
#include "oracle/reference/Variant.h"
#include "support/Progress.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using Step = Trace::Step;

/// To run a shorter launch takes less than to show that two plans do the same.
constexpr uint64_t fewSteps = 4000;

/// Ranges cost several runs. So they are found only after a pass that may leave more open, and for
/// the last IR that agrees. If those show anything new, the passes are followed again with ranges.
class Follower {
public:
  Follower(Reference &reference, const Trace &trace, std::string logName, StagePlans &plans)
      : reference(reference), trace(trace), logName(std::move(logName)), plans(plans),
        lastGood(trace.steps.data()) {}

  Result<Verdict> run() {
    if (trace.steps.empty())
      return trace.ending.failure();
    for (const Step &step : llvm::drop_begin(trace.steps)) {
      if (step.text.empty())
        continue;
      ProgressStep shown("after " + step.pass);
      suspects.push_back(step.pass);
      Result<Verdict> verdict = examine(step);
      if (verdict && verdict->kind == Verdict::Kind::Mismatch)
        return hasRangesToShow() ? runWithRanges() : blame(step, std::move(*verdict));
      if (verdict && verdict->kind == Verdict::Kind::Agree) {
        accept(step, std::move(*verdict));
      } else if (step.isLowering && (!verdict || !verdict->wrongElements())) {
        // Once loops are branches, a taint in one of them spreads over the whole function.
        break;
      } else {
        noteGap(step, verdict ? std::move(*verdict) : Verdict::of(verdict.failure()));
      }
    }
    if (!trace.ending)
      return verdictOnEnding(trace);
    return hasRangesToShow() ? runWithRanges() : summarize();
  }

private:
  Result<Verdict> runWithRanges() {
    Follower again(reference, trace, logName, plans);
    again.leastScrutiny = Scrutiny::Ranges;
    return again.run();
  }

  Result<Plan> planOf(const Step &step) const {
    std::string name = !logName.empty()    ? logName
                       : step.pass.empty() ? "<Triton's input>"
                                           : concat("<after ", step.pass, ">");
    return planKernel({.text = std::string(step.line - 1, '\n') + step.text,
                       .path = name,
                       .entry = reference.subject.plan.signature.name,
                       .target = reference.compilation.target,
                       .release = trace.triton});
  }

  Result<Verdict> examine(const Step &step) {
    size_t index = &step - trace.steps.data(), good = lastGood - trace.steps.data();
    if (!plans.contains(index))
      plans.emplace(index, planOf(step));
    const Result<Plan> &plan = plans.at(index);
    TILECHECK_TRY(plan);
    if (agreement && doesTheSame(*plan, *plans.at(good)))
      return *agreement;
    const Plan &before = agreement ? *plans.at(good) : reference.subject.plan;
    return examineVariant(reference, *plan,
                          mayLeaveMoreOpen(*plan, before) ? Scrutiny::Ranges : leastScrutiny);
  }

  bool doesTheSame(const Plan &plan, const Plan &other) const {
    return isSamePlan(plan, other) ||
           (leastScrutiny == Scrutiny::Result && reference.legal.steps > fewSteps &&
            isSamePlan(normalFormOf(plan), normalFormOf(other)));
  }

  /// The warnings of a further launch are not shown, so its ranges are of no more use.
  bool hasRangesToShow() {
    if (!agreement || leastScrutiny == Scrutiny::Ranges || reference.subject.isFurther)
      return false;
    Result<Verdict> last = examineVariant(reference, *plans.at(lastGood - trace.steps.data()));
    return !last || last->kind != Verdict::Kind::Agree ||
           last->warnings.size() > agreement->warnings.size();
  }

  void noteGap(const Step &step, Verdict verdict) {
    verdict.kind = Verdict::Kind::Inconclusive;
    verdict.source.passes = {step.pass};
    if (suspects.size() == 1)
      obstacle = Verdict(verdict).share();
    if (!gap || (verdict.isSuspicious && !gap->isSuspicious))
      gap = std::move(verdict);
  }

  void accept(const Step &step, Verdict verdict) {
    if (warnings.empty() && !verdict.warnings.empty())
      warnings = {{verdict.warnings[0].place,
                   concat("after the pass ", step.pass, ": ", verdict.warnings[0].message),
                   verdict.warnings[0].related}};
    agreement = std::move(verdict);
    lastGood = &step;
    suspects.clear();
    ++agreeing;
  }

  Verdict blame(const Step &step, Verdict verdict) {
    if (agreeing == 0 && logName.empty()) {
      Result<Verdict> input = examine(trace.steps.front());
      if (!input || input->kind != Verdict::Kind::Agree) {
        verdict.withholdBlame({Excuse::Kind::DiffersAsRead});
        return verdict;
      }
    }
    TILECHECK_ASSERT(verdict.signature.isWrongResult());
    verdict.source.passes = suspects;
    verdict.grounds.obstacle = suspects.size() == 1 ? nullptr : obstacle;
    verdict.signature = BugSignature(verdict.signature.kind(), suspects);
    verdict.blame = {Blame::Culprit::Pass, suspects, lastGood->text, step.text,
                     &step - trace.steps.data()};
    return verdict;
  }

  Result<Verdict> summarize() {
    size_t passes = trace.steps.size() - 1;
    if (!gap && !agreement) {
      if (passes == 0)
        return inconclusive(logName, "the result of no pass is shown");
      // Nothing changed, so the input speaks for every pass.
      leastScrutiny = Scrutiny::Ranges;
      agreement = TILECHECK_GET(examine(trace.steps.front()));
    }
    Verdict verdict = std::move(gap ? *gap : agreement.value());
    verdict.checked = {CheckedStages::Passes{passes, agreeing, lastGood->pass},
                       logName.empty() ? CheckedStages::Code::Lowered
                                       : CheckedStages::Code::Unchecked};
    noteStages(verdict.checked);
    verdict.warnings = std::move(warnings);
    return verdict;
  }

  /// A pass is of the ttgir stage once the IR has layouts.
  void noteStages(CheckedStages &checked) const {
    checked.first = checked.end = Stage::Llir;
    bool hasLayouts = false;
    for (const Step &step : trace.steps) {
      hasLayouts |= llvm::StringRef(step.text).contains("num-warps");
      if (step.pass.empty() || step.isLowering)
        continue;
      checked.first = std::min(checked.first, hasLayouts ? Stage::Ttgir : Stage::Ttir);
      checked.end = hasLayouts ? Stage::Llir : Stage::Ttgir;
    }
  }

  Reference &reference;
  const Trace &trace;
  std::string logName;
  StagePlans &plans;

  Scrutiny leastScrutiny = Scrutiny::Result;
  const Step *lastGood;
  size_t agreeing = 0;
  std::optional<Verdict> agreement;
  /// The passes that changed the IR since `lastGood`.
  std::vector<std::string> suspects;
  /// Why the IR after the first of them could not be judged.
  SharedVerdict obstacle;
  /// About the first IR that was neither right nor wrong, or the first that was suspicious.
  std::optional<Verdict> gap;
  std::vector<Warning> warnings;
};

/// None unless the IR is right at the last step that can be read, and for `Ends` at the start of
/// the lowering.
std::optional<Result<Verdict>> followEnds(Reference &reference, const Trace &trace,
                                          StagePlans &plans, PassCoverage coverage) {
  // A crash would hide that the ends are not clear.
  Trace ends{std::vector<Step>(trace.steps.size()), {}, trace.triton};
  std::set<bool> phases;
  for (auto [kept, step] : llvm::zip(llvm::reverse(ends.steps), llvm::reverse(trace.steps)))
    if (step.pass.empty() ||
        (!step.text.empty() &&
         phases.insert(step.isLowering && coverage == PassCoverage::Ends).second))
      kept = step;
  Result<Verdict> verdict = Follower(reference, ends, {}, plans).run();
  if (!verdict || verdict->kind != Verdict::Kind::Agree ||
      verdict->checked.passes.value().compared != phases.size())
    return std::nullopt;
  return trace.ending ? std::move(*verdict) : verdictOnEnding(trace);
}

} // namespace

Verdict verdictOnEnding(const Trace &trace) {
  if (trace.ending)
    return {};
  Verdict verdict = Verdict::of(trace.ending.failure());
  if (verdict.kind == Verdict::Kind::Crash && !verdict.blame.passes.empty())
    for (const Step &step : trace.steps)
      if (!step.text.empty())
        verdict.blame.irBefore = step.text;
  return verdict;
}

Verdict followPasses(Reference &reference, const Trace &trace, const std::string &logName) {
  StagePlans plans;
  return Verdict::of(Follower(reference, trace, logName, plans).run());
}

Verdict checkPasses(Reference &reference, Build &build, PassCoverage coverage) {
  const Result<Trace> &trace = build.trace();
  if (!trace)
    return Verdict::of(trace.failure());
  std::optional<Result<Verdict>> verdict;
  if (coverage != PassCoverage::Every && !trace->steps.empty())
    verdict = followEnds(reference, *trace, build.plans, coverage);
  if (!verdict)
    verdict = Follower(reference, *trace, {}, build.plans).run();
  if (*verdict)
    (*verdict)->source.origin = {build.target.name(), trace->triton};
  return Verdict::of(std::move(*verdict));
}

} // namespace tilecheck
