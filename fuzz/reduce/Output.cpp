#include "fuzz/reduce/Output.h"

#include "fuzz/reduce/Reduce.h"
#include "oracle/check/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace tilecheck::reduce {
namespace {

namespace fs = llvm::sys::fs;

constexpr std::array derivedFiles{reportFileName, "repro.py",    "before.ttir",   "before.ttgir",
                                  "after.ttir",   "after.ttgir", emulatedFileName};

} // namespace

Status checkFolder(const std::string &folder, const Case &input) {
  if (!exists(folder)) {
    std::string parent = llvm::sys::path::parent_path(llvm::StringRef(folder).rtrim('/')).str();
    return parent.empty() || isFolder(parent) ? Status()
                                              : badInput(parent, "there is no such folder");
  }
  if (!isFolder(folder))
    return badInput(folder, "this is a file; -o takes a folder");
  std::error_code error;
  bool isEmpty = true;
  for (fs::directory_iterator entry(folder, error), end; entry != end && !error;
       entry.increment(error)) {
    isEmpty = false;
    for (const std::string &file : input.sourceFiles)
      if (fs::equivalent(entry->path(), file == "-" ? "/dev/stdin" : file))
        return badInput(folder,
                        "the input is in this folder, and is never changed; give -o another");
  }
  if (!isEmpty && !exists(joinPath(folder, markerFileName)))
    return badInput(folder, "this folder holds other files; give -o a new one");
  return {};
}

json::Object findingFields(std::optional<Against> against, const Case &source,
                           const Verdict &verdict) {
  json::Object fields;
  for (const auto &[key, text] :
       {std::pair{"against", std::string(against ? nameOf(*against) : againstCommand)},
        {"verdict", std::string(against ? nameOf(verdict.kind) : "")},
        {"target", source.target},
        {"pass", verdict.blame.pass()},
        {"signature", verdict.signature.text()},
        {"source_line", verdict.citedSource()}})
    if (!text.empty())
      fields[key] = jsonString(text);
  if (!verdict.blame.assemblers.empty())
    fields["ptxas"] = toJson(verdict.blame.assemblers);
  if (verdict.blame.llvm)
    fields["llvm"] = toJson(*verdict.blame.llvm);
  if (verdict.emulated && verdict.emulated->citedLine)
    fields[concat(verdict.emulated->names().stage, "_line")] = verdict.emulated->citedLine;
  return fields;
}

Status writeReproduction(const std::string &path, std::optional<Against> against, Case source,
                         const Reproduction &reproduction) {
  const Verdict &verdict = reproduction.verdict;
  if (verdict.outputs && verdict.source.origin)
    source.recorded = verdict.source.origin;
  source.options = reproduction.options.value_or(source.options);
  TILECHECK_TRY(saveCase(source, path, verdict.outputs.get()));
  json::Object fields = findingFields(against, source, verdict);
  if (std::string detail = reproduction.detail(); !detail.empty())
    fields["detail"] = jsonString(detail);
  OutputFolder folder(path);
  TILECHECK_TRY(folder.add(findingFileName, jsonText(std::move(fields)) + "\n"));
  for (const StageFile &stage : stageFilesOf(verdict.blame))
    TILECHECK_TRY(folder.add(stage.name, stage.text));
  if (const Emulated *emulated = verdict.emulated.get()) {
    TILECHECK_TRY(addCode(folder, *emulated));
    if (emulated->completion)
      TILECHECK_TRY(saveOutputs(*emulated->completion, joinPath(path, emulatedFileName)));
  }
  return folder.commit();
}

Status writeBest(const std::string &folder, const Finding &finding, const Case &source,
                 const Reproduction &reproduction) {
  OutputFolder marker(folder);
  TILECHECK_TRY(marker.add(markerFileName, ""));
  TILECHECK_TRY(marker.commit());
  for (const char *name : derivedFiles)
    std::ignore = fs::remove(joinPath(folder, name));
  for (const CodeNames &names : codeNames)
    for (const char *name : {names.listingFile, names.givenFile})
      std::ignore = fs::remove(joinPath(folder, name));
  TILECHECK_TRY(writeReproduction(folder, finding.against, source, reproduction));
  std::ignore = fs::remove(
      joinPath(folder, kernelFileName(source) == "kernel.ttir" ? "kernel.ttgir" : "kernel.ttir"));
  return {};
}

Status writeResult(const std::string &path, const Finding &finding, const Summary &summary) {
  TILECHECK_TRY(writeBest(path, finding, summary.source, summary.reproduction));
  OutputFolder folder(path);
  std::vector<StageFile> stages = stageFilesOf(summary.reproduction.verdict.blame);
  if (!finding.isCommand())
    TILECHECK_TRY(folder.add("repro.py", reproText(finding, summary)));
  TILECHECK_TRY(folder.add(
      reportFileName, reportText(finding, summary, stages.empty() ? "" : stages.front().name)));
  return folder.commit();
}

} // namespace tilecheck::reduce
