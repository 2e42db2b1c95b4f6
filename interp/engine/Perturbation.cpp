#include "interp/engine/Perturbation.h"

#include "interp/engine/Frame.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StableHashing.h"

namespace tilecheck {
namespace {

/// Equal ranges get the same end, as equal computations round alike.
double pick(const Perturbation &how, const Interval &x, double value, Scalar type) {
  using enum Perturbation::End;
  bool isLowSmaller = std::abs(x.lo) < std::abs(x.hi);
  switch (how.end) {
  case Neither: return value;
  case Smaller: return isLowSmaller ? x.lo : x.hi;
  case Larger: return isLowSmaller ? x.hi : x.lo;
  case Low: return x.lo;
  case High: return x.hi;
  default: break;
  }
  bool isLow = llvm::stable_hash_combine(how.seed, std::bit_cast<uint64_t>(x.lo),
                                         std::bit_cast<uint64_t>(x.hi)) &
               1;
  double end = isLow ? x.lo : x.hi;
  double beyond = roundTo(end + (isLow ? x.lo - x.hi : x.hi - x.lo), type);
  bool keepsKind = std::isfinite(beyond) && std::signbit(beyond) == std::signbit(end);
  return how.end == Beyond && keepsKind ? beyond : end;
}

} // namespace

void Perturbation::apply(Frame &frame, const Instruction &instruction) const {
  if (!llvm::is_contained({Opcode::Move, Opcode::Load, Opcode::ReadOnChip, Opcode::Dot},
                          instruction.opcode))
    return;
  for (Register result : instruction.results) {
    if (!isFloat(frame.typeOf(result).element) || !frame[result].ranges)
      continue;
    Tile &tile = frame[result];
    Tile before = tile;
    tile.values = Storage(tile.count * laneBytes(tile.type));
    tile.exprs = {};
    withFloatLanes(tile.type, [&]<typename T>() {
      tile.setRanges([&](size_t lane) {
        Interval x = before.interval(lane);
        T value = before.lanes<T>()[lane];
        tile.lanes<T>()[lane] =
            x.isFinite() && !x.isPoint() ? static_cast<T>(pick(*this, x, value, tile.type)) : value;
        return x.isFinite() ? Interval::point(tile.number(lane)) : x;
      });
    });
  }
}

} // namespace tilecheck
