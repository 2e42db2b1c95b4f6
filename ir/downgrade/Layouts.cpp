// Layouts, in the kinds and fields of one release.
#include "ir/dialect/Layout.h"
#include "ir/dialect/Rewriting.h"
#include "ir/downgrade/Downgrade.h"
#include "ir/downgrade/GpuOps.h"
#include "support/Text.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

namespace tilecheck {
namespace {

using ttg::Layout;
using Integers = Layout::Integers;

/// A kind of layout or, with a `field`, those of the kind that have it.
struct Dated {
  StringLiteral kind;
  StringLiteral field;
  Releases releases;
};

constexpr Dated layoutDates[] = {{"linear", "", {{3, 3}}},
                                 {"generic_linear", "", {{3, 8}}},
                                 {"amd_rotating_shared", "", {{3, 4}}},
                                 {"padded_shared", "", {{3, 5}}},
                                 {"padded_shared", "offset", {{3, 6}}},
                                 {"shared_linear", "", {{3, 6}}},
                                 {"partitioned_shared", "", {{3, 8}}},
                                 {"nvmma_shared", "fp4Padded", {{3, 3}}},
                                 {"amd_mfma", "tilesPerWarp", {{3, 5}}},
                                 {"amd_mfma", "elementBitWidth", {{3, 5}}},
                                 {"amd_wmma", "warpsPerCTA", {{3, 0}, {3, 6}}},
                                 {"amd_wmma", "ctaLayout", {{3, 7}}},
                                 {"tensor_memory_encoding", "", {{3, 3}}},
                                 {"tensor_memory_encoding", "twoCTAs", {{3, 6}}},
                                 {"tensor_memory_encoding", "fp4Padded", {{3, 8}}},
                                 {"tensor_memory_scales_encoding", "", {{3, 3}}},
                                 {"tensor_memory_scales_encoding", "blockRepOrder", {{3, 8}}}};

/// A `CGALayout` in the three lists that stood for it. See `setCluster` in dialect/OldLayouts.cpp.
struct Cluster {
  Integers blocks;
  Integers splits;
  Integers order;
};

/// Nothing if the rows of an axis do not stand together, in rising order and before its zeros.
std::optional<Cluster> clusterOf(const Layout &layout, size_t rank) {
  Cluster cluster{Integers(rank, 1), Integers(rank, 1), layout.integers("CTAOrder")};
  if (cluster.order.size() != rank || rank == 0 ||
      *llvm::max_element(cluster.order) >= static_cast<int64_t>(rank))
    cluster.order = llvm::to_vector(llvm::reverse(llvm::seq<int64_t>(rank)));
  if (layout.isForTensorMemory())
    cluster.order = {0, 1};
  SmallVector<Integers> rows = layout.rows("CGALayout");
  constexpr size_t mostRows = 30;
  if (rank == 0 || rows.size() > mostRows)
    return std::nullopt;
  ArrayRef<int64_t> axes = cluster.order;
  for (const Integers &row : rows) {
    auto zeros = static_cast<size_t>(llvm::count(row, 0));
    if (row.size() != rank || zeros + 1 < rank)
      return std::nullopt;
    if (zeros < rank) {
      axes = axes.drop_while([&](int64_t axis) { return row[axis] == 0; });
      if (axes.empty() || row[axes.front()] != cluster.blocks[axes.front()])
        return std::nullopt;
      cluster.splits[axes.front()] *= 2;
    }
    cluster.blocks[axes.front()] *= 2;
  }
  return cluster;
}

/// The depth of the instruction that Triton 3.5 chose for `dot`, which later ones want written
/// out. The table is that of 32 x 32 results in AMD's MfmaGroup.cpp; smaller ones go deeper.
int64_t mfmaDepthOf(Operation *dot, const Layout &mfma) {
  int64_t version = mfma.integer("version").value_or(0);
  Integers shape = mfma.integers("instrShape");
  int64_t factor = 32 / std::clamp<int64_t>(std::min(shape[0], shape[1]), 1, 32);
  if (!dot)
    return 8 * factor;
  auto a = cast<RankedTensorType>(dot->getOperand(0).getType());
  Type element = a.getElementType();
  constexpr int32_t tf32 = 0;
  if (nameOf(dot) == "tt.dot_scaled")
    return 64 * factor;
  if (element.isF32() || element.isF64()) {
    bool isTf32 = dot->getAttr("inputPrecision") == Builder(dot).getI32IntegerAttr(tf32);
    return (isTf32 && element.isF32() && version == 3 && factor <= 2 ? 4 : 2) * factor;
  }
  if (factor > 2)
    return 64;
  int64_t depth = 8;
  if (element.getIntOrFloatBitWidth() == 8 && version >= 3)
    depth = 16;
  else if (element.isBF16() && version == 1)
    depth = 4;
  // gfx950 has an instruction of twice the depth, for which a thread holds `depth` elements.
  std::optional<Layout> operand = Layout::of(a.getEncoding());
  bool isDoubled = version == 4 && !element.isFloat(8) && a.getRank() > 0 &&
                   a.getShape().back() >= 2 * depth * factor && operand &&
                   operand->integer("kWidth") >= depth;
  return (isDoubled ? 2 : 1) * depth * factor;
}

bool lacksDepth(const Layout &layout) {
  return layout.kind == "amd_mfma" && layout.integers("instrShape").size() == 2;
}

class Rewriter {
public:
  explicit Rewriter(Release release) : release(release) {
    replacer.addReplacement([this](Attribute attribute) -> std::optional<Attribute> {
      std::optional<Layout> layout = Layout::of(attribute);
      return layout ? std::optional(rewrite(*layout)) : std::nullopt;
    });
    replacer.addReplacement([this](DenseIntOrFPElementsAttr values) -> std::optional<Attribute> {
      return values.reshape(cast<ShapedType>(replacer.replace(values.getType())));
    });
    replacer.addReplacement([this](RankedTensorType type) { return rewrite(type); });
    replacer.addReplacement([this](ttg::MemDescType type) { return rewrite(type); });
  }

