#include "interp/lower/Outliner.h"

#include "ir/dialect/GpuTypes.h"
#include "support/Text.h"

using namespace mlir;

namespace tilecheck::lower {

void Outliner::beginOp(Operation *op) {
  Outline::Op entry{.site = lowering.site, .begin = lowering.nextLabel()};
  entry.operands = find(op->getOperands());
  entry.isInLibrary = !openOps.empty() && originOf(op->getLoc()).isInLibrary();
  for (auto name = dyn_cast<NameLoc>(op->getLoc()); name;
       name = dyn_cast<NameLoc>(name.getChildLoc()))
    entry.names.insert(entry.names.begin(), printable(name.getName().strref()));
  if (!openBlocks.empty()) {
    entry.block = openBlocks.back();
    outline.blocks[entry.block].ops.push_back(outline.ops.size());
  }
  openOps.push_back(outline.ops.size());
  outline.ops.push_back(std::move(entry));
}

void Outliner::endOp(Operation *op) {
  uint32_t index = openOps.back();
  openOps.pop_back();
  outline.ops[index].end = lowering.nextLabel();
  for (OpResult result : op->getResults()) {
    outline.ops[index].results.push_back(add(result));
    Outline::Value &value = outline.values.back();
    value.op = index;
    if (op->getNumResults() > 1)
      value.spelling += concat('#', result.getResultNumber());
  }
}

void Outliner::beginBlock(Block &block) {
  Outline::Block entry{openOps.back(), block.isEntryBlock(), lowering.nextLabel()};
  for (BlockArgument argument : block.getArguments()) {
    entry.arguments.push_back(add(argument));
    outline.values.back().name = originOf(argument.getLoc()).variable;
  }
  outline.ops[entry.owner].blocks.push_back(outline.blocks.size());
  openBlocks.push_back(outline.blocks.size());
  outline.blocks.push_back(std::move(entry));
}

void Outliner::endBlock(Block &block) {
  if (block.mightHaveTerminator())
    outline.blocks[openBlocks.back()].yields = find(block.back().getOperands());
  openBlocks.pop_back();
}

uint32_t Outliner::add(Value value) {
  Outline::Value entry{.spelling = lowering.module.spellingOf(value).str()};
  if (lowering.isBound(value)) {
    Registers parts = lowering.partsOf(value);
    entry.parts.assign(parts.begin(), parts.end());
  }
  Type type = value.getType();
  RankedTensorType window = tt::blockOf(type);
  if (window)
    entry.window = window.getShape().vec();
  entry.isOnChip = !window && (isa<ttg::MemDescType>(type) || !findScalar(type));
  if (!entry.isOnChip && (window || tt::isAddress(tt::elementOf(type))))
    entry.pointee = pointeeOf(type);
  outline.values.push_back(std::move(entry));
  return known[value] = outline.values.size() - 1;
}

std::vector<uint32_t> Outliner::find(ValueRange values) const {
  std::vector<uint32_t> found;
  for (Value value : values)
    if (auto entry = known.find(value); entry != known.end())
      found.push_back(entry->second);
  return found;
}

} // namespace tilecheck::lower
