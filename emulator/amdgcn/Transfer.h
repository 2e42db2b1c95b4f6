// Loads, stores and atomics of a wave, in global memory and in LDS, as two steps of the core.
#pragma once

#include "emulator/amdgcn/Atomic.h"
#include "emulator/amdgcn/Step.h"

namespace tilecheck::emulator::amdgcn {

/// How much a lane moves.
struct Width {
  /// From the end of a mnemonic, such as `sbyte`, `dwordx4` or `b16_d16_hi`.
  static std::optional<Width> find(llvm::StringRef name);

  uint32_t words() const { return (bytes + 3) / 4; }
  /// What a register gets of the bytes that were loaded.
  uint32_t extend(uint32_t loaded) const {
    uint32_t sign = isSigned ? uint32_t{1} << (8 * bytes - 1) : 0;
    return (loaded ^ sign) - sign;
  }

  uint32_t bytes = 4;
  bool isSigned = false;
  /// Where in its register a narrow store starts.
  uint32_t shift = 0;
};

class Transfer {
public:
  /// Of the active lanes. `addressIn(lane)` gives 32 or 64 bits.
  template <typename AddressIn>
  Transfer(Step &step, Space space, AddressIn addressIn) : lanes(step.wave.exec()), step(step) {
    inVectors([&] {
      for (size_t row = 0; row < rowsPerWave; ++row) {
        rows[row].space = space;
        forEachLane([&](unsigned lane) {
          uint64_t address = addressIn(row * rowLanes + lane);
          rows[row].low[lane] = address;
          rows[row].high[lane] = address >> 32;
        });
      }
    });
  }

  uint64_t addressOf(unsigned lane) const { return rows[lane / rowLanes][lane % rowLanes]; }
  /// The same, so many bytes further.
  Transfer operator+(uint32_t bytes) const;

  /// A store that writes through looks like an atomic one of the system's scope.
  bool mayBePlain() const { return ordering.scope == Scope::System; }

  Status load(Width width, Vector *targets) const;
  Status store(Width width, const Vector *sources) const;
  /// `expected` is for a compare-and-swap, and `results` may be null.
  Status update(const Atomic &atomic, const Vector *values, const Vector *expected,
                Vector *results) const;

  uint64_t lanes;
  Ordering ordering;
  /// For LDS: what counts it.
  std::optional<Traffic> traffic;
  /// Global memory and LDS take most accesses at any address.
  uint32_t alignment = 1;

private:
  void begin(RowStep &part, Access access) const;
  Status storeRow(RowStep &part, unsigned row, uint64_t active, Width width,
                  const Vector *sources) const;
  uint64_t withoutOverwritten() const;

  Step &step;
  std::array<Addresses, rowsPerWave> rows;
};

} // namespace tilecheck::emulator::amdgcn
