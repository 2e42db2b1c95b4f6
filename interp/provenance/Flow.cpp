#include "interp/provenance/Flow.h"

#include "interp/explain/LaneFlow.h"
#include "interp/mathlib/LaneFunction.h"

#include "interp/ops/Targets.h"
#include "interp/plan/Opcode.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecheck::provenance {
namespace {

using Role = Source::Role;

/// How many lanes one search behind a mask, an address or the terms of a reduction may visit.
constexpr size_t maxVisits = 1 << 18;

std::string_view signOf(const Instruction &comparison) {
  constexpr std::array signs{"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
  if (comparison.opcode == Opcode::CmpI)
    return signs[static_cast<size_t>(comparison.get<IntPredicate>())];
  constexpr std::array outcomes{
      "is unordered with", ">", "==", ">=", "<", "!=", "<=", "is ordered with"};
  auto [less, equal, greater, unordered] = comparison.get<FloatPredicate>();
  return outcomes[less * 4 + equal * 2 + greater];
}

} // namespace

std::pair<size_t, Pick> pickTerm(std::span<const double> terms, double result) {
  auto first = [&](auto fits) { return size_t(llvm::find_if(terms, fits) - terms.begin()); };
  size_t equal = first(
      [&](double term) { return term == result || (std::isnan(term) && std::isnan(result)); });
  if (equal < terms.size())
    return {equal, std::isfinite(result) ? Pick::Equal : Pick::NonFinite};
  if (size_t index = first([](double term) { return !std::isfinite(term); });
      index < terms.size() && !std::isfinite(result))
    return {index, Pick::NonFinite};
  auto size = [](double term) { return std::isnan(term) ? -1 : std::abs(term); };
  return {std::ranges::max_element(terms, {}, size) - terms.begin(), Pick::Largest};
}

/// Finds the sources of one lane.
class Flow::Inquiry {
public:
  Inquiry(const Flow &flow, Lane lane, Remarks *remarks)
      : flow(flow), tape(flow.tape), lane(lane), instruction(*tape.instructionOf(lane.step)),
        label(*tape.steps[lane.step].label), remarks(remarks) {}

  Sources run() {
    if (std::optional<Source> original = flow.copiedFrom(lane)) {
      sources.push_back(*original);
      if (instruction.opcode == Opcode::Gather)
        add(1, lane.index);
    } else if (lane.result == instruction.results.size()) {
      add(valueIndexOf(instruction), lane.index);
      access();
    } else if (accessesMemory(instruction.opcode)) {
      read();
    } else if (instruction.opcode == Opcode::Select) {
      select();
    } else if (isElementwise(instruction.opcode) || instruction.opcode == Opcode::Map) {
      elementwise();
    } else if (instruction.opcode == Opcode::Reduce || instruction.opcode == Opcode::Scan) {
      combine();
    } else if (instruction.opcode == Opcode::Dot) {
      dot();
    } else if (!instruction.operands.empty()) {
      if (instruction.opcode == Opcode::DotScaled)
        add(2, lane.index);
      note([&] { return Ended{.op = flow.lines.siteOf(label).op}; });
    }
    return std::move(sources);
  }

private:
  void add(size_t operand, size_t index, Role role = Role::Value) {
    sources.push_back(flow.operand(lane, operand, index, role));
  }
  void note(const auto &make) {
    if (remarks)
      remarks->notes.push_back(make());
  }
  Lane at(size_t operand, size_t index) const { return tape.operand(lane.step, operand, index); }
  const Shape &shapeOf(size_t operand) const {
    return tape.plan.registers[instruction.operands[operand]].shape;
  }

  void elementwise() {
    size_t pack = instruction.opcode == Opcode::Map     ? instruction.get<Body>().pack
                  : instruction.opcode == Opcode::Apply ? instruction.get<Callee>().function->pack()
                                                        : 1;
    size_t first = lane.index / pack * pack;
    size_t end = std::min(first + pack, laneCount(tape.typeOf(lane).shape));
    for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
      for (size_t index = first; index < end; ++index)
        add(operand, index);
  }

  void select() {
    bool isTrue = tape.bitsOf(at(0, lane.index));
    add(isTrue ? 1 : 2, lane.index);
    // The comparisons of `tl.sort` would bring in every other lane.
    if (flow.lines.isInLibrary(label))
      return;
    add(0, lane.index, Role::Condition);
    if (flow.lines.siteOf(label).op == "arith.select")
      note([&] {
        return Selected{isTrue, flow.valueOf(lane), flow.valueOf(at(isTrue ? 2 : 1, lane.index)),
                        flow.reasonsFor(at(0, lane.index))};
      });
  }

