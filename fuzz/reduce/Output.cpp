#include "fuzz/reduce/Output.h"

#include "fuzz/reduce/Reduce.h"
#include "oracle/Emulation.h"
#include "oracle/Stages.h"
#include "support/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace tilecheck::reduce {
namespace {

namespace fs = llvm::sys::fs;

constexpr std::array derivedFiles{reportFileName, "repro.py",    "before.ttir", "before.ttgir",
                                  "after.ttir",   "after.ttgir", ptxFileName,   emulatedFileName};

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

json::Object findingFields(Finding::Kind kind, const Case &source, const Verdict &verdict) {
  constexpr std::array against{"passes", "passes", "gpu", "recorded", "test", "emulator"};
  json::Object fields{{"against", against[static_cast<size_t>(kind)]}};
  if (kind != Finding::Kind::Command)
    fields["verdict"] = jsonString(verdict.name());
  if (!source.target.empty())
    fields["target"] = jsonString(source.target);
  for (const char *key : {"pass", "signature", "ptx_line", "source_line"})
    if (const json::Value *value = verdict.fields.get(key))
      fields[key] = *value;
  return fields;
}

Status writeShowing(const std::string &path, Finding::Kind kind, Case source,
                    const Showing &showing) {
  if (showing.origin)
    source.recorded = showing.origin;
  TILECHECK_TRY(saveCase(source, path, showing.outputs ? &*showing.outputs : nullptr));
  json::Object fields = findingFields(kind, source, showing.verdict);
  if (!showing.verdict.detail.empty())
    fields["detail"] = jsonString(showing.verdict.detail);
  OutputFolder folder(path);
  TILECHECK_TRY(folder.add(findingFileName, jsonText(std::move(fields)) + "\n"));
  for (const StageFile &stage : stageFilesOf(showing.verdict))
    TILECHECK_TRY(folder.add(stage.name, stage.text));
  if (const Emulated *emulated = showing.verdict.emulated.get()) {
    TILECHECK_TRY(folder.add(ptxFileName, emulated->ptx));
    if (emulated->outputs)
      TILECHECK_TRY(saveOutputs(*emulated, joinPath(path, emulatedFileName)));
  }
  return folder.commit();
}

Status writeBest(const std::string &folder, const Finding &finding, const Case &source,
                 const Showing &showing) {
  OutputFolder marker(folder);
  TILECHECK_TRY(marker.add(markerFileName, ""));
  TILECHECK_TRY(marker.commit());
  for (const char *name : derivedFiles)
    std::ignore = fs::remove(joinPath(folder, name));
  TILECHECK_TRY(writeShowing(folder, finding.kind, source, showing));
  std::ignore = fs::remove(
      joinPath(folder, kernelFileName(source) == "kernel.ttir" ? "kernel.ttgir" : "kernel.ttir"));
  return {};
}

Status writeResult(const std::string &path, const Finding &finding, const Summary &summary) {
  TILECHECK_TRY(writeBest(path, finding, summary.source, summary.showing));
  OutputFolder folder(path);
  std::vector<StageFile> stages = stageFilesOf(summary.showing.verdict);
  if (finding.kind != Finding::Kind::Command)
    TILECHECK_TRY(folder.add("repro.py", reproText(finding, summary)));
  TILECHECK_TRY(folder.add(
      reportFileName, reportText(finding, summary, stages.empty() ? "" : stages.front().name)));
  return folder.commit();
}

} // namespace tilecheck::reduce
