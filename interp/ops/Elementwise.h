// What every elementwise op does before and after its own work.
#pragma once

#include "interp/engine/Frame.h"
#include "support/Vectors.h"

namespace tilecheck {

/// The operands of an instruction, stored alike, so that lane i of one goes with lane i of another.
/// A dimension along which all of them are constant is still stored once.
class Elementwise {
public:
  Elementwise(Frame &frame, const Instruction &instruction);

  const Tile &operator[](size_t index) const { return operands[index]; }
  size_t size() const { return operands.size(); }
  size_t count() const { return operands[0].count; }

  bool hasRanges() const;
  bool hasTaints() const;
  bool hasExprs() const;
  /// Whether two operands are one value, and so are equal whatever their range.
  bool areSame(size_t first, size_t second) const {
    return instruction.operands[first] == instruction.operands[second];
  }

  /// A result with no values yet, and no taints.
  Tile blankResult(size_t index = 0) const;
  /// The same, with the taints of all operands in each lane.
  Tile result(size_t index = 0) const;

  /// Sets the values of `result`. False as for a `LaneOp::Loop`.
  bool compute(const Tile &result) const;

  /// In a run with ranges: gives `result` the ranges and expressions of an op on floats.
  void bound(Tile &result) const;

  /// Makes a lane of `result` poison, through the fault of this instruction.
  void poison(Tile &result, size_t lane) const {
    result.addTaints(lane, taint::poison);
    result.poisonSite = instruction.site;
  }

private:
  Frame &frame;
  const Instruction &instruction;
  llvm::SmallVector<Tile, 3> operands;
  uint32_t shuffle;
};

/// `out[i] = op(in[i]...)`, in a loop that the compiler can vectorise.
template <typename Out, typename Op, typename... In>
void mapLanes(size_t count, Out *out, Op op, const In *...in) {
  constexpr Vectors widest = std::is_same_v<Out, float> ? Vectors::Avx512 : Vectors::Avx2;
  forLanes<widest>(count, [=](size_t lane) { out[lane] = static_cast<Out>(op(in[lane]...)); });
}

} // namespace tilecheck
