// Runs decoded operations on the bits of many lanes at once.
#pragma once

#include "emulator/ptx/lanes/Operation.h"

namespace tilecheck::emulator::ptx {

inline constexpr size_t warpSize = 32;

/// One register of each lane of a warp.
using WarpRegister = std::array<uint64_t, warpSize>;

/// Runs `operation` in the lanes that have their bit in `active` and pass its guard.
void execute(const Operation &operation, std::span<WarpRegister> registers,
             uint32_t active = ~uint32_t{0});

/// The value of `operand` in each lane, extended by `Type::extend`.
WarpRegister read(const Operand &operand, std::span<const WarpRegister> registers);
/// Sets the field that `destination` names, in the lanes that have their bit in `active`.
void write(const Operand &destination, const WarpRegister &values,
           std::span<WarpRegister> registers, uint32_t active);
/// The lanes in which `predicate` is true, as bits.
uint32_t lanesPassing(const Operand &predicate, std::span<const WarpRegister> registers);

/// One array for each source, its values extended by `Type::extend`. Those past the last source
/// hold zeros.
using SourceArrays = std::array<const uint64_t *, maxSources>;

/// The results alone, extended by `Type::extend`. An approximate instruction gives the true value
/// rounded to nearest, so its last bits may differ from a GPU's.
void compute(const Operation &operation, const SourceArrays &sources, std::span<uint64_t> results);

/// The two halves of `compute`.
void computeOnIntegers(const Operation &operation, const SourceArrays &sources,
                       std::span<uint64_t> results);
void computeOnFloats(const Operation &operation, const SourceArrays &sources,
                     std::span<uint64_t> results);

} // namespace tilecheck::emulator::ptx
