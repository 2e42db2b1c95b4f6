#include "interp/lower/Sites.h"

#include "ir/module/Module.h"
#include "support/Text.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

void collect(Location location, Origin &origin) {
  if (origin.lines.size() > maxCallers)
    return;
  if (auto line = dyn_cast<FileLineColRange>(location)) {
    if (Module::isImplicit(line))
      return;
    StringRef file = line.getFilename().strref();
    SourceLoc place(printable(file), line.getStartLine(), line.getStartColumn());
    if (!file.contains("/triton/language/") || !origin.lines.empty()) {
      origin.lines.push_back(std::move(place));
      return;
    }
    origin.variable.clear();
    if (!origin.isInLibrary())
      origin.libraryLine = std::move(place);
  } else if (auto name = dyn_cast<NameLoc>(location)) {
    // Past the first line, a name is that of the caller's variable. Triton wraps the name that an
    // assignment gave in others, where the value leaves a loop or a branch.
    bool isInnermost = !isa<NameLoc>(name.getChildLoc());
    if (isInnermost && origin.variable.empty() && origin.lines.empty())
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

std::string variableOf(Value value) {
  constexpr int maxHops = 8;
  for (int hop = 0; hop < maxHops; ++hop) {
    auto result = dyn_cast<OpResult>(value);
    Operation *op = result ? result.getOwner() : nullptr;
    // The location of a loop has the names of all that it carries.
    if (op && isa<scf::ForOp, scf::IfOp>(op)) {
      value = op->getRegion(0).front().getTerminator()->getOperand(result.getResultNumber());
      continue;
    }
    std::string name = originOf(value.getLoc()).variable;
    if (op && op->getNumResults() > 1)
      return {};
    if (!name.empty() || !op || op->getNumOperands() != 1 ||
        !isa<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
             arith::SIToFPOp, arith::FPToSIOp, tt::FpToFpOp, tt::SplatOp, tt::BroadcastOp>(op))
      return name;
    value = op->getOperand(0);
  }
  return {};
}

} // namespace tilecheck::lower
