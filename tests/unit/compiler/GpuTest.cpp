#include "compiler/gpu/Gpu.h"
#include "tests/unit/case/Fixtures.h"
#include "tests/unit/compiler/MockGpu.h"

#include <dlfcn.h>
#include <future>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>

namespace tilecheck {
namespace {

using enum Scalar;
using Kind = Parameter::Kind;
using testing::ElementsAre;
using Words = std::vector<uint64_t>;

constexpr auto crash = Failure::Kind::Crash;
constexpr auto beyondLimits = Failure::Kind::Inconclusive;
/// What `echo` writes first: the grid, threads, shared bytes, cooperative, cluster and dependent.
constexpr ptrdiff_t launchWords = 8;

/// A launch on a mock GPU, whose first argument is a buffer `out` of 512 bytes.
class MockLaunch : public testing::Test {
protected:
  void SetUp() override {
    setenv("TILECHECK_CUDA_LIBRARY", MOCK_CUDA, 1);
    setenv("TILECHECK_HIP_LIBRARY", MOCK_HIP, 1);
    unsetenv("MOCK_NO_GPU");
    kernel.target = *parseTarget("cuda:90");
    kernel.threads = 128;
    launch.buffers = {bufferOf("out", I64, Words(64)), bufferOf<int8_t>("other", I8, {1, 2, 3}),
                      bufferOf<int8_t>("empty", I8, {})};
    add({Kind::Pointer, I64}, {.buffer = 0}, {8});
  }

  void TearDown() override {
    releaseGpu();
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a child is left";
  }

  void add(const Parameter &parameter, const Argument &argument,
           const std::vector<uint32_t> &sizes) {
    signature.parameters.push_back(parameter);
    launch.arguments.push_back(argument);
    kernel.parameterBytes.insert(kernel.parameterBytes.end(), sizes.begin(), sizes.end());
  }

  /// A 5 x 6 matrix with rows `stride` apart, 16 bytes into `out`, padded with NaN.
  void addDescriptor(const std::vector<uint32_t> &sizes, uint64_t stride = 8) {
    add({Kind::Descriptor, F32, "d", 1, {2, 4}}, {.buffer = 0, .offset = 16, .padsWithNaN = true},
        sizes);
    for (uint64_t size : {5, 6})
      add({Kind::Value, I32}, {.bits = size}, {4});
    for (uint64_t step : {stride, uint64_t{1}})
      add({Kind::Value, I64}, {.bits = step}, {8});
  }

  void choose(const std::string &behaviour) {
    kernel.name = signature.name = behaviour;
    kernel.binary.assign(kernel.parameterBytes.begin(), kernel.parameterBytes.end());
    kernel.binary.append(kernel.scratchBytes.size(), 8);
  }

  Result<GpuRun> run(const std::string &behaviour, Seconds limit = Seconds(60)) {
    choose(behaviour);
    return launchOnGpu(kernel, signature, launch, limit);
  }

  Result<GpuProfile> profile(const std::string &behaviour, Seconds limit = Seconds(60)) {
    choose(behaviour);
    return profileOnGpu(kernel, signature, launch, limit);
  }

  /// `count` of the words that `echo` wrote, from `first` on.
  Words echo(ptrdiff_t first, ptrdiff_t count) {
    Result<GpuRun> done = run("echo");
    EXPECT_TRUE(succeeds(done));
    Words words = valuesOf<uint64_t>(done->buffers[0]);
    return {words.begin() + first, words.begin() + first + count};
  }

  /// The process that serves a launch, how many things it holds on the GPU, and its stack size.
  Words state() {
    Result<GpuRun> done = run("state");
    EXPECT_TRUE(succeeds(done));
    Words words = valuesOf<uint64_t>(done->buffers[0]);
    words.resize(3);
    return words;
  }
  pid_t server() { return static_cast<pid_t>(state()[0]); }

