// Blackwell's arithmetic, against what the `mmasim` package gives.
#include "emulator/ptx/TensorCore.h"
#include "case/TensorFile.h"
#include "emulator/ptx/lanes/Form.h"

#include <gtest/gtest.h>

#include <sstream>

namespace tilecheck::emulator::ptx {
namespace {

Matrix matrixOf(const Buffer &buffer, const std::string &typeName, unsigned rows,
                unsigned columns) {
  Matrix matrix(findType(typeName).value().element, rows, columns);
  size_t size = buffer.bytes.size() / matrix.bits.size();
  for (size_t index = 0; index < matrix.bits.size(); ++index)
    matrix.bits[index] = buffer.bitsAt(index * size, size);
  return matrix;
}

TEST(TensorCore, GivesTheBitsOfMmasimForBlackwell) {
  Result<std::vector<Buffer>> buffers = readSafetensors(TEST_FOLDER "/mmasim/values.safetensors");
  ASSERT_TRUE(buffers) << buffers.failure().message;
  std::map<std::string, const Buffer *> values;
  for (const Buffer &buffer : *buffers)
    values[buffer.name] = &buffer;
  size_t products = 0;
  for (const auto &[name, expected] : values) {
    if (!name.ends_with(" d"))
      continue;
    auto operand = [&, stem = name.substr(0, name.size() - 1)](const char *role) {
      return values.at(stem + role);
    };
    std::string left, right, sum, format;
    Scales scales;
    std::istringstream(name) >> left >> right >> sum >> format >> scales.count;
    if (scales.count != 0) {
      scales.format = format == "ue4m3" ? Scales::Format::Ue4m3 : Scales::Format::Ue8m0;
      scales.left = reinterpret_cast<const uint32_t *>(operand("left")->bytes.data());
      scales.right = reinterpret_cast<const uint32_t *>(operand("right")->bytes.data());
    }
    unsigned depth = scales.count > 1 ? 64 : 256 / std::max(8U, findType(left).value().width());
    Matrix sums = matrixOf(*operand("c"), sum, 16, 8);
    multiplyAndAdd(matrixOf(*operand("a"), left, 16, depth),
                   matrixOf(*operand("b"), right, depth, 8), sums, {.isCoarseForFp8 = false},
                   scales);
    EXPECT_EQ(sums.bits, matrixOf(*expected, sum, 16, 8).bits) << name;
    ++products;
  }
  EXPECT_EQ(products, 48);
}

} // namespace
} // namespace tilecheck::emulator::ptx
