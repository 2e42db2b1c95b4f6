// A kernel's machine code, decoded.
#pragma once

#include "emulator/amdgcn/CodeObject.h"
#include "emulator/amdgcn/Wave.h"
#include "emulator/core/Program.h"

namespace tilecheck::emulator::amdgcn {

class Step;

enum class Flow : uint8_t {
  Next,
  /// The other waves go first.
  Yield,
};

/// What an instruction does. One that only changes registers cannot fail.
struct Action {
  Action() = default;
  Action(std::invocable<Wave &> auto function) : compute(std::move(function)) {}
  Action(std::invocable<Step &> auto function) : run(std::move(function)) {}

  explicit operator bool() const { return compute || run; }

  std::function<void(Wave &)> compute;
  std::function<Result<Flow>(Step &)> run;
};

struct Instruction {
  Action action;
  /// Those whose loads must have ended.
  llvm::SmallVector<RegisterBits, 4> registers;
  /// In the image.
  uint32_t offset = 0;
  /// Its line of the listing, and where that starts.
  uint32_t line = 0;
  uint32_t textOffset = 0;
  /// Whether it loads what a compare-and-swap expects at first.
  bool isGuess = false;
};

struct Program final : emulator::Program {
  Program(CodeObject object, const std::string &path);

  std::unique_ptr<emulator::Block> makeBlock(Cluster &cluster, uint32_t rank) const override;
  size_t instructionCount() const override { return instructions.size(); }
  uint64_t bytesOfBlock(uint32_t threads) const override;
  CodeQuote quote(uint32_t index, std::string lead = {}) const override;
  std::string_view nameOf(Conflict::Lack lack) const override;

  bool isCdna4() const { return object.arch == "gfx950"; }
  llvm::StringRef textOf(uint32_t index) const {
    return llvm::StringRef(listing)
        .substr(instructions[index].textOffset)
        .split(" //")
        .first.trim();
  }
  /// Of the instruction that starts at an address.
  std::optional<uint32_t> indexAt(uint64_t address) const;
  /// Such as "a3", for a number as `RegisterSpan` has it.
  std::string nameOfRegister(unsigned number) const;

  const CodeObject object;
  /// The last stands for the end of the code.
  std::vector<Instruction> instructions;
  std::string listing;
  uint32_t entry = 0;
  /// A wave's registers, and where its accumulators start among the vector ones.
  uint32_t scalarCount = 0;
  uint32_t vectorRegisters = 0;
  uint32_t firstAccumulator = 0;
  /// In `statics`, which start with the image.
  uint32_t argumentsOffset = 0;
  uint32_t dispatchOffset = 0;
  /// Whether it has an atomic or a fence.
  bool synchronizes = false;
  /// Its compare-and-swaps, each with the registers of what it expects.
  std::vector<std::pair<uint32_t, RegisterSpan>> swaps;
  /// What the vector registers hold at first.
  std::vector<Vector> blankVectors;
};

} // namespace tilecheck::emulator::amdgcn