  CompiledKernel kernel;
  Signature signature;
  Launch launch;
};

class EitherGpu : public MockLaunch, public testing::WithParamInterface<const char *> {
  void SetUp() override {
    MockLaunch::SetUp();
    kernel.target = *parseTarget(GetParam());
  }
};
INSTANTIATE_TEST_SUITE_P(Mock, EitherGpu, testing::Values("cuda:90", "hip:gfx942"));

TEST_P(EitherGpu, TheDeviceIsFoundWithoutLoadingItsDriverHere) {
  Result<Device> device = findDevice(kernel.target.backend);
  ASSERT_TRUE(succeeds(device));
  EXPECT_EQ(device->name, "Mock GPU");
  EXPECT_EQ(device->target.name(), GetParam());
  for (const char *library : {MOCK_CUDA, MOCK_HIP})
    EXPECT_EQ(dlopen(library, RTLD_NOW | RTLD_NOLOAD), nullptr);
}

TEST_F(MockLaunch, ArgumentsArriveInOrderWithTheHiddenPointersLast) {
  add({Kind::Value, I1}, {.bits = 1}, {1});
  add({Kind::Value, F16}, {.bits = 0x3c00}, {2});
  add({Kind::Value, I64}, {.bits = ~uint64_t{1}}, {8});
  add({Kind::Pointer, I8}, {.buffer = 0, .offset = 20}, {8});
  add({Kind::Pointer, I8}, {}, {8});
  kernel.scratchBytes = {128, 0};
  Words words = echo(launchWords, 8);
  EXPECT_THAT(
      words, ElementsAre(testing::_, 1, 0x3c00, ~uint64_t{1}, words[0] + 20, 0, testing::Ne(0), 0));
  EXPECT_EQ(words[0] % 256 + words[6] % 256, 0U);
}

TEST_P(EitherGpu, AProfileHasTheMedianOfWarmLaunchesOnFreshInputs) {
  kernel.sharedBytes = 4096;
  // This kernel takes a second longer each time that it finds its own output.
  Result<GpuProfile> done = profile("count");
  ASSERT_TRUE(succeeds(done));
  EXPECT_EQ(done->microseconds, 250);
  EXPECT_EQ(done->launches, 51U);
  EXPECT_EQ(done->usage.registers, 32U);
  EXPECT_EQ(done->usage.localBytes, 24U);
  EXPECT_EQ(done->usage.sharedBytes, 4096U);
}

TEST_P(EitherGpu, AProfileEndsEarlyForASlowOrFailingKernel) {
  Result<GpuProfile> done = profile("slow");
  ASSERT_TRUE(succeeds(done));
  EXPECT_EQ(done->launches, 3U);
  EXPECT_EQ(done->microseconds, 604000);
  EXPECT_EQ(profile("fault").failure().kind, crash);
  EXPECT_EQ(profile("hang", Seconds(0.1)).failure().kind, crash);
}

TEST_P(EitherGpu, TheGeometryArrives) {
  launch.grid = {3, 4, 5};
  kernel.sharedBytes = MockGpu::sharedBytes;
  EXPECT_THAT(echo(0, 6), ElementsAre(3, 4, 5, 128, MockGpu::sharedBytes, 0));
  kernel.isCooperative = true;
  EXPECT_THAT(echo(0, 6), ElementsAre(3, 4, 5, 128, MockGpu::sharedBytes, 1));
  launch.grid = {3, 0, 5};
  EXPECT_TRUE(succeeds(run("fault"))) << "an empty grid is not launched";
}

TEST_F(MockLaunch, AWriteJustOutsideABufferIsACrash) {
  launch.arguments[0].buffer = 1;
  add({Kind::Value, I64}, {.bits = 3}, {8});
  EXPECT_TRUE(failsWith(run("poke"), "outside other on the GPU: at byte 3 of its 3", crash));
  launch.arguments[1].bits = -1;
  EXPECT_TRUE(failsWith(run("poke"), "at byte -1 of", crash));
  launch.arguments[1].bits = 2;
  Result<GpuRun> done = run("poke");
  ASSERT_TRUE(succeeds(done));
  EXPECT_THAT(valuesOf<int8_t>(done->buffers[1]), ElementsAre(1, 2, 7));
  EXPECT_EQ(done->buffers.size(), 3U);
}

TEST_P(EitherGpu, TheLaunchAfterAFaultOrAHangWorks) {
  EXPECT_TRUE(failsWith(run("fault"), "the kernel failed on the GPU: mock error", crash));
  Result<GpuRun> aborted = run("abort");
  ASSERT_TRUE(failsWith(aborted, "signal 6", crash));
  EXPECT_THAT(aborted.failure().detail, testing::HasSubstr("memory access fault"));
  EXPECT_TRUE(failsWith(run("hang", Seconds(0.05)), "the kernel hangs on the GPU", crash));
  EXPECT_THAT(echo(0, 4), ElementsAre(1, 1, 1, 128));
}

TEST_P(EitherGpu, OneChildServesUntilALaunchFailsAndKeepsNothing) {
  Words first = state();
  EXPECT_EQ(first[1], 1 + launch.buffers.size());
  EXPECT_TRUE(succeeds(profile("count")));
  EXPECT_EQ(state(), first);
  EXPECT_TRUE(failsWith(run("fault"), "mock error", crash));
  pid_t second = server();
  EXPECT_NE(second, static_cast<pid_t>(first[0]));

  kill(second, SIGKILL);
  siginfo_t ending;
  ASSERT_EQ(waitid(P_PID, second, &ending, WEXITED | WNOWAIT), 0);
  EXPECT_NE(server(), second) << "a child that died while it waited costs no launch";
}

TEST_F(MockLaunch, ALaunchLeavesNeitherItsStackNorItsOutputToTheNext) {
  Words first = state();
  EXPECT_TRUE(succeeds(run("spill")));
  EXPECT_EQ(state(), first);
  EXPECT_TRUE(succeeds(run("spill")));
  EXPECT_EQ(run("abort").failure().detail, "memory access fault\n");
}

TEST_F(MockLaunch, ThreadsShareChildrenThatOutliveThem) {
  pid_t first = std::async(std::launch::async, [&] { return server(); }).get();
  EXPECT_EQ(server(), first);

  add({Kind::Value, I64}, {}, {8});
  choose("echo");
  std::vector<std::jthread> threads;
  for (uint64_t number : {1, 2, 3, 4})
    threads.emplace_back([this, number, own = launch]() mutable {
      for (own.arguments[1].bits = number; own.arguments[1].bits < 40; own.arguments[1].bits += 4) {
        Result<GpuRun> done = launchOnGpu(kernel, signature, own);
        ASSERT_TRUE(succeeds(done));
        EXPECT_EQ(valuesOf<uint64_t>(done->buffers[0])[launchWords + 1], own.arguments[1].bits);
      }
    });
}

TEST_F(MockLaunch, AForkedProcessHasAChildOfItsOwnThatDiesWithIt) {
  pid_t ours = server();
  // The orphan then comes to this process.
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  Result<ChildProcess> copy = ChildProcess::fork([&](Channel &channel) {
    channel.send(std::to_string(server()));
    std::ignore = run("hang");
  });
  ASSERT_TRUE(succeeds(copy));
  pid_t theirs = std::stoi(copy->channel().receive().value_or(""));
  EXPECT_NE(theirs, ours);
  copy->stop(Seconds(0.05));
  EXPECT_EQ(waitpid(theirs, nullptr, 0), theirs);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  EXPECT_EQ(server(), ours);
}

TEST_P(EitherGpu, WhatTheDeviceCannotHoldIsInconclusive) {
  kernel.sharedBytes = MockGpu::sharedBytes + 1;
  EXPECT_TRUE(failsWith(run("echo"), "needs 100001 bytes of shared memory", beyondLimits));
  kernel.sharedBytes = 0;
  kernel.threads = 1024;
  EXPECT_TRUE(failsWith(run("echo"), "needs 1024 threads", beyondLimits));
  kernel.threads = 32;
  launch.buffers[1].bytes.resize(MockGpu::memoryBytes);
  EXPECT_TRUE(failsWith(run("echo"), "cannot hold the buffers", beyondLimits));
}

TEST_P(EitherGpu, AKernelThatDoesNotFitIsAnError) {
  kernel.name = signature.name = "echo";
  EXPECT_TRUE(failsWith(launchOnGpu(kernel, signature, launch), "cannot load the binary"));
  add({Kind::Value, I32}, {}, {8});
  EXPECT_TRUE(failsWith(run("echo"), "compile it again"));
  kernel.target.arch = kernel.target.arch == "90" ? "80" : "gfx950";
  EXPECT_TRUE(failsWith(run("echo"), std::string("Mock GPU needs --target ") + GetParam()));
}

TEST_F(MockLaunch, AMissingDriverOrGpuIsExplained) {
  setenv("TILECHECK_CUDA_LIBRARY", "/absent/libcuda.so", 1);
  EXPECT_TRUE(failsWith(run("echo"), "install it, or set TILECHECK_CUDA_LIBRARY"));
  EXPECT_EQ(findDevice()->target.name(), "hip:gfx942");
  setenv("TILECHECK_CUDA_LIBRARY", MOCK_HIP, 1);
  EXPECT_TRUE(failsWith(run("echo"), "install a newer version"));
  setenv("TILECHECK_CUDA_LIBRARY", MOCK_CUDA, 1);
  setenv("MOCK_NO_GPU", "1", 1);
  releaseGpu();
  EXPECT_TRUE(failsWith(findDevice(), "NVIDIA: CUDA finds no GPU"));
  EXPECT_TRUE(failsWith(findDevice(), "AMD: HIP finds no GPU"));
}

TEST_F(MockLaunch, ClustersMultiplyTheGridAndTheScratch) {
  launch.grid = {3, 2, 1};
  kernel.cluster = {8, 2, 1};
  kernel.isDependentLaunch = true;
  EXPECT_THAT(echo(0, 8), ElementsAre(24, 4, 1, 128, 0, 0, 16, 1));
  kernel.scratchBytes = {10};
  add({Kind::Value, I64}, {.bits = 959}, {8});
  EXPECT_TRUE(succeeds(run("poke_scratch")));
  launch.arguments[1].bits = 960;
  EXPECT_TRUE(failsWith(run("poke_scratch"), "outside the scratch memory", crash));
}

TEST_F(MockLaunch, ADescriptorBecomesATensorMap) {
  addDescriptor({128});
  kernel.tensorMaps = {{.dataType = 7, .elementBytes = 4, .swizzle = 3, .box = {2, 4}}};
  Words words = echo(launchWords, 21);
  EXPECT_THAT(Words(&words[1], &words[11]),
              ElementsAre(words[0] + 16, ~(uint64_t{1} << 21), 7, 6, 5, 32, 4, 2, 3, 1));
  EXPECT_THAT(Words(words.begin() + 17, words.end()), ElementsAre(5, 6, 8, 1));
  launch.arguments[4].bits = 7;
  EXPECT_TRUE(failsWith(run("echo"), "d (a descriptor of f32): the driver refuses"));
  kernel.tensorMaps[0].box = {2, 2};
  EXPECT_TRUE(failsWith(run("echo"), "Triton has cut its block to rows of 8 bytes", crash));
}

TEST_F(MockLaunch, TheDriverGetsIm2colFromTheInnermostDimension) {
  add({Kind::Descriptor, F32, "d", 1, {16, 8}, 4},
      {.buffer = 0, .im2col = Im2col{{-1, -2}, {3, 4}, {1, 5, 6, 1}}}, {128});
  for (uint64_t size : {2, 3, 4, 8})
    add({Kind::Value, I32}, {.bits = size}, {4});
  for (uint64_t step : {96, 32, 8, 1})
    add({Kind::Value, I64}, {.bits = step}, {8});
  kernel.tensorMaps = {{.dataType = 7, .elementBytes = 4, .box = {16, 8}}};
  EXPECT_THAT(echo(launchWords + 3, 12),
              ElementsAre(8, 2, 32, 384, ~uint64_t{1}, ~uint64_t{0}, 4, 3, 8, 16, 6, 5));
}

TEST_P(EitherGpu, ADescriptorIsSpelledOutWithTheFlagsOfItsTriton) {
  addDescriptor({8, 8, 8, 8, 8, 1, 1});
  Words words = echo(launchWords, 12);
  EXPECT_THAT(words, ElementsAre(testing::_, words[0] + 16, 5, 6, 8, 1, 1, 0, 5, 6, 8, 1));
  kernel.parameterBytes.erase(kernel.parameterBytes.begin() + 6);
  EXPECT_THAT(echo(launchWords + 2, 9), ElementsAre(5, 6, 8, 1, 1, 5, 6, 8, 1));
  kernel.parameterBytes.erase(kernel.parameterBytes.begin() + 6);
  EXPECT_TRUE(failsWith(run("echo"), "cannot pad with NaN", beyondLimits));
  launch.arguments[1].padsWithNaN = false;
  EXPECT_THAT(echo(launchWords + 2, 8), ElementsAre(5, 6, 8, 1, 5, 6, 8, 1));
}

TEST(Targets, SpellingAndCompatibility) {
  for (const char *bad :
       {"", "cuda", "cuda:9", "cuda:9.0", "sm_90", "hip:942", "hip:gfx", "cuda:hip:gfx942"})
    EXPECT_TRUE(failsWith(parseTarget(bad), "is not a target")) << bad;
  auto runsOn = [](const char *target, const char *device) {
    return parseTarget(target)->runsOn(*parseTarget(device));
  };
  EXPECT_TRUE(runsOn("cuda:80", "cuda:89") && runsOn("hip:gfx90a", "hip:gfx90a"));
  EXPECT_FALSE(runsOn("cuda:86", "cuda:80") || runsOn("cuda:80", "cuda:90") ||
               runsOn("cuda:100", "cuda:103") || runsOn("hip:gfx942", "hip:gfx950"));
}

} // namespace
} // namespace tilecheck
