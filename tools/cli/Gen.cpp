// `tilecheck gen`.
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Verdict> genCommand(const Options &, const LinePrinter &, Notes &) {
  return badInput("gen", "this command is not built yet");
}

} // namespace tilecheck
