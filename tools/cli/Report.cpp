// `tilecheck report`.
#include "fuzz/report/Page.h"
#include "support/File.h"
#include "tools/cli/Commands.h"

#include "llvm/Support/FileSystem.h"

namespace tilecheck {
namespace {

/// The page may not take the place of anything that it is made from.
Status checkOutput(const std::string &path, const report::Shards &shards) {
  llvm::SmallString<128> file, folder;
  if (llvm::sys::fs::real_path(path, file))
    return {};
  for (const auto &record : llvm::concat<const campaign::Record>(shards.records, shards.copies))
    if (!llvm::sys::fs::real_path(record.folder, folder) &&
        (file == joinPath(std::string(folder), campaign::recordFileName) ||
         file.starts_with(joinPath(std::string(folder), campaign::findingsFolderName) + "/")))
      return badInput(path, "this file belongs to the campaign; give -o another");
  return {};
}

} // namespace

Result<Answer> perform(const ReportOptions &options, Output &) {
  report::Shards shards = TILECHECK_GET(report::loadShards(options.campaigns));
  std::string path = options.output;
  if (path.empty())
    path = joinPath(*llvm::find_if(options.campaigns, isFolder), "report.html");
  TILECHECK_TRY(checkOutput(path, shards));
  report::Merged merged = report::merge(std::move(shards));
  TILECHECK_TRY(writeFile(path, report::pageText(merged)));

  Answer answer{.message = concat("wrote ", path, ": ", report::headline(merged)),
                .warnings = merged.warnings,
                .json = report::toJson(merged)};
  answer.json["page"] = jsonString(path);
  return answer;
}

} // namespace tilecheck