  /// Arithmetic on offsets is left out, but not the loads that an address depends on.
  void access() {
    if (std::optional<size_t> mask = maskIndexOf(instruction); mask && remarks)
      if (Comparisons reasons = flow.reasonsFor(at(*mask, lane.index));
          !reasons.empty() && reasons.front().holds && !flow.lines.siteOf(label).hasCoordinates)
        remarks->notes.emplace_back(Unmasked{std::move(reasons)});
    if (!remarks)
      return;
    std::set<Lane> seen;
    std::set<uint32_t> kinds;
    for (std::vector pending{at(0, lane.index)}; !pending.empty() && seen.size() < maxVisits;) {
      Lane part = pending.back();
      pending.pop_back();
      const Instruction *maker = tape.instructionOf(part.step);
      if (!maker || !seen.insert(part).second)
        continue;
      if (!accessesMemory(maker->opcode))
        for (const Source &source : flow.sourcesOf(part, nullptr))
          pending.push_back(source.lane);
      else if (kinds.insert(flow.lines.kindOf(*tape.steps[part.step].label)).second)
        sources.push_back({part, std::nullopt, Role::Address});
    }
  }

  void read() {
    Value value = flow.valueOf(lane);
    std::optional<size_t> mask = maskIndexOf(instruction);
    if (mask && !tape.bitsOf(at(*mask, lane.index))) {
      bool hasOther = instruction.opcode == Opcode::Load && instruction.operands.size() > 2;
      bool isPadding = hasOther && flow.lines.siteOf(label).hasCoordinates;
      if (hasOther && !isPadding)
        add(2, lane.index);
      add(*mask, lane.index, Role::Condition);
      using enum Filled::Kind;
      return note([&] {
        return Filled{isPadding  ? Padding
                      : hasOther ? Other
                                 : Undefined,
                      value, flow.reasonsFor(at(*mask, lane.index))};
      });
    }
    auto address = static_cast<int64_t>(tape.bitsOf(at(0, lane.index)));
    Place place = Memory::placeOf(address);
    // A waiver lets a load out of bounds go on.
    if (Memory::windowOf(address) != place.buffer || place.buffer >= flow.launch.buffers.size() ||
        place.offset >= flow.launch.buffers[place.buffer].bytes.size() ||
        place.offset + byteWidth(value.type) > flow.launch.buffers[place.buffer].bytes.size())
      return note([] { return Ended{Ended::Kind::Stray}; });
    value.isUnsigned = flow.launch.buffers[place.buffer].isUnsigned;
    Contents contents = flow.contentsOf(place, value, lane, sources, remarks);
    note([&] {
      return Loaded{
          elementAt(place, value.type, flow.facts[label].roots, tape.plan.signature, flow.launch),
          value, contents};
    });
    access();
  }

  Terms summarize(std::span<const double> numbers, Pick pick) const {
    auto nonFinite = llvm::count_if(numbers, [](double term) { return !std::isfinite(term); });
    return {instruction.opcode == Opcode::Dot, numbers.size(), static_cast<uint64_t>(nonFinite),
            pick};
  }

  /// Whether it depends on masked-off lanes of loads and on no other, short of a reduction.
  bool isFiller(Lane term, size_t &visits) const {
    bool isMasked = false;
    std::set<Lane> seen;
    for (std::vector pending{term}; !pending.empty();) {
      Lane part = pending.back();
      pending.pop_back();
      const Instruction *maker = tape.instructionOf(part.step);
      if (!maker || tape.typeOf(part).shape.empty() || maker->opcode == Opcode::Reduce ||
          !seen.insert(part).second)
        continue;
      if (++visits > maxVisits || maker->opcode == Opcode::Scan)
        return false;
      if (!accessesMemory(maker->opcode)) {
        for (const Source &source : flow.sourcesOf(part, nullptr))
          if (source.role == Role::Value)
            pending.push_back(source.lane);
        continue;
      }
      std::optional<size_t> mask = maskIndexOf(*maker);
      if (!mask || tape.bitsOf(tape.operand(part.step, *mask, part.index)))
        return false;
      isMasked = true;
    }
    return isMasked;
  }

  void combine() {
    const Body &body = instruction.get<Body>();
    const Shape &shape = shapeOf(0);
    size_t length = shape[body.axis];
    size_t inner = laneCount(Shape(shape.begin() + body.axis + 1, shape.end()));
    size_t begin = 0, end = length, outer = lane.index / inner;
    if (instruction.opcode == Opcode::Scan) {
      (body.isReverse ? begin : end) = outer % length + !body.isReverse;
      outer /= length;
    }
    auto indexOf = [&](size_t term) {
      return (outer * length + begin + term) * inner + lane.index % inner;
    };
    std::vector<double> numbers(end - begin);
    for (auto [term, number] : llvm::enumerate(numbers))
      number = flow.valueOf(at(lane.result, indexOf(term))).number();
    auto [picked, pick] = pickTerm(numbers, flow.valueOf(lane).number());
    for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
      add(operand, indexOf(picked));
    note([&] {
      Terms terms = summarize(numbers, pick);
      terms.followed = {
          {coordinatesOf(indexOf(picked), shape), flow.valueOf(at(lane.result, indexOf(picked)))}};
      size_t visits = 0;
      for (size_t term = numbers.size(); term-- > 0;)
        if (Lane part = at(lane.result, indexOf(term)); isFiller(part, visits)) {
          ++terms.masked;
          terms.firstMasked = flow.valueOf(part);
        }
      terms.masked = visits > maxVisits ? 0 : terms.masked;
      return terms;
    });
  }

