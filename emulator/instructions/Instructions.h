// The instructions that are not per-lane. Each is a function that takes its syntax apart once, and
// gives back what a warp does to run it.
#pragma once

#include "emulator/Syntax.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilecheck::emulator {

/// Empty if the mnemonic is none of these. The action may run only if `syntax.finish()` succeeds.
Action decodeInstruction(Syntax &syntax);

// Memory.cpp
Action decodeLoad(Syntax &syntax);
Action decodeStore(Syntax &syntax);
Action decodeAddressConversion(Syntax &syntax);
Action decodeMatrixMove(Syntax &syntax);
Action decodeTransposition(Syntax &syntax);
/// From a register for each element of a lane's access to its bytes, and back for `lanes`.
void readLanes(const Step &step, const Operands &sources, PackedType type, LaneBytes &bytes);
void writeLanes(Step &step, const Operands &targets, PackedType type, const std::byte *bytes,
                uint32_t lanes);

// Atomics.cpp
Action decodeAtomic(Syntax &syntax);

// Exchange.cpp
Action decodeShuffle(Syntax &syntax);
Action decodeVote(Syntax &syntax);
Action decodeWarpReduction(Syntax &syntax);
Action decodeMatch(Syntax &syntax);
Action decodeElection(Syntax &syntax);
Action decodeActiveMask(Syntax &syntax);

// Barriers.cpp
Action decodeBarrier(Syntax &syntax);
Action decodeMBarrier(Syntax &syntax);
/// `cp.async.mbarrier.arrive`
Action decodeCopyArrival(Syntax &syntax);
/// `commit_group` or `wait_group`. Empty if it is neither.
Action decodeGroup(Syntax &syntax, Agent agent);
/// The one at `address`, which must have been initialised. It ends the step's access, if any.
Result<MBarrier *> findMBarrier(Step &step, Space space, uint64_t address, unsigned lane);

// Fences.cpp
Action decodeFence(Syntax &syntax);

// Copies.cpp
Action decodeCopy(Syntax &syntax);

/// What bulk copies have in common, with a tensor map or without: direction and completion.
struct BulkCopy {
  explicit BulkCopy(Syntax &syntax);
  void takeLastOperands(Syntax &syntax);

  bool loads() const { return to == Space::Shared; }
  /// Calls `read` and then `write`, whose accesses last until they are known to be complete.
  Status run(Step &step, unsigned lane, uint64_t bytes, llvm::function_ref<Status()> read,
             llvm::function_ref<Status()> write) const;

  Space to;
  Space from;
  bool hasPolicy;
  Address mbarrier;
  /// Whether it updates its target, as a relaxed atomic does.
  bool reduces = false;
};

// TensorCopies.cpp
/// `cp.async.bulk.tensor`, or with `reduces` `cp.reduce.async.bulk.tensor`.
Action decodeTensorCopy(Syntax &syntax, bool reduces);
Action decodeTensorMapEdit(Syntax &syntax);

// Products.cpp
Action decodeWarpProduct(Syntax &syntax);
Action decodeWarpGroupProduct(Syntax &syntax);

/// For an instruction that affects only speed, or an order that the emulator keeps anyway.
Result<Flow> doNothing(Step &step);

/// Shared memory's swizzle: the 16-byte chunks of each row of `rowBytes` trade places.
constexpr uint32_t swizzle(uint32_t address, uint32_t rowBytes) {
  return address ^ (address >> 3 & (rowBytes - 16));
}

} // namespace tilecheck::emulator
