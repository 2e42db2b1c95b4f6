// Decodes one thread's PTX, branches included, into operations that run from first to last.
#pragma once

#include "emulator/ptx/lanes/Decoder.h"

namespace tilecheck::emulator::ptx {

/// A thread that branches skips operations, by their guards, until it comes to its label. If that
/// lies behind it, it gets there in another pass.
struct Routine {
  std::vector<Operation> code;
  /// Where the passes after the first begin.
  size_t restart = 0;
  /// The predicate that asks for another pass. None if there is no loop.
  std::optional<Operand> repeats;
};

Result<Routine> decodeRoutine(std::span<const Statement> statements, Decoder &decoder);

} // namespace tilecheck::emulator::ptx
