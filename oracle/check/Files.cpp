#include "oracle/check/Files.h"

#include "case/TensorFile.h"
#include "support/Assert.h"
#include "support/Cleanup.h"
#include "support/File.h"
#include "support/Text.h"

#include "llvm/Support/FileSystem.h"

namespace tilecheck {

namespace fs = llvm::sys::fs;

std::vector<StageFile> stageFilesOf(const Blame &blame) {
  std::vector<StageFile> files;
  for (auto [side, text] :
       {std::pair("before", &blame.irBefore), std::pair("after", &blame.irAfter)})
    if (!text->empty())
      files.push_back(
          {side, concat(side, llvm::StringRef(*text).contains("num-warps") ? ".ttgir" : ".ttir"),
           *text});
  return files;
}

Status addCode(OutputFolder &folder, const Emulated &emulated) {
  if (!emulated.codeObject.empty())
    TILECHECK_TRY(folder.add(emulated.names().binaryFile, emulated.codeObject));
  return folder.add(emulated.names().listingFile, emulated.listing);
}

Status makeFolderIfNone(std::string &folder) {
  if (!folder.empty())
    return {};
  auto held = holdOffCleanup();
  llvm::SmallString<128> made;
  if (std::error_code error = fs::createUniqueDirectory("tilecheck", made))
    return brokenEnvironment("$TMPDIR", concat(error.message(), "; name a folder with -o"));
  folder = made.str();
  // Only the answer names it, and after a signal there is none.
  trackPath(folder);
  return {};
}

Status saveCode(Verdict &verdict, const std::string &folder) {
  TILECHECK_ASSERT(verdict.emulated);
  Emulated emulated = *verdict.emulated;
  std::string path = joinPath(folder, emulated.names().listingFile);
  bool hasFile = emulated.file != Emulated::File::None;
  if (hasFile && fs::equivalent(path, emulated.path))
    return {};
  if (exists(joinPath(folder, compiledFileName)))
    return badInput(folder, "this is the folder of a compiled kernel; give -o another");
  OutputFolder output(folder);
  TILECHECK_TRY(addCode(output, emulated));
  TILECHECK_TRY(output.commit());
  if (hasFile)
    return {};
  TILECHECK_ASSERT(!emulated.citedLine || verdict.failure);
  if (emulated.citedLine)
    verdict.failure->place.file = path;
  emulated.path = path;
  emulated.file = Emulated::File::Written;
  verdict.emulated = std::make_shared<const Emulated>(std::move(emulated));
  return {};
}

Status saveCodeIfCited(Verdict &verdict, std::string folder) {
  if (!verdict.emulated || verdict.emulated->file != Emulated::File::None ||
      !verdict.emulated->citedLine)
    return {};
  TILECHECK_TRY(makeFolderIfNone(folder));
  return saveCode(verdict, folder);
}

std::string savedCodeLine(const Verdict &verdict) {
  bool isWritten = verdict.emulated && verdict.emulated->file == Emulated::File::Written;
  return isWritten ? concat(verdict.emulated->names().language, ": ", verdict.emulated->path, "\n")
                   : "";
}

Status saveFurtherLaunch(Verdict &verdict, const std::string &folder) {
  FurtherLaunch &further = verdict.source.further.value();
  Case source = further.source->withoutBuffers();
  source.buffers = share(further.source->buffers);
  source.recorded = verdict.source.origin;
  if (source.recorded && !source.recorded->target.empty())
    source.target = source.recorded->target;
  if (std::error_code error = fs::create_directory(folder))
    return cannotWrite(folder, error.value());
  // No other case is replaced.
  constexpr const char *name = "launch";
  std::string path = joinPath(folder, name);
  for (unsigned number = 2; exists(path) && !saveNewCase(source, path); ++number)
    path = joinPath(folder, concat(name, "-", number));
  TILECHECK_TRY(saveCase(source, path, verdict.outputs.get()));
  further.folder = path;
  return {};
}

Status saveOutputs(const Emulated::Completion &completion, const std::string &path) {
  return writeSafetensors(path, llvm::to_vector(llvm::make_pointer_range(completion.outputs)));
}

} // namespace tilecheck
