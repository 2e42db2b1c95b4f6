// Whatever the fast paths, the threads and the vector instructions give, the plain handlers give.
#include "fuzz/generate/Generate.h"
#include "interp/Handlers.h"
#include "interp/LegalResults.h"
#include "interp/engine/Frame.h"
#include "interp/lower/Lower.h"
#include "interp/parallel/Batches.h"
#include "interp/plan/Opcode.h"
#include "oracle/reference/Comparison.h"
#include "oracle/reference/Subject.h"
#include "support/Text.h"
#include "support/Vectors.h"
#include "tests/unit/fast/Kernels.h"

#include "llvm/Support/SaveAndRestore.h"

#include <gtest/gtest.h>

namespace tilecheck::test {
namespace {

/// `TILECHECK_EFFORT=50` tries fifty times as many kernels.
uint64_t trials(uint64_t usual) {
  const char *effort = std::getenv("TILECHECK_EFFORT");
  return usual * (effort ? std::stoul(effort) : 1);
}

std::string textOf(const std::vector<Warning> &warnings) {
  std::string text;
  for (const Warning &warning : warnings)
    text += concat(warning.place, ": ", warning.message, "\n");
  return text;
}

template <typename Report>
std::string outcomeOf(const Result<Report> &report) {
  return report ? textOf(report->warnings) : report.failure().summary();
}

std::string textOf(const StoredValue &value) {
  const auto *x = std::get_if<Interval>(&value.legal);
  const auto *n = std::get_if<IntRange>(&value.legal);
  return concat(nameOf(value.type), " at ", value.offset, " by site ", value.site, " of program ",
                value.program, " with taints ", int{value.taints}, ": ",
                x ? concat(x->lo, " to ", x->hi, x->mayBeNaN ? " or NaN" : "")
                  : concat(n->lo, " to ", n->hi, " but for bits ", n->unknown));
}

std::string textOf(const Comparison &comparison) {
  std::string text = concat(comparison.counts.exact, " ", comparison.counts.bounded, " ",
                            comparison.counts.undetermined, " ", int{comparison.showsWork}, " ",
                            comparison.medianWidth, " ", comparison.largestWidth);
  for (const WrongBuffer &wrong : comparison.wrong)
    text += concat("; ", wrong.count, " from ", wrong.first.expected.offset, ", worst ",
                   wrong.worst.expected.offset);
  return text;
}

std::string textOf(const Hazards &hazards) {
  std::string text;
  for (const auto &[lapse, hazard] : hazards.found) {
    text += concat(hazard.warning.message, " at");
    const auto &words = hazard.addresses().allWords();
    for (auto [word, bits] : std::map<uint64_t, uint64_t>(words.begin(), words.end()))
      text += concat(" ", word, ":", bits);
  }
  for (const auto &[use, site] : hazards.atomics)
    text += concat("; site ", site, " on ", use.buffer, " ", int{use.writes}, int{use.acquires},
                   int{use.releases}, int{use.releasesAll}, static_cast<int>(use.scope));
  return text;
}

bool runsInBatches(const Plan &plan, Launch launch, const RunSettings &settings, BatchMode mode) {
  Executable executable = makeExecutable(plan);
  Machine machine(executable, launch, settings);
  Result<bool> hasRun = canRunInBatches(machine) ? runBatches(machine, mode) : Result<bool>(false);
  return hasRun && *hasRun;
}

/// The payload of a NaN depends on the order in which an instruction takes its operands.
void expectSameContents(const Buffer &fast, const Buffer &plain) {
  size_t size = byteWidth(fast.type);
  auto isNaN = [&](uint64_t bits) {
    return isFloat(fast.type) && std::isnan(decodeFloat(bits, fast.type));
  };
  for (size_t at = fast.bytes == plain.bytes ? fast.bytes.size() : 0; at < fast.bytes.size();
       at += size)
    if (!isNaN(fast.bitsAt(at, size)) || !isNaN(plain.bitsAt(at, size))) {
      ASSERT_EQ(fast.bitsAt(at, size), plain.bitsAt(at, size)) << fast.name << " at " << at;
    }
}

void expectSameValues(const LegalBuffer &fast, const LegalBuffer &plain) {
  EXPECT_EQ(fast.taints, plain.taints);
  ASSERT_EQ(fast.stored.size(), plain.stored.size());
  for (auto [mine, theirs] : llvm::zip_equal(fast.stored, plain.stored))
    ASSERT_EQ(textOf(mine), textOf(theirs));
}

class FastPaths : public testing::Test {
protected:
  void expectSame(const Plan &plan, const Launch &launch) {
    RunSettings plain{.checksRaces = random.below(2) == 0,
                      .findsNonFinite = random.below(4) == 0,
                      .usesFastPaths = false};
    RunSettings fast = plain;
    fast.usesFastPaths = true;
    fast.stepsForThreads = 0;
    fast.cores = 1 + random.below(4);
    auto vectors = std::min(hostVectors, static_cast<Vectors>(random.below(4)));
    Freedoms freedoms{.mayFuse = random.below(4) != 0};
    Launch expected = launch, actual = launch;
    Result<RunReport> plainRun = interpret(plan, expected, plain);
    Result<LegalResults> plainRanges = findLegalResults(plan, launch, {plain, freedoms});

    llvm::SaveAndRestore lowered(hostVectors, vectors);
    Result<RunReport> fastRun = interpret(plan, actual, fast);
    Result<LegalResults> fastRanges = findLegalResults(plan, launch, {fast, freedoms});
    ASSERT_EQ(outcomeOf(fastRun), outcomeOf(plainRun));
    ASSERT_EQ(outcomeOf(fastRanges), outcomeOf(plainRanges));
    for (auto [mine, theirs] : llvm::zip_equal(actual.buffers, expected.buffers))
      expectSameContents(mine, theirs);
    if (plainRun) {
      EXPECT_EQ(fastRun->wasStored, plainRun->wasStored);
    }
    if (!plainRanges) {
      ++faulty;
      return;
    }
    EXPECT_EQ(fastRanges->hasSampledOrders, plainRanges->hasSampledOrders);
    for (int damage = 0; damage < 2; ++damage) {
      EXPECT_EQ(textOf(compare(fastRanges->buffers, launch.buffers, actual.buffers)),
                textOf(compare(plainRanges->buffers, launch.buffers, actual.buffers)));
      for (Buffer &buffer : actual.buffers)
        if (!buffer.bytes.empty())
          buffer.bytes[random.below(buffer.bytes.size())] ^= std::byte(1 << random.below(8));
    }
    for (auto [mine, theirs] : llvm::zip_equal(fastRanges->buffers, plainRanges->buffers))
      expectSameValues(mine, theirs);
    EXPECT_EQ(textOf(fastRanges->hazards), textOf(plainRanges->hazards));
    bool storesOnce = runsInBatches(plan, launch, fast, BatchMode::StoreOnce);
    batched += storesOnce;
    revisiting += !storesOnce && runsInBatches(plan, launch, fast, BatchMode::Revisit);
  }

