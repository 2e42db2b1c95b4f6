// Calls lane functions on bit patterns, and reads what hardware/record.py recorded.
#pragma once

#include "interp/mathlib/LaneFunction.h"

#include <string>
#include <vector>

namespace tilecheck::test {

using Bits = std::vector<uint64_t>;
using Types = std::vector<Scalar>;

/// A lane function with its types. Values come in the order of `LaneFunction::bound`.
struct Subject {
  std::shared_ptr<const LaneFunction> function;
  Types operands;
  Types results;

  Scalar operandType(size_t value) const { return operands[value / function->pack()]; }
  Scalar resultType(size_t value) const { return results[value / function->pack()]; }

  /// One array of lanes for each operand, and for each result.
  std::vector<Bits> evaluateArrays(const std::vector<Bits> &arrays, size_t lanes) const;
  /// One application.
  Bits evaluate(const Bits &values) const;
  std::vector<Legal> bound(const std::vector<Legal> &values) const;
  std::vector<Legal> boundAt(const Bits &values) const;
};

/// These throw the failure's message, which ends the test.
Subject library(std::string_view name, const Types &operands, Scalar result);
Subject assembly(std::string_view text, std::string_view constraints, const Types &operands,
                 const Types &results, unsigned pack = 1);

bool allows(const Legal &legal, uint64_t bits, Scalar type);
std::string show(uint64_t bits, Scalar type);
std::string show(const Legal &legal);

struct Probe {
  std::string text;
  /// Empty unless it is inline assembly.
  std::string constraints;
  unsigned pack = 1;
  Types operandTypes;
  Types resultTypes;
  std::vector<const char *> operandBytes;
  std::vector<const char *> resultBytes;
  size_t lanes = 0;

  /// Whether it is `arith.truncf` or `tt.fp_to_fp`, which are not lane functions.
  bool isConversion() const;
  Subject subject() const;
  std::vector<Bits> operands() const;
  std::vector<Bits> results() const;
};

/// The recording in $TILECHECK_HARDWARE_RECORDING, or else the sample beside the tests.
const std::vector<Probe> &recordedProbes();

/// The `pack` lanes of each array from `first` on.
Bits gather(const std::vector<Bits> &arrays, size_t first, unsigned pack);

} // namespace tilecheck::test

#define EXPECT_RANGE(actual, ...) EXPECT_EQ(show(actual), show(Legal(__VA_ARGS__)))
