#include "interp/lower/onchip/Placement.h"

#include "interp/lower/Lowering.h"
#include "ir/dialect/Layout.h"

#include "llvm/ADT/Sequence.h"

#include <bit>

using namespace mlir;

namespace tilecheck::lower {
namespace {

using ttg::Layout;
using Integers = Layout::Integers;

bool isPowerOfTwo(int64_t number) { return number > 0 && llvm::isPowerOf2_64(number); }

/// How many of a buffer's last dimensions its layout describes. The others count stages.
size_t rankOf(const Layout &layout) {
  for (StringRef field : {"offset", "CGALayout"})
    if (SmallVector<Integers> rows = layout.rows(field); !rows.empty())
      return rows.front().size();
  return layout.has("order") ? layout.integers("order").size() : layout.integer("rank").value_or(2);
}

/// How far each bit of a block's number moves in each dimension of `shape`.
SmallVector<Integers> blockStepsOf(const Layout &layout, ArrayRef<int64_t> shape) {
  if (layout.has("block"))
    return layout.rows("block");
  SmallVector<Integers> steps = layout.rows("CGALayout");
  for (size_t d = 0; d < shape.size(); ++d) {
    int64_t share = std::max<int64_t>(shape[d], 1);
    for (const Integers &step : steps)
      share /= d < step.size() && step[d] != 0 && share > 1 ? 2 : 1;
    for (Integers &step : steps)
      if (d < step.size())
        step[d] = step[d] < shape[d] / share ? step[d] * share : 0;
  }
  return steps;
}

/// Collects the bits of a placement. A step is what one bit flips in the number of an element.
class Placer {
public:
  Placer(const Layout &layout, ArrayRef<int64_t> shape)
      : layout(layout), shape(shape), share(shape), covered(shape.size(), 1),
        blocks(blockStepsOf(layout, shape)) {
    for (const Integers &step : blocks)
      for (auto [size, distance] : llvm::zip(share, step))
        size = distance != 0 ? std::min(size, distance) : size;
  }

  /// None for a layout that does not give each element one place.
  std::optional<Placement> run() {
    bool isKnown = layout.kind == "tensor_memory_encoding"          ? placeTensorMemory()
                   : layout.kind == "tensor_memory_scales_encoding" ? placeScales()
                   : layout.kind == "nvmma_shared"                  ? placeForMma()
                   : layout.has("offset") ? append(made.slotBits, layout.rows("offset"))
                                          : placeInOrder();
    if (!isKnown || !append(made.lineBits, blocks) || !isOneToOne())
      return std::nullopt;
    return made;
  }

private:
  uint32_t step(size_t d, int64_t distance) const {
    return distance * llvm::product_of(shape.drop_front(d + 1));
  }

  /// The steps that take what is covered of dimension `d` up to `size`. Those past the block's
  /// share are 0.
  std::vector<uint32_t> grow(size_t d, int64_t size) {
    std::vector<uint32_t> steps;
    for (; covered[d] < size; covered[d] *= 2)
      steps.push_back(covered[d] < share[d] ? step(d, covered[d]) : 0);
    return steps;
  }
  void growSlots(size_t d, int64_t size) { llvm::append_range(made.slotBits, grow(d, size)); }
  void growLines(size_t d, int64_t size) { llvm::append_range(made.lineBits, grow(d, size)); }

  bool append(std::vector<uint32_t> &bits, ArrayRef<Integers> rows) const {
    for (const Integers &row : rows) {
      if (!std::ranges::equal(row, shape, std::less()))
        return false;
      bits.push_back(0);
      for (auto [d, distance] : llvm::enumerate(row))
        bits.back() ^= step(d, distance);
    }
    return true;
  }

  bool isOneToOne() const {
    SmallVector<uint32_t> basis;
    for (uint32_t flips : llvm::concat<const uint32_t>(made.slotBits, made.lineBits)) {
      if (flips == 0)
        continue;
      for (uint32_t earlier : basis)
        flips = std::min(flips, flips ^ earlier);
      if (flips == 0)
        return false;
      basis.push_back(flips);
    }
    return std::cmp_equal(basis.size(), std::countr_zero<uint64_t>(llvm::product_of(shape)));
  }

