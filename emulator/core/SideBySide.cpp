// Threads take batches of neighbouring clusters. Each cluster claims what it touches, so no two
// threads race. The atomics of a batch wait until all batches before it are done.
#include "emulator/core/SideBySide.h"

#include "emulator/core/Scheduler.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace tilecheck::emulator {
namespace {

using Timer = std::chrono::steady_clock;

/// A thread that has so many bytes of atomics waits for its turn.
constexpr size_t maxDeferredBytes = 1 << 20;
/// How often the calling thread reports progress while it waits.
constexpr std::chrono::milliseconds reportInterval(20);

class Launcher {
public:
  Launcher(const Program &program, const Configuration &configuration, GlobalMemory &memory)
      : program(program), configuration(configuration), memory(memory), claims(memory) {}

  Result<std::optional<Summary>> run() {
    {
      std::vector<std::jthread> helpers;
      work(&helpers);
    }
    TILECHECK_TRY(interruption);
    if (isStopped || record.instructions > configuration.maxInstructions)
      return std::optional<Summary>();
    return std::optional(record.summarize(program));
  }

private:
  /// Only the calling thread has `helpers`.
  void work(std::vector<std::jthread> *helpers) {
    try {
      if (!runBatches(helpers))
        stop();
    } catch (const std::exception &) {
      // There may be enough memory, or threads, for one cluster at a time.
      stop();
    }
  }

  /// Says whether all went well.
  bool runBatches(std::vector<std::jthread> *helpers) {
    bool isCaller = helpers != nullptr;
    Device device(program, configuration, memory, Comparison::OfUnorderedWrites, &claims);
    Scheduler scheduler(device);
    Progress progress(configuration);
    uint64_t first = 0;
    auto applyDeferred = [&] {
      if (device.deferred.bytes() != 0 && awaitTurn(first, isCaller))
        device.deferred.apply();
    };
    auto check = [&]() -> Status {
      if (device.deferred.bytes() > maxDeferredBytes)
        applyDeferred();
      if (isCaller && helpers->empty())
        startHelpers(*helpers);
      if (isCaller && progress.isDue(device.record.instructions))
        report();
      // A cluster that polls may be waiting for another, and one whose lanes take turns changes how
      // those after it run.
      return isStopped || device.polls != 0 || device.lanesTakeTurns ? Failure() : Status();
    };

    for (uint64_t count = 1; take(first, count);) {
      Timer::time_point before = Timer::now();
      if (!scheduler.run(first, first + count, check))
        return false;
      bool isShort = Timer::now() - before < configuration.timeForThreads / 2;
      applyDeferred();
      finish(first, count);
      count *= isShort ? 2 : 1;
    }
    if (isCaller)
      awaitTurn(total, isCaller);
    std::scoped_lock lock(mutex);
    record.add(device.record);
    return true;
  }

  /// If the rest of the launch looks long enough. Until then no other thread touches `next`.
  void startHelpers(std::vector<std::jthread> &helpers) {
    uint64_t left = total - next;
    uint64_t wanted = std::min<uint64_t>(configuration.cores, left + 1);
    if (wanted <= 1)
      return;
    Timer::duration time = Timer::now() - start;
    if (time >= configuration.timeForThreads / 2 &&
        time * (static_cast<double>(left) / next) >= configuration.timeForThreads)
      while (helpers.size() + 1 < wanted)
        helpers.emplace_back([this] { work(nullptr); });
  }

  /// The next batch, of at most `count` clusters. Says whether there is one.
  bool take(uint64_t &first, uint64_t &count) {
    std::scoped_lock lock(mutex);
    if (isStopped || next == total)
      return false;
    count = std::min(count, total - next);
    first = std::exchange(next, next + count);
    running.insert(first);
    return true;
  }

  void finish(uint64_t first, uint64_t count) {
    finished += count;
    std::scoped_lock lock(mutex);
    running.erase(first);
    hasChanged.notify_all();
  }

  void stop() {
    std::scoped_lock lock(mutex);
    isStopped = true;
    hasChanged.notify_all();
  }

  /// Until the clusters before `first` are done. False if the launch has stopped.
  bool awaitTurn(uint64_t first, bool isCaller) {
    auto isOver = [&] { return isStopped || running.empty() || *running.begin() >= first; };
    auto waitsOn = [&] {
      std::unique_lock lock(mutex);
      return !hasChanged.wait_for(lock, reportInterval, isOver);
    };
    while (waitsOn())
      if (isCaller)
        report();
    return !isStopped;
  }

  void report() {
    if (interruption)
      interruption = Progress(configuration).report(finished);
    if (!interruption)
      stop();
  }

  const Program &program;
  const Configuration &configuration;
  GlobalMemory &memory;
  const uint64_t total = configuration.clusterCount();
  const Timer::time_point start = Timer::now();
  Claims claims;
  std::atomic<uint64_t> finished = 0;
  std::atomic<bool> isStopped = false;
  /// Only the calling thread touches it.
  Status interruption;

  /// It guards the rest.
  std::mutex mutex;
  std::condition_variable hasChanged;
  uint64_t next = 0;
  /// The first clusters of the batches that have been taken and are not done.
  std::set<uint64_t> running;
  Record record;
};

} // namespace

Result<std::optional<Summary>>
runSideBySide(const Program &program, const Configuration &configuration, GlobalMemory &memory) {
  memory.reset(configuration.cores);
  return Launcher(program, configuration, memory).run();
}

} // namespace tilecheck::emulator
