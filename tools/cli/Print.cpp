// `tilecheck print`.
#include "ir/Print.h"
#include "support/File.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck {

Result<Verdict> printCommand(const Options &options, const LinePrinter &print, Notes &notes) {
  Result<Case> source = openCase(options.request, notes);
  TILECHECK_TRY(source);
  PrintSettings settings{.dropsLayouts = options.dropsLayouts,
                         .target = targetOf(options.request, *source)};
  if (!options.release.empty()) {
    Result<Release> release = parseRelease(options.release, "--for");
    TILECHECK_TRY(release);
    settings.release = *release;
  }
  Result<std::string> text = printModule(source->kernelText, source->kernelPath, settings);
  TILECHECK_TRY(text);

  Verdict verdict{.message = concat("read ", source->kernelPath)};
  if (!options.output.empty())
    TILECHECK_TRY(writeFile(options.output, *text));
  else if (options.isJson)
    verdict.fields["ir"] = jsonString(*text);
  else
    for (llvm::StringRef line : llvm::split(llvm::StringRef(*text).rtrim('\n'), '\n'))
      print(line);
  return verdict;
}

} // namespace tilecheck
