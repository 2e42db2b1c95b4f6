#include "interp/ops/combine/Depth.h"

#include "interp/plan/Opcode.h"

namespace tilecheck {

/// If all tiles have one dimension, Triton spreads the largest evenly over all threads. A reduction
/// then chains a thread's lanes, joins a warp in a tree, and at worst chains the warps. The first
/// chain is allowed twice its length.
uint32_t depthOf(const Frame &frame, const Instruction &sum) {
  constexpr size_t leastWarpSize = 32, levelsInWarp = 6, leastChain = 4;
  const Plan &plan = frame.machine.plan;
  size_t deepest = frame.machine.deepestSum();
  // The ranges of a kernel that stands for another only show what its own order can give.
  if (frame.machine.settings.original.threads)
    return (sum.opcode == Opcode::Scan ? 2 : 1) *
           llvm::Log2_64_Ceil(frame.operandType(sum, 0).shape[sum.get<Body>().axis]);
  if (sum.opcode != Opcode::Reduce || plan.threads ||
      laneCount(frame.operandType(sum, 0).shape) <= deepest)
    return deepest;
  size_t threads = frame.threadCount(), chain = leastChain;
  for (const TileType &type : plan.registers) {
    if (type.shape.size() > 1)
      return deepest;
    chain = std::max(chain, laneCount(type.shape) / threads);
  }
  return std::min(deepest, 2 * chain + levelsInWarp + threads / leastWarpSize);
}

} // namespace tilecheck
