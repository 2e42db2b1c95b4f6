#include "fuzz/replay/Replay.h"

#include "case/Override.h"
#include "compiler/Gpu.h"
#include "fuzz/replay/CaseTree.h"
#include "oracle/Emulation.h"
#include "oracle/GpuExecutor.h"
#include "support/Text.h"

#include <mutex>

namespace tilecheck::replay {
namespace {

constexpr size_t mostColumns = 26;

/// What one thread keeps for one column, so that Triton starts once.
struct Tools {
  explicit Tools(const CompilerSettings &compiler, const GpuSettings &settings)
      : passes(makePassesExecutor(compiler, notes)),
        emulator(makeEmulatorExecutor(compiler, {}, notes)),
        gpu(makeProfilingGpuExecutor(compiler, settings, notes)), compiler(compiler, notes) {}

  Executor &executorFor(const std::string &against) const {
    return against == "gpu"        ? *gpu
           : against == "emulator" ? *emulator
           : against == "passes"   ? *passes
                                   : *recorded;
  }

  Notes notes;
  std::unique_ptr<Executor> passes, emulator, gpu, recorded = makeRecordedExecutor();
  Compiler compiler;
};

/// One case under one Triton.
class Attempt {
public:
  Attempt(const Settings &settings, const Result<Device> &device, Tools &tools)
      : settings(settings), device(device), tools(tools), request(settings.request) {}

  /// A row with one cell.
  Row run(const TreeEntry &entry) {
    tools.notes.clear();
    Verdict verdict;
    try {
      Result<Verdict> result = examine(entry);
      verdict = result ? std::move(*result) : Verdict::of(result.failure());
    } catch (const std::bad_alloc &) {
      verdict = Verdict::of(inconclusive(entry.path, "this machine ran out of memory"));
    }
    if (Status saved = savePtxIfCited(verdict); !saved)
      verdict.warnings.push_back({saved.failure().place, saved.failure().message});
    verdict.emulated.reset();
    verdict.notes = tools.notes;
    verdict.fields.erase("ir_before");
    verdict.fields.erase("ir_after");
    std::string status = known ? statusOf(*known, verdict) : "";
    return {entry.name,
            against,
            target,
            known ? known->describe() : "",
            {{std::move(verdict), std::move(status)}}};
  }

private:
  bool runsHere(const std::string &name) const {
    Result<Target> parsed = parseTarget(name);
    return device && (!parsed || parsed->runsOn(device->target));
  }

  /// A finding's target is insisted on. Any other case moves to the GPU's own, as under `diff`.
  Status choose(Case &source) {
    ownTarget = known && !known->target.empty() ? known->target : targetOf({}, source);
    target = request.target.empty() ? ownTarget : request.target;
    bool isFixed = known || !request.target.empty();
    against = settings.against.empty() && known ? known->against : settings.against;
    // A recording says nothing about another Triton.
    if (against == "recorded" && settings.against.empty() && device)
      against = "gpu";
    if (against.empty() && known && !known->canShowIn("gpu"))
      against = "emulator";
    if (against.empty())
      against =
          (known && !known->pass.empty()) || !runsHere(isFixed ? target : "") ? "passes" : "gpu";
    if (against == "gpu") {
      TILECHECK_TRY(device);
      if (isFixed && !runsHere(target))
        return badInput("",
                        concat("the GPU here (", device->name, ") does not run code for ", target));
      if (target.empty() || !runsHere(target))
        target = device->target.name();
    } else if (against != "recorded" && target.empty()) {
      bool takesOwn = device && (against == "passes" || checkEmulated(device->target));
      target = takesOwn ? device->target.name() : "cuda:90";
    }
    if (known && !known->target.empty())
      source.target = known->target;
    return {};
  }

  Result<Verdict> examine(const TreeEntry &entry) {
    if (entry.kind == TreeEntry::Kind::Unreadable)
      return badInput(entry.path, entry.problem);
    if (entry.kind == TreeEntry::Kind::Case) {
      Result<std::optional<Expectation>> read = readExpectation(entry.path);
      TILECHECK_TRY(read);
      known = std::move(*read);
    }
    request.input = entry.path;
    Result<Case> source = openCase(request, tools.notes);
    TILECHECK_TRY(source);
    TILECHECK_TRY(choose(*source));

    // A bare kernel gets the launches that `diff` gives it.
    Verdict verdict = judgeLaunch(*source);
    bool isBare =
        entry.kind == TreeEntry::Kind::Kernel && (against == "passes" || against == "emulator");
    for (request.seed = 1; isBare && request.seed < madeUpLaunches && verdict.exitCode() == 0;
         ++request.seed)
      if (Verdict other = judgeLaunch(*source); other.exitCode() == 1 || isSuspicious(other)) {
        verdict = std::move(other);
        verdict.fields["seed"] = request.seed;
      }
    if (known)
      compileIfNeeded(verdict, *known, *source, tools.compiler);
    return verdict;
  }