  void noteDot(Operation *op) {
    StringRef name = nameOf(op);
    if (release < Release{3, 6} || (name != "tt.dot" && name != "tt.dot_scaled"))
      return;
    Attribute result = cast<RankedTensorType>(op->getResult(0).getType()).getEncoding();
    std::optional<Layout> layout = Layout::of(result);
    if (!layout || !lacksDepth(*layout))
      return;
    int64_t depth = mfmaDepthOf(op, *layout);
    if (depths.try_emplace(result, depth).first->second != depth)
      refuse("`#ttg.amd_mfma` that serves instructions of two depths");
  }

  void rewrite(Operation *op) {
    for (Value result : op->getResults()) {
      auto tensor = dyn_cast<RankedTensorType>(result.getType());
      std::optional<Layout> layout = Layout::of(tensor ? tensor.getEncoding() : nullptr);
      if (layout && layout->isForSharedMemory() && release >= Release{3, 3})
        refuse("tensor in shared memory");
    }
    replacer.replaceElementsIn(op, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                               /*replaceTypes=*/true);
  }

  /// Blames `op` if something has been refused.
  WalkResult outcomeAt(Operation *op) const {
    return refused.empty() ? success() : lacks(op, release, refused);
  }

private:
  void refuse(std::string what) {
    if (refused.empty())
      refused = std::move(what);
  }

  /// Up to Triton 3.1 an operand in Hopper's registers had no width. A register has 32 bits.
  Type rewrite(RankedTensorType type) const {
    std::optional<Layout> layout = Layout::of(type.getEncoding());
    if (!layout || layout->kind != "dot_op" || !type.getElementType().isIntOrFloat())
      return type;
    std::optional<Layout> parent = Layout::of(layout->fields.get("parent"));
    std::optional<int64_t> version = parent ? parent->integer("versionMajor") : std::nullopt;
    if (version == 3 && release < Release{3, 2})
      layout->erase({"kWidth"});
    else if (version >= 2 && !layout->has("kWidth"))
      layout->setInteger("kWidth", 32 / std::clamp(type.getElementTypeBitWidth(), 1U, 32U));
    return type.cloneWithEncoding(layout->attribute());
  }

  Type rewrite(ttg::MemDescType type) {
    ArrayRef<int64_t> allocShape = type.getAllocShape();
    std::optional<Layout> layout = Layout::of(type.getLayout());
    if (!type.getLayout() && release >= Release{3, 3})
      refuse("buffer without a layout");
    if (!layout)
      return type;
    Type element = type.getElementType();
    std::optional<int64_t> stride = layout->integer("colStride");
    if (stride && release < Release{3, 6} && element.isIntOrFloat()) {
      bool isUnpacked = *stride * element.getIntOrFloatBitWidth() == 32;
      if (!isUnpacked && stride != 1)
        refuse(concat("`colStride = ", *stride, "` for these elements"));
      layout->setFlag("unpacked", isUnpacked);
      layout->erase({"colStride"});
    }
    if (layout->kind == "padded_shared" && layout->has("order") && !layout->has("shape"))
      layout->setIntegers("shape", allocShape.take_back(layout->integers("order").size()));
    return ttg::MemDescType::get(type.getContext(), type.getShape(), element, layout->attribute(),
                                 type.getSpace(), type.getIsMutable(), allocShape);
  }

