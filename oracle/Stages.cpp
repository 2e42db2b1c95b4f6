#include "oracle/Stages.h"

#include "interp/lower/Lower.h"
#include "oracle/SamePlan.h"
#include "oracle/Variant.h"
#include "oracle/Wording.h"
#include "support/List.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using Step = Trace::Step;

class Follower {
public:
  Follower(Reference &reference, const Trace &trace, const std::string &logName, StagePlans *plans)
      : reference(reference), trace(trace), logName(logName), plans(plans),
        lastGood(&trace.steps.front()) {}

  Result<Verdict> run() {
    for (const Step &step : llvm::drop_begin(trace.steps)) {
      if (step.text.empty())
        continue;
      suspects.push_back(step.pass);
      Result<Verdict> verdict = examine(step);
      if (verdict && verdict->kind == Verdict::Kind::Mismatch)
        return blame(step, std::move(*verdict));
      if (verdict && verdict->kind == Verdict::Kind::Agree) {
        accept(step, std::move(*verdict));
      } else if (step.isLowering && (!verdict || !verdict->fields.get("mismatches"))) {
        // Once loops are branches, a doubt in one of them spreads over the whole function.
        break;
      } else {
        noteGap(step, verdict ? std::move(*verdict) : Verdict::of(verdict.failure()));
      }
    }
    if (!trace.ending)
      return describeEnding(trace);
    return summarize();
  }

private:
  Result<Plan> planOf(const Step &step) const {
    std::string name = !logName.empty()    ? logName
                       : step.pass.empty() ? "<Triton's input>"
                                           : concat("<after ", step.pass, ">");
    return planKernel(std::string(step.line - 1, '\n') + step.text, name,
                      reference.subject.plan.signature.name, reference.compilation.target,
                      trace.triton);
  }

  Result<Verdict> examine(const Step &step) {
    StagePlans &known = plans ? *plans : ownPlans;
    size_t index = &step - trace.steps.data(), good = lastGood - trace.steps.data();
    std::erase_if(ownPlans, [&](const auto &entry) { return entry.first != good; });
    if (!known.contains(index))
      known.emplace(index, planOf(step));
    const Result<Plan> &plan = known.at(index);
    TILECHECK_TRY(plan);
    if (agreement && isSamePlan(*plan, *known.at(good)))
      return *agreement;
    return examineVariant(reference, *plan);
  }

  void noteGap(const Step &step, Verdict verdict) {
    verdict.kind = Verdict::Kind::Inconclusive;
    if (!verdict.message.starts_with("nothing to compare"))
      verdict.message = concat("after the pass ", step.pass, ": ", verdict.message);
    if (suspects.size() == 1)
      obstacle = verdict.message;
    if (!gap || (isSuspicious(verdict) && !isSuspicious(*gap)))
      gap = std::move(verdict);
  }

  void accept(const Step &step, Verdict verdict) {
    if (warnings.empty() && !verdict.warnings.empty())
      warnings = {{verdict.warnings[0].place,
                   concat("after the pass ", step.pass, ": ", verdict.warnings[0].message)}};
    agreement = std::move(verdict);
    lastGood = &step;
    suspects.clear();
    ++agreeing;
  }

  Verdict blame(const Step &step, Verdict verdict) {
    if (agreeing == 0 && logName.empty()) {
      Result<Verdict> input = examine(trace.steps.front());
      if (!input || input->kind != Verdict::Kind::Agree) {
        downgrade(verdict, "the kernel differs already as Triton has read it");
        return verdict;
      }
    }
    if (suspects.size() == 1) {
      verdict.message = concat("after the pass ", step.pass, ": ", verdict.message);
      verdict.fields["pass"] = jsonString(step.pass);
    } else {
      verdict.message = concat("after one of the passes ", listOf(suspects), ": ", verdict.message);
      verdict.detail += concat("the IR between them cannot be judged: ", obstacle, "\n");
      verdict.fields["suspects"] = json::Array(suspects);
    }
    verdict.fields["signature"] = concat(verdict.field("signature"), " after ", listOf(suspects));
    verdict.fields["ir_before"] = jsonString(lastGood->text);
    verdict.fields["ir_after"] = jsonString(step.text);
    return verdict;
  }

