// The one step that needs MLIR.
#include "ir/module/Module.h"
#include "ir/paste/Steps.h"

namespace tilecheck::paste {

std::optional<Position> firstFault(StringRef text, const Job &job) {
  Result<Module> module = Module::read(text, "", job.target);
  if (module)
    return std::nullopt;
  return Position(module.failure().place.line, module.failure().place.column.value_or(0));
}

} // namespace tilecheck::paste