  void expectSameFor(uint64_t count, Kernel (*write)(Random &)) {
    for (uint64_t seed = 0; seed < count && !HasFailure(); ++seed) {
      random = Random(seed);
      Kernel kernel = write(random);
      SCOPED_TRACE(concat("seed ", seed, "\n", kernel.text));
      Result<Plan> plan = planKernel({.text = kernel.text, .path = "kernel.ttir"});
      ASSERT_TRUE(plan) << plan.failure().summary();
      expectSame(*plan, kernel.launch);
    }
  }

  Random random{0};
  /// The launches that were undefined, and those that ran in batches of either mode.
  uint64_t faulty = 0, batched = 0, revisiting = 0;
};

TEST_F(FastPaths, KeepTheValuesAndRangesOfArithmetic) {
  expectSameFor(trials(400), randomArithmetic);
  EXPECT_GT(batched, trials(200));
}

TEST_F(FastPaths, KeepTheOrderOfAccessesAndEveryRace) {
  expectSameFor(trials(1000), randomAccesses);
  EXPECT_GT(batched, trials(50));
  EXPECT_GT(revisiting, trials(20));
  EXPECT_GT(faulty, trials(100));
}

TEST_F(FastPaths, KeepTheResultsOfGeneratedPrograms) {
  for (uint64_t seed = 0; seed < trials(40) && !HasFailure(); ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    Result<generate::Program> program = generate::generateProgram(seed, {});
    ASSERT_TRUE(program);
    Notes notes;
    program->launches[0].folder = "saved";
    Result<Subject> subject = prepare(program->launches[0], {}, CaseBuffers::Move, notes);
    ASSERT_TRUE(subject);
    expectSame(subject->plan, subject->launch);
    for (Buffer &buffer : subject->launch.buffers)
      if (isFloat(buffer.type))
        fillWithFloats(buffer, random);
    expectSame(subject->plan, subject->launch);
  }
}

/// `TILECHECK_CASES` names another folder than the corpus.
TEST_F(FastPaths, KeepTheResultsOfRealKernels) {
  const char *folder = std::getenv("TILECHECK_CASES");
  std::set<std::filesystem::path> cases;
  for (const auto &entry : std::filesystem::recursive_directory_iterator(folder ? folder : CORPUS))
    if (entry.path().filename() == caseFileName)
      cases.insert(entry.path().parent_path());
  for (const std::filesystem::path &path : cases) {
    SCOPED_TRACE(path);
    Notes notes;
    Result<Case> source = openCase({.input = path}, notes);
    ASSERT_TRUE(source);
    if (Result<Subject> subject = prepare(std::move(*source), {}, CaseBuffers::Move, notes))
      expectSame(subject->plan, subject->launch);
  }
  EXPECT_GT(batched, cases.size() / 2);
}

class Batches : public testing::Test {
protected:
  /// The first mode in which `body` runs in batches, on a buffer `%x` of 2^20 ones.
  std::optional<BatchMode> modeOf(const std::string &body, uint32_t programs) {
    Result<Plan> plan = planKernel(
        {.text = concat("tt.func public @k(%x: !tt.ptr<i32>) {\n%id = tt.get_program_id x : i32\n",
                        "%zero = arith.constant 0 : i32\n%one = arith.constant 1 : i32\n", body,
                        "tt.return\n}\n"),
         .path = "kernel.ttir"});
    EXPECT_TRUE(plan) << plan.failure().summary();
    std::vector<int32_t> contents(1 << 20, 1);
    Launch launch{{programs, 1, 1},
                  {{"x", Scalar::I32, false, {1 << 20}, Bytes(std::as_bytes(std::span(contents)))}},
                  {{0}}};
    for (BatchMode mode : {BatchMode::StoreOnce, BatchMode::Revisit})
      if (runsInBatches(*plan, launch, settings, mode))
        return mode;
    return std::nullopt;
  }