  Result<Verdict> summarize() {
    size_t passes = trace.steps.size() - 1;
    if (!gap && !agreement) {
      if (passes == 0)
        return inconclusive(logName, "the result of no pass is shown");
      // Nothing changed, so the input speaks for every pass.
      Result<Verdict> input = examine(trace.steps.front());
      TILECHECK_TRY(input);
      agreement = std::move(*input);
    }
    Verdict verdict = std::move(gap ? *gap : agreement.value());
    if (verdict.kind == Verdict::Kind::Agree)
      verdict.message = concat("after each pass, ", verdict.message);
    verdict.detail += concat("of ", passes, passes == 1 ? " pass, " : " passes, ", agreeing,
                             " changed the IR and kept the results legal",
                             agreeing ? concat(", the last being ", lastGood->pass) : "", "\n");
    if (logName.empty())
      verdict.detail += "the lowering to LLVM did not crash; its results were not checked\n";
    verdict.fields["passes"] = json::Object{{"run", passes}, {"compared", agreeing}};
    verdict.warnings = std::move(warnings);
    return verdict;
  }

  Reference &reference;
  const Trace &trace;
  const std::string &logName;
  StagePlans *plans;
  StagePlans ownPlans;

  const Step *lastGood;
  size_t agreeing = 0;
  std::optional<Verdict> agreement;
  /// The passes that changed the IR since `lastGood`.
  std::vector<std::string> suspects;
  /// Why the IR after the first of them could not be judged.
  std::string obstacle;
  /// About the first IR that was neither right nor wrong, or the first that was suspicious.
  std::optional<Verdict> gap;
  std::vector<Warning> warnings;
};

} // namespace

std::vector<StageFile> stageFilesOf(const Verdict &verdict) {
  std::vector<StageFile> files;
  for (const char *side : {"before", "after"})
    if (std::string text = verdict.field(concat("ir_", side)); !text.empty())
      files.push_back(
          {side, concat(side, llvm::StringRef(text).contains("num-warps") ? ".ttgir" : ".ttir"),
           text});
  return files;
}

Verdict describeEnding(const Trace &trace) {
  Verdict verdict = Verdict::of(trace.ending.failure());
  if (verdict.kind == Verdict::Kind::Crash && !trace.ending.failure().pass.empty())
    for (const Step &step : trace.steps)
      if (!step.text.empty())
        verdict.fields["ir_before"] = jsonString(step.text);
  return verdict;
}

std::optional<Verdict> crashIn(const Trace &trace) {
  if (trace.ending || trace.ending.failure().kind != Failure::Kind::Crash)
    return std::nullopt;
  return describeEnding(trace);
}

Result<Verdict> followPasses(Reference &reference, const Trace &trace, const std::string &logName,
                             StagePlans *plans) {
  if (trace.steps.empty())
    return trace.ending.failure();
  return Follower(reference, trace, logName, plans).run();
}

Verdict checkPasses(Reference &reference, Compiler &compiler, const Target &target) {
  Result<std::shared_ptr<const Trace>> trace = compiler.traceOnce(reference.subject.source, target);
  Result<Verdict> verdict = trace ? followPasses(reference, **trace) : trace.failure();
  if (verdict)
    noteOrigin(*verdict, {target.name(), compiler.version()});
  return Verdict::of(std::move(verdict));
}

void addBlame(Verdict &verdict, Verdict passes, std::string_view machine) {
  if (passes.kind == Verdict::Kind::Agree) {
    verdict.detail += "every pass keeps the results legal, so the fault lies below TTGIR\n";
    verdict.fields["below_ttgir"] = true;
  } else if (passes.kind == Verdict::Kind::Mismatch) {
    verdict.detail += concat("it shows without ", machine, " too, ", passes.message, "\n");
    for (const char *key : {"pass", "signature", "suspects", "ir_before", "ir_after"})
      if (json::Value *value = passes.fields.get(key))
        verdict.fields[key] = std::move(*value);
  } else {
    verdict.detail += concat("no pass could be blamed or cleared: ", passes.message, "\n");
  }
}

} // namespace tilecheck
