#include "ir/paste/Paste.h"

#include "ir/paste/Origin.h"
#include "ir/paste/Steps.h"
#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/StringSet.h"

namespace tilecheck::paste {
namespace {

Result<std::string> decode(StringRef bytes, Job &job) {
  if (bytes.starts_with("ML\xEFR"))
    return badInput(job.fileName, "this is MLIR bytecode; pass the IR as text");
  std::string decoded = TILECHECK_GET(decodeText(bytes.str(), job.fileName));
  if (bytes.contains('\0'))
    job.noteRepair("decoded UTF-16");
  else if (bytes.starts_with("\xef\xbb\xbf"))
    job.noteRepair("removed a byte-order mark");
  if (bytes.contains('\r'))
    job.noteRepair("converted line ends");
  size_t size = decoded.size();
  std::string text = withPlainSpaces(std::move(decoded));
  if (text.size() != size)
    job.noteRepair("replaced non-breaking spaces");
  constexpr size_t mostLines = size_t{1} << 21;
  if (StringRef(text).count('\n') > mostLines)
    return inconclusive(job.fileName, concat("the text is longer than the limit of ", mostLines,
                                             " lines; pass one kernel at a time"));
  return text;
}

/// The reader takes them as unknown locations.
void noteMissingLocations(StringRef text, Job &job) {
  llvm::StringSet<> used, defined;
  for (size_t at = 0; (at = text.find("#loc", at)) != StringRef::npos;) {
    StringRef name = text.substr(++at).take_while(isWordCharacter);
    StringRef after = text.substr(at + name.size()).ltrim(' ');
    if (after.starts_with('='))
      defined.insert(name);
    else if (llvm::all_of(name.substr(3), llvm::isDigit))
      used.insert(name);
  }
  if (size_t missing =
          llvm::count_if(used.keys(), [&](StringRef n) { return !defined.contains(n); }))
    job.noteRepair(concat("did without ", plural(missing, "missing #loc line")));
}

bool isFailureWithoutIR(StringRef text) {
  constexpr std::array signs{"Traceback (most recent call last)", "PassManager::run failed",
                             "Pipeline failed while executing", "Assertion `", "LLVM ERROR:"};
  return llvm::any_of(signs, [&](StringRef sign) { return text.contains(sign); }) &&
         !text.contains("tt.return") && afterFirstModule(text).size() == text.size();
}

Result<std::vector<PastedKernel>> readKernels(std::string text, Job &job) {
  if (isDumpLog(text))
    return readDumpLog(withoutMarkup(std::move(text), job), job);
  std::string module = text;
  if (StringRef(text).contains("mlir_reproducer") || firstFault(text, job)) {
    text = withoutMarkup(std::move(text), job);
    if (isFailureWithoutIR(text))
      return badInput(job.fileName,
                      "there is no IR in this report; Triton prints it above the traceback, so "
                      "keep all of standard error, or run with MLIR_ENABLE_DUMP=1");
    std::vector<std::string> several = TILECHECK_GET(splitModules(text, job));
    module = several.empty() ? TILECHECK_GET(extractModule(text, job)) : text;
    if (several.empty())
      module = TILECHECK_GET(unwrap(std::move(module), job));
  }
  noteMissingLocations(module, job);
  PastedSettings settings = settingsIn(text, module);
  module += lonePassComment(text, module);
  return std::vector<PastedKernel>{{std::move(module), std::move(settings)}};
}

} // namespace
} // namespace tilecheck::paste

namespace tilecheck {

Result<Paste> readPaste(std::string_view bytes, std::string_view fileName,
                        std::string_view target) {
  paste::Job job{std::string(fileName), std::string(target)};
  std::string text = TILECHECK_GET(paste::decode(bytes, job));
  std::vector<PastedKernel> kernels = TILECHECK_GET(paste::readKernels(std::move(text), job));
  return Paste{std::move(kernels), std::move(job.repairs)};
}

Result<std::vector<PastedKernel>> splitPaste(std::string_view text, std::string_view fileName) {
  paste::Job job{std::string(fileName)};
  std::vector<std::string> modules = TILECHECK_GET(paste::splitModules(text, job));
  // Modules that can be read together may share aliases.
  if (modules.empty() || !paste::firstFault(text, job))
    return std::vector<PastedKernel>{{std::string(text)}};
  std::vector<PastedKernel> kernels;
  kernels.reserve(modules.size());
  for (const std::string &module : modules)
    kernels.push_back({module, paste::settingsIn("", module)});
  return kernels;
}

} // namespace tilecheck
