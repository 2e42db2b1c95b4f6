// `tilecheck report`.
#include "tools/cli/Commands.h"

namespace tilecheck {

Result<Verdict> reportCommand(const Options &, Notes &) {
  return badInput("report", "this command is not built yet");
}

} // namespace tilecheck
