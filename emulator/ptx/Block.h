// A block that runs PTX: the registers of its warps, and the order in which their lanes run.
#pragma once

#include "emulator/core/Block.h"
#include "emulator/ptx/MBarrier.h"
#include "emulator/ptx/Program.h"
#include "emulator/ptx/TensorMemory.h"
#include "emulator/ptx/Warp.h"

#include <map>

namespace tilecheck::emulator::ptx {

/// The chunks of 16 bytes that a matrix has in shared memory.
struct Footprint {
  /// Their offsets, in the order in which they are read.
  std::vector<uint32_t> chunks;
  /// The same bytes, in as few parts as can be.
  std::vector<AccessHistory::Stretch> stretches;
};

class Block final : public emulator::Block {
public:
  Block(const Program &program, Cluster &cluster, uint32_t rank);

  bool hasDiverged() const override;
  llvm::SmallVector<uint32_t> positionsOf(const emulator::Warp &warp) const override;

  std::span<const Warp> allWarps() const { return states; }
  /// The four warps that run a `wgmma` together with `warp`.
  std::span<const Warp> groupOf(const Warp &warp) const;

  const Program &program;
  /// By address.
  std::map<uint32_t, MBarrier> mbarriers;
  TensorMemory tensorMemory;
  /// By descriptor and shape. A kernel uses the same few again and again.
  llvm::DenseMap<std::pair<uint64_t, uint32_t>, Footprint> footprints;
  /// How often it has asked for the work of a cluster that has not started.
  uint32_t cancelRequests = 0;

protected:
  void reset() override;
  Result<bool> takeTurn(emulator::Warp &warp) override;
  Status checkLeftovers() override;
  llvm::hash_code hashOfState() override;

private:
  void resetWarp(Warp &warp);
  void setSpecial(Warp &warp, const SpecialRegister &special);
  Result<Flow> runStrand(Warp &warp, size_t position);
  bool followsProducts(const Warp &warp, uint32_t index) const;
  Status runPerLane(Warp &warp, Strand &strand, uint32_t end);
  Result<Flow> runOther(Warp &warp, Strand &strand, const Instruction &instruction, uint32_t lanes);

  std::vector<Warp> states;
};

} // namespace tilecheck::emulator::ptx
