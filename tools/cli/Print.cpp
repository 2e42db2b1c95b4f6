// `tilecheck print`.
#include "ir/module/Print.h"
#include "support/File.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace tilecheck {

Result<Answer> perform(const PrintOptions &options, Output &output) {
  const CaseRequest &request = options.request;
  Case source = TILECHECK_GET(openCase(request, output.notes));
  std::vector<PastedKernel> modules =
      TILECHECK_GET(splitPaste(source.kernelText, source.kernelPath));
  if (llvm::any_of(source.sourceFiles, [&](const std::string &input) {
        return llvm::sys::fs::equivalent(options.output, input);
      }))
    return badInput(options.output, "this file is part of the input; give -o another name");
  if (options.release > newestRelease)
    return badInput("--for",
                    concat("the newest release that tilecheck knows is ", newestRelease.name()));
  PrintSettings settings{.release = options.release, .dropsLayouts = options.dropsLayouts};
  std::string text;
  for (const PastedKernel &module : modules) {
    bool namesTarget = request.target.empty() && !module.settings.target.empty();
    settings.target = namesTarget ? module.settings.target : targetOf(request, source);
    std::string printed = TILECHECK_GET(printModule(module.text, source.kernelPath, settings));
    text += concat(text.empty() ? "" : "\n// -----\n\n", printed);
  }

  Answer answer{.message = concat("read ", source.kernelPath)};
  if (!options.output.empty())
    TILECHECK_TRY(writeFile(options.output, text));
  else if (output.isJson)
    answer.json["ir"] = jsonString(text);
  else
    for (llvm::StringRef line : llvm::split(llvm::StringRef(text).rtrim('\n'), '\n'))
      output.print(line);
  return answer;
}

} // namespace tilecheck
