#include "interp/lower/Sites.h"

#include "ir/Module.h"
#include "support/Text.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

void collect(Location location, Origin &origin) {
  if (origin.lines.size() > maxCallers)
    return;
  if (auto line = dyn_cast<FileLineColRange>(location)) {
    if (!Module::isMadeUp(line))
      origin.lines.push_back(concat(printable(line.getFilename().strref()), ':',
                                    line.getStartLine(), ':', line.getStartColumn()));
  } else if (auto name = dyn_cast<NameLoc>(location)) {
    // Past the first line, a name is that of the caller's variable.
    if (origin.variable.empty() && origin.lines.empty())
      origin.variable = printable(name.getName().strref());
    collect(name.getChildLoc(), origin);
  } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
    collect(call.getCallee(), origin);
    collect(call.getCaller(), origin);
  } else if (auto fused = dyn_cast<FusedLoc>(location)) {
    // A pass merged several ops into this one. Any of their lines will do.
    size_t known = origin.lines.size();
    for (Location part : fused.getLocations())
      if (origin.lines.size() == known)
        collect(part, origin);
  }
}

} // namespace

Origin originOf(Location location) {
  Origin origin;
  collect(location, origin);
  return origin;
}

} // namespace tilecheck::lower
