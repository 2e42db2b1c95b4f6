// What the `tcgen05` instructions have in common.
#pragma once

#include "emulator/ptx/SharedMatrix.h"
#include "emulator/ptx/instructions/Instructions.h"

namespace tilecheck::emulator::ptx {

/// Some columns of the lanes of one quarter of tensor memory, which are known to be allocated.
struct Patch {
  Place first;
  uint32_t lanes = 0;
  uint32_t columns = 0;

  /// A column starts `rowLanes` words after the one before.
  uint32_t *words() const { return reinterpret_cast<uint32_t *>(first.bytes); }
  /// As part of the step's access.
  Status touch(Step &step) const;
  /// `touch`, and the write itself. `written` is laid out like `words`.
  Status store(Step &step, const uint32_t *written) const;
};

Result<Patch> locatePatch(Step &step, Block &block, Cell first, uint32_t lanes, uint32_t columns,
                          std::string_view verb);

/// `[taddr]`
struct TensorAddress {
  TensorAddress() = default;
  explicit TensorAddress(Syntax &syntax) : address(syntax.address(Space::Shared)) {}

  Cell read(const Step &step, unsigned lane) const { return Cell::at(step.read(address)[lane]); }

  Address address;
};

/// One `tcgen05.mma` or `tcgen05.cp`. The tensor core runs those in the order of their starts, and
/// they end at the next commit.
class PipelinedWork {
public:
  /// Fails if the blocks are not there, or another lane of the warp has started such work.
  static Result<PipelinedWork> start(Step &step, unsigned lane, unsigned ctaGroup);

  /// The block, or the two of its pair.
  std::span<Block *const> blocks() const { return group; }
  /// These say what the accesses that follow do.
  void readShared(Step &step) const;
  void useTensorMemory(Step &step, Access::Kind kind) const;

private:
  llvm::SmallVector<Block *, 2> group;
  Moment end;
  /// What the warp has seen, and the ends of the work whose start it has seen.
  Clock known;
};

/// Fails for the bits that are reserved, or that the emulator does not know.
Result<uint64_t> readDescriptor(const Step &step, const Operand &operand, unsigned lane);

// Tcgen05Moves.cpp
Action decodeTensorMove(Syntax &syntax, bool loads);
Action decodeTensorMemoryCopy(Syntax &syntax);

// Tcgen05Products.cpp
Action decodeTensorProduct(Syntax &syntax);

} // namespace tilecheck::emulator::ptx
