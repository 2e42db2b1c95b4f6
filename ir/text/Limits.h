// How much IR the reader takes. Each limit lies far above what Triton prints for real kernels.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilecheck::limits {

inline constexpr size_t irBytes = size_t{64} << 20;
/// Of regions, types, attributes and locations. MLIR's parser, printer and verifier recurse.
inline constexpr size_t irNesting = 200;
/// The text that one alias stands for, with the aliases in it written out.
inline constexpr size_t aliasBytes = size_t{4} << 20;
/// MLIR's parser makes room for as many results as a use such as `%0#7` implies.
inline constexpr uint64_t opResults = 4096;
inline constexpr size_t numberDigits = 400;
inline constexpr size_t tensorRank = 31;
/// Triton's own limit.
inline constexpr uint64_t tensorElements = uint64_t{1} << 20;

} // namespace tilecheck::limits
