// Why a lane's value may not be what the interpreter computed, beyond what its range says.
#pragma once

#include <cstdint>
#include <string_view>

namespace tilecheck {

/// A set of the flags below. Taints flow from operands to results, and matter only where they reach
/// a store, an address or a branch.
using Taints = uint16_t;

namespace taint {

/// From a masked load with no `other`. Triton promises nothing, but both backends give zero.
inline constexpr Taints maskedOff = 1;
/// Poison, as LLVM has it: the kernel is undefined if anything depends on it.
inline constexpr Taints poison = 2;
/// Depends on the order in which programs or atomic lanes run.
inline constexpr Taints schedule = 4;
/// Depends on an order of lanes that the IR leaves open.
inline constexpr Taints order = 8;
/// An address plus a known number: only the bits below a buffer's alignment are known.
inline constexpr Taints address = 16;
/// Depends on a value that is not fixed, in a way that no range can follow.
inline constexpr Taints open = 32;
/// Differs from what a contiguity or constancy hint lets the compiler assume.
inline constexpr Taints brokenHint = 64;
/// The result of an asynchronous dot before its wait. It can be moved; to use it is poison.
inline constexpr Taints unfinished = 128;
/// From memory that nothing has written.
inline constexpr Taints unwritten = 256;

/// A lane with one of these makes the kernel undefined if anything depends on it.
inline constexpr Taints fatal = poison | unfinished;
/// A lane with one of these is never compared.
inline constexpr Taints undetermined = fatal | schedule | order | address | open | brokenHint;

/// What is left of `taints` after an op that computes with a lane, and does not keep the form
/// "address plus a number".
constexpr Taints mixed(Taints taints) {
  return static_cast<Taints>((taints & ~(address | unfinished)) | (taints & address ? open : 0) |
                             (taints & unfinished ? poison : 0));
}

/// What an undetermined lane depends on, to follow "depends on".
constexpr std::string_view describe(Taints taints) {
  if (taints & schedule)
    return "the schedule";
  if (taints & order)
    return "an unspecified order of lanes";
  if (taints & brokenHint)
    return "a false hint";
  if (taints & address)
    return "where a buffer lies in memory";
  return "a value that the compiler is free to choose";
}

} // namespace taint
} // namespace tilecheck
