// From a code object (an hsaco) to the program of one of its kernels.
#pragma once

#include "emulator/core/Program.h"

namespace tilecheck::emulator::amdgcn {

struct Disassembly {
  SharedProgram program;
  /// The instructions as LLVM prints them, one in a line. The program's faults cite these lines.
  std::string listing;
};

/// `path` names the listing in messages. An empty `entry` means the only kernel. Bytes that are no
/// code object, or lack the kernel, are an Error. An unknown instruction is Inconclusive, once a
/// wave reaches it. The interface has the parameters without those that the runtime adds.
Result<Disassembly> load(std::string_view bytes, const std::string &path, const std::string &entry);

} // namespace tilecheck::emulator::amdgcn
