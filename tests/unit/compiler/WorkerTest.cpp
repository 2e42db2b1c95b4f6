// These tests run the real Triton, in the version that set-up installs.
#include "compiler/triton/Worker.h"
#include "compiler/triton/Diagnosis.h"
#include "support/Text.h"
#include "tests/unit/case/Fixtures.h"

#include <csignal>
#include <sys/wait.h>

namespace tilecheck {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr auto crash = Failure::Kind::Crash;
constexpr auto declined = Failure::Kind::Inconclusive;

std::string function(const std::string &name, const std::string &parameters,
                     const std::string &body = "") {
  return concat("tt.func public @", name, "(", parameters, ") {\n", body, "\ntt.return\n}\n");
}

/// `*p = f(*p)`, where `ops` makes %y from %x.
std::string inPlace(const std::string &type, const std::string &ops) {
  return function("k", concat("%p: !tt.ptr<", type, ">"),
                  concat("%x = tt.load %p : !tt.ptr<", type, ">\n", ops,
                         "\ntt.store %p, %y : !tt.ptr<", type, ">"));
}

std::string calling(const std::string &symbol) {
  return inPlace("f32", concat(R"(%y = tt.extern_elementwise %x {libname = "", libpath = "", )",
                               "pure = true, symbol = \"", symbol, "\"} : (f32) -> f32"));
}

const std::string doubling = inPlace("f32", "%y = arith.addf %x, %x : f32");

/// A worker whose temporary and home folders are `tmp` in the scratch folder.
class RealTriton : public InScratchFolder {
protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    fs::create_directory("tmp");
  }

  void TearDown() override {
    worker.reset();
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a child is left";
    EXPECT_THAT(listing("tmp"), IsEmpty());
    InScratchFolder::TearDown();
  }

  static void putScript(const std::string &path, const std::string &lines) {
    put(path, "#!/bin/sh\n" + lines + "\n");
    fs::permissions(path, fs::perms::owner_all);
  }

  /// `settings` are further lines of shell, run before Python.
  Result<Worker> start(const std::string &settings = "") {
    setenv("REAL_PYTHON", findPython().c_str(), 1);
    putScript("python", concat("export TMPDIR=\"$PWD/tmp\" HOME=\"$PWD/tmp\"\necho $$ > pid\n",
                               settings, "\nexec \"$REAL_PYTHON\" \"$@\""));
    return Worker::start("./python");
  }

  Result<CompiledKernel> compile(const std::string &text, const std::string &target = "cuda:90",
                                 CompileOptions options = {}, const std::string &entry = "") {
    if (!worker) {
      Result<Worker> started = start(settings);
      TILECHECK_TRY(started);
      worker.emplace(std::move(*started));
    }
    return worker->compile(
        {"k.ttir", text, entry, *parseTarget(target), std::move(options), limit});
  }

  std::string settings;
  Seconds limit{300};
  std::optional<Worker> worker;
};

TEST_F(RealTriton, CompilesForBothVendorsWithNoGpu) {
  put("json.py", "raise SystemExit('a file in the current folder was imported')");
  std::string text = function("k", "%p: !tt.ptr<f32>, %a: i1, %b: f16, %c: i32, %d: f64");
  for (auto [target, threads] : {std::pair{"cuda:80", 64U},
                                 {"cuda:90", 64},
                                 {"cuda:100", 64},
                                 {"hip:gfx942", 128},
                                 {"hip:gfx950", 128}}) {
    auto kernel = compile(text, target,
                          {{"num_warps", 2},
                           {"num_stages", 1},
                           {"num_ctas", 1},
                           {"enable_fp_fusion", false},
                           {"maxnreg", 64},
                           {"waves_per_eu", 1}});
    ASSERT_TRUE(succeeds(kernel)) << target;
    EXPECT_THAT(kernel->binary, testing::StartsWith("\177ELF"));
    EXPECT_EQ(kernel->threads, threads);
    EXPECT_THAT(kernel->parameterBytes, ElementsAre(8, 1, 2, 4, 8));
    EXPECT_THAT(kernel->scratchBytes, ElementsAre(0, 0));
    EXPECT_EQ(kernel->options.at("enable_fp_fusion"), false);
  }
}

TEST_F(RealTriton, EachVendorLinksItsOwnMathLibrary) {
  EXPECT_TRUE(succeeds(compile(calling("__nv_tanf"))));
  EXPECT_TRUE(succeeds(compile(calling("__ocml_tan_f32"), "hip:gfx942")));
  EXPECT_TRUE(failsWith(compile(calling("__nv_tanf"), "hip:gfx942"), "__nv_tanf", declined));
  EXPECT_TRUE(failsWith(compile(calling("__ocml_tan_f32")), "__ocml_tan_f32", declined));
}

