#include "ir/module/Origins.h"

#include "mlir/AsmParser/AsmParserState.h"

using namespace mlir;

namespace tilecheck {
namespace {

/// Sets the location of each op and block argument to what `change` makes of its key and location.
void relocate(Operation *root, function_ref<Location(const void *, Location)> change) {
  root->walk([&](Operation *op) {
    op->setLoc(change(op, op->getLoc()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(change(argument.getAsOpaquePointer(), argument.getLoc()));
  });
}

StringRef nameAt(SMRange range) {
  return StringRef(range.Start.getPointer(), range.End.getPointer() - range.Start.getPointer())
      .ltrim('%');
}

} // namespace

void Origins::record(Operation *root, const AsmParserState &parsed, const EditedText &text) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    const auto *definition = parsed.getOpDef(op);
    size_t offset = definition
                        ? text.originOf(definition->loc.Start.getPointer() - text.text().data())
                        : offsetOf(op);
    bool isNamed = definition && !definition->resultGroups.empty();
    index[op] = &origins.emplace_back(
        offset, isNamed ? nameAt(definition->resultGroups.front().definition.loc) : "");
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (const auto *label = parsed.getBlockDef(&block))
          for (auto [argument, name] : llvm::zip(block.getArguments(), label->arguments))
            index[argument.getAsOpaquePointer()] = &origins.emplace_back(offset, nameAt(name.loc));
  });
}

void Origins::attach(Operation *root) {
  relocate(root, [&](const void *key, Location location) -> Location {
    const Origin *origin = index.lookup(key);
    return origin ? OpaqueLoc::get(origin, location) : location;
  });
  index.clear();
}

void Origins::detach(Operation *root) {
  relocate(root, [&](const void *key, Location location) {
    const Origin *origin = in(location);
    if (!origin)
      return location;
    index[key] = origin;
    return cast<OpaqueLoc>(location).getFallbackLocation();
  });
}

const Origins::Origin *Origins::in(Location location) {
  return OpaqueLoc::getUnderlyingLocationOrNull<const Origin *>(location);
}

size_t Origins::offsetOf(Operation *op) const {
  for (; op; op = op->getParentOp())
    for (const Origin *origin : {index.lookup(op), in(op->getLoc())})
      if (origin)
        return origin->offset;
  return 0;
}

StringRef Origins::nameOf(Value value) const {
  const Origin *origin =
      index.lookup(isa<OpResult>(value) ? value.getDefiningOp() : value.getAsOpaquePointer());
  return origin ? origin->name : "";
}

} // namespace tilecheck
