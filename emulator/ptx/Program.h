// A kernel's PTX in the form that runs: decoded once, with its calls inlined.
#pragma once

#include "emulator/core/Program.h"
#include "emulator/ptx/rows/RowCode.h"

#include "llvm/ADT/SmallVector.h"

#include <functional>
#include <mutex>

namespace tilecheck::emulator::ptx {

class Step;

/// How a warp goes on after an instruction.
enum class Flow : uint8_t {
  Next,
  /// After the other warps have had their turn.
  Yield,
  /// The same, and its own other lanes go first: these are waiting for something.
  Idle,
  /// The instruction has done nothing, and is tried again in the warp's next turn.
  Again,
};

using Action = std::function<Result<Flow>(Step &)>;

struct Instruction {
  enum class Kind : uint8_t { PerLane, Branch, Exit, Other };

  Kind kind = Kind::Other;
  /// Whether it only moves its sources, so that `ptxas` may have it vanish.
  bool copies = false;
  /// A `wgmma.mma_async`.
  bool isProduct = false;
  /// For a fence that can make a relaxed access release or acquire: how far it acquires.
  std::optional<Scope> acquires;
  unsigned line = 0;
  /// An index into `Program::origins`.
  uint32_t origin = 0;
  /// For a branch.
  uint32_t target = 0;
  /// For a per-lane instruction: its part of `Program::operations`, which have their own guards.
  uint32_t firstOperation = 0;
  uint32_t operationCount = 0;
  std::optional<Operand> guard;
  /// The lanes that must all have come here before it runs.
  std::optional<Operand> members;
  Action action;
  /// Registers. `reads` leaves out a `wgmma`'s accumulator, which the next may take unfinished.
  llvm::SmallVector<uint32_t, 4> reads;
  llvm::SmallVector<uint32_t, 2> writes;
};

/// A register that the hardware sets, such as `%tid.x`.
struct SpecialRegister {
  enum class Kind : uint8_t {
    Thread,
    ThreadCount,
    Block,
    BlockCount,
    Cluster,
    ClusterCount,
    BlockInCluster,
    ClusterSize,
    Rank,
    RankCount,
    /// The address of a shared variable, which has the rank in it.
    SharedAddress,
    Lane,
    Warp,
    LanesEqual,
    LanesBelow,
    LanesUpTo,
    LanesAbove,
    LanesFrom,
    SharedSize,
    Time,
    Zero,
    One,
  };

  Kind kind = Kind::Zero;
  /// Or the address within a block.
  uint32_t axis = 0;
  uint32_t index = 0;
};

struct Program final : emulator::Program {
  Program(std::string_view text, const std::string &path);

  std::unique_ptr<emulator::Block> makeBlock(Cluster &cluster, uint32_t rank) const override;
  size_t instructionCount() const override { return instructions.size(); }
  uint64_t bytesOfBlock(uint32_t threads) const override;
  CodeQuote quote(uint32_t instruction, std::string lead = {}) const override;
  std::string_view nameOf(Conflict::Lack lack) const override;
  std::string nameInTensorMemory(uint32_t offset) const override;

  /// What the rows of a warp's registers hold before its first instruction.
  const std::vector<Row> &blankRows() const;

  bool hasTensorMemory() const { return capability >= 100 && capability < 120; }

  std::string text;
  /// 90 for `.target sm_90a`.
  unsigned capability = 0;
  /// Places in the source, as `file:line:column`. The first is empty.
  std::vector<std::string> origins{""};

  std::vector<Instruction> instructions;
  /// Until they become `code`.
  std::vector<Operation> operations;
  RowCode code;
  /// For each instruction: the first operation of `code` that comes with it or after it, and the
  /// first such instruction that is not per-lane.
  std::vector<uint32_t> firstOperations;
  std::vector<uint32_t> endsOfPerLane;
  /// From this instruction on, no `wgmma` can be reached.
  uint32_t endOfProducts = 0;
  /// The bits of each register.
  std::vector<uint8_t> registerWidths;
  /// The registers of which some lane may be read before it is written.
  std::vector<uint32_t> exposedRegisters;
  std::vector<SpecialRegister> specials;
  /// For each register, whether some instruction reads it.
  std::vector<bool> isRead;

private:
  mutable std::once_flag isBlanked;
  mutable std::vector<Row> blank;
};

} // namespace tilecheck::emulator::ptx
