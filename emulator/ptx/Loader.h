// From the text of a PTX module to the program of one of its entries.
#pragma once

#include "emulator/core/Program.h"

namespace tilecheck::emulator::ptx {

/// `path` names the PTX in messages. An empty `entry` means the only one. Text that is not PTX, or
/// lacks the entry, is an Error. An unknown instruction is Inconclusive, once a thread reaches it.
/// `mayFuse` is the `--fmad` of `ptxas`.
Result<SharedProgram> load(std::string_view text, const std::string &path, const std::string &entry,
                           bool mayFuse = true);

} // namespace tilecheck::emulator::ptx
