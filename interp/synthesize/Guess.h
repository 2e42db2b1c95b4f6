// What is to be synthesized for a kernel, and one guess at it.
#pragma once

#include "case/Number.h"
#include "interp/Interpreter.h"
#include "interp/synthesize/Uses.h"

namespace tilecheck::inputs {

/// A buffer's contents, as a distribution of `--arg`. More elements never change the earlier ones.
struct Fill {
  /// Such as `uniform`.
  std::string_view form;
  /// What follows the count of elements.
  std::vector<Number> bounds;
  Scalar type = Scalar::F32;

  bool operator==(const Fill &) const = default;
};

/// Stands for the distance that keeps the rows of a buffer apart, until trials have measured it.
struct FittedStride {
  bool operator==(const FittedStride &) const = default;
};

using Value = std::variant<Number, Fill, FittedStride>;

struct Guess {
  Grid grid{1, 1, 1};
  /// One for each parameter. Those of parameters that were given mean nothing.
  std::vector<Value> values;
  /// For each parameter, the bytes of its buffer that lie before its pointer.
  std::vector<int64_t> leads;
  /// If not 0, the programs along an axis that nothing ends, in place of the usual few.
  uint32_t openCount = 0;
  /// Whether the grid was ended for its cost, where more programs would have had work.
  bool stopsShort = false;
  /// Set if the grid ends where a buffer that was given does, and before the masks do.
  std::optional<Failure> overrun;
};

/// How long loops are. Seeds take turns, since short and empty loops have bugs of their own.
enum class Trips : uint8_t { Many, Two, EmptyRange, One, Count };

struct Problem {
  Problem(const Plan &plan, Launch given, const llvm::SmallBitVector &missing, bool isGridMissing,
          uint64_t seed, RunSettings settings);
  Problem(const Problem &) = delete;

  const Parameter &parameter(size_t position) const { return plan.signature.parameters[position]; }
  bool isBuffer(size_t position) const {
    return parameter(position).kind != Parameter::Kind::Value;
  }
  bool reads(Source source) const { return read.test(flow.bit(source)); }

  /// The seed of a parameter's values.
  uint64_t seedOf(size_t position) const;
  /// The text that gives `count` elements of `fill` to the parameter.
  std::string spell(size_t position, const Fill &fill, uint64_t count) const;

  const Plan &plan;
  std::vector<InstructionFacts> facts;
  DataFlow flow;
  std::vector<Uses> uses;
  /// With an empty buffer of its own for each pointer that is missing.
  Launch given;
  /// The parameters that are synthesized.
  Sources missing;
  /// What memory accesses, branches and assertions depend on.
  Sources read;
  bool isGridMissing;
  /// Whether programs may order their accesses through a lock or a flag.
  bool hasSignals;
  uint64_t seed;
  Trips trips;
  /// For `Trips::EmptyRange`: the parameter that puts a loop's start past its end, if one can.
  std::optional<size_t> emptiedBy;
  RunSettings settings;
};

} // namespace tilecheck::inputs
