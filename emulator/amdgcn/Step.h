// One instruction of a wave that reaches beyond its registers, or that can fail.
#pragma once

#include "emulator/amdgcn/Block.h"
#include "emulator/core/Step.h"

namespace tilecheck::emulator::amdgcn {

using RowStep = emulator::Step;

class Step {
public:
  Step(Block &block, Wave &wave, uint32_t index) : block(block), wave(wave), index(index) {}

  /// The core's step for those of `lanes` that are in a row.
  RowStep inRow(unsigned row, uint64_t lanes) const {
    return {block, wave, index, lanesOfRow(lanes, row), static_cast<unsigned>(row * rowLanes)};
  }
  /// For what the wave does as a whole, and for failures.
  RowStep whole() const { return inRow(0, 1); }

  /// Counts its access for `s_waitcnt`. `loaded` are the registers that get its result.
  Status issue(Traffic traffic, const Operand &loaded = {});
  /// Until each counter is at most so high.
  void wait(uint32_t vmcnt, uint32_t lgkmcnt);
  /// For the `buffer_wbl2` that was issued last.
  void startWriteBack(Scope scope);

  Failure describeEarlyUse(unsigned number) const;
  Result<Flow> jumpTo(uint64_t address);

  Block &block;
  Wave &wave;
  const uint32_t index;

private:
  void noteFinished();
};

} // namespace tilecheck::emulator::amdgcn