  RunSettings settings{.maxSteps = ~uint64_t{0}, .cores = 2, .stepsForThreads = 0};
};

TEST_F(Batches, LetAProgramLoadWhatItHasStored) {
  EXPECT_EQ(modeOf(R"(%own = tt.addptr %x, %id : !tt.ptr<i32>, i32
    tt.store %own, %zero : !tt.ptr<i32>
    %left = tt.load %own : !tt.ptr<i32>
    %goesOn = arith.cmpi ne, %left, %zero : i32
    scf.while : () -> () { scf.condition(%goesOn) } do { scf.yield }
    )",
                   1000),
            BatchMode::Revisit);
}

TEST_F(Batches, GiveUpOnAProgramThatAStaleLoadKeepsLooping) {
  EXPECT_EQ(modeOf(R"(%isFirst = arith.cmpi eq, %id, %zero : i32
    scf.if %isFirst { tt.store %x, %zero : !tt.ptr<i32> } else {
      %left = tt.load %x : !tt.ptr<i32>
      %goesOn = arith.cmpi ne, %left, %zero : i32
      scf.while : () -> () { scf.condition(%goesOn) } do { scf.yield }
    }
    )",
                   2),
            std::nullopt);
}

TEST_F(Batches, LeaveOnlyAnAtomicSumThatOverflowsToTheSearchForNaNs) {
  settings.findsNonFinite = true;
  auto modeOfAdding = [&](const char *term) {
    return modeOf(concat("%term = arith.constant ", term, R"( : f32
      %total = tt.bitcast %x : !tt.ptr<i32> -> !tt.ptr<f32>
      %old = tt.atomic_rmw fadd, relaxed, gpu, %total, %term : (!tt.ptr<f32>, f32) -> f32
      )"),
                  4);
  };
  EXPECT_EQ(modeOfAdding("8.0e37"), BatchMode::StoreOnce);
  EXPECT_EQ(modeOfAdding("9.0e37"), std::nullopt);
}

TEST_F(Batches, GoOnWhenLaterProgramsUpdateFarMore) {
  settings.cores = 4;
  EXPECT_EQ(
      modeOf(R"(%lanes = tt.make_range {start = 0 : i32, end = 16384 : i32} : tensor<16384xi32>
    %base = tt.splat %x : !tt.ptr<i32> -> tensor<16384x!tt.ptr<i32>>
    %all = tt.addptr %base, %lanes : tensor<16384x!tt.ptr<i32>>, tensor<16384xi32>
    %first = arith.constant 5000 : i32
    %last = arith.constant 5200 : i32
    %isLate = arith.cmpi sge, %id, %first : i32
    %isEarly = arith.cmpi slt, %id, %last : i32
    %updates = arith.andi %isLate, %isEarly : i1
    scf.if %updates {
      %old = tt.atomic_rmw add, relaxed, gpu, %all, %lanes
          : (tensor<16384x!tt.ptr<i32>>, tensor<16384xi32>) -> tensor<16384xi32>
    }
    )",
             20000),
      BatchMode::StoreOnce);
}

/// The tests above would pass if no fast path ever applied.
TEST_F(FastPaths, AreTaken) {
  static std::set<Opcode> taken;
  std::set<Opcode> offered;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    Kernel kernel = (seed % 2 ? randomAccesses : randomArithmetic)(random);
    Result<Plan> plan = planKernel({.text = kernel.text, .path = "kernel.ttir"});
    ASSERT_TRUE(plan);
    Executable executable = makeExecutable(*plan);
    for (auto [instruction, path, plain] :
         llvm::zip_equal(plan->code, executable.fastPaths, executable.plainHandlers)) {
      if (!path || seed % 2 != accessesMemory(instruction.opcode))
        continue;
      offered.insert(instruction.opcode);
      executable.handlers[executable.labelOf(instruction)] = [](Frame &frame,
                                                                const Instruction &op) -> Status {
        const Executable &own = frame.machine.executable;
        if (!own.fastPaths[own.labelOf(op)](frame, op))
          return own.plainHandlers[own.labelOf(op)](frame, op);
        taken.insert(op.opcode);
        return {};
      };
    }
    RunSettings settings;
    Machine machine(executable, kernel.launch, settings);
    if (seed % 2 == 0)
      machine.keepShadow();
    EXPECT_TRUE(runBatches(machine, BatchMode::Revisit));
  }
  EXPECT_EQ(taken, offered);
}

} // namespace
} // namespace tilecheck::test
