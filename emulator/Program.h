// A kernel's PTX in the form that runs: decoded once, with its calls inlined.
#pragma once

#include "emulator/Emulator.h"
#include "emulator/rows/RowCode.h"

#include "llvm/ADT/SmallVector.h"

#include <functional>

namespace tilecheck::emulator {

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

/// Hopper keeps the first KiB of a block's shared memory for itself.
inline constexpr uint32_t firstSharedAddress = 1024;

/// Where the generic address space shows the other spaces. Global allocations lie below.
namespace window {
inline constexpr uint64_t size = uint64_t{1} << 32;
inline constexpr uint64_t shared = uint64_t{0x7f} << 56;
inline constexpr uint64_t firstShared = shared + firstSharedAddress;
inline constexpr uint64_t local = shared + size;
/// The kernel's parameters, and then the module's variables.
inline constexpr uint64_t statics = local + size;
} // namespace window

struct Instruction {
  enum class Kind : uint8_t { PerLane, Branch, Exit, Other };

  Kind kind = Kind::Other;
  /// Whether it only moves its sources, so that `ptxas` may have it vanish.
  bool copies = false;
  /// A `wgmma.mma_async`.
  bool isProduct = false;
  /// A fence that can make a relaxed access release or acquire.
  bool isFence = false;
  /// For such a fence, how far it acquires.
  Scope acquires = Scope::None;
  unsigned line = 0;
  /// An index into `Program::origins`.
  uint32_t origin = 0;
  /// For a branch.
  uint32_t target = 0;
  /// For a per-lane instruction: its part of `Program::operations`, which have their own guards.
  uint32_t firstOperation = 0;
  uint32_t operationCount = 0;
  std::optional<ptx::Operand> guard;
  /// The lanes that must all have come here before it runs.
  std::optional<ptx::Operand> members;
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
  unsigned axis = 0;
  uint32_t index = 0;
};

/// Where a variable or a parameter lies in its state space.
struct Variable {
  std::string name;
  uint32_t offset = 0;
  uint32_t bytes = 0;
  bool isReadOnly = false;
};

struct Program {
  Interface interface;
  std::string path;
  std::string text;
  /// Places in the source, as `file:line:column`. The first is empty.
  std::vector<std::string> origins{""};

  std::vector<Instruction> instructions;
  /// Until they become `code`.
  std::vector<ptx::Operation> operations;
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
  /// Whether one of them is a clock, which tells how much has run before.
  bool readsTime = false;
  /// The approximate instructions, and their names.
  std::vector<std::pair<uint32_t, std::string>> approximations;
  /// For each register, whether some instruction reads it.
  std::vector<bool> isRead;
  /// Whether some instruction `isFence`.
  bool hasFences = false;

  /// What lies at `window::statics`, with zeros for the parameters.
  std::vector<std::byte> statics;
  std::vector<uint32_t> parameterOffsets;
  /// Where the `.extern .shared` array starts. The other shared variables lie before it.
  uint32_t dynamicSharedAddress = firstSharedAddress;
  /// For one thread. The parameters of calls lie there too.
  uint32_t localBytes = 0;
  /// Each in the order of its offsets, and without the `.extern .shared` array.
  std::vector<Variable> staticVariables;
  std::vector<Variable> sharedVariables;
  std::vector<Variable> localVariables;

  uint32_t sharedBytesWith(const Configuration &configuration) const {
    return dynamicSharedAddress - firstSharedAddress + configuration.sharedBytes;
  }
  SourceLoc placeOf(const Instruction &instruction) const { return {path, instruction.line}; }
  /// Its statement as it is written.
  std::string textOf(const Instruction &instruction) const;
  CodeQuote quote(const Instruction &instruction, std::string lead = {}) const;
};

} // namespace tilecheck::emulator
