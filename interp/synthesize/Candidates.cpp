#include "interp/synthesize/Candidates.h"

#include "interp/engine/Machine.h"

#include "llvm/ADT/STLExtras.h"

#include <ranges>

namespace tilecheck::inputs {
namespace {

/// Whole blocks before the last one, which is partly filled. Triton's pipelines have 2 to 4 stages
/// unless they are told otherwise.
constexpr int64_t loopBlocks = 5;
constexpr int64_t programBlocks = 2;
/// Indices stay below this, so that what they index stays small.
constexpr int64_t maxIndex = 64;
/// A descriptor's rows, and what Triton takes for aligned.
constexpr int64_t alignment = 16;

class Chooser {
public:
  Chooser(const Problem &problem, size_t position, int64_t ordinal)
      : problem(problem), uses(problem.uses[position]), parameter(problem.parameter(position)),
        position(position), ordinal(ordinal), random(problem.seedOf(position)),
        trips(problem.trips) {}

  Candidates run() {
    if (!problem.missing.test(position))
      return {Role::Given, {Number()}};
    Role role = problem.isBuffer(position) ? chooseBuffer() : chooseScalar();
    return {role, std::move(values)};
  }

private:
  //===--- Scalars ---------------------------------------------------------------------------===//

  Role chooseScalar() {
    if (isFloat(parameter.type)) {
      // It may be a probability, a scale or an epsilon.
      double fraction = double(2 * between(100, 300) + 1) / 1000;
      for (double value : {fraction, 0.011, 1.3, -0.7})
        values.emplace_back(Number(value));
      return Role::Float;
    }
    if (parameter.type == Scalar::I1) {
      values = {Number(problem.seed % 2 == 0), Number(problem.seed % 2 != 0)};
      return Role::Integer;
    }
    if (uses.required) {
      values = {Number(*uses.required)};
      return Role::Integer;
    }
    Role role = uses.limited.varies() ? addSizes() : isStride() ? addStrides() : addIntegers();
    for (int64_t modulus : uses.moduli)
      if (modulus > 1 && modulus <= uses.limited.width + maxIndex * alignment)
        add(llvm::alignTo(uses.limited.varies() ? usualSize() : 1, modulus));
    for (int64_t constant : uses.compared)
      for (int64_t near : {constant, constant + step(), constant - step()})
        add(near);
    // A size of 1 may well be the first that runs, but it shows the least.
    if (role == Role::Size)
      add(16);
    for (int64_t other : {1, 2, 16, 128, 1024, 0})
      add(other);
    return role;
  }

  bool isStride() const { return !uses.strideIn.empty() && !uses.isDivisor && !uses.startedLoop; }

  /// Some lanes of a block, but not all.
  int64_t partOf(int64_t block) {
    return block < 4 ? block / 2 : between(block / 2, block - block / 8 - 1) | 1;
  }

  /// The blocks that give all programs of the user's grid work, if each size on the axis has as
  /// many.
  int64_t blocksForGrid() const {
    auto tiles = [&](uint64_t blocks) {
      uint64_t product = 1;
      for (const Uses &other : problem.uses)
        if (other.limitedAxis == uses.limitedAxis && !other.limited.byTrip)
          product = llvm::SaturatingMultiply(product, blocks);
      return product;
    };
    uint64_t programs = problem.given.grid[*uses.limitedAxis];
    auto counts = std::views::iota(uint64_t{1}, std::max<uint64_t>(programs, 1) + 1);
    return static_cast<int64_t>(*std::ranges::partition_point(
        counts, [&](uint64_t blocks) { return tiles(blocks) < programs; }));
  }

  int64_t wholeBlocks() const {
    const Index &limited = uses.limited;
    if (!problem.isGridMissing && uses.limitedAxis && !limited.byTrip)
      return blocksForGrid() - (limited.width > 1);
    int64_t blocks = 0;
    bool isShort = trips == Trips::One || trips == Trips::Two;
    // A block of one has no part that could be filled.
    if (limited.byTrip && isShort)
      blocks = (trips == Trips::Two) + (limited.width == 1);
    else if (limited.byTrip)
      blocks = limited.byProgram && limited.width == 1 ? 2 * loopBlocks - 1 : loopBlocks;
    else if (limited.byProgram)
      blocks = programBlocks;
    // Sizes that count single rows differ, so that one cannot pass for another.
    return limited.width == 1 && !isShort ? std::max(blocks, loopBlocks) + ordinal % 3 : blocks;
  }

