// `tilecheck fuzz`.
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Verdict> fuzzCommand(const Options &, const LinePrinter &, const LinePrinter &, Notes &) {
  return badInput("fuzz", "this command is not built yet");
}

} // namespace tilecheck
