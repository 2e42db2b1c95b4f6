// The instructions that are not per-lane. Each is a function that takes its syntax apart once, and
// gives back what a warp does to run it.
#pragma once

#include "emulator/ptx/Syntax.h"
#include "emulator/ptx/TensorCore.h"
#include "emulator/ptx/TensorMap.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilecheck::emulator::ptx {

/// Empty if the mnemonic is none of these. The action may run only if `syntax.finish()` succeeds.
Action decodeInstruction(Syntax &syntax);
/// Refuses an instruction that the `.target` does not have, as `ptxas` does.
Status checkTarget(const Syntax &syntax);

// Memory.cpp
Action decodeLoad(Syntax &syntax);
Action decodeStore(Syntax &syntax);
Action decodeAddressConversion(Syntax &syntax);
/// From a register for each element of a lane's access to its bytes, and back for `lanes`.
void readLanes(const Step &step, const Operands &sources, PackedType type, LaneBytes &bytes);
void writeLanes(Step &step, const Operands &targets, PackedType type, const std::byte *bytes,
                uint32_t lanes);

// MatrixMoves.cpp
Action decodeMatrixMove(Syntax &syntax);
Action decodeTransposition(Syntax &syntax);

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
/// `commit_group` or `wait_group`. Empty if it is neither.
Action decodeGroup(Syntax &syntax, Work work);

// MBarriers.cpp
Action decodeMBarrier(Syntax &syntax);
/// `cp.async.mbarrier.arrive`
Action decodeCopyArrival(Syntax &syntax);
/// The one at `address`, which must have been initialised. It ends the step's access, if any.
Result<MBarrier *> findMBarrier(Step &step, Space space, uint64_t address, unsigned lane);
/// An arrival that comes once the work in the warp's queue is complete.
Status arriveAfter(Step &step, MBarrier &barrier, Work work, int arrivals);
/// After asynchronous work whose accesses end with the barrier's phase.
Status completeBytes(Step &step, MBarrier &barrier, uint32_t bytes);

// Clusters.cpp
Action decodeClusterBarrier(Syntax &syntax);
Action decodeAddressMapping(Syntax &syntax);
/// `st.async`
Action decodeAsyncStore(Syntax &syntax);
Action decodeLaunchControl(Syntax &syntax);
/// The blocks that the mask of a multicast names.
Result<Lanes> ranksIn(const Step &step, const Operand &mask, unsigned lane);

// Fences.cpp
Action decodeFence(Syntax &syntax);

// Copies.cpp
Action decodeCopy(Syntax &syntax);

/// What bulk copies have in common, with a tensor map or without: direction and completion.
struct BulkCopy {
  explicit BulkCopy(Syntax &syntax);
  /// `takeOffsets` takes what stands between the mbarrier and the mask.
  void takeLastOperands(Syntax &syntax, llvm::function_ref<void()> takeOffsets = {});

  bool loads() const { return isShared(to); }
  /// Calls `read` and then `write`, whose accesses last until they are known to be complete.
  /// `shared` is the address that a load writes to. `write` gets it, for each block of a multicast.
  Status run(Step &step, unsigned lane, uint64_t bytes, uint32_t shared,
             llvm::function_ref<Status()> read, llvm::function_ref<Status(uint32_t)> write) const;

  Space to;
  Space from;
  bool hasPolicy;
  /// With 2, the mbarrier may be in the other block of a pair.
  unsigned ctaGroup;
  Address mbarrier;
  std::optional<Operand> multicast;
  /// Whether it updates its target, as a relaxed atomic does.
  bool reduces = false;
};

// TensorCopies.cpp
/// `cp.async.bulk.tensor`, or with `reduces` `cp.reduce.async.bulk.tensor`.
Action decodeTensorCopy(Syntax &syntax, bool reduces);

// TensorMaps.cpp
Action decodeTensorMapEdit(Syntax &syntax);
/// For a copy. Fails for one that the hardware refuses.
Result<TensorMap> readTensorMap(Step &step, const Address &address, unsigned lane);

// Products.cpp
Action decodeWarpProduct(Syntax &syntax);
Action decodeWarpGroupProduct(Syntax &syntax);
/// `.block_scale` with its kind and size, which give only the count.
Scales takeScales(Syntax &syntax);

// Tcgen05.cpp
Action decodeTcgen05(Syntax &syntax);

/// For an instruction that affects only speed, or an order that the emulator keeps anyway.
Result<Flow> doNothing(Step &step);

} // namespace tilecheck::emulator::ptx