  int64_t usualSize() { return wholeBlocks() * uses.limited.width + partOf(uses.limited.width); }

  Role addSizes() {
    int64_t block = uses.limited.width;
    int64_t blocks = wholeBlocks();
    int64_t part = partOf(block);
    // Rounding down keeps the last block partly filled.
    part = part >= step() ? part / step() * step() : part;
    int64_t alignedPart = part >= alignment ? part / alignment * alignment : block;
    if (problem.emptiedBy == position)
      for (int64_t empty : {-2 * std::max(block, step()), int64_t{0}})
        add(empty);
    add(blocks * block + part);
    add(blocks * block + alignedPart);
    add((blocks + 1) * block);
    add(blocks * 2 / 3 * block + alignedPart);
    add(std::min<int64_t>(blocks, 1) * block + part);
    add(block);
    add(part);
    add((2 * blocks + 2) * block);
    addGivenSizes();
    return Role::Size;
  }

  /// The sizes of the buffers that the user gave.
  void addGivenSizes() {
    std::set<int64_t, std::greater<>> sizes;
    for (const Buffer &buffer : problem.given.buffers) {
      sizes.insert(buffer.shape.begin(), buffer.shape.end());
      for (size_t count = buffer.elementCount(); count > 1; count /= 4)
        sizes.insert(static_cast<int64_t>(count));
    }
    for (int64_t size : sizes)
      if (size >= step())
        add(size / step() * step());
  }

  Role addStrides() {
    values.emplace_back(FittedStride());
    addGivenSizes();
    return Role::Stride;
  }

  Role addIntegers() {
    bool isIndexing = uses.isOffset || uses.isDivisor || uses.isFactor || uses.isShiftAmount;
    if (uses.startedLoop)
      add(problem.emptiedBy == position ? 4 * loopBlocks * *uses.startedLoop : 1);
    else if (isIndexing || problem.flow.steering.test(position))
      add(between(2, 4) + (uses.isDivisor ? ordinal % 2 : 0));
    else if (problem.read.test(position))
      add(uses.isConvertedToFloat ? between(3, 9) : between(11, 99));
    else
      add(1);
    add(between(5, 13));
    addGivenSizes();
    return Role::Integer;
  }

  int64_t step() const {
    constexpr uint64_t maxDivisibility = uint64_t{1} << 30;
    return static_cast<int64_t>(std::clamp<uint64_t>(parameter.divisibility, 1, maxDivisibility));
  }

  /// Adds the nearest number that keeps the parameter's hint, if its type can hold that.
  void add(int64_t value) {
    value = llvm::divideCeilSigned(value, step()) * step();
    values.emplace_back(Number(signExtend(value, bitWidth(parameter.type)) == value ? value : 0));
  }

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random.below(std::max<int64_t>(high - low + 1, 1)));
  }

  //===--- Buffers ---------------------------------------------------------------------------===//

  Role chooseBuffer() {
    Scalar type = parameter.type;
    if (!isFloat(type) && uses.floatBits && !uses.isSignal &&
        (type == Scalar::I8 || byteWidth(type) == byteWidth(*uses.floatBits)))
      type = *uses.floatBits;
    if (uses.isSignal)
      values.emplace_back(Fill{"zeros", {}, type});
    if (isFloat(type))
      addFloats(type);
    else
      addIntegerData();
    return uses.isSignal ? Role::Signal : isFloat(type) ? Role::FloatData : Role::IntegerData;
  }

  void addFloats(Scalar type) {
    auto addRange = [&](double low, double high) {
      values.emplace_back(Fill{"uniform", {low, high}, type});
    };
    // What is only written starts far from likely results, so that a lost store shows.
    if (!uses.isRead)
      return addRange(100, 200);
    addRange(-2, 2);
    // For logarithms, roots and divisors; for acosh; and for long products and exponentials.
    addRange(0.1, 0.9);
    addRange(1.1, 3);
    addRange(-0.1, 0.1);
    addRange(0.9, 1.1);
  }

  /// The numbers from `low` to `high - 1` that the type holds.
  void addRange(int64_t low, int64_t high, std::string_view form = "randint") {
    int64_t most = llvm::maxIntN(bitWidth(parameter.type));
    high = std::min(high - 1, most - (parameter.type == Scalar::I64)) + 1;
    values.emplace_back(Fill{form, {std::clamp(low, -most - 1, high - 1), high}, parameter.type});
  }

