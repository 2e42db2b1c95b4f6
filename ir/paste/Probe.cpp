// The one step that needs MLIR.
#include "ir/Module.h"
#include "ir/paste/Steps.h"

namespace tilecheck::paste {

std::optional<Position> firstFault(StringRef text, const Job &job) {
  Result<Module> module = Module::read(text, "", job.target);
  if (module)
    return std::nullopt;
  auto [line, column] = StringRef(module.failure().place).ltrim(':').split(':');
  Position position;
  line.getAsInteger(10, position.first);
  column.getAsInteger(10, position.second);
  return position;
}

} // namespace tilecheck::paste
