#include "oracle/reference/OpenCase.h"

#include "case/LargePages.h"
#include "case/Override.h"
#include "compiler/triton/Diagnosis.h"
#include "ir/paste/Origin.h"
#include "support/File.h"
#include "support/List.h"
#include "support/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <bit>

namespace tilecheck {
namespace {

/// The settings that change what is legal. Triton checks the other options when it compiles.
Status checkSettings(const Case &source) {
  for (const std::string &target : {source.target, source.recorded.value_or(Recording{}).target})
    if (!target.empty())
      TILECHECK_TRY(parseTarget(target, joinPath(source.folder, caseFileName)));
  for (const auto &[name, value] : source.options) {
    int64_t number = value.getAsInteger().value_or(-1);
    auto refuse = [&](const char *wanted) {
      return badInput(concat("option ", name),
                      concat("expected ", wanted, ", but found ", excerpt(value)));
    };
    if ((name == "enable_fp_fusion" || name == "allow_flush_denorm") && !value.getAsBoolean() &&
        number != 0 && number != 1)
      return refuse("true or false");
    if (name == "num_warps" && (number < 1 || !std::has_single_bit(static_cast<uint64_t>(number))))
      return refuse("a power of two");
  }
  return {};
}

/// What the IR says of itself overrules the case, and the command line overrules both.
Status adopt(Case &source, const PastedKernel &kernel, bool isReport, const CaseRequest &request,
             Notes &notes) {
  const PastedSettings &settings = kernel.settings;
  source.kernelText = kernel.text;
  std::string flags;
  if (parseTarget(settings.target)) {
    source.target = settings.target;
    flags += request.target.empty() ? concat(" --target ", settings.target) : "";
  }
  for (const auto &[name, value] : settings.options)
    source.options.insert_or_assign(name, value);
  for (const std::string &option : request.options)
    TILECHECK_TRY(applyOption(source, option));
  for (const auto &[name, value] : settings.options)
    if (source.options.at(name) == value)
      flags += concat(" --option ", name, "=", value);
  if (!settings.firstStage.empty()) {
    source.firstStage = settings.firstStage;
    notes.push_back(
        concat(isReport ? "the report's kernel starts at the " : "the reproducer is of the ",
               settings.firstStage, " stage", flags.empty() ? "" : ", with", flags));
  }
  if (!request.firstStage.empty())
    source.firstStage = request.firstStage;
  if (source.firstStage.empty() && isFromGluon(kernel, source.kernelPath))
    source.firstStage = gluonStage;
  return checkSettings(source);
}

std::vector<std::string> namesOf(const Paste &paste) {
  std::vector<std::string> names;
  for (const PastedKernel &kernel : paste.kernels)
    if (!llvm::is_contained(names, kernel.name))
      names.push_back(kernel.name);
  return names;
}

/// Looks as deep as the findings of a campaign's shards lie.
bool holdsCases(const std::string &folder) {
  constexpr int deepest = 2;
  size_t budget = 10'000;
  std::error_code error;
  for (llvm::sys::fs::recursive_directory_iterator at(folder, error, false), end;
       !error && at != end && budget-- > 0; at.increment(error)) {
    if (exists(joinPath(at->path(), caseFileName)))
      return true;
    if (at.level() == deepest)
      at.no_push();
  }
  return false;
}

} // namespace

Result<std::vector<OpenCase>> openCases(const CaseRequest &request, Notes &notes) {
  if (const std::string &input = request.input; input != "-" && isFolder(input) &&
                                                !exists(joinPath(input, caseFileName)) &&
                                                holdsCases(input))
    return badInput(input,
                    concat("this folder is not a case, but holds cases; name one of them, or "
                           "check them all with `tilecheck replay ",
                           input, "`"));
  Case source = TILECHECK_GET(loadCase(request.input, request.kernel));
  if (!request.entry.empty()) {
    source.kernelIsChanged |= !source.entry.empty() && source.entry != request.entry;
    source.entry = request.entry;
  }
  if (!request.grid.empty())
    TILECHECK_TRY(applyGrid(source, request.grid));

  std::string path = source.kernelPath, entry = source.entry;
  std::string text = std::exchange(source.kernelText, {});
  PagesAhead ahead(source.buffers);
  Paste paste = TILECHECK_GET(readPaste(text, path, targetOf(request, source)));
  if (!paste.repairs.empty())
    notes.push_back(concat("repaired ", path, ": ", llvm::join(paste.repairs, "; ")));
  if (std::vector<std::string> names = namesOf(paste); names.size() > 1 && !entry.empty()) {
    std::erase_if(paste.kernels, [&](const PastedKernel &each) { return each.name != entry; });
    if (paste.kernels.empty())
      return badInput(path, concat("the log has no kernel `", printable(entry),
                                   "`; name one of these as the entry: ", listOf(names)));
  }

  if (!paste.kernels.front().isLogged)
    if (std::string pass = failedPassIn(text, passesIn(text)); !pass.empty())
      notes.addReportedFailure(pass);
  bool isReport = !paste.kernels.front().isLogged && isOwnReport(text);
  std::vector<OpenCase> cases;
  for (PastedKernel &kernel : paste.kernels) {
    // NOLINTNEXTLINE(bugprone-use-after-move): only the last kernel moves it.
    cases.push_back({&kernel == &paste.kernels.back() ? std::move(source) : Case(source)});
    TILECHECK_TRY(adopt(cases.back().source, kernel, isReport, request, notes));
    if (kernel.isLogged)
      cases.back().log = std::move(kernel);
  }
  return cases;
}

Result<Case> openCase(const CaseRequest &request, Notes &notes) {
  std::vector<OpenCase> cases = TILECHECK_GET(openCases(request, notes));
  OpenCase &first = cases.front();
  if (first.log)
    notes.push_back(concat("took the first IR of @", first.log->name, " from the log",
                           cases.size() > 1 ? "; --entry chooses among its kernels" : ""));
  return std::move(first.source);
}

std::string targetOf(const CaseRequest &request, const Case &source) {
  for (const std::string &target : {request.target, source.target})
    if (!target.empty())
      return target;
  return source.recorded.value_or(Recording{}).target;
}

} // namespace tilecheck
