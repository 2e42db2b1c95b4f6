// What the core knows of a kernel's code. Each instruction set derives its own program from it.
#pragma once

#include "case/Launch.h"
#include "emulator/core/AccessHistory.h"
#include "support/Result.h"

#include <memory>
#include <string_view>

namespace tilecheck::emulator {

class Block;
class Cluster;

/// What the code says of its entry.
struct Interface {
  std::string name;
  /// As `--target` spells it.
  std::string target;
  /// The size of each parameter, Triton's hidden ones included.
  std::vector<uint32_t> parameterBytes;
  /// The threads of a block, or 0.
  uint32_t threads = 0;
  std::optional<Grid> cluster;
};

/// Where a variable or a parameter lies in its state space.
struct Symbol {
  std::string name;
  uint32_t offset = 0;
  uint32_t bytes = 0;
  bool isReadOnly = false;
};

/// The core names an instruction by its index.
struct Program {
  virtual ~Program() = default;

  virtual std::unique_ptr<Block> makeBlock(Cluster &cluster, uint32_t rank) const = 0;
  virtual size_t instructionCount() const = 0;
  /// What a block of the instruction set holds, beside its shared and local memory.
  virtual uint64_t bytesOfBlock(uint32_t threads) const = 0;
  virtual CodeQuote quote(uint32_t instruction, std::string lead = {}) const = 0;
  /// For messages: what orders a block's shared memory, the fence that is lacking, or the load that
  /// needs memory to stay as it is.
  virtual std::string_view nameOf(Conflict::Lack lack) const = 0;
  virtual std::string nameInTensorMemory(uint32_t) const { return {}; }

  /// For messages, such as "PTX".
  std::string_view language;
  /// 32 or 64.
  uint32_t warpSize = rowLanes;
  /// How far every strong access acquires and releases, with no fence.
  Scope impliedOrder = Scope::None;
  Interface interface;
  std::string path;

  /// Whether it reads a clock, which tells how much has run before.
  bool readsTime = false;
  /// The approximate instructions, and their names.
  std::vector<std::pair<uint32_t, std::string>> approximations;
  /// The fences that can make a relaxed access release or acquire, and how far each acquires.
  std::vector<std::pair<uint32_t, Scope>> fences;

  /// What lies at `window::statics`, with zeros for the parameters.
  std::vector<std::byte> statics;
  std::vector<uint32_t> parameterOffsets;
  /// Where a block's shared memory starts, and how much of it comes before the dynamic part.
  uint32_t firstSharedAddress = 0;
  uint32_t staticSharedBytes = 0;
  /// For one thread.
  uint32_t localBytes = 0;
  /// Each in the order of its offsets, and without the dynamic shared memory.
  std::vector<Symbol> staticVariables;
  std::vector<Symbol> sharedVariables;
  std::vector<Symbol> localVariables;
};

using SharedProgram = std::shared_ptr<const Program>;

} // namespace tilecheck::emulator
