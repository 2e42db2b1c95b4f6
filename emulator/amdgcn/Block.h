// A workgroup, which runs its waves instruction by instruction.
#pragma once

#include "emulator/amdgcn/Program.h"
#include "emulator/core/Cluster.h"

namespace tilecheck::emulator::amdgcn {

class Block final : public emulator::Block {
public:
  Block(const Program &program, Cluster &cluster, uint32_t rank);

  bool hasDiverged() const override { return false; }
  llvm::SmallVector<uint32_t> positionsOf(const Warp &warp) const override;

  const Program &program;
  /// To global memory.
  bool hasStored = false;

private:
  void reset() override;
  Result<bool> takeTurn(Warp &warp) override;
  Status checkLeftovers() override { return {}; }
  llvm::hash_code hashOfState() override;

  std::vector<Wave> waves;
};

} // namespace tilecheck::emulator::amdgcn