  /// A row moves its columns by `vec` times its phase.
  bool placeInOrder() {
    bool rotates = layout.kind == "amd_rotating_shared";
    Integers order = layout.integers("order");
    auto field = [&](StringRef name) { return layout.integer(name).value_or(1); };
    int64_t vec = field("vec"), perPhase = field("perPhase"), maxPhase = field("maxPhase");
    if (!(rotates || layout.kind == "swizzled_shared" || layout.kind == "padded_shared") ||
        !std::ranges::is_permutation(order, llvm::to_vector(llvm::seq<int64_t>(shape.size()))) ||
        !llvm::all_of(std::array{vec, perPhase, maxPhase}, isPowerOfTwo))
      return false;
    growSlots(order[0], share[order[0]]);
    for (int64_t row = 1; order.size() > 1 && row < share[order[1]]; row *= 2) {
      int64_t phase = row / perPhase % maxPhase;
      if (rotates)
        phase ^= row / perPhase / maxPhase % maxPhase;
      growSlots(order[1], 2 * row);
      made.slotBits.back() ^= step(order[0], vec * phase % share[order[0]]);
    }
    for (int64_t d : order)
      growSlots(d, share[d]);
    return true;
  }

  /// The buffer is made of the boxes of a TMA copy. In a box, the hardware XORs the bits of an
  /// address from 7 up onto those from 4 up.
  bool placeForMma() {
    constexpr int64_t longestSide = 256;
    int64_t swizzle = layout.integer("swizzlingByteWidth").value_or(-1);
    int64_t bytes = layout.integer("elementBitWidth").value_or(0) / 8;
    bool isPadded = layout.flag("fp4Padded");
    auto order = llvm::to_vector(llvm::reverse(llvm::seq(shape.size())));
    if (layout.flag("transposed"))
      std::rotate(order.begin(), order.end() - 1, order.end());
    if (!llvm::is_contained({0, 32, 64, 128}, swizzle) ||
        !llvm::is_contained({1, 2, 4, 8}, bytes) || (isPadded && (swizzle == 0 || bytes != 1)) ||
        (layout.flag("transposed") && order.size() > 2))
      return false;
    int64_t width = swizzle ? swizzle / bytes : std::min(share[order[0]], longestSide);
    // Eight bytes of fp4 are followed by eight of padding.
    if (isPadded) {
      growSlots(order[0], 8);
      made.slotBits.push_back(0);
      width /= 2;
    }
    growSlots(order[0], width);
    for (size_t d : llvm::drop_begin(order))
      growSlots(d, std::min(share[d], longestSide));
    auto byteBit = [&](size_t bit) { return bit - std::countr_zero<uint64_t>(bytes); };
    for (size_t bit = 0; 32 << bit <= swizzle; ++bit) {
      if (byteBit(7 + bit) >= made.slotBits.size())
        return false;
      made.slotBits[byteBit(7 + bit)] ^= made.slotBits[byteBit(4 + bit)];
    }
    for (size_t d = 0; d < shape.size(); ++d)
      growSlots(d, share[d]);
    return width <= share[order[0]];
  }

  /// A block of 64 rows takes the first half of each warp's 32 rows, and another block the second.
  /// In a pair of CTAs, the second half of its columns takes the rows from 64 on instead.
  bool placeTensorMemory() {
    int64_t rows = layout.integer("blockM").value_or(0);
    int64_t columns = layout.integer("blockN").value_or(0);
    int64_t stride = layout.integer("colStride").value_or(1);
    if ((rows != 64 && rows != 128) || (layout.flag("fp4Padded") && stride != 1) ||
        rows > share[0] || !isPowerOfTwo(columns) || !isPowerOfTwo(stride))
      return false;
    made.slotBits.resize(std::countr_zero<uint64_t>(stride));
    growSlots(1, std::min(columns, share[1]));
    growLines(0, rows);
    if (rows == 64 && layout.flag("twoCTAs")) {
      if (made.slotBits.empty())
        return false;
      made.lineBits.push_back(made.slotBits.back());
      made.slotBits.pop_back();
    } else if (rows == 64) {
      size_t d = covered[0] < share[0] ? 0 : 1;
      made.lineBits.insert(made.lineBits.begin() + 4, grow(d, 2 * covered[d]).front());
      made.unusedLines = made.lineBits[4] == 0 ? 1 << 4 : 0;
    }
    growSlots(0, share[0]);
    growSlots(1, share[1]);
    return true;
  }