  Attribute rewrite(Layout layout) {
    if (release < Release{3, 0})
      refuse("layouts that tilecheck can write; it writes TTGIR for 3.0 and later");
    for (const Dated &dated : layoutDates)
      if (layout.kind == dated.kind && (dated.field.empty() || layout.has(dated.field)) &&
          !dated.releases.contains(release))
        refuse(concat("layout `", std::string_view(dated.kind), "`",
                      dated.field.empty() ? "" : " with `" + dated.field.str() + "`"));
    if (layout.kind == "amd_mfma")
      rewriteMfma(layout);
    else if (layout.kind == "padded_shared" && release < Release{3, 6})
      layout.erase({"shape"});
    else if (layout.kind.ends_with("shared") && release < Release{3, 3})
      rewriteShared(layout);
    if (release < (layout.isForTensorMemory() ? Release{3, 8} : Release{3, 6}))
      rewriteCluster(layout);
    else
      layout.erase({"CTAsPerCGA", "CTAOrder"});
    return layout.attribute();
  }

  void rewriteMfma(Layout &layout) const {
    Integers shape = layout.integers("instrShape");
    if (release >= Release{3, 6}) {
      if (lacksDepth(layout)) {
        int64_t depth = depths.lookup(layout.attribute());
        shape.push_back(depth ? depth : mfmaDepthOf(nullptr, layout));
        layout.setIntegers("instrShape", shape);
      }
      return layout.erase({"elementType"});
    }
    layout.setIntegers("instrShape", ArrayRef(shape).take_front(2));
    if (Attribute bits = layout.fields.erase("elementBitWidth"))
      layout.fields.set("elementType", TypeAttr::get(Float64Type::get(bits.getContext())));
    if (release < Release{3, 5}) {
      layout.setInteger("versionMajor", layout.integer("version").value_or(0));
      layout.setInteger("versionMinor", 0);
      layout.erase({"version", "elementType"});
    }
  }

  /// The inverse of `upgradeShared` in dialect/OldLayouts.cpp.
  static void rewriteShared(Layout &layout) {
    bool isForMma = layout.kind == "nvmma_shared";
    layout.kind = "shared";
    layout.setFlag("hasLeadingOffset", isForMma);
    if (!isForMma)
      return;
    int64_t bytes = layout.integer("swizzlingByteWidth").value_or(0);
    constexpr int64_t mostAxes = 32;
    int64_t rank = std::clamp<int64_t>(layout.integer("rank").value_or(2), 1, mostAxes);
    Integers order = llvm::to_vector(llvm::reverse(llvm::seq(rank)));
    if (layout.flag("transposed") && rank > 1)
      std::swap(order[0], order[1]);
    layout.setInteger("vec",
                      128 / std::max<int64_t>(layout.integer("elementBitWidth").value_or(1), 1));
    layout.setInteger("perPhase", bytes ? 128 / bytes : 1);
    layout.setInteger("maxPhase", bytes ? bytes / 16 : 1);
    layout.setIntegers("order", order);
    layout.erase({"swizzlingByteWidth", "transposed", "elementBitWidth", "rank"});
  }

  void rewriteCluster(Layout &layout) {
    SmallVector<Integers> rows = layout.rows("CGALayout");
    std::optional<int64_t> rank = layout.integer("rank");
    constexpr int64_t mostAxes = 32;
    if (rows.empty() && (!rank || rank > mostAxes))
      return;
    std::optional<Cluster> cluster = clusterOf(layout, layout.isForTensorMemory() ? 2
                                                       : rows.empty()             ? *rank
                                                                                  : rows[0].size());
    if (!cluster || (layout.isForTensorMemory() && cluster->blocks != cluster->splits))
      return refuse("way to spread a layout over a cluster as this `CGALayout` does");
    layout.erase({"CGALayout", "rank"});
    if (layout.isForTensorMemory()) {
      for (auto [name, count] : llvm::zip(std::array{"CTASplitM", "CTASplitN"}, cluster->splits))
        if (count > 1)
          layout.setInteger(name, count);
      return;
    }
    if (!layout.has("CTAsPerCGA"))
      layout.setIntegers("CTAsPerCGA", cluster->blocks);
    layout.setIntegers("CTASplitNum", cluster->splits);
    layout.setIntegers("CTAOrder", cluster->order);
  }

  Release release;
  AttrTypeReplacer replacer;
  llvm::DenseMap<Attribute, int64_t> depths;
  /// The first thing that the release lacks.
  std::string refused;
};

} // namespace

LogicalResult rewriteLayoutsFor(ModuleOp module, Release release) {
  Rewriter rewriter(release);
  auto walk = [&](auto step) {
    auto visit = [&](Operation *op) {
      step(op);
      return rewriter.outcomeAt(op);
    };
    return !module.walk<WalkOrder::PreOrder>(visit).wasInterrupted();
  };
  return success(walk([&](Operation *op) { rewriter.noteDot(op); }) &&
                 walk([&](Operation *op) { rewriter.rewrite(op); }));
}

} // namespace tilecheck