  Verdict judgeLaunch(const Case &source) {
    Executor &executor = tools.executorFor(against);
    Result<Subject> subject = prepare(source, request, CaseBuffers::Keep, tools.notes);
    return subject ? judge(*subject, executor, settings.judging)
                   : judgeUnrunnable(source, subject.failure(), executor);
  }

  std::string statusOf(const Expectation &finding, const Verdict &verdict) const {
    if (verdict.exitCode() == 1)
      return finding.isMetBy(verdict) ? "same" : "different";
    // Agreement elsewhere says nothing about the place where it failed.
    bool isAsFound = (ownTarget.empty() || target == ownTarget) && request.options.empty() &&
                     against != "recorded" && finding.canShowIn(against);
    // The emulator sees neither ptxas's mistakes nor IR that is wrong only in principle.
    if (against == "emulator" && finding.against != against)
      isAsFound &= finding.verdict == "crash" && finding.canShowIn("passes");
    return isMended(verdict) && isAsFound ? "fixed" : "unknown";
  }

  const Settings &settings;
  const Result<Device> &device;
  Tools &tools;
  CaseRequest request;
  std::optional<Expectation> known;
  std::string against, target, ownTarget;
};

Result<std::vector<Column>> findColumns(const Settings &settings) {
  if (settings.against == "recorded") {
    if (!settings.pythons.empty())
      return badInput("--python", "no Triton takes part in `--against recorded`");
    return std::vector<Column>{{"A"}};
  }
  if (settings.pythons.size() > mostColumns)
    return badInput("--python", concat("give at most ", mostColumns));
  std::vector<Column> columns;
  for (const std::string &named :
       settings.pythons.empty() ? std::vector<std::string>{""} : settings.pythons) {
    std::string python = findPython(named);
    Result<Worker> worker = Worker::start(python);
    TILECHECK_TRY(worker);
    columns.push_back(
        {std::string(1, static_cast<char>('A' + columns.size())), python, worker->tritonVersion()});
  }
  return columns;
}

Status checkFlags(const Settings &settings) {
  if (!llvm::is_contained({"", "gpu", "emulator", "passes", "recorded"}, settings.against))
    return badInput("--against", concat("`", printable(settings.against),
                                        "` is none of gpu, emulator, passes and recorded"));
  TILECHECK_TRY(parseCompileOptions(settings.request.options));
  return {};
}

} // namespace

void compileIfNeeded(Verdict &verdict, const Expectation &known, const Case &source,
                     Compiler &compiler) {
  bool isOpen = (verdict.field("against") == "passes" && known.mayFollowPasses()) ||
                (verdict.exitCode() != 0 && known.isOfCompiler());
  if (verdict.exitCode() == 1 || verdict.kind == Verdict::Kind::Error || !isOpen)
    return;
  Result<std::optional<Target>> target = compiler.findTarget(source);
  Result<CompiledKernel> kernel =
      target ? compiler.compile(source, target->value_or(Target{Target::Backend::Cuda, "90"}))
             : target.failure();
  if (kernel) {
    if (known.isOfCompiler())
      verdict.fields["compiles"] = true;
    return;
  }
  verdict = Verdict::of(kernel.failure());
  verdict.fields["against"] = "passes";
}

Result<Outcome> replayTree(const Settings &settings) {
  TILECHECK_TRY(checkFlags(settings));
  Result<CaseTree> tree = listCaseTree(settings.request.input);
  TILECHECK_TRY(tree);
  const std::vector<TreeEntry> &entries = tree->entries;
  if (entries.empty() && !tree->hasCampaign)
    return badInput(settings.request.input, "it holds no campaign, no case and no IR file");
  Result<Device> device = findDevice();
  if (settings.against == "gpu")
    TILECHECK_TRY(device);
  Result<std::vector<Column>> columns = findColumns(settings);
  TILECHECK_TRY(columns);

  size_t width = columns->size(), finished = 0;
  std::vector<Row> attempts(entries.size() * width);
  std::mutex reporting;
  dealOut(attempts.size(), settings.jobs, [&](const NextNumber &next) {
    std::vector<std::unique_ptr<Tools>> tools;
    for (const Column &column : *columns) {
      CompilerSettings compiler = settings.compiler;
      compiler.python = column.python;
      tools.push_back(std::make_unique<Tools>(compiler, settings.gpu));
    }
    while (std::optional<size_t> number = next()) {
      const TreeEntry &entry = entries[*number / width];
      attempts[*number] = Attempt(settings, device, *tools[*number % width]).run(entry);
      std::scoped_lock lock(reporting);
      settings.progress(concat("replayed ", ++finished, " of ", attempts.size(), ": ", entry.name));
    }
  });

  Outcome outcome{std::move(*columns)};
  for (auto [number, attempt] : llvm::enumerate(attempts)) {
    if (number % width == 0)
      outcome.rows.push_back(std::move(attempt));
    else
      outcome.rows.back().cells.push_back(std::move(attempt.cells.front()));
  }
  return outcome;
}

} // namespace tilecheck::replay
