#include "compiler/gpu/Gpu.h"

#include "compiler/gpu/LaunchRequest.h"
#include "compiler/gpu/LaunchServer.h"
#include "support/Text.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <pthread.h>

namespace tilecheck {
namespace {

/// For all that is not the kernel: starting the driver, and copying.
constexpr Seconds driverLimit{120};

/// The CPU time of the launchers that have ended.
std::atomic<double> endedSeconds = 0;

/// The parent's side of one child.
class Launcher {
public:
  static Result<std::unique_ptr<Launcher>> start(Target::Backend backend) {
    Result<ChildProcess> child = ChildProcess::fork([&](Channel &channel) {
      outliveForkingThread(channel);
      serveLaunches(channel, backend);
    });
    TILECHECK_TRY(child);
    auto launcher = std::make_unique<Launcher>(std::move(*child));
    TILECHECK_TRY(launcher->awaitDevice(backend));
    return launcher;
  }

  explicit Launcher(ChildProcess child) : child(std::move(child)) {}
  Launcher(const Launcher &) = delete;
  ~Launcher() {
    child.stop();
    endedSeconds += child.cpuTime().count();
  }

  /// Ends when the memory and the parameters are ready.
  Status request(LaunchRequest::Purpose purpose, const CompiledKernel &kernel,
                 const Signature &signature, const Launch &launch) {
    child.clearOutput();
    child.channel().setTimeLimit(driverLimit);
    return sendRequest(child.channel(), purpose, kernel, signature, launch) ? awaitDriver()
                                                                            : driverFailure();
  }

  Status awaitDriver() {
    child.channel().setTimeLimit(driverLimit);
    std::optional<std::string> message = child.channel().receive();
    return message ? statusOf(*message) : driverFailure();
  }

  Status awaitKernel(Seconds limit) {
    child.channel().setTimeLimit(limit);
    if (std::optional<std::string> message = child.channel().receive())
      return statusOf(*message);
    if (child.channel().isTimeUp())
      return failure(Failure::Kind::Crash,
                     concat("the kernel hangs on the GPU: no end after ", limit.count(), " s"));
    // The HIP runtime aborts the process on a memory fault.
    return failure(
        Failure::Kind::Crash,
        concat("the kernel failed on the GPU: its process ended with ", child.stop(Seconds(1))));
  }

  Status receive(std::span<std::byte> bytes) {
    TILECHECK_TRY(awaitDriver());
    return child.channel().receive(bytes) ? Status() : driverFailure();
  }

  Status receiveValue(auto &value) { return receive(std::as_writable_bytes(std::span(&value, 1))); }

  /// Has the child launch once more. Gives the milliseconds that this took.
  Result<float> timeLaunch(Seconds limit) {
    if (!child.channel().send("again"))
      return driverFailure();
    TILECHECK_TRY(awaitDriver()); // The inputs.
    TILECHECK_TRY(awaitKernel(limit));
    float milliseconds = 0;
    TILECHECK_TRY(receiveValue(milliseconds));
    return milliseconds;
  }

  ChildProcess child;
  Device device;

private:
  Status awaitDevice(Target::Backend backend) {
    TILECHECK_TRY(awaitDriver());
    std::optional<std::string> name = child.channel().receive();
    std::optional<std::string> arch = child.channel().receive();
    if (!name || !arch)
      return driverFailure();
    device = {printable(*name), {backend, printable(*arch)}};
    TILECHECK_TRY(parseTarget(device.target.name(), device.name));
    return {};
  }

  Failure failure(Failure::Kind kind, std::string message) const {
    Failure failure{kind, std::move(message), {}, child.output()};
    if (kind == Failure::Kind::Crash)
      failure.signature = BugSignature(BugSignature::Kind::OnGpu);
    return failure;
  }

  Failure driverFailure() {
    Failure failure =
        brokenEnvironment("", child.channel().isTimeUp()
                                  ? "the GPU driver does not answer; check the GPU"
                                  : concat("the GPU driver ended with ", child.stop(Seconds(1))));
    failure.detail = child.output();
    return failure;
  }

  Status statusOf(const std::string &message) const {
    if (message.empty())
      return {};
    return failure(static_cast<Failure::Kind>(message[0]), message.substr(1));
  }
};

/// The launchers that wait for work. Starting a driver takes far longer than a launch.
class Pool {
public:
  Result<std::unique_ptr<Launcher>> take(Target::Backend backend) {
    std::unique_lock lock(mutex);
    std::erase_if(idle, [](const auto &each) { return each->child.channel().isClosed(); });
    auto found = std::ranges::find(idle, backend,
                                   [](const auto &each) { return each->device.target.backend; });
    if (found == idle.end()) {
      lock.unlock();
      return Launcher::start(backend);
    }
    std::unique_ptr<Launcher> launcher = std::move(*found);
    idle.erase(found);
    return launcher;
  }

