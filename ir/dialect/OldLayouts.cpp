// Old kinds and fields of layouts become today's, as they are read.
#include "ir/dialect/Layout.h"

using namespace mlir;

namespace tilecheck::ttg {
namespace {

using Integers = Layout::Integers;

bool isAllOnes(ArrayRef<int64_t> values) {
  return llvm::all_of(values, [](int64_t value) { return value == 1; });
}

/// `CGALayout` has a row for each bit of a block's number in its cluster: how far that bit moves
/// the block in each dimension. Blocks that hold the same elements differ in a row of zeros.
void setCluster(Layout &layout, ArrayRef<int64_t> blocks, ArrayRef<int64_t> splits,
                ArrayRef<int64_t> order) {
  SmallVector<Integers> rows;
  for (int64_t axis : order)
    for (int64_t step = 1; step < blocks[axis]; step *= 2)
      rows.emplace_back(order.size(), 0)[axis] = step < splits[axis] ? step : 0;
  if (!rows.empty())
    layout.setRows("CGALayout", rows);
}

void upgradeCluster(Layout &layout) {
  Integers blocks = layout.integers("CTAsPerCGA");
  Integers splits = layout.integers("CTASplitNum");
  Integers order = layout.integers("CTAOrder");
  auto rank = static_cast<int64_t>(order.size());
  constexpr int64_t mostAxes = 32;
  if (order.empty() || rank > mostAxes || blocks.size() != order.size() ||
      splits.size() != order.size() || *llvm::max_element(order) >= rank)
    return;
  setCluster(layout, blocks, splits, order);
  layout.erase({"CTASplitNum"});
  // The rows tell neither which axis a row of zeros belongs to, nor where the axes with one block
  // stand. That changes nothing, but Triton compared it, so it is kept for the way back.
  if (blocks == splits)
    layout.erase({"CTAsPerCGA"});
  if (isAllOnes(blocks) || llvm::is_sorted(llvm::reverse(order)))
    layout.erase({"CTAOrder"});
  if (layout.kind == "nvmma_shared" && isAllOnes(blocks))
    layout.setInteger("rank", rank);
}

void upgradeTensorMemory(Layout &layout) {
  Integers splits{layout.integer("CTASplitM").value_or(1), layout.integer("CTASplitN").value_or(1)};
  setCluster(layout, splits, splits, {0, 1});
  layout.erase({"CTASplitM", "CTASplitN"});
}

/// One kind stood for both. With `hasLeadingOffset`, a phase moves a row by 16 bytes.
void upgradeShared(Layout &layout) {
  bool isForMma = layout.flag("hasLeadingOffset");
  layout.erase({"hasLeadingOffset"});
  layout.kind = isForMma ? "nvmma_shared" : "swizzled_shared";
  if (!isForMma)
    return;
  Integers order = layout.integers("order");
  int64_t phases = layout.integer("maxPhase").value_or(1);
  layout.setInteger("swizzlingByteWidth", phases > 1 ? 16 * phases : 0);
  layout.setFlag("transposed", order.size() > 1 && order[0] < order[1]);
  layout.setInteger("elementBitWidth",
                    128 / std::max<int64_t>(layout.integer("vec").value_or(8), 1));
  if (!order.empty())
    layout.setInteger("rank", static_cast<int64_t>(order.size()));
  layout.erase({"vec", "perPhase", "maxPhase", "order"});
}

void upgradeNvidiaMma(Layout &layout) {
  layout.kind = "nvidia_mma";
  if (Attribute version = layout.fields.erase("version"))
    layout.fields.set("versionMajor", version);
  if (!layout.has("versionMinor"))
    layout.setInteger("versionMinor", 0);
  if (layout.integer("versionMajor") == 2 && layout.integers("instrShape").empty())
    layout.setIntegers("instrShape", {16, 8});
}

void upgradeMfma(Layout &layout) {
  layout.kind = "amd_mfma";
  if (Attribute version = layout.fields.erase("versionMajor"))
    layout.fields.set("version", version);
  if (std::optional<int64_t> size = layout.integer("nonKDim"))
    layout.setIntegers("instrShape", {*size, *size});
  layout.erase({"versionMinor", "nonKDim"});
  layout.setFlag("isTransposed", layout.flag("isTransposed"));
  if (isAllOnes(layout.integers("tilesPerWarp")))
    layout.erase({"tilesPerWarp"});
  auto element = dyn_cast_if_present<TypeAttr>(layout.fields.get("elementType"));
  if (element && element.getValue().isF64())
    layout.setInteger("elementBitWidth", 64);
  if (element && isa<FloatType>(element.getValue()))
    layout.erase({"elementType"});
  if (layout.integer("elementBitWidth") == 32)
    layout.erase({"elementBitWidth"});
}

void upgradeWmma(Layout &layout) {
  layout.setInteger("version", layout.integer("version").value_or(1));
  layout.setFlag("isTranspose", layout.flag("isTranspose"));
}

void dropDefaults(Layout &layout) {
  if (layout.integer("kWidth") == 0)
    layout.erase({"kWidth"});
  if (layout.kind == "nvmma_shared" && (layout.integer("rank") == 2 || layout.has("CGALayout")))
    layout.erase({"rank"});
  if (layout.rows("CGALayout").empty())
    layout.erase({"CGALayout"});
  for (StringRef name : {"fp4Padded", "twoCTAs"})
    if (!layout.flag(name))
      layout.erase({name});
}

} // namespace

void upgradeLayout(Layout &layout) {
  if (layout.kind == "shared")
    upgradeShared(layout);
  else if (layout.kind == "mma" || layout.kind == "nvidia_mma")
    upgradeNvidiaMma(layout);
  else if (layout.kind == "mfma" || layout.kind == "amd_mfma")
    upgradeMfma(layout);
  else if (layout.kind == "amd_wmma")
    upgradeWmma(layout);
  else if (layout.isForTensorMemory())
    upgradeTensorMemory(layout);
  upgradeCluster(layout);
  dropDefaults(layout);
}

Attribute upgradeLayoutFor(Attribute attribute, Type element) {
  std::optional<Layout> layout = Layout::of(attribute);
  if (!layout || !layout->has("unpacked") || !element.isIntOrFloat())
    return attribute;
  // An unpacked element has a column of 32 bits to itself.
  int64_t bits = std::clamp(element.getIntOrFloatBitWidth(), 1U, 32U);
  layout->setInteger("colStride", layout->flag("unpacked") ? 32 / bits : 1);
  layout->erase({"unpacked"});
  return layout->attribute();
}

} // namespace tilecheck::ttg
