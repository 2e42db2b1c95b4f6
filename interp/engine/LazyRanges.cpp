#include "interp/engine/LazyRanges.h"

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

std::optional<Bounds> boundsOfRanges(const Tile &tile) {
  Bounds bounds = Bounds::blank(tile.count);
  for (size_t lane = 0; lane < tile.count; ++lane) {
    const Interval &x = tile.ranges.as<Interval>()[lane];
    float lo = bounds.low.as<float>()[lane] = static_cast<float>(x.lo);
    float hi = bounds.high.as<float>()[lane] = static_cast<float>(x.hi);
    if (x.mayBeNaN || lo != x.lo || hi != x.hi)
      return std::nullopt;
  }
  return bounds;
}

} // namespace

void Frame::materialize(Tile &tile) {
  std::shared_ptr<const LazyRanges> lazy = std::move(tile.lazy);
  if (const Instruction *producer = lazy->producer) {
    Handler plain = machine.executable.plainHandlers[machine.executable.labelOf(*producer)];
    // It has run on these values before, so it cannot fail.
    Tile made = runAside(*this, *producer, plain, lazy->operands, Domain::Bounded).value()[0];
    tile.ranges = std::move(made.ranges);
    tile.exprs = std::move(made.exprs);
    return;
  }
  const Bounds &bounds = lazy->bounds;
  tile.setRanges([&](size_t lane) {
    return std::isnan(bounds.lo()[lane]) ? Interval::nan()
                                         : Interval{bounds.lo()[lane], bounds.hi()[lane]};
  });
}

Storage LaneSpace::spread(const Storage &lanes, const Tile &owner) const {
  if (owner.varying == varying && owner.count == count)
    return lanes;
  Tile tile{.type = Scalar::F32, .varying = owner.varying, .count = owner.count, .values = lanes};
  return (owner.count == 1 ? repeat(tile, count) : expand(tile, shape, varying)).values;
}

Bounds LaneSpace::spread(const Bounds &bounds, const Tile &owner) const {
  Storage low = spread(bounds.low, owner);
  return {low, bounds.arePoints() ? low : spread(bounds.high, owner)};
}

std::optional<Bounds> LaneSpace::boundsOf(const Tile &tile) const {
  if (tile.shuffle)
    return std::nullopt;
  std::optional<Bounds> bounds = tile.lazy     ? tile.lazy->bounds
                                 : tile.ranges ? boundsOfRanges(tile)
                                               : Bounds{tile.values, tile.values};
  return bounds ? std::optional(spread(*bounds, tile)) : std::nullopt;
}

std::optional<Tiles> valuesOf(Frame &frame, const Instruction &instruction) {
  Tiles operands;
  for (Register operand : instruction.operands) {
    Tile &tile = operands.emplace_back(frame.asHeld(operand));
    tile.lazy = nullptr;
    tile.ranges = tile.exprs = {};
  }
  return runAside(frame, instruction, runFastOrPlain, operands, Domain::Concrete);
}

bool setLazy(Frame &frame, const Instruction &instruction, Tile values, LazyRanges lazy) {
  for (size_t index = 0; lazy.producer && index < instruction.operands.size(); ++index) {
    const Tile &operand = lazy.operands.emplace_back(frame.asHeld(instruction.operands[index]));
    lazy.depth = std::max(lazy.depth, (operand.lazy ? operand.lazy->depth : 0) + 1);
  }
  if (lazy.depth > maxDepth)
    return false;
  const float *lo = lazy.bounds.lo(), *hi = lazy.bounds.hi(), *value = values.lanes<float>();
  auto isValue = [=](size_t i) {
    return areIdentical(lo[i], value[i]) & areIdentical(hi[i], value[i]);
  };
  bool addsNothing =
      (lo == value && hi == value) || (isValue(0) && allLanes(values.count, isValue));
  if (addsNothing)
    lazy.bounds = {values.values, values.values};
  if (!addsNothing || lazy.producer)
    values.lazy = std::make_shared<const LazyRanges>(std::move(lazy));
  frame.setResult(instruction, std::move(values));
  return true;
}

bool findUnrounded(const Tile &tile, const LaneSpace &space, double *lo, double *hi) {
  std::optional<Bounds> bounds = space.boundsOf(tile);
  if (!bounds || (mayHaveExprs(tile) && !(tile.lazy && tile.lazy->factors)))
    return false;
  bool areFinite = allLanes(space.count, [=, low = bounds->lo(), high = bounds->hi()](size_t i) {
    lo[i] = low[i];
    hi[i] = high[i];
    return isFinite(low[i]) & isFinite(high[i]);
  });
  if (!areFinite || !mayHaveExprs(tile))
    return areFinite;
  Bounds a = space.spread((*tile.lazy->factors)[0], tile);
  Bounds b = space.spread((*tile.lazy->factors)[1], tile);
  forLanes(space.count, [=, aLo = a.lo(), aHi = a.hi(), bLo = b.lo(), bHi = b.hi()](size_t i) {
    auto [least, most] = exactProduct(aLo[i], aHi[i], bLo[i], bHi[i]);
    lo[i] = lower(lo[i], least);
    hi[i] = higher(hi[i], most);
  });
  return true;
}

} // namespace tilecheck
