#include "ir/Print.h"

#include "ir/Module.h"

namespace tilecheck {

Result<std::string> printModule(std::string_view text, std::string_view fileName,
                                const PrintSettings &settings) {
  Result<Module> module = Module::read(text, fileName, settings.target);
  TILECHECK_TRY(module);
  if (settings.dropsLayouts || settings.release.value_or(pinnedRelease) != pinnedRelease)
    return inconclusive(std::string(fileName), "only the pinned release can be printed for");
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  module->root().print(stream);
  return printed;
}

} // namespace tilecheck
