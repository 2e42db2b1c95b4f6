#include "oracle/reference/SharpInputs.h"

#include "case/LargePages.h"
#include "interp/plan/Analysis.h"
#include "interp/plan/Opcode.h"
#include "support/SplitMix.h"
#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <set>

namespace tilecheck {
namespace {

using Filling = SharpInputs::Filling;
using enum Filling::Values;

/// Gives `bytes` the numbers `valueAt(0)`, `valueAt(1)` and so on, rounded to `type`.
void writeFloats(Bytes &bytes, Scalar type, auto valueAt) {
  size_t size = byteWidth(type), count = bytes.size() / size;
  std::array<float, 1024> chunk{};
  for (size_t at = 0; type == Scalar::F64 && at < count; ++at) {
    double value = valueAt(at);
    std::memcpy(&bytes[at * size], &value, size);
  }
  for (size_t first = 0; type != Scalar::F64 && first < count; first += chunk.size()) {
    size_t length = std::min(chunk.size(), count - first);
    forLanes<Vectors::Avx512>(length, [=, to = chunk.data()](size_t lane) {
      to[lane] = static_cast<float>(valueAt(first + lane));
    });
    roundFloats(chunk.data(), length, type);
    narrowFloats(chunk.data(), &bytes[first * size], length, type);
  }
}

void writeFloat(Bytes &bytes, Scalar type, size_t at, double value) {
  uint64_t bits = encodeFloat(roundTo(value, type), type);
  std::memcpy(&bytes[at * byteWidth(type)], &bits, byteWidth(type));
}

/// The same for one place in every `thinning`, which `key` chooses. A place has `width` elements.
void writeSomeFloats(Bytes &bytes, Scalar type, uint64_t key, uint64_t thinning, size_t width,
                     auto valueAt) {
  if (thinning == 1)
    return writeFloats(bytes, type, valueAt);
  std::memset(bytes.data(), 0, bytes.size());
  size_t count = bytes.size() / byteWidth(type);
  for (uint64_t group = 0; group * thinning * width < count; ++group) {
    size_t first = (group * thinning + drawAt(key, group) % thinning) * width;
    for (size_t at = first; at < std::min(count, first + width); ++at)
      writeFloat(bytes, type, at,
                 type == Scalar::F64 ? valueAt(at) : static_cast<float>(valueAt(at)));
  }
}

/// From 0 up to 1.
double fractionOf(uint64_t draw) {
  return static_cast<double>(static_cast<int64_t>(draw >> 11)) * 0x1p-53;
}

/// Nearly `value`, but bf16, f16 and tf32 all round it toward zero, and by nearly half an ulp. The
/// errors of such a rounding then add up in a sum, and do not average out.
double lopsided(double value) {
  constexpr unsigned shift = 52 - 13;
  auto bits = std::bit_cast<uint64_t>(value);
  return std::bit_cast<double>((bits & ~(0b111'111ULL << shift)) | 0b011'011ULL << shift);
}

/// Zeros stay positive.
double signedFor(bool isNegated, double value) { return isNegated ? 0 - value : value; }

/// Such a sum is exact for only a few hundred or thousand small integers.
bool addsInNarrowType(const Plan &plan) {
  return llvm::any_of(plan.code, [&](const Instruction &each) {
    if (!llvm::is_contained({Opcode::AddF, Opcode::Dot, Opcode::AtomicRMW}, each.opcode))
      return false;
    Scalar type = plan.registers[each.operands.back()].element;
    if (each.opcode == Opcode::AtomicRMW)
      type = accessType(plan, each);
    return isFloat(type) && byteWidth(type) < 4;
  });
}

} // namespace

bool comparesFloats(const Plan &plan) {
  using enum Opcode;
  return llvm::any_of(plan.code, [&](const Instruction &each) {
    return llvm::is_contained({CmpF, MinNumF, MaxNumF, MinimumF, MaximumF, ClampF}, each.opcode) ||
           // A float's atomic minimum or maximum is one of integers.
           (each.opcode == Bitcast && isFloat(plan.registers[each.operands[0]].element));
  });
}

SharpInputs::SharpInputs(const Subject &subject, const LegalResults &legal) : subject(subject) {
  for (const LegalBuffer &buffer : legal.buffers)
    storedCount += buffer.stored.size();
  findBuffers();
  findPeriods();
  listRecipes();
}

void SharpInputs::findBuffers() {
  const Plan &plan = subject.plan;
  llvm::SmallBitVector read(plan.parameters.size()), written = read;
  std::vector<InstructionFacts> facts = analyze(plan);
  for (auto [instruction, fact] : llvm::zip_equal(plan.code, facts)) {
    Opcode opcode = instruction.opcode;
    if (fact.isDead || !accessesMemory(opcode))
      continue;
    if (opcode != Opcode::Store && opcode != Opcode::Spill)
      read |= fact.roots;
    if (writesMemory(opcode))
      written |= fact.roots;
  }

  for (auto [index, buffer] : llvm::enumerate(subject.launch.buffers)) {
    // The kernel's view of a buffer counts, since bf16 and fp8 may come as integers.
    std::set<Scalar> types;
    bool isRead = false, isWritten = false;
    for (auto [position, argument] : llvm::enumerate(subject.launch.arguments)) {
      if (argument.buffer != index || !(read[position] || written[position]))
        continue;
      types.insert(plan.signature.parameters[position].type);
      isRead |= read[position];
      isWritten |= written[position];
    }
    if (types.size() != 1 || !isFloat(*types.begin()))
      continue;
    Scalar type = *types.begin();
    size_t size = byteWidth(type);
    FloatBuffer found{index, type, buffer.bytes.size() / size, isRead};
    found.isAccumulator = isRead && isWritten && llvm::all_of(buffer.bytes, [](std::byte each) {
                            return each == std::byte{};
                          });
    constexpr size_t samples = 1021;
    double largest = 0;
    bool hasPositives = false;
    for (size_t at = 0; at < found.count; at += found.count / samples + 1) {
      double value = decodeFloat(buffer.bitsAt(at * size, size), type);
      found.hasNegatives |= value < 0;
      hasPositives |= value > 0;
      largest = std::max(largest, std::abs(value));
    }
    found.isNegated = found.hasNegatives && !hasPositives;
    found.hasNegatives = (found.hasNegatives && hasPositives) || largest == 0;
    found.exceedsOne = largest > 1 || largest == 0;
    if (found.count)
      floats.push_back(found);
  }
  std::ranges::stable_sort(floats, std::greater(), &FloatBuffer::count);
}

void SharpInputs::findPeriods() {
  const Plan &plan = subject.plan;
  std::set<uint64_t> numbers;
  for (auto [parameter, argument] : llvm::zip(plan.signature.parameters, subject.launch.arguments))
    if (parameter.kind == Parameter::Kind::Value && !isFloat(parameter.type))
      numbers.insert(argument.bits);
  for (const Instruction &instruction : plan.code) {
    if (instruction.opcode != Opcode::Constant && instruction.opcode != Opcode::Iota)
      continue;
    const TileType &type = plan.registers[instruction.results[0]];
    if (instruction.opcode == Opcode::Iota)
      numbers.insert(laneCount(type.shape));
    else if (!isFloat(type.element))
      numbers.insert(instruction.get<ConstantBits>().lanes.front());
  }
  constexpr uint64_t shortest = 8;
  periods.assign(numbers.lower_bound(shortest), numbers.end());
}

void SharpInputs::listRecipes() {
  std::vector<size_t> inputs;
  for (const FloatBuffer &buffer : floats)
    if (buffer.isRead && !buffer.isAccumulator)
      inputs.push_back(buffer.index);
  if (inputs.empty()) {
    if (!floats.empty())
      all.push_back({"small positive integers", {PositiveIntegers}});
    return;
  }
  all.push_back({"small integers", {Integers}});
  all.push_back({"equal values", {Ones}});
  constexpr size_t mostFocused = 3;
  for (size_t index : llvm::ArrayRef(inputs).take_front(mostFocused))
    all.push_back({inputs.size() == 1 ? "a few values among zeros"
                                      : concat("a few values among zeros in ",
                                               printable(subject.launch.buffers[index].name),
                                               " and ones elsewhere"),
                   {Fractions, Filling::few, all.size() % 2 == 0},
                   index});
  all.push_back({"a few large values among zeros", {Fractions, Filling::few, false, 2}});
  all.push_back({"large values", {.values = Fractions, .exponent = 5}});
  all.push_back({"tiny values", {.values = Fractions, .rises = false, .exponent = -8}});
  all.push_back({"small positive integers", {PositiveIntegers}});
  all.push_back({"integers that cancel", {Pairs, 32}});
  if (comparesFloats(subject.plan))
    all.push_back({"very negative values", {.values = Negatives, .exponent = 12}});
  if (llvm::any_of(floats, [&](const FloatBuffer &each) {
        return each.index == inputs.front() && !each.hasNegatives;
      }))
    all.push_back({"small integers of either sign", {SignedIntegers}});

  bool isSpare = !addsInNarrowType(subject.plan);
  all.push_back({"two values among zeros", {Fractions, Filling::two}, inputs.front(), isSpare});
  for (unsigned thinning : {1, 16, 256})
    all.push_back({thinning == 1 ? "ones of either sign"
                                 : concat("a one of either sign in every ", thinning, " elements"),
                   {Signs, thinning},
                   std::nullopt,
                   isSpare});
}

void SharpInputs::addExtremes(Filling::Values values, const std::string &name) {
  auto inputs = llvm::filter_to_vector(
      floats, [](const FloatBuffer &each) { return each.isRead && !each.isAccumulator; });
  if (!inputs.empty())
    all.push_back({name, {values}});
  // The product of two such values is out of range, however it is computed.
  for (const FloatBuffer &input : llvm::ArrayRef(inputs).take_front(inputs.size() > 1 ? 2 : 0))
    all.push_back({concat(name, " in ", printable(subject.launch.buffers[input.index].name),
                          " and ones elsewhere"),
                   {values},
                   input.index});
}

double SharpInputs::FloatBuffer::limitOf(const Filling &filling) const {
  if (filling.values == Subnormal || filling.values == Huge)
    return filling.values == Huge ? formatOf(type).max / 2 : 2 * smallestNormal(type);
  if (filling.values < Fractions)
    return filling.values == PositiveIntegers || (exceedsOne && filling.values != Signs) ? 3 : 1;
  // What is tiny or large for an 8-bit format would be zero, or out of its range.
  const FloatFormat &format = formatOf(type);
  return std::ldexp(exceedsOne ? 2 : 0.75, std::clamp(filling.exponent, format.minExponent * 2 / 3,
                                                      std::ilogb(format.max) - 3));
}

/// Edges are the elements on both sides of the ends of some rows and blocks. Their values lie
/// beyond all others, and those of the buffer's first and last element farthest.
void SharpInputs::markEdges(Bytes &bytes, const FloatBuffer &buffer, const Filling &filling,
                            uint64_t key) const {
  double limit = buffer.limitOf(filling);
  auto mark = [&](size_t at, bool isEnd, unsigned rank) {
    bool isWhole = filling.values < Fractions;
    double step = isWhole ? rank : (rank + fractionOf(drawAt(key, at)) / 2) / 8;
    double value = isWhole ? limit + step : limit * (1 + step);
    if (isEnd != filling.rises && buffer.hasNegatives && filling.values != PositiveIntegers &&
        filling.thinning != Filling::two)
      value = -value;
    else if (isEnd != filling.rises && filling.thinning == 1)
      value = isWhole ? 0 : limit * (0.5 - step) / 4;
    writeFloat(bytes, buffer.type, at,
               signedFor(buffer.isNegated, isWhole ? value : lopsided(value)));
  };
  constexpr size_t mostPeriods = 8;
  size_t count = buffer.count;
  auto fitting = llvm::ArrayRef(periods).take_while([&](uint64_t each) { return each <= count; });
  for (uint64_t period : fitting.take_back(filling.thinning == Filling::two ? 0 : mostPeriods)) {
    uint64_t rows = count / period;
    for (uint64_t end : {period, (1 + drawAt(key, period) % rows) * period, rows * period}) {
      mark(end - 1, true, 1);
      mark(end % count, false, 1);
    }
  }
  mark(0, false, 2);
  mark(count - 1, true, 2);
}

Bytes SharpInputs::fill(const FloatBuffer &buffer, const Filling &filling, size_t recipe) const {
  Bytes bytes = uninitializedBytes(subject.launch.buffers[buffer.index].bytes.size());
  // A buffer of bytes may end in a part of an element.
  std::fill(bytes.begin() + buffer.count * byteWidth(buffer.type), bytes.end(), std::byte{});
  // Buffers have their values at the same places, so that products of them are not all zero.
  uint64_t places = scramble(recipe + 1), key = drawAt(places, ~buffer.index);
  if (!buffer.isRead) {
    // A lost store shows only if something else was there.
    writeFloats(bytes, buffer.type,
                [=](size_t at) { return 100 + 100 * fractionOf(drawAt(key, at)); });
    return bytes;
  }

  constexpr uint64_t leastThinning = 64;
  uint64_t thinning = filling.thinning != Filling::few
                          ? filling.thinning
                          : std::max(leastThinning, buffer.count / (3 * storedCount + 1));
  double limit = buffer.limitOf(filling);
  bool isSigned = buffer.hasNegatives || filling.values == SignedIntegers;
  bool isNegated = buffer.isNegated && filling.values != Negatives;
  size_t shift = filling.values == Pairs;
  // `valueOf` takes the element, its draw, and the sign and the fraction that are made of that.
  auto write = [&](auto valueOf) {
    writeSomeFloats(bytes, buffer.type, places, thinning, 1 << shift, [=](size_t at) {
      uint64_t draw = drawAt(key, at >> shift);
      double sign = 1 - 2 * static_cast<int32_t>(draw & isSigned);
      return signedFor(isNegated, valueOf(at, draw, sign, fractionOf(draw)));
    });
  };
  auto whole = [=](double fraction) { return std::floor(1 + limit * fraction); };
  auto fine = [=](double fraction) { return lopsided(limit * (0.125 + 0.875 * fraction)); };
  switch (filling.values) {
  case Ones: write([](auto...) { return 1.0; }); break;
  case Signs: write([](size_t, uint64_t, double sign, double) { return sign; }); break;
  case Integers:
  case SignedIntegers:
    write([=](size_t, uint64_t draw, double sign, double fraction) {
      return (limit == 1) & ((draw & 6) == 0) ? 0 : sign * whole(fraction);
    });
    break;
  case PositiveIntegers:
    write([=](size_t, uint64_t, double, double fraction) { return whole(fraction); });
    break;
  case Pairs:
    write([=](size_t at, uint64_t, double, double x) { return (at % 2 ? -1 : 1) * whole(x); });
    break;
  case Negatives: write([=](size_t, uint64_t, double, double x) { return -fine(x); }); break;
  case Fractions:
  case Subnormal:
  case Huge: write([=](size_t, uint64_t, double sign, double x) { return sign * fine(x); }); break;
  }
  if (!llvm::is_contained({Ones, Pairs, Negatives}, filling.values) &&
      !(filling.values == Signs && thinning == 1))
    markEdges(bytes, buffer, filling, key);
  return bytes;
}

Subject SharpInputs::subjectFor(size_t recipe) const {
  const auto &[name, filling, focus, isLastResort] = all[recipe];
  Subject result{subject.source.withoutBuffers(), subject.plan, subject.launch.share()};
  // An accumulator may be a workspace that has to start as it did, so only one launch risks it.
  for (const FloatBuffer &buffer : floats)
    if (!buffer.isAccumulator || filling.values == PositiveIntegers)
      result.launch.buffers[buffer.index].bytes =
          fill(buffer, focus.value_or(buffer.index) == buffer.index ? filling : Filling(), recipe);
  result.source.buffers = share(result.launch.buffers);
  result.source.folder.clear();
  result.source.recorded.reset();
  result.isFurther = true;
  return result;
}

} // namespace tilecheck
