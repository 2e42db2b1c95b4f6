// One warp's run of one instruction, and all that the instruction may touch.
#pragma once

#include "emulator/Block.h"

namespace tilecheck::emulator {

/// A state space. Those that are not named here have generic addresses.
enum class Space : uint8_t { Generic, Global, Shared, Local };

/// `[base + offset]`
struct Address {
  Space space = Space::Generic;
  ptx::Operand base;
  uint64_t offset = 0;
};

/// What an access says of its order among other threads' accesses.
struct Ordering {
  bool isStrong = false;
  bool acquires = false;
  bool releases = false;
};

/// Bytes that were found to lie within their allocation.
struct Place {
  std::byte *bytes = nullptr;
  /// Never Generic.
  Space space = Space::Global;
  /// In the block's shared memory, if it lies there.
  uint32_t offset = 0;
};

/// The numbers of the lanes that have their bit in a mask, from the lowest.
class Lanes {
public:
  explicit Lanes(uint32_t mask) : mask(mask) {}

  Lanes begin() const { return *this; }
  static Lanes end() { return Lanes(0); }
  unsigned operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const Lanes &) const = default;

private:
  uint32_t mask;
};

class Step {
public:
  Step(Block &block, Warp &warp, const Instruction &instruction, uint32_t active)
      : block(block), warp(warp), instruction(instruction), active(active) {}

  Lanes lanes() const { return Lanes(active); }
  uint32_t instructionIndex() const {
    return &instruction - block.device.program.instructions.data();
  }

  WarpRegister read(const ptx::Operand &operand) const {
    return ptx::read(operand, warp.registers);
  }
  void write(const ptx::Operand &destination, const WarpRegister &values) {
    ptx::write(destination, values, warp.registers, active);
  }
  WarpRegister read(const Address &address) const;

  /// Checks the bounds and the alignment of a lane's access. `verb` is for messages.
  Result<Place> locate(Space space, uint64_t address, uint64_t size, uint32_t alignment,
                       unsigned lane, std::string_view verb);
  /// LLVM makes a narrow atomic of a strong load and a `cas` on the word around it. If `address` is
  /// of a word in which a buffer ends, this gives the bytes of it that the buffer has.
  std::span<std::byte> lastWord(Space space, uint64_t address, uint64_t size) const;

  /// Says what the `touch`es that follow do. Asynchronous work gives the moment of its end.
  void beginAccess(Access::Kind kind, std::optional<Moment> end = std::nullopt);
  /// Checks for races, before the access is made. `written` is as for `SharedMemory::touch`.
  Status touch(const Place &place, uint32_t size, const std::byte *written = nullptr);
  /// `touch`, and the write itself.
  Status store(const Place &place, std::span<const std::byte> written);
  /// After a strong read of shared memory: sees what those who released `place` had seen.
  void acquire(const Place &place, Ordering ordering);
  /// After a strong write of shared memory.
  void release(const Place &place, Ordering ordering);

  /// `deed` goes on from "warp 3 of block (0, 0, 0)".
  Failure fault(Fault kind, std::string_view deed, const Instruction *other = nullptr) const;
  Failure unsupported(std::string_view what) const;

  Block &block;
  Warp &warp;
  const Instruction &instruction;
  /// The lanes that have come here and pass the guard. There may be none.
  const uint32_t active;

private:
  Failure describe(const Conflict &conflict) const;

  Access::Kind access = Access::Kind::Read;
};

} // namespace tilecheck::emulator