TEST_F(RealTriton, DescriptorsAreDescribedInBothAbis) {
  std::string type = "!tt.tensordesc<tensor<8x32xf32>>";
  std::string text =
      function("k", concat("%d: ", type, ", %m: i32, %n: i32, %s: i64, %t: i64"),
               concat("%v = tt.descriptor_load %d[%m, %n] : ", type,
                      " -> tensor<8x32xf32>\ntt.descriptor_store %d[%n, %m], %v : ", type,
                      ", tensor<8x32xf32>"));
  auto hopper = compile(text);
  ASSERT_TRUE(succeeds(hopper));
  EXPECT_THAT(hopper->parameterBytes, ElementsAre(128, 4, 4, 8, 8));
  EXPECT_THAT(hopper->tensorMaps.at(0).box, ElementsAre(8, 32));
  EXPECT_EQ(hopper->tensorMaps[0].dataType, 7U) << "CU_TENSOR_MAP_DATA_TYPE_FLOAT32";
  // Only the TTIR stage takes a descriptor apart, so this shows that it ran.
  EXPECT_THAT(compile(text, "cuda:80")->parameterBytes, ElementsAre(8, 8, 8, 8, 8, 1, 4, 4, 8, 8));

  ASSERT_TRUE(succeeds(saveCompiledKernel(*hopper, "saved")));
  auto loaded = loadCompiledKernel("saved", text);
  ASSERT_TRUE(succeeds(loaded));
  EXPECT_EQ(loaded->binary, hopper->binary);
  ASSERT_TRUE(succeeds(saveCompiledKernel(*loaded, "again")));
  EXPECT_EQ(get("again/kernel.json"), get("saved/kernel.json"));
  EXPECT_TRUE(failsWith(loadCompiledKernel("saved", doubling), "compiled from other IR"));
  fs::resize_file("saved/kernel.cubin", 100);
  EXPECT_TRUE(failsWith(loadCompiledKernel("saved", text), "kernel.cubin: the file is damaged"));
  put("saved/kernel.json", R"({"format": 1, "name": 3})");
  EXPECT_TRUE(failsWith(loadCompiledKernel("saved", text), "kernel.json: name: this is missing"));
  put("saved/kernel.json", R"({"format": 2})");
  EXPECT_TRUE(failsWith(loadCompiledKernel("saved", text), "reads only format 1"));
}

TEST_F(RealTriton, TheEntryAndTheLayoutsDecideWhatIsCompiled) {
  std::string two = function("first", "%a: i32") + function("second", "%a: i64");
  EXPECT_THAT(compile(two, "hip:gfx942", {}, "second")->parameterBytes, ElementsAre(8));
  EXPECT_TRUE(failsWith(compile(two), "one of the public functions: first, second"));

  std::string laidOut =
      concat(R"(module attributes {"ttg.num-warps" = 8 : i32, )",
             R"("ttg.num-ctas" = 2 : i32, ttg.target = "cuda:90"} {)", doubling, "}");
  auto kernel = compile(laidOut, "cuda:90", {{"num_warps", 2}});
  ASSERT_TRUE(succeeds(kernel));
  EXPECT_EQ(kernel->threads, 256U);
  EXPECT_THAT(kernel->cluster, ElementsAre(2, 1, 1));
  EXPECT_TRUE(failsWith(compile(laidOut, "cuda:80"), "laid out for cuda:90"));
}

TEST_F(RealTriton, WhatIsNotTheCompilersFaultIsNoCrash) {
  EXPECT_TRUE(failsWith(compile("module {\n  tt.nonsense\n}"), "k.ttir:2:3: Triton 3"));
  EXPECT_TRUE(failsWith(compile(doubling, "cuda:90", {{"num_warps", 3}}), "a power of two, not 3"));
  EXPECT_TRUE(failsWith(compile(doubling, "cuda:90", {{"warps", 4}}), "no option warps"));
  EXPECT_TRUE(failsWith(compile(doubling, "cuda:90", {{"ptx_version", 3}}), "not even a trivial"));
  EXPECT_TRUE(failsWith(compile(doubling, "cuda:91"), "not even a trivial"));
  EXPECT_TRUE(failsWith(compile(doubling, "hip:gfx999"), "not even a trivial"));
  EXPECT_TRUE(failsWith(compile(doubling, "cuda:80", {{"num_ctas", 2}}), "no clusters", declined));
  EXPECT_TRUE(failsWith(compile(doubling, "hip:gfx942", {{"num_warps", 32}}), "2048", declined));
  std::string fp8 = inPlace("f8E4M3FN", "%w = tt.fp_to_fp %x : f8E4M3FN -> f16\n"
                                        "%d = arith.addf %w, %w : f16\n"
                                        "%y = tt.fp_to_fp %d, rounding = rtne : f16 -> f8E4M3FN");
  EXPECT_TRUE(failsWith(compile(fp8, "cuda:80"), "compute capability >= 89", declined));
  EXPECT_TRUE(succeeds(compile(fp8)));
}

