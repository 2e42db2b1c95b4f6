// Runs a few lines of AMDGCN assembly as a kernel.
//
// The lines start with the thread's number in v0, the address of the arguments in s[0:1], the
// block's number in s2, and the addresses of the buffers in s[4:5], s[6:7] and so on. An `s_endpgm`
// follows them.
#pragma once

#include "emulator/core/Launch.h"

namespace tilecheck::emulator::amdgcn {

using Words = std::vector<uint32_t>;

struct Shape {
  uint32_t threads = 64;
  uint32_t blocks = 1;
  std::string arch = "gfx942";
  /// Dynamic LDS for a block, and scratch for a thread.
  uint32_t sharedBytes = 8192;
  uint32_t scratchBytes = 0;
  /// The first is a multiple of 4.
  uint32_t vectorRegisters = 128;
  uint32_t accumulators = 32;
  /// More lines of the descriptor, such as `.amdhsa_float_round_mode_32 3`. Subnormal numbers are
  /// kept unless these say otherwise.
  std::string directives;
  bool interleavesBlocks = false;
  std::function<bool(const Race &)> isSourceRace;
  /// With more than one, the threads start at once.
  unsigned cores = 1;
};

inline const Shape twoWaves{.threads = 128};
inline const Shape cdna4{.arch = "gfx950"};

struct Outcome {
  Summary summary;
  /// What they hold at the end.
  std::vector<Words> buffers;
};

/// A code object with the kernel `test`, which takes so many buffers.
Result<std::string> codeObjectOf(std::string_view body, size_t buffers, const Shape &shape = {});
/// Messages call the buffers arg0, arg1 and so on, and the listing test.s.
Result<Outcome> runCodeObject(std::string_view bytes, const std::vector<Words> &buffers,
                              const Shape &shape = {});
Result<Outcome> runBody(std::string_view body, const std::vector<Words> &buffers,
                        const Shape &shape = {});

/// The fault's signature, or "none", or what else became of the run.
std::string faultOf(const Result<Outcome> &outcome);

} // namespace tilecheck::emulator::amdgcn
