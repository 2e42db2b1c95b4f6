// Runs a few instructions within frame.ptx.
#pragma once

#include "emulator/core/Launch.h"

namespace tilecheck::emulator::ptx {

struct Shape {
  uint32_t threads = 32;
  uint32_t blocks = 1;
  bool interleavesBlocks = false;
  std::function<bool(const Race &)> isSourceRace;
  /// With more than one, the threads start at once.
  unsigned cores = 1;
  bool takesShortcuts = true;
  std::function<bool(uint64_t, uint64_t)> progress;
  /// It divides `blocks`.
  uint32_t cluster = 1;
  uint32_t sharedBytes = 8192;
  std::string target = "sm_90a";
};

inline const Shape twoWarps{.threads = 64};
inline const Shape warpGroup{.threads = 128};

struct Outcome {
  Summary summary;
  /// Eight words for each thread.
  std::vector<uint32_t> words;
  std::vector<std::byte> scratch;

  uint32_t result(size_t thread, size_t index = 0) const { return words.at(8 * thread + index); }
};

/// Without `data`, word i of the input is i. `before` goes before the kernel.
Result<Outcome> runBody(std::string_view body, const Shape &shape = {},
                        std::vector<std::byte> data = {}, std::string_view before = {});

std::string textOf(Fault fault);
/// The fault's signature, or "none", or what else became of the run.
std::string faultOf(const std::string &body, const Shape &shape = twoWarps);
/// `body` is sound, and has the fault once `guard` is cut from it.
void expectNeeded(std::string body, std::string_view guard, std::string_view fault,
                  const Shape &shape = twoWarps);

/// Calls `check` with each set of vector instructions that the host has.
void forEachVectors(const std::function<void()> &check);

/// The whole of a file in this folder.
std::string readTestFile(std::string_view name);

} // namespace tilecheck::emulator::ptx
