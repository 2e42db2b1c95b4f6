// Per-lane instructions that are defined by a few simpler ones.
#pragma once

#include "emulator/ptx/lanes/Reader.h"

namespace tilecheck::emulator::ptx {

/// The predicate that stands for the carry flag. No PTX register can have this name.
inline constexpr std::string_view carryRegister = "%.carry";

/// Declarations and instructions that do what `statement` does, in a scope of their own. Empty if
/// it is not such an instruction, or has the wrong number of operands.
std::vector<Statement> expandComposite(const Statement &statement);

} // namespace tilecheck::emulator::ptx
