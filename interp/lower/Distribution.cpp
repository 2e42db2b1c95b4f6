#include "interp/lower/Distribution.h"

#include "interp/plan/Plan.h"
#include "interp/plan/Span.h"
#include "ir/dialect/Layout.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

using ttg::Layout;
using Integers = Layout::Integers;

/// How far each bit of the number of a register or a thread moves in each dimension.
struct Bases {
  SmallVector<Integers> registers, threads;
};

std::optional<Bases> basesOfBlocked(const Layout &layout, ArrayRef<int64_t> shape) {
  Integers order = layout.integers("order"), covered(shape.size(), 1), share(shape);
  if (!std::ranges::is_permutation(order, llvm::to_vector(llvm::seq<int64_t>(shape.size()))))
    return std::nullopt;
  SmallVector<Integers> blocks = layout.rows("CGALayout");
  for (const Integers &block : blocks)
    for (auto [size, step] : llvm::zip(share, block))
      size /= step != 0 && size > 1 ? 2 : 1;
  Bases bases;
  auto grow = [&](SmallVector<Integers> &list, int64_t d, int64_t factor) {
    for (; factor > 1; factor /= 2) {
      list.emplace_back(shape.size(), 0)[d] = covered[d] < share[d] ? covered[d] : 0;
      covered[d] = std::min(2 * covered[d], share[d]);
    }
  };
  for (StringRef field : {"sizePerThread", "threadsPerWarp", "warpsPerCTA"}) {
    Integers factors = layout.integers(field);
    if (factors.size() != shape.size())
      return std::nullopt;
    for (int64_t d : order)
      grow(field == "sizePerThread" ? bases.registers : bases.threads, d, factors[d]);
  }
  for (int64_t d : order)
    grow(bases.registers, d, share[d] / covered[d]);
  for (Integers &block : blocks) {
    for (auto [step, size] : llvm::zip(block, share))
      step *= size;
    bases.threads.push_back(block);
  }
  return bases;
}

std::optional<Bases> basesOf(mlir::Attribute encoding, ArrayRef<int64_t> shape);

/// A slice has no register for what would only repeat another.
std::optional<Bases> basesOfSlice(const Layout &layout, ArrayRef<int64_t> shape) {
  int64_t dim = layout.integer("dim").value_or(-1);
  if (dim < 0 || std::cmp_greater(dim, shape.size()) || shape.size() >= maxRank)
    return std::nullopt;
  Integers whole(shape);
  whole.insert(whole.begin() + dim, 1);
  std::optional<Bases> bases = basesOf(layout.fields.get("parent"), whole);
  if (!bases)
    return std::nullopt;
  for (Integers &step : llvm::concat<Integers>(bases->registers, bases->threads))
    step.erase(step.begin() + dim);
  llvm::erase(bases->registers, Integers(shape.size(), 0));
  return bases;
}

/// Every step has the rank of `shape`, and stays inside it.
std::optional<Bases> basesOf(mlir::Attribute encoding, ArrayRef<int64_t> shape) {
  std::optional<Layout> layout = Layout::of(encoding);
  std::optional<Bases> bases;
  if (layout && layout->kind == "blocked") {
    bases = basesOfBlocked(*layout, shape);
  } else if (layout && layout->kind == "slice") {
    bases = basesOfSlice(*layout, shape);
  } else if (layout && layout->kind == "linear") {
    bases = Bases{layout->rows("register"), {}};
    for (StringRef field : {"lane", "warp", "block"})
      bases->threads.append(layout->rows(field));
  }
  if (!bases)
    return std::nullopt;
  for (Integers &step : llvm::concat<Integers>(bases->registers, bases->threads)) {
    if (step.size() != shape.size())
      return std::nullopt;
    for (auto [distance, size] : llvm::zip_equal(step, shape))
      distance = distance < size ? distance : 0;
  }
  return bases;
}

} // namespace

std::optional<Distribution> distributionOf(Type type) {
  constexpr size_t mostRegisterBits = 10, mostBits = 20;
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return Distribution();
  ArrayRef<int64_t> shape = tensor.getShape();
  std::optional<Bases> bases = llvm::isPowerOf2_64(tensor.getNumElements())
                                   ? basesOf(tensor.getEncoding(), shape)
                                   : std::nullopt;
  if (!bases || bases->registers.size() > mostRegisterBits ||
      bases->registers.size() + bases->threads.size() > mostBits)
    return std::nullopt;
  auto spanOfSteps = [&](ArrayRef<Integers> steps) {
    std::vector<uint32_t> bits;
    for (const Integers &step : steps) {
      uint32_t &flips = bits.emplace_back(0);
      for (auto [distance, size] : llvm::zip_equal(step, shape))
        flips = flips * size + distance;
    }
    return spanOf(bits);
  };
  Distribution made{spanOfSteps(bases->registers), spanOfSteps(bases->threads)};
  llvm::BitVector isHeld(tensor.getNumElements());
  for (uint32_t first : made.byRegister)
    for (uint32_t flips : made.byThread)
      isHeld.set(first ^ flips);
  return isHeld.all() ? std::optional(std::move(made)) : std::nullopt;
}

} // namespace tilecheck::lower
