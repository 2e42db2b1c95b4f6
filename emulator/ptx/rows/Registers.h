// The registers of a warp, as rows.
#pragma once

#include "emulator/core/Row.h"
#include "emulator/ptx/lanes/Execute.h"

namespace tilecheck::emulator::ptx {

/// A view of a row for the lower 32 bits of each register, and then one for the upper. The bits
/// above a register's width mean nothing. Each word of a predicate has the bits of all lanes.
class Registers {
public:
  Registers() = default;
  Registers(Row *rows, uint32_t count) : rows(rows), count(count) {}

  Row &low(uint32_t index) const { return rows[index]; }
  Row &high(uint32_t index) const { return rows[count + index]; }

  uint32_t lanesWhere(const Operand &predicate) const {
    uint32_t lanes = predicate.isRegister() ? low(predicate.index)[0] : 0;
    return (predicate.constant & 1) != 0 ? ~lanes : lanes;
  }
  /// The value of `operand` in each lane, extended by `Type::extend`.
  WarpRegister read(const Operand &operand) const;
  /// The lower 32 bits of a whole register or a constant.
  Row readWords(const Operand &operand) const {
    if (operand.isRegister())
      return low(operand.index);
    Row words;
    words.fill(operand.constant);
    return words;
  }

  // These set a whole register, in the lanes that have their bit in `active`.
  void write(const Operand &destination, const WarpRegister &values, uint32_t active) const;
  /// With a row for each. The upper bits of a wider register become zeros.
  void write(std::span<const Operand> destinations, const Row *words, uint32_t active) const;
  void write(const Operand &destination, const Row &words, uint32_t active) const {
    write({&destination, 1}, &words, active);
  }
  void writePredicate(uint32_t index, uint32_t lanes, uint32_t active) const {
    low(index).fill((lanes & active) | (low(index)[0] & ~active));
  }

private:
  Row *rows = nullptr;
  uint32_t count = 0;
};

} // namespace tilecheck::emulator::ptx