  /// Keeps it only if it has freed all that the launch took.
  void giveBack(std::unique_ptr<Launcher> launcher) {
    if (launcher->awaitDriver())
      add(std::move(launcher));
  }

  void add(std::unique_ptr<Launcher> launcher) {
    std::scoped_lock lock(mutex);
    idle.push_back(std::move(launcher));
  }

  void clear() {
    std::scoped_lock lock(mutex);
    idle.clear();
  }

  Seconds cpuTime() {
    std::scoped_lock lock(mutex);
    Seconds sum{0};
    for (const auto &launcher : idle)
      sum += launcher->child.cpuTime();
    return sum;
  }

private:
  std::mutex mutex;
  std::vector<std::unique_ptr<Launcher>> idle;
};

Pool pool;

/// A copy of this process must neither use nor stop its parent's launchers, and may have been made
/// while another thread held the mutex. So the pool is overwritten, and not destroyed.
[[maybe_unused]] const int forkHandler = ::pthread_atfork(nullptr, nullptr, [] {
  std::construct_at(&pool);
  endedSeconds = 0;
});

} // namespace

Result<Device> findDevice(std::optional<Target::Backend> backend) {
  if (backend) {
    std::unique_ptr<Launcher> launcher = TILECHECK_GET(pool.take(*backend));
    Device device = launcher->device;
    pool.add(std::move(launcher));
    return device;
  }
  Result<Device> nvidia = findDevice(Target::Backend::Cuda);
  if (nvidia)
    return nvidia;
  Result<Device> amd = findDevice(Target::Backend::Hip);
  if (amd)
    return amd;
  return badInput("", concat("there is no GPU to launch on. NVIDIA: ", nvidia.failure().message,
                             ". AMD: ", amd.failure().message));
}

Result<GpuRun> launchOnGpu(const CompiledKernel &kernel, const Signature &signature,
                           const Launch &launch, Seconds timeLimit) {
  std::unique_ptr<Launcher> taken = TILECHECK_GET(pool.take(kernel.target.backend));
  Launcher &launcher = *taken;
  TILECHECK_TRY(launcher.request(LaunchRequest::Purpose::Run, kernel, signature, launch));
  TILECHECK_TRY(launcher.awaitKernel(timeLimit));
  TILECHECK_TRY(launcher.awaitDriver()); // The guard bands.
  GpuRun run{launch.buffers, launcher.device};
  for (Buffer &buffer : run.buffers)
    TILECHECK_TRY(launcher.receive(buffer.bytes));
  pool.giveBack(std::move(taken));
  return run;
}

Result<GpuProfile> profileOnGpu(const CompiledKernel &kernel, const Signature &signature,
                                const Launch &launch, Seconds timeLimit) {
  // A slow kernel gets fewer launches.
  constexpr size_t mostWarmUps = 5, leastSamples = 3, mostSamples = 51;
  constexpr float warmUpMilliseconds = 100, sampleMilliseconds = 1000;
  if (std::ranges::count(launch.grid, 0U) > 0)
    return inconclusive("", "an empty grid is not launched");
  std::unique_ptr<Launcher> taken = TILECHECK_GET(pool.take(kernel.target.backend));
  Launcher &launcher = *taken;
  TILECHECK_TRY(launcher.request(LaunchRequest::Purpose::Profile, kernel, signature, launch));
  TILECHECK_TRY(launcher.awaitDriver()); // The events.
  GpuProfile profile;
  TILECHECK_TRY(launcher.receiveValue(profile.usage));
  profile.usage.sharedBytes += kernel.sharedBytes;

  auto measure = [&](size_t least, size_t most, float budget) -> Result<std::vector<float>> {
    std::vector<float> times;
    while (times.size() < least || (times.size() < most && budget > 0)) {
      times.push_back(TILECHECK_GET(launcher.timeLaunch(timeLimit)));
      budget -= times.back();
    }
    return times;
  };
  TILECHECK_TRY(measure(1, mostWarmUps, warmUpMilliseconds));
  std::vector<float> times = TILECHECK_GET(measure(leastSamples, mostSamples, sampleMilliseconds));
  launcher.child.channel().send("");
  pool.giveBack(std::move(taken));
  std::ranges::sort(times);
  size_t count = times.size();
  profile.microseconds = 1000 * (double{times[(count - 1) / 2]} + times[count / 2]) / 2;
  profile.launches = count;
  return profile;
}

void releaseGpu() { pool.clear(); }

LaunchCpuTime launchCpuTime() { return {Seconds(endedSeconds.load()), pool.cpuTime()}; }

} // namespace tilecheck
