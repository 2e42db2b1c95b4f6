// Runs a few instructions within frame.ptx.
#pragma once

#include "emulator/Emulator.h"

namespace tilecheck::emulator {

struct Shape {
  uint32_t threads = 32;
  uint32_t blocks = 1;
};

struct Outcome {
  Summary summary;
  /// Eight words for each thread.
  std::vector<uint32_t> words;

  uint32_t result(size_t thread, size_t index = 0) const { return words.at(8 * thread + index); }
};

/// Without `data`, word i of the input is i. `before` goes before the kernel.
Result<Outcome> runBody(std::string_view body, Shape shape = {}, std::vector<std::byte> data = {},
                        std::string_view before = {});

/// The whole of a file in this folder.
std::string readTestFile(std::string_view name);

} // namespace tilecheck::emulator
