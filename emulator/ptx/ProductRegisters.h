// What a warp's `wgmma`s mean for its registers: results that are not there yet, operands that are
// still in use, and accesses that only a `wgmma.fence` puts before the next one.
#pragma once

#include "support/Result.h"

#include <span>
#include <vector>

namespace tilecheck::emulator::ptx {

class Step;

class ProductRegisters {
public:
  /// Until the first `wgmma.fence` there is nothing to follow.
  bool isActive() const { return fences != 0; }

  void fence(size_t registerCount);
  void commit() { isInFencedGroup = false; }
  /// Before a `wgmma`, which is the `time`th of its queue.
  Status issue(const Step &step, uint32_t time, std::span<const uint32_t> factors,
               std::span<const uint32_t> accumulators);
  /// Before any other instruction.
  Status follow(const Step &step);

private:
  struct Product {
    uint32_t time = 0;
    uint32_t instruction = 0;
  };
  struct Register {
    /// The `wgmma` that its value comes from, and the last that has it as an operand.
    Product producer;
    Product user;
    /// The last other instruction that has touched it, and how many fences came before that.
    uint32_t toucher = 0;
    uint32_t fencesBefore = 0;
  };

  std::vector<Register> registers;
  uint32_t fences = 0;
  /// Whether a fence has come since the last commit.
  bool isInFencedGroup = false;
};

} // namespace tilecheck::emulator::ptx
