// From the text of a PTX module to the program of one of its entries.
#pragma once

#include "emulator/Program.h"

namespace tilecheck::emulator {

/// Fills in a program that has only its path and its text. Fails as `Kernel::load` does.
Status loadProgram(Program &program, const std::string &entry);

} // namespace tilecheck::emulator
