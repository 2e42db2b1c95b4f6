// The files that a verdict cites: the IR around a guilty pass, and what the emulator ran and gave.
#pragma once

#include "oracle/verdict/Verdict.h"
#include "support/File.h"

namespace tilecheck {

struct StageFile {
  /// `before` or `after`.
  std::string side;
  std::string name;
  std::string text;
};

/// As far as `blame` has any.
std::vector<StageFile> stageFilesOf(const Blame &blame);

/// The listing, and the code object that it is of.
Status addCode(OutputFolder &folder, const Emulated &emulated);

/// Gives an empty `folder` the path of a new temporary one.
Status makeFolderIfNone(std::string &folder);
/// Writes the code of an emulator's verdict into `folder`, and has the verdict cite it there.
Status saveCode(Verdict &verdict, const std::string &folder);
/// The same, only if `verdict` cites a line that is in no file yet. An empty `folder` means a new
/// one.
Status saveCodeIfCited(Verdict &verdict, std::string folder = {});
/// Such as "PTX: path", with its line end, if one of those has written it.
std::string savedCodeLine(const Verdict &verdict);
/// Saves the further launch that `verdict` comes from as a case, and has the verdict name it. After
/// a GPU, its results are the case's recording.
Status saveFurtherLaunch(Verdict &verdict, const std::string &folder);
Status saveOutputs(const Emulated::Completion &completion, const std::string &path);

} // namespace tilecheck
