#include "interp/fast/Folded.h"

#include "interp/tile/Rearrange.h"
#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tilecheck {
namespace {

/// A loop could otherwise keep the operands of all its trips.
constexpr unsigned maxDepth = 4;

using Tiles = llvm::SmallVector<Tile, 3>;

/// Runs `handler` on these operands, and leaves the instruction's registers as they were.
std::optional<Tiles> runAside(Frame &frame, const Instruction &instruction, Handler handler,
                              llvm::ArrayRef<Tile> operands, Domain domain) {
  auto registers = llvm::concat<const Register>(instruction.operands, instruction.results);
  llvm::SmallVector<Tile, 4> kept;
  for (Register each : registers)
    kept.push_back(frame.asHeld(each));
  for (auto [operand, tile] : llvm::zip_equal(instruction.operands, operands))
    frame.asHeld(operand) = tile;
  llvm::SaveAndRestore outer(frame.domain, domain);
  std::optional<Tiles> results;
  if (handler(frame, instruction)) {
    results.emplace();
    for (Register result : instruction.results)
      results->push_back(std::move(frame.asHeld(result)));
  }
  for (auto [each, tile] : llvm::zip_equal(registers, kept))
    frame.asHeld(each) = std::move(tile);
  return results;
}

std::optional<Ends> endsOfRanges(const Tile &tile) {
  Ends ends = Ends::blank(tile.count);
  for (size_t lane = 0; lane < tile.count; ++lane) {
    const Interval &x = tile.ranges.as<Interval>()[lane];
    float lo = ends.low.as<float>()[lane] = static_cast<float>(x.lo);
    float hi = ends.high.as<float>()[lane] = static_cast<float>(x.hi);
    if (x.mayBeNaN || lo != x.lo || hi != x.hi)
      return std::nullopt;
  }
  return ends;
}

} // namespace

void Frame::unfold(Tile &tile) {
  std::shared_ptr<const Folded> folded = std::move(tile.folded);
  if (const Instruction *maker = folded->maker) {
    Handler plain = machine.executable.plainHandlers[machine.executable.labelOf(*maker)];
    // It has run on these values before, so it cannot fail.
    Tile made = runAside(*this, *maker, plain, folded->operands, Domain::Bounded).value()[0];
    tile.ranges = std::move(made.ranges);
    tile.terms = std::move(made.terms);
    return;
  }
  const Ends &ends = folded->ends;
  tile.setRanges([&](size_t lane) {
    return std::isnan(ends.lo()[lane]) ? Interval::nan()
                                       : Interval{ends.lo()[lane], ends.hi()[lane]};
  });
}

Storage Layout::spread(const Storage &lanes, const Tile &owner) const {
  if (owner.varying == varying && owner.count == count)
    return lanes;
  Tile tile{.type = Scalar::F32, .varying = owner.varying, .count = owner.count, .values = lanes};
  return (owner.count == 1 ? repeat(tile, count) : expand(tile, shape, varying)).values;
}

Ends Layout::spread(const Ends &ends, const Tile &owner) const {
  Storage low = spread(ends.low, owner);
  return {low, ends.arePoints() ? low : spread(ends.high, owner)};
}

std::optional<Ends> Layout::endsOf(const Tile &tile) const {
  if (tile.shuffle)
    return std::nullopt;
  std::optional<Ends> ends = tile.folded   ? tile.folded->ends
                             : tile.ranges ? endsOfRanges(tile)
                                           : Ends{tile.values, tile.values};
  return ends ? std::optional(spread(*ends, tile)) : std::nullopt;
}

std::optional<Tiles> valuesOf(Frame &frame, const Instruction &instruction) {
  Tiles operands;
  for (Register operand : instruction.operands) {
    Tile &tile = operands.emplace_back(frame.asHeld(operand));
    tile.folded = nullptr;
    tile.ranges = tile.terms = {};
  }
  return runAside(frame, instruction, runFastOrPlain, operands, Domain::Concrete);
}

bool setFolded(Frame &frame, const Instruction &instruction, Tile values, Folded folded) {
  for (size_t index = 0; folded.maker && index < instruction.operands.size(); ++index) {
    const Tile &operand = folded.operands.emplace_back(frame.asHeld(instruction.operands[index]));
    folded.depth = std::max(folded.depth, (operand.folded ? operand.folded->depth : 0) + 1);
  }
  if (folded.depth > maxDepth)
    return false;
  const float *lo = folded.ends.lo(), *hi = folded.ends.hi(), *value = values.lanes<float>();
  auto isValue = [=](size_t i) {
    return areIdentical(lo[i], value[i]) & areIdentical(hi[i], value[i]);
  };
  bool addsNothing =
      (lo == value && hi == value) || (isValue(0) && allLanes(values.count, isValue));
  if (addsNothing)
    folded.ends = {values.values, values.values};
  if (!addsNothing || folded.maker)
    values.folded = std::make_shared<const Folded>(std::move(folded));
  frame.setResult(instruction, std::move(values));
  return true;
}

bool findUnrounded(const Tile &tile, const Layout &layout, double *lo, double *hi) {
  std::optional<Ends> ends = layout.endsOf(tile);
  if (!ends || (mayHaveTerms(tile) && !(tile.folded && tile.folded->factors)))
    return false;
  bool areFinite = allLanes(layout.count, [=, low = ends->lo(), high = ends->hi()](size_t i) {
    lo[i] = low[i];
    hi[i] = high[i];
    return isFinite(low[i]) & isFinite(high[i]);
  });
  if (!areFinite || !mayHaveTerms(tile))
    return areFinite;
  Ends a = layout.spread((*tile.folded->factors)[0], tile);
  Ends b = layout.spread((*tile.folded->factors)[1], tile);
  forLanes(layout.count, [=, aLo = a.lo(), aHi = a.hi(), bLo = b.lo(), bHi = b.hi()](size_t i) {
    auto [least, most] = exactProduct(aLo[i], aHi[i], bLo[i], bHi[i]);
    lo[i] = lower(lo[i], least);
    hi[i] = higher(hi[i], most);
  });
  return true;
}

} // namespace tilecheck
