// What the caller of a run can choose.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace tilecheck {

class Observer;
class Waivers;
struct Tile;

struct RunSettings {
  /// What may be spent until the next program finishes. An op costs about one step for 64 lanes.
  uint64_t maxSteps = 100'000'000;
  /// Whether to look for races and missing barriers.
  bool checksRaces = false;
  /// Whether to hold accesses against the sizes and strides that the arguments have.
  bool checksViews = false;
  /// A tile with fewer lanes than this is held by several threads. TTGIR has its own count.
  unsigned threadsPerProgram = 128;
  /// For a kernel that stands for another, such as the IR after a pass: what that one may rely on.
  struct Original {
    std::optional<unsigned> threads;
    /// As `Ordering::hasBarriers`.
    bool atomicsHaveBarriers = false;
    /// Whether to take any load as a poll, after which a loop lets other programs run.
    bool mayPollWithAnyLoad = false;
  } original;
  /// The order that `tt.cat` and reshapes with `allow_reorder` give: 0 is row-major, 1 reversed,
  /// 2 rotated, and any other a random one. Tiles with as many lanes get the same.
  unsigned laneOrder = 0;
  /// Takes each line of `tt.print`.
  std::function<void(std::string_view)> print;
  /// In a run with ranges: takes the prefix and each operand of `tt.print`.
  std::function<void(std::string_view, const Tile &)> watch;
  /// Whether it is a fault to store a NaN or an infinity that an op made.
  bool findsNonFinite = false;
  /// Sees every instruction of the run that leaves its results in the launch.
  Observer *observer = nullptr;
  /// Only for a run without ranges, since what follows a waived fault is not a legal result.
  Waivers *waivers = nullptr;
  /// How many threads may run programs. Results do not depend on it.
  unsigned cores = 1;
  /// A launch that looks shorter than this stays on one thread.
  uint64_t stepsForThreads = 16'000;
  /// Without them, every op goes through its plain handler, on one thread.
  bool usesFastPaths = true;
  /// Called now and then on the calling thread, with counts of programs. False stops the run as
  /// inconclusive. The count starts again if the launch is run twice, as it may be to look for
  /// races.
  std::function<bool(uint64_t finished, uint64_t total)> progress;
};

} // namespace tilecheck
