#include "interp/synthesize/DataFlow.h"

#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>

namespace tilecheck::inputs {
namespace {

/// A factor above this stands for "never", and tells nothing of a block.
constexpr int64_t maxWidth = int64_t{1} << 20;
/// Widths can grow on every trip round a loop, so they have no fixed point.
constexpr unsigned indexRounds = 2;

bool grow(Sources &sources, const Sources &more) {
  if (!more.test(sources))
    return false;
  sources |= more;
  return true;
}

Index joined(const Index &a, const Index &b) {
  return {std::max(a.width, b.width), a.byLane || b.byLane, a.byProgram || b.byProgram,
          a.byTrip || b.byTrip};
}

bool isControl(Opcode opcode) { return hasAny(opcode, trait::Control); }
bool isCheck(Opcode opcode) { return hasAny(opcode, trait::Checks); }

} // namespace

std::optional<Register> maskOf(const Instruction &access) {
  std::optional<size_t> index = maskIndexOf(access);
  return index ? std::optional(access.operands[*index]) : std::nullopt;
}

bool keepsNumbers(Opcode opcode) {
  using enum Opcode;
  return llvm::is_contained(
      {ExtSI, ExtUI, TruncI, Bitcast, Broadcast, Reshape, Shuffle, Trans, Cat, Join, Split, Hint},
      opcode);
}

DataFlow::DataFlow(const Plan &plan, const std::vector<InstructionFacts> &facts)
    : plan(plan), facts(facts), steering(none()), registers(plan.registers.size(), {none()}),
      control(plan.code.size(), none()), inBody(plan.code.size()),
      stored(plan.parameters.size(), none()), onChip{none(), none()}, inTensorMaps(none()) {
  link();
  findLoops();
  while (spreadSources()) {
  }
  for (unsigned round = 0; round < indexRounds && spreadIndices(); ++round) {
  }
  findSteering();
}

Sources DataFlow::placeOf(Label access) const {
  const Instruction &instruction = plan.code[access];
  Sources sources = control[access] | registers[instruction.operands[0]].sources;
  if (std::optional<Register> mask = maskOf(instruction))
    sources |= registers[*mask].sources;
  return sources;
}

Sources DataFlow::inputsOf(Label label) const {
  Sources sources = control[label];
  for (Register operand : plan.code[label].operands)
    sources |= registers[operand].sources;
  return sources;
}

void DataFlow::link() {
  for (auto [position, parameter] : llvm::enumerate(plan.signature.parameters))
    if (parameter.kind == Parameter::Kind::Value)
      registers[plan.parameters[position].value].sources.set(position);
  for (auto [type, flow] : llvm::zip_equal(plan.registers, registers))
    flow.sources[bit(Source::Floats)] = isFloat(type.element);

  Label bodyEnd = 0;
  for (Label label = 0; label < plan.code.size(); ++label) {
    const Instruction &instruction = plan.code[label];
    inBody[label] = label < bodyEnd;
    if (const auto *body = std::get_if<Body>(&instruction.attribute))
      bodyEnd = std::max(bodyEnd, body->end);
    if (facts[label].isDead)
      continue;
    for (unsigned operand = 0; operand < instruction.operands.size(); ++operand)
      registers[instruction.operands[operand]].uses.push_back({label, operand});
    for (Register result : instruction.results)
      registers[result].writer = label;
    if (instruction.results.size() != 1)
      continue;

    RegisterFlow &result = registers[instruction.results[0]];
    Scalar type = plan.registers[instruction.results[0]].element;
    const auto *bits = std::get_if<ConstantBits>(&instruction.attribute);
    if (bits && bits->lanes.size() == 1 && !isFloat(type))
      result.constant = signExtend(bits->lanes[0], bitWidth(type));
    else if (keepsNumbers(instruction.opcode) && instruction.operands.size() == 1)
      result.constant = registers[instruction.operands[0]].constant;
    else if (instruction.opcode == Opcode::ProgramId)
      result.sources.set(bit(programAlong(instruction.get<Axis>().index)));
    else if (instruction.opcode == Opcode::NumPrograms)
      result.sources.set(bit(gridAlong(instruction.get<Axis>().index)));
  }
}

void DataFlow::findLoops() {
  for (Label end = 1; end < plan.code.size(); ++end) {
    const auto *back = std::get_if<Destination>(&plan.code[end].attribute);
    if (!back || back->label > end)
      continue;
    if (plan.code[end - 1].opcode == Opcode::Move)
      for (Register state : plan.code[end - 1].results)
        registers[state].isCarried = true;
    for (Label label = back->label; label < end; ++label) {
      const auto *fork = std::get_if<Fork>(&plan.code[label].attribute);
      if (!fork || fork->begin > back->label)
        continue;
      RegisterFlow &condition = registers[plan.code[label].operands[0]];
      condition.isLoopCondition = true;
      if (condition.writer && plan.code[*condition.writer].opcode == Opcode::CmpI)
        for (Register side : plan.code[*condition.writer].operands)
          registers[side].isCounter |= registers[side].isCarried;
      break;
    }
  }
}

/// Adds what the instruction reads from memory to `inputs`, and notes what it leaves there.
bool DataFlow::spreadThroughMemory(Label label, Sources &inputs) {
  const Instruction &instruction = plan.code[label];
  Opcode opcode = instruction.opcode;
  bool hasGrown = false;
  if (accessesMemory(opcode)) {
    for (unsigned root : facts[label].roots.set_bits()) {
      if (writesMemory(opcode))
        hasGrown |= grow(stored[root], inputs | control[label]);
      inputs.set(root);
      inputs |= stored[root];
    }
  } else if (opcode == Opcode::WriteTensorMap) {
    hasGrown = grow(inTensorMaps, inputs);
  } else if (opcode == Opcode::ReadTensorMap) {
    inputs |= inTensorMaps;
  } else if (!isPure(opcode) && !isControl(opcode) && !isCheck(opcode)) {
    // Any other instruction may take in a tile that a later one gives back.
    for (Register operand : instruction.operands)
      if (const TileType &type = plan.registers[operand]; !type.shape.empty())
        hasGrown |= grow(onChip[isFloat(type.element)], registers[operand].sources);
    for (Register result : instruction.results)
      if (const TileType &type = plan.registers[result]; !type.shape.empty())
        inputs |= onChip[isFloat(type.element)];
  }
  return hasGrown;
}

bool DataFlow::spreadSources() {
  bool hasGrown = false;
  // The constructs around the instruction: where each ends, and what its branches depend on.
  std::vector<std::pair<Label, Sources>> open{{plan.code.size(), none()}};
  for (Label label = 0; label < plan.code.size(); ++label) {
    const Instruction &instruction = plan.code[label];
    while (open.back().first <= label)
      open.pop_back();
    control[label] = open.back().second;
    if (facts[label].isDead)
      continue;
    if (instruction.opcode == Opcode::Move) {
      for (auto [from, to] : llvm::zip_equal(instruction.operands, instruction.results))
        hasGrown |= grow(registers[to].sources, registers[from].sources | control[label]);
      continue;
    }

    Sources inputs = none();
    for (Register operand : instruction.operands)
      inputs |= registers[operand].sources;
    hasGrown |= spreadThroughMemory(label, inputs);
    if (const auto *fork = std::get_if<Fork>(&instruction.attribute))
      open.emplace_back(fork->merge, inputs | control[label]);
    if (const auto *body = std::get_if<Body>(&instruction.attribute)) {
      for (Register parameter : body->parameters)
        hasGrown |= grow(registers[parameter].sources, inputs);
      for (Register returned : plan.code[body->end - 1].operands)
        inputs |= registers[returned].sources;
    }
    for (Register result : instruction.results)
      hasGrown |= grow(registers[result].sources, inputs);
  }
  return hasGrown;
}

Index DataFlow::indexOf(const Instruction &instruction) const {
  using enum Opcode;
  Opcode opcode = instruction.opcode;
  const TileType &type = plan.registers[instruction.results[0]];
  if (opcode == Iota)
    return {.width = type.shape[0], .byLane = true};
  if (opcode == ProgramId)
    return {.width = 1, .byProgram = true};
  bool isArithmetic = hasAny(opcode, trait::IntegerArithmetic);
  if ((!isArithmetic && !keepsNumbers(opcode) && opcode != Select) || type.element == Scalar::I1)
    return {};

  Index index;
  int64_t factor = 0;
  int64_t finest = maxWidth;
  for (Register operand : instruction.operands) {
    const RegisterFlow &flow = registers[operand];
    index = joined(index, flow.index);
    finest = flow.index.varies() ? std::min(finest, flow.index.width) : finest;
    factor = flow.constant > 0 && flow.constant <= maxWidth ? *flow.constant : factor;
  }
  bool isRemainder = opcode == RemSI || opcode == RemUI;
  if (!index.varies())
    return index;
  if (opcode == MulI && factor && index.width * factor <= maxWidth) {
    index.width *= factor;
  } else if (isRemainder || opcode == DivSI || opcode == DivUI) {
    // A number that is split in several stands for a tile, as a program's id does.
    if (!index.byLane)
      return {.width = 1, .byProgram = true};
    if (factor)
      index.width =
          std::max<int64_t>(isRemainder ? std::min(index.width, factor) : index.width / factor, 1);
  } else if (!index.byLane && !index.byTrip) {
    // As in `group * 8 + row`, which counts rows.
    index.width = finest;
  }
  return index;
}

bool DataFlow::spreadIndices() {
  bool hasChanged = false;
  auto update = [&](Register value, Index index) {
    hasChanged |= std::exchange(registers[value].index, index) != index;
  };
  for (auto [label, instruction] : llvm::enumerate(plan.code)) {
    if (facts[label].isDead || instruction.results.empty())
      continue;
    if (instruction.opcode != Opcode::Move) {
      Index index = indexOf(instruction);
      for (Register result : instruction.results)
        update(result, index);
      continue;
    }
    for (auto [from, to] : llvm::zip_equal(instruction.operands, instruction.results)) {
      Index index = joined(registers[to].index, registers[from].index);
      const std::optional<Label> &writer = registers[from].writer;
      if (registers[to].isCarried && writer && plan.code[*writer].opcode == Opcode::AddI &&
          plan.code[*writer].operands[0] == to) {
        int64_t step = registers[plan.code[*writer].operands[1]].constant.value_or(1);
        index = joined(index, {.width = std::clamp<int64_t>(step, 1, maxWidth), .byTrip = true});
      }
      // A flattened nest keeps its inner counter as a number that a select starts again.
      bool restarts = registers[to].isCarried && !index.varies() && writer &&
                      plan.code[*writer].opcode == Opcode::Select &&
                      plan.registers[to].shape.empty() && plan.registers[to].element == Scalar::I32;
      update(to, registers[to].isCounter || restarts ? joined(index, {.width = 1, .byTrip = true})
                                                     : index);
    }
  }
  return hasChanged;
}

void DataFlow::findSteering() {
  for (Label label = 0; label < plan.code.size(); ++label) {
    Opcode opcode = plan.code[label].opcode;
    if (accessesMemory(opcode))
      steering |= placeOf(label);
    else if (!inBody[label] &&
             llvm::is_contained({Opcode::Branch, Opcode::Require, Opcode::Hint}, opcode))
      steering |= inputsOf(label);
  }
}

} // namespace tilecheck::inputs
