// The kinds of fault that the emulator finds in PTX. Each is the signature of its failures.
#pragma once

#include <string_view>

namespace tilecheck::emulator::fault {

inline constexpr std::string_view outOfBounds = "out-of-bounds access in the PTX";
inline constexpr std::string_view misaligned = "misaligned access in the PTX";
inline constexpr std::string_view race = "shared-memory race in the PTX";
inline constexpr std::string_view unfinished = "use of unfinished async work in the PTX";
inline constexpr std::string_view deadlock = "deadlock in the PTX";
/// `trap`, or a failed assertion.
inline constexpr std::string_view trap = "trap in the PTX";
/// An operand that the hardware refuses, such as an mbarrier that was never initialised.
inline constexpr std::string_view illegal = "illegal operand in the PTX";

} // namespace tilecheck::emulator::fault
