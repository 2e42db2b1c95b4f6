// One warp's run of one PTX instruction, and all that the instruction may touch.
#pragma once

#include "emulator/core/Step.h"
#include "emulator/ptx/Block.h"

namespace tilecheck::emulator::ptx {

/// `[base + offset]`
struct Address {
  Space space = Space::Generic;
  Operand base;
  uint64_t offset = 0;
};

class Step final : public emulator::Step {
public:
  Step(Block &block, Warp &warp, uint32_t index, uint32_t active)
      : emulator::Step(block, warp, index, active), block(block), warp(warp) {}

  const Instruction &instruction() const { return block.program.instructions[instructionIndex]; }
  Block &blockAt(uint32_t rank) const { return static_cast<Block &>(cluster.blockAt(rank)); }

  WarpRegister read(const Operand &operand) const { return warp.registers.read(operand); }
  /// The lower 32 bits: of the first active lane, and of all.
  uint32_t readWord(const Operand &operand) const {
    return operand.isRegister() ? warp.registers.low(operand.index)[*lanes()] : operand.constant;
  }
  Row readWords(const Operand &operand) const { return warp.registers.readWords(operand); }
  template <typename Values>
  void write(const Operand &destination, const Values &values) {
    warp.registers.write(destination, values, active);
  }
  /// They mean nothing if no lane is active.
  Addresses read(const Address &address) const;

  Block &block;
  Warp &warp;
};

} // namespace tilecheck::emulator::ptx
