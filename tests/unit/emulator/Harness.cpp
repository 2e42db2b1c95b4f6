#include "tests/unit/emulator/Harness.h"

#include "emulator/ptx/Loader.h"
#include "support/Text.h"
#include "support/Vectors.h"

#include <gtest/gtest.h>

#include <fstream>
#include <numeric>
#include <sstream>

namespace tilecheck::emulator::ptx {
namespace {

template <typename T>
std::vector<std::byte> bytesOf(const std::vector<T> &values) {
  std::span bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

} // namespace

std::string readTestFile(std::string_view name) {
  std::ostringstream text;
  text << std::ifstream(concat(TEST_FOLDER, "/", name)).rdbuf();
  return text.str();
}

Result<Outcome> runBody(std::string_view body, const Shape &shape, std::vector<std::byte> data,
                        std::string_view before) {
  std::string text = readTestFile("frame.ptx");
  text.replace(text.find("// BODY"), 7, body);
  text.replace(text.find("sm_90a"), 6, shape.target);
  text.insert(text.find(".visible .entry"), before);
  Result<SharedProgram> kernel = load(text, "frame.ptx", "");
  TILECHECK_TRY(kernel);

  size_t threads = size_t{shape.threads} * shape.blocks;
  if (data.empty()) {
    std::vector<uint32_t> words(16 * threads);
    std::iota(words.begin(), words.end(), 0);
    data = bytesOf(words);
  }
  GlobalMemory memory;
  std::array addresses{memory.allocate("in", data, GlobalMemory::Use::Read),
                       memory.allocate("out", std::vector<std::byte>(32 * threads)),
                       memory.allocate("scratch", std::vector<std::byte>(1024))};
  Configuration configuration{.grid = {shape.blocks / shape.cluster, 1, 1},
                              .cluster = {shape.cluster, 1, 1},
                              .threads = shape.threads,
                              .sharedBytes = shape.sharedBytes,
                              .maxInstructions = 1 << 22,
                              .interleavesBlocks = shape.interleavesBlocks,
                              .isSourceRace = shape.isSourceRace,
                              .cores = shape.cores,
                              .timeForThreads = {},
                              .takesShortcuts = shape.takesShortcuts,
                              .progress = shape.progress};
  for (uint64_t address : addresses)
    configuration.parameters.push_back(bytesOf(std::vector{address}));
  Result<Summary> summary = launch(**kernel, configuration, memory);
  TILECHECK_TRY(summary);
  Outcome outcome{*summary, std::vector<uint32_t>(8 * threads)};
  std::memcpy(outcome.words.data(), memory.from(addresses[1]).data(), 32 * threads);
  std::span scratch = memory.from(addresses[2]);
  outcome.scratch.assign(scratch.begin(), scratch.end());
  return outcome;
}

void forEachVectors(const std::function<void()> &check) {
  const Vectors best = hostVectors;
  for (Vectors each : {Vectors::Portable, Vectors::Avx2, Vectors::Avx512})
    if (each <= best) {
      hostVectors = each;
      check();
    }
  hostVectors = best;
}

std::string textOf(Fault fault) { return BugSignature(fault).text(); }

std::string faultOf(const std::string &body, const Shape &shape) {
  Result<Outcome> outcome = runBody(body, shape);
  if (outcome)
    return "none";
  const Failure &failure = outcome.failure();
  return failure.kind == Failure::Kind::Crash ? failure.signature.text() : failure.message;
}

void expectNeeded(std::string body, std::string_view guard, std::string_view fault,
                  const Shape &shape) {
  EXPECT_EQ(faultOf(body, shape), "none") << body;
  size_t at = body.find(guard);
  ASSERT_NE(at, std::string::npos) << guard;
  EXPECT_EQ(faultOf(body.erase(at, guard.size()), shape), fault) << body;
}

} // namespace tilecheck::emulator::ptx
