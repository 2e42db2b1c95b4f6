// Per-lane operations, as a list of loops over the lanes of a warp that are chosen once.
#pragma once

#include "emulator/ptx/rows/Registers.h"

#include <vector>

namespace tilecheck::emulator::ptx {

/// Sets one register in all lanes, from up to three others.
struct RowOp {
  using Loop = void (*)(const RowOp &, Row *rows);
  /// What is set. Nothing reads a temporary after its operation.
  enum class Target : uint8_t { Temporary, Predicate, Word, DoubleWord };

  Loop loop = nullptr;
  /// The operation that it is a part of.
  const Operation *operation = nullptr;
  uint32_t result = 0;
  std::array<uint32_t, 3> sources{};
  uint32_t registerCount = 0;
  Target target = Target::Temporary;
};

class RowCode {
public:
  RowCode() = default;
  /// `widths` has the bits of each register that the operations name.
  RowCode(std::vector<Operation> operations, std::span<const uint8_t> widths);
  RowCode(RowCode &&) = default;
  RowCode &operator=(RowCode &&) = default;

  /// With its own temporaries and constants, which come after the others.
  uint32_t registerCount() const { return count; }
  void setConstants(Registers registers) const {
    for (uint32_t index = count - constants.size(); uint64_t bits : constants) {
      registers.low(index).fill(bits);
      registers.high(index++).fill(bits >> 32);
    }
  }
  /// Runs the operations from `first` up to `end`, in the lanes that have their bit in `active`.
  void run(uint32_t first, uint32_t end, Registers registers, uint32_t active) const {
    std::span<const RowOp> part(ops.data() + starts[first], ops.data() + starts[end]);
    if (active != allLanes)
      return runMasked(part, registers, active);
    for (const RowOp &op : part)
      op.loop(op, &registers.low(0));
  }

private:
  friend class Lowering;

  static void runMasked(std::span<const RowOp> part, Registers registers, uint32_t active);

  std::vector<Operation> operations;
  std::vector<RowOp> ops;
  /// For each operation and for their end, an index into `ops`.
  std::vector<uint32_t> starts;
  /// The values of the last registers.
  std::vector<uint64_t> constants;
  uint32_t count = 0;
};

} // namespace tilecheck::emulator::ptx
