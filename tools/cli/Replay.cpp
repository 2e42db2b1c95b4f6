// `tilecheck replay`.
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Verdict> replayCommand(const Options &, const LinePrinter &, const LinePrinter &, Notes &) {
  return badInput("replay", "this command is not built yet");
}

} // namespace tilecheck