  void dot() {
    const Shape &shape = tape.typeOf(lane).shape;
    size_t depth = shapeOf(0).back(), columns = shape.back(), row = lane.index / columns;
    size_t batch = row / shape[shape.size() - 2];
    auto factor = [&](size_t operand, size_t k) {
      return operand == 0 ? row * depth + k : (batch * depth + k) * columns + lane.index % columns;
    };
    std::vector<double> numbers(depth);
    for (auto [k, number] : llvm::enumerate(numbers))
      number =
          flow.valueOf(at(0, factor(0, k))).number() * flow.valueOf(at(1, factor(1, k))).number();
    double result = flow.valueOf(lane).number();
    auto [picked, pick] =
        pickTerm(numbers, std::isfinite(result) ? std::numeric_limits<double>::max() : result);
    add(0, factor(0, picked));
    add(1, factor(1, picked));
    add(2, lane.index);
    note([&] {
      Terms terms = summarize(numbers, pick);
      for (size_t operand : {0, 1})
        terms.followed.emplace_back(coordinatesOf(factor(operand, picked), shapeOf(operand)),
                                    flow.valueOf(at(operand, factor(operand, picked))));
      return terms;
    });
  }

  const Flow &flow;
  const Tape &tape;
  Lane lane;
  const Instruction &instruction;
  Label label;
  Remarks *remarks;
  Sources sources;
};

Sources Flow::sourcesOf(Lane lane, Remarks *remarks) const {
  return Inquiry(*this, lane, remarks).run();
}

Source Flow::operand(Lane user, size_t operand, size_t index, Role role) const {
  return {tape.operand(user.step, operand, index), tape.instructionOf(user.step)->operands[operand],
          role};
}

NamedValue Flow::named(Lane user, const Source &source) const {
  NamedValue result{.value = valueOf(source.lane)};
  Lane lane = source.lane;
  if (source.operand)
    result.name = lines.nameBefore(*tape.steps[user.step].label, *source.operand);
  if (std::optional<Label> maker = tape.steps[lane.step].label; maker && result.name.empty())
    result.name = lines.nameAfter(*maker, tape.registerOf(lane));
  if (!result.name.empty())
    return result;
  if (std::optional<Source> original = copiedFrom(lane))
    return named(lane, *original);
  for (auto [parameter, where] : llvm::zip(tape.plan.signature.parameters, tape.plan.parameters))
    if (where.value == tape.registerOf(lane))
      result.name = parameter.name;
  return result;
}

Comparisons Flow::reasonsFor(Lane condition) const {
  constexpr size_t most = 4;
  Comparisons reasons;
  std::set<Lane> seen;
  for (std::vector pending{condition}; !pending.empty() && reasons.size() < most;) {
    Lane lane = pending.back();
    pending.pop_back();
    const Instruction *maker = tape.instructionOf(lane.step);
    if (!maker || !seen.insert(lane).second)
      continue;
    uint64_t bits = tape.bitsOf(lane);
    if (std::optional<Source> original = copiedFrom(lane)) {
      pending.push_back(original->lane);
    } else if (maker->opcode == Opcode::CmpI || maker->opcode == Opcode::CmpF) {
      Comparison &reason = reasons.emplace_back(
          named(lane, operand(lane, 0, lane.index)), named(lane, operand(lane, 1, lane.index)),
          signOf(*maker), bits != 0, lines.lineOf(*tape.steps[lane.step].label));
      reason.left.value.isUnsigned = reason.right.value.isUnsigned =
          maker->opcode == Opcode::CmpI && maker->get<IntPredicate>() >= IntPredicate::ULT;
    } else if (llvm::is_contained({Opcode::AndI, Opcode::OrI, Opcode::XorI}, maker->opcode)) {
      // What makes an `and` false is false itself, and what makes an `or` true is true.
      for (size_t index : {1, 0})
        if (Lane part = tape.operand(lane.step, index, lane.index);
            maker->opcode == Opcode::XorI || tape.bitsOf(part) == bits)
          pending.push_back(part);
    }
  }
  return reasons;
}

} // namespace tilecheck::provenance