  /// One more than the largest index that the kernel is seen to allow.
  int64_t indexLimit() const {
    auto asserted = uses.compared.upper_bound(1);
    return std::min(uses.indexed.value_or(asserted == uses.compared.end() ? alignment : *asserted),
                    uses.isOffset ? maxIndex : maxIndex * maxIndex);
  }

  void addIntegerData() {
    if (parameter.type == Scalar::I1) {
      values.emplace_back(Fill{"randint", {int64_t{0}, int64_t{2}}, Scalar::I1});
      for (int64_t truth : {1, 0})
        values.emplace_back(Fill{"full", {truth}, Scalar::I1});
      return;
    }
    if (!uses.isRead)
      return addRange(64, 128);
    addLikeliestIntegers();
    // The few lengths that a small grid reads may all have come out short.
    if (int64_t block = uses.limited.width; uses.limited.byTrip)
      addRange(loopBlocks * block, (loopBlocks + 1) * block + 1,
               uses.holdsBoundaries ? "offsets" : "randint");
    if (uses.isOffset && !uses.holdsBoundaries)
      addRange(0, indexLimit());
    values.emplace_back(Fill{"distinct", {}, parameter.type});
    addRange(1, 8);
    addRange(0, 2);
    addRange(1, 4, "offsets");
    addRange(1, 1000);
    for (int64_t only : {1, 0})
      values.emplace_back(Fill{"full", {only}, parameter.type});
  }

  void addLikeliestIntegers() {
    constexpr int64_t unitScale = 127;
    int64_t block = std::max<int64_t>(uses.limited.width, 1);
    int64_t longest = std::max<int64_t>(wholeBlocks() + 1, 1) * block;
    if (uses.isScale)
      addRange(unitScale - 4, unitScale + 1);
    else if (uses.holdsBoundaries)
      addRange(block / 2 + 1, longest + 2, "offsets");
    else if (uses.limited.varies() && !uses.isOffset)
      addRange(longest / 3 + 1, longest + 1);
    else if (uses.isStoreOffset && !uses.indexed)
      values.emplace_back(Fill{"distinct", {}, parameter.type});
    else if (uses.isOffset || uses.indexed)
      addRange(0, indexLimit());
    else if (uses.isShiftAmount || uses.startedLoop)
      addRange(uses.isDivisor || uses.startedLoop ? 1 : 0, 8);
    else if (uses.isDivisor)
      addRange(1, 50);
    else if (uses.isPacked && !problem.flow.steering.test(position))
      addRange(INT64_MIN, INT64_MAX);
    else if (!uses.compared.empty())
      addAroundConstants();
    else
      addRange(uses.isConvertedToFloat ? -20 : -1000, uses.isConvertedToFloat ? 21 : 1001);
  }

  /// Numbers for which the kernel's comparisons go both ways.
  void addAroundConstants() {
    int64_t low = *uses.compared.begin();
    int64_t high = *uses.compared.rbegin();
    if (!uses.isTestedForEquality)
      return addRange(low - (high - low) / 2 - 100, high + (high - low) / 2 + 101);
    // A lone negative constant marks what is to be ignored.
    addRange(std::max<int64_t>(low, low < -1 ? 0 : -1), std::max<int64_t>(high, 0) + 3);
  }

  const Problem &problem;
  const Uses &uses;
  const Parameter &parameter;
  size_t position;
  /// How many integer scalars come before it.
  int64_t ordinal;
  Random random;
  Trips trips;
  std::vector<Value> values;
};

} // namespace

std::vector<Candidates> findCandidates(const Problem &problem) {
  std::vector<Candidates> all;
  int64_t integers = 0;
  for (size_t position = 0; position < problem.uses.size(); ++position) {
    all.push_back(Chooser(problem, position, integers).run());
    integers += !problem.isBuffer(position) && !isFloat(problem.parameter(position).type);
  }
  return all;
}

std::vector<uint32_t> programCandidates(const Problem &problem) {
  constexpr int64_t many = 20;
  std::vector<uint32_t> counts;
  // A program that reads this from a counter is the last to arrive.
  for (const Uses &uses : problem.uses)
    for (int64_t constant : uses.compared)
      if (uses.isSignal && constant > 2 && constant < maxIndex * alignment)
        counts.push_back(constant + 1);
  counts.push_back(many);
  return counts;
}

} // namespace tilecheck::inputs
