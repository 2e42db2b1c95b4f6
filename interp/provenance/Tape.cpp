#include "interp/provenance/Tape.h"

#include "interp/tile/Affine.h"

#include "interp/ops/Targets.h"
#include "interp/plan/Opcode.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecheck::provenance {
namespace {

constexpr size_t maxBytes = size_t{1} << 30;

size_t bytesOf(const Tile &tile) {
  constexpr size_t smallestBlock = 256;
  return smallestBlock + (tile.values ? tile.count * laneBytes(tile.type) : 0);
}

void append(llvm::SmallVectorImpl<Stretch> &stretches, uint64_t address, uint32_t lane) {
  if (!stretches.empty()) {
    Stretch &last = stretches.back();
    if (last.length == 1)
      last.stride = static_cast<int64_t>(address - last.offset);
    if (last.lane + last.length == lane && last.offsetOf(last.length) == address) {
      ++last.length;
      return;
    }
  }
  stretches.push_back({address, 0, lane, 1});
}

} // namespace

Tape::Tape(const Plan &plan, Request request)
    : plan(plan), request(std::move(request)), guards(plan.code.size()) {
  for (auto [label, instruction] : llvm::enumerate(plan.code))
    if (const auto *fork = std::get_if<Fork>(&instruction.attribute);
        fork && plan.sites[instruction.site].op.starts_with("scf."))
      for (size_t inside = label + 1; inside < fork->merge; ++inside)
        guards[inside] = label;
}

Status Tape::record(const Runner &run, const Launch &launch, RunSettings settings) {
  Launch shared = launch.share();
  Backup overwritten(shared.buffers);
  backup = &overwritten;
  Waivers all([](Check, const SourceLoc &) { return true; });
  settings = unseen(std::move(settings));
  settings.checksRaces = settings.checksViews = false;
  settings.waivers = &all;
  settings.observer = this;
  Result<RunReport> report = run(shared, settings);
  Place place = Memory::placeOf(request.address);
  finalBits = shared.buffers[place.buffer].bitsAt(place.offset, request.size);
  overwritten.restore();
  backup = nullptr;
  return report || isFull || length == request.length ? Status() : report.failure();
}

Status Tape::before(Frame &frame, const Instruction &) {
  frame.machine.memory.backup = backup;
  isFull = bytes > maxBytes;
  cost = frame.machine.steps + frame.stepCount();
  if (isFull || length == request.length || cost > request.cost)
    return inconclusive("", "the replay has seen enough");
  ++length;
  if (request.programs.contains(frame.program))
    latestOf(frame);
  return {};
}

Status Tape::after(Frame &frame, const Instruction &instruction) {
  Label label = frame.machine.executable.labelOf(instruction);
  uint32_t step =
      request.programs.contains(frame.program) ? addStep(frame, instruction, label) : noStep;
  if (writesMemory(instruction.opcode) && instruction.opcode != Opcode::Spill)
    logWrite(frame, instruction, label, step);
  return {};
}

Tape::Latest &Tape::latestOf(Frame &frame) {
  auto [entry, isNew] = latest.try_emplace(frame.program);
  if (!isNew)
    return entry->second;
  entry->second.values.resize(plan.registers.size());
  auto add = [&](Register value) {
    entry->second.values[value] = {static_cast<uint32_t>(steps.size())};
    steps.push_back({.program = frame.program, .results = {{value, frame[value]}}});
  };
  for (const ParameterRegisters &parameter : plan.parameters) {
    add(parameter.value);
    if (parameter.padsWithNaN)
      add(*parameter.padsWithNaN);
  }
  return entry->second;
}

uint32_t Tape::addStep(Frame &frame, const Instruction &instruction, Label label) {
  Latest &own = latestOf(frame);
  Step step{.label = label,
            .program = frame.program,
            .earlierWrites = static_cast<uint32_t>(writes.size())};
  for (Register operand : instruction.operands)
    step.operands.push_back(own.values[operand]);
  if (instruction.opcode == Opcode::Move) {
    for (auto [destination, source] : llvm::zip_equal(instruction.results, step.operands))
      own.values[destination] = source;
    return noStep;
  }
  if (instruction.opcode == Opcode::Jump || instruction.opcode == Opcode::Merge)
    return noStep;

  auto number = static_cast<uint32_t>(steps.size());
  if (std::optional<Label> guard = guards[label])
    step.guard = own.branches.lookup_or(*guard, noStep);
  if (instruction.opcode == Opcode::Branch) {
    uint32_t last = std::exchange(own.branches.try_emplace(label, noStep).first->second, number);
    if (plan.sites[instruction.site].op != "scf.if" && bitsOf(step.operands[0]))
      step.iteration = 1 + (last == noStep ? 0 : steps[last].iteration);
  }
  for (auto [index, result] : llvm::enumerate(instruction.results)) {
    own.values[result] = {number, static_cast<uint32_t>(index)};
    bytes += bytesOf(step.results.emplace_back(result, frame[result]).second);
  }
  if (writesMemory(instruction.opcode)) {
    Register value = instruction.operands[valueIndexOf(instruction)];
    step.results.emplace_back(value, frame[value]);
  }
  bytes += sizeof(Step);
  steps.push_back(std::move(step));
  return number;
}

