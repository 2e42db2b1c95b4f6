// The emulator against what a Hopper GPU made of the same PTX. hardware/record.py recorded that.
#include "case/TensorFile.h"
#include "support/Text.h"
#include "tests/unit/emulator/Harness.h"

#include <gtest/gtest.h>

#include <map>
#include <sstream>

namespace tilecheck::emulator::ptx {
namespace {

/// The segments of `tanh.approx` are not known, so only the size of its error is Hopper's.
bool isClose(const std::string &body, size_t result, int64_t actual, int64_t recorded) {
  auto isOf = [&](const char *type) {
    return body.find(concat("tanh.approx.", type, " r", result)) != std::string::npos;
  };
  auto distance = [&](unsigned shift) {
    return std::abs((actual >> shift & 0xffff) - (recorded >> shift & 0xffff));
  };
  if (isOf("f16x2") || isOf("bf16x2"))
    return distance(0) <= 1 && distance(16) <= 1;
  return std::abs(actual - recorded) <= (isOf("f32") ? 256 : 0);
}

void compareProbes() {
  Result<std::vector<Buffer>> buffers = readSafetensors(TEST_FOLDER "/hardware/values.safetensors");
  ASSERT_TRUE(buffers) << buffers.failure().message;
  std::map<std::string, Buffer> values;
  for (Buffer &buffer : *buffers)
    values[buffer.name] = buffer;

  std::istringstream index(readTestFile("hardware/index.tsv"));
  size_t line = 0;
  Shape shape;
  for (std::string data, body;
       std::getline(index >> data >> shape.threads >> shape.blocks >> shape.cluster, body);) {
    const Buffer &recorded = values.at(concat(++line));
    std::string probe = concat("line ", line, ", on ", data, ":", body);
    const Bytes &bytes = values.at(data).bytes;
    Result<Outcome> outcome = runBody(body, shape, {bytes.begin(), bytes.end()});
    if (!outcome) {
      ADD_FAILURE() << probe << "\n" << outcome.failure().summary();
      continue;
    }
    std::ostringstream examples;
    size_t wrong = 0;
    for (size_t i = 0; i < outcome->words.size(); ++i)
      if (uint64_t wanted = recorded.bitsAt(4 * i, 4);
          !isClose(body, i % 8, outcome->words[i], wanted) && ++wrong <= 4)
        examples << std::dec << "\nr" << i % 8 << " of thread " << i / 8 << " is " << std::hex
                 << outcome->words[i] << ", not " << wanted;
    EXPECT_EQ(wrong, 0) << probe << examples.str();
  }
  EXPECT_GT(line, 150);
}

TEST(Hardware, GivesTheSameBits) { forEachVectors(compareProbes); }

} // namespace
} // namespace tilecheck::emulator::ptx
