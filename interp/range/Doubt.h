// Why a lane's value may not be what the interpreter computed, beyond what its range says.
#pragma once

#include <cstdint>
#include <string_view>

namespace tilecheck {

/// A set of the flags below. Doubts flow from operands to results, and matter only where they reach
/// a store, an address or a branch.
using Doubts = uint8_t;

namespace doubt {

/// From a masked load with no `other`. Triton promises nothing, but both backends give zero.
inline constexpr Doubts maskedOff = 1;
/// Poison, as LLVM has it: the kernel is undefined if anything depends on it.
inline constexpr Doubts poison = 2;
/// Depends on the order in which programs or atomic lanes run.
inline constexpr Doubts schedule = 4;
/// Depends on an order of lanes that the IR leaves open.
inline constexpr Doubts order = 8;
/// An address plus a known number: only the bits below a buffer's alignment are known.
inline constexpr Doubts address = 16;
/// Depends on a value that is not fixed, in a way that no range can follow.
inline constexpr Doubts open = 32;
/// Differs from what a contiguity or constancy hint lets the compiler assume.
inline constexpr Doubts brokenHint = 64;
/// The result of an asynchronous dot before its wait. It can be moved; to use it is poison.
inline constexpr Doubts unfinished = 128;

/// A lane with one of these makes the kernel undefined if anything depends on it.
inline constexpr Doubts fatal = poison | unfinished;
/// A lane with one of these is never compared.
inline constexpr Doubts undetermined = fatal | schedule | order | address | open | brokenHint;

/// What is left of `doubts` after an op that computes with a lane, and does not keep the form
/// "address plus a number".
constexpr Doubts mixed(Doubts doubts) {
  return static_cast<Doubts>((doubts & ~(address | unfinished)) | (doubts & address ? open : 0) |
                             (doubts & unfinished ? poison : 0));
}

/// What an undetermined lane depends on, to follow "depends on".
constexpr std::string_view describe(Doubts doubts) {
  if (doubts & schedule)
    return "the schedule";
  if (doubts & order)
    return "an unspecified order of lanes";
  if (doubts & brokenHint)
    return "a false hint";
  if (doubts & address)
    return "where a buffer lies in memory";
  return "a value that the compiler is free to choose";
}

} // namespace doubt
} // namespace tilecheck