bool Tape::isLogged(const Memory &memory, uint32_t buffer) const {
  return !request.programs.empty() && memory.traitsOf(buffer).isLoaded;
}

void Tape::logWrite(Frame &frame, const Instruction &instruction, Label label, uint32_t step) {
  const Memory &memory = frame.machine.memory;
  uint32_t target = Memory::placeOf(request.address).buffer;
  bool mayReach = false, mayBeLogged = false;
  frame.machine.forEachBuffer(frame.machine.executable.facts[label].roots, [&](uint32_t buffer) {
    mayReach |= buffer == target;
    mayBeLogged |= isLogged(memory, buffer);
  });
  if (mayReach)
    writingPrograms.insert(writingPrograms.end(), frame.program);
  else if (!mayBeLogged)
    return;

  Write write{label, frame.program, step};
  auto size = static_cast<int64_t>(sizeOf(write));
  std::optional<size_t> maskIndex = maskIndexOf(instruction);
  bool isCompare = instruction.opcode == Opcode::AtomicCAS;
  Tile pointer = frame.dense(instruction.operands[0]);
  Tile mask = maskIndex ? frame.dense(instruction.operands[*maskIndex]) : Tile();
  Tile found = isCompare ? frame.dense(instruction.results[0]) : Tile();
  Tile expected = isCompare ? frame.dense(instruction.operands[1]) : Tile();
  for (uint32_t lane = 0; lane < pointer.count; ++lane) {
    int64_t address = pointer.integer(lane);
    auto buffer = static_cast<uint64_t>(Memory::windowOf(address));
    if (buffer >= memory.bufferCount() || !memory.holds(buffer, address, size))
      continue;
    bool isBelow = address + size <= request.address;
    bool isAbove = address >= request.address + static_cast<int64_t>(request.size);
    bool hits = !isBelow && !isAbove;
    if (maskIndex && !mask.integer(mask.count > 1 ? lane : 0)) {
      if (hits && (!maskedOff || lane < maskedOff->index)) {
        maskedOff = {label, frame.program, step, lane};
        neededLength = length;
      }
      continue;
    }
    if (isCompare && found.bits(lane) != expected.bits(lane))
      continue;
    if (hits)
      neededLength = length;
    else if (buffer == target && isBelow)
      below = std::max(address, below.value_or(address));
    else if (buffer == target)
      above = std::min(address, above.value_or(address));
    if (hits || isLogged(memory, buffer))
      append(write.stretches, address, lane);
  }
  if (write.stretches.empty())
    return;
  if (instruction.opcode != Opcode::Store)
    write.terms = frame.dense(instruction.operands[valueIndexOf(instruction)]);
  bytes += sizeof(Write) + write.stretches.capacity_in_bytes() + bytesOf(write.terms);
  writes.push_back(std::move(write));
}

size_t Tape::sizeOf(const Write &write) const {
  return byteWidth(accessType(plan, plan.code[write.label]));
}

uint64_t Tape::bitsOf(Lane lane) const {
  const Tile &tile = steps[lane.step].results[lane.result].second;
  const Shape &shape = typeOf(lane).shape;
  const Affine *form = tile.values ? nullptr : tile.affine.as<Affine>();
  int64_t position = form ? form->base : 0, stride = 1, rest = lane.index;
  for (size_t d = shape.size(); d-- > 0; rest /= shape[d])
    if (tile.varying >> d & 1) {
      position += rest % shape[d] * (form ? form->strides[d] : stride);
      stride *= shape[d];
    }
  return form ? zeroExtend(position, bitWidth(tile.type)) : tile.bits(position);
}

Lane Tape::operand(uint32_t step, size_t operand, size_t index) const {
  Lane lane = steps[step].operands[operand];
  lane.index = typeOf(lane).shape.empty() ? 0 : index;
  return lane;
}

std::vector<WrittenLane> Tape::writesTo(int64_t address, size_t size, size_t count) const {
  std::vector<WrittenLane> lanes;
  for (const Write &write : llvm::make_range(writes.begin(), std::next(writes.begin(), count))) {
    int64_t first = address - static_cast<int64_t>(sizeOf(write)) + 1;
    int64_t last = address + static_cast<int64_t>(size) - 1;
    for (const Stretch &stretch : write.stretches) {
      auto at = [&](uint32_t index) { return static_cast<int64_t>(stretch.offsetOf(index)); };
      if (auto [low, high] = std::minmax({at(0), at(stretch.length - 1)});
          high < first || low > last)
        continue;
      for (uint32_t index = 0; index < stretch.length; ++index)
        if (at(index) >= first && at(index) <= last)
          lanes.push_back({&write, stretch.lane + index, at(index)});
    }
  }
  return lanes;
}

std::vector<int64_t> coordinatesOf(size_t index, const Shape &shape) {
  std::vector<int64_t> coordinates(shape.size());
  for (size_t d = shape.size(); d-- > 0; index /= shape[d])
    coordinates[d] = static_cast<int64_t>(index % shape[d]);
  return coordinates;
}

} // namespace tilecheck::provenance