TEST_F(RealTriton, ACrashNamesItsPassAndCostsOneRequest) {
  // The NVIDIA lowering has no division for f16, and aborts.
  auto kernel = compile(inPlace("f16", "%y = arith.divf %x, %x : f16"));
  ASSERT_TRUE(failsWith(kernel, "of the llir stage for cuda:90: LLVM ERROR", crash));
  EXPECT_EQ(kernel.failure().pass, "convert-triton-gpu-to-llvm");
  EXPECT_THAT(kernel.failure().detail, AllOf(HasSubstr("pipeline:"), Not(HasSubstr("tt.return"))));
  EXPECT_TRUE(succeeds(compile(doubling)));
}

TEST_F(RealTriton, AHangIsCutShortWithAllThatItStarted) {
  putScript("ptxas", R"(case "$*" in *--version*) echo "release 12.8"; exit; esac
for word; do case "$word" in *.ptx) input=$word; esac; done
if grep -q trivial "$input"; then echo > "$word"; exit; fi
echo $$ > "$PID_FILE"; exec sleep 600)");
  settings = R"(export TRITON_PTXAS_PATH="$PWD/ptxas" PID_FILE="$PWD/ptxas.pid")";
  limit = Seconds(5);
  EXPECT_TRUE(failsWith(compile(doubling), "hangs in the cubin stage", crash));
  Result<std::string> status =
      readFile(concat("/proc/", std::stoi(get("ptxas.pid")), "/stat"), 4096);
  EXPECT_TRUE(!status || status->find(") Z") != std::string::npos) << "ptxas is still running";
}

TEST_F(RealTriton, AWorkerThatWasKilledIsReplaced) {
  ASSERT_TRUE(succeeds(compile(doubling)));
  kill(std::stoi(get("pid")), SIGKILL);
  EXPECT_TRUE(failsWith(compile(doubling), "the Triton worker ended with signal 9"));
  EXPECT_TRUE(succeeds(compile(doubling)));
}

TEST_F(RealTriton, AMissingOrOldTritonIsExplained) {
  EXPECT_TRUE(failsWith(Worker::start("./absent"), "./absent: cannot run it"));
  EXPECT_TRUE(failsWith(start("exit 3"), "ended with exit status 3; pass --python"));
  EXPECT_TRUE(failsWith(start("set -- -S \"$@\""), "this Python has no Triton; pass --python"));
  put("triton.py", "__version__ = '3.2.0'");
  EXPECT_TRUE(failsWith(start("export PYTHONPATH=\"$PWD\""), "Triton 3.2.0 is not supported"));
}

TEST(Diagnosis, ASilentDeathIsACrashUnlessItCameFromOutside) {
  CompileRequest request{.target = *parseTarget("cuda:90")};
  auto died = [&](int signal) {
    return Status(diagnose(json::Object{{"outcome", "died"}, {"stage", "ptx"}, {"signal", signal}},
                           request, "3"));
  };
  EXPECT_TRUE(failsWith(died(SIGSEGV), "fails in the ptx stage for cuda:90: signal 11", crash));
  EXPECT_TRUE(failsWith(died(SIGKILL), "killed from outside", declined));
}

TEST(Diagnosis, APassIsNamedAsThePipelineSpellsIt) {
  auto blamed = [](const std::string &className) {
    std::string output =
        concat("pipeline: \"builtin.module(cse, triton-nvidia-gpu-plan-cta{a=1})\"\n",
               "note: Pipeline failed while executing [`", className,
               "` on 'builtin.module' operation]: reproducer generated\n");
    return diagnose(json::Object{{"outcome", "raised"}, {"stage", "ttgir"}, {"output", output}}, {},
                    "3")
        .pass;
  };
  EXPECT_EQ(blamed("CSE"), "cse");
  EXPECT_EQ(blamed("TritonGPUPlanCTAPass"), "triton-nvidia-gpu-plan-cta");
  EXPECT_EQ(blamed("Unlisted"), "Unlisted");
}

} // namespace
} // namespace tilecheck