  /// Each warp has a copy. A column holds four scales of one row.
  bool placeScales() {
    growLines(0, 32);
    made.lineBits.resize(7);
    growSlots(1, 4);
    growSlots(0, std::clamp<int64_t>(share[0], 64, 128));
    auto order = dyn_cast_if_present<StringAttr>(layout.fields.get("blockRepOrder"));
    size_t first = order && order.strref() == "kThenMn" ? 1 : 0;
    growSlots(first, share[first]);
    growSlots(1 - first, share[1 - first]);
    return !layout.has("blockRepOrder") || first == 1 || (order && order.strref() == "mnThenK");
  }

  const Layout &layout;
  ArrayRef<int64_t> shape;
  /// The shape of what one block holds, and of the part of that which has its bits.
  Integers share, covered;
  SmallVector<Integers> blocks;
  Placement made;
};

/// Each interval with its padding, in bytes.
SmallVector<Integers> paddingOf(ttg::MemDescType buffer) {
  std::optional<Layout> layout = Layout::of(buffer.getLayout());
  SmallVector<Integers> pairs = layout ? layout->rows("padding") : SmallVector<Integers>();
  for (Integers &pair : pairs)
    for (int64_t &number : pair)
      number *= byteWidth(scalarOf(buffer.getElementType()));
  return pairs;
}

} // namespace

Scalar slotTypeOf(ttg::MemDescType buffer) {
  std::optional<Layout> layout = Layout::of(buffer.getLayout());
  Scalar element = scalarOf(buffer.getElementType());
  return buffer.isInTensorMemory() && element == Scalar::I8 && layout && layout->flag("fp4Padded")
             ? Scalar::I16
             : element;
}

Placement placementOf(ttg::MemDescType buffer) {
  constexpr size_t mostLineBits = 7 + 4;
  std::optional<Layout> layout = Layout::of(buffer.getLayout());
  size_t rank = layout ? rankOf(*layout) : 0;
  if (rank == 0 || rank > buffer.getRank() || (layout->isForTensorMemory() && rank != 2) ||
      layout->isForTensorMemory() != buffer.isInTensorMemory() ||
      !llvm::all_of(buffer.getShape().take_back(rank), isPowerOfTwo))
    return {};
  std::optional<Placement> made = Placer(*layout, buffer.getShape().take_back(rank)).run();
  if (!made || made->lineBits.size() > mostLineBits || made->slotBits.size() > Placement::byteBits)
    return {};
  int64_t bytes = int64_t{byteWidth(slotTypeOf(buffer))} << made->slotBits.size();
  // Tensor memory comes in columns of four bytes.
  bytes = std::max<int64_t>(bytes, buffer.isInTensorMemory() ? 4 : 1);
  int64_t lineBytes = bytes * llvm::product_of(buffer.getShape().drop_back(rank));
  constexpr int64_t mostBytes = 1 << 24;
  if (lineBytes > 1 << Placement::byteBits || lineBytes << made->lineBits.size() > mostBytes)
    return {};
  made->stageBytes = bytes;
  return *made;
}

bool arePaddedAlike(ttg::MemDescType first, ttg::MemDescType second) {
  return paddingOf(first) == paddingOf(second);
}

Spread spreadOf(ttg::MemDescType buffer) {
  constexpr size_t mostBits = 4;
  std::optional<Layout> layout = Layout::of(buffer.getLayout());
  if (!layout)
    return {};
  ArrayRef<int64_t> whole = buffer.getAllocShape();
  SmallVector<Integers> steps =
      blockStepsOf(*layout, whole.take_back(std::min(rankOf(*layout), whole.size())));
  Spread spread;
  for (auto [bit, step] : llvm::enumerate(ArrayRef(steps).take_front(mostBits))) {
    bool moves = llvm::any_of(step, [](int64_t distance) { return distance != 0; });
    (moves ? spread.split : spread.copied) |= 1 << bit;
  }
  return spread;
}

} // namespace tilecheck::lower
