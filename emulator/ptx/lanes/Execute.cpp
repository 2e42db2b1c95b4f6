#include "emulator/ptx/lanes/Execute.h"

#include <bit>

namespace tilecheck::emulator::ptx {
namespace {

constexpr WarpRegister zeros{};

} // namespace

WarpRegister read(const Operand &operand, std::span<const WarpRegister> registers) {
  const WarpRegister &whole = operand.isRegister() ? registers[operand.index] : zeros;
  uint64_t mask = zeroExtend(~uint64_t{0}, operand.type.width());
  uint64_t sign = operand.type.isSigned ? mask / 2 + 1 : 0;
  uint64_t flipped = (operand.constant & mask) ^ sign;
  unsigned offset = operand.offset;
  WarpRegister values;
  for (size_t lane = 0; lane < warpSize; ++lane)
    values[lane] = ((whole[lane] >> offset & mask) ^ flipped) - sign;
  return values;
}

void write(const Operand &destination, const WarpRegister &values,
           std::span<WarpRegister> registers, uint32_t active) {
  unsigned offset = destination.offset;
  uint64_t field = zeroExtend(~uint64_t{0}, destination.type.width()) << offset;
  uint64_t *__restrict target = registers[destination.index].data();
  auto set = [&](size_t lane) {
    target[lane] = (target[lane] & ~field) | (values[lane] << offset & field);
  };
  if (active == ~uint32_t{0})
    for (size_t lane = 0; lane < warpSize; ++lane)
      set(lane);
  else
    for (; active != 0; active &= active - 1)
      set(std::countr_zero(active));
}

uint32_t lanesPassing(const Operand &predicate, std::span<const WarpRegister> registers) {
  const WarpRegister &whole = predicate.isRegister() ? registers[predicate.index] : zeros;
  uint32_t lanes = 0;
  for (size_t lane = 0; lane < warpSize; ++lane)
    lanes |= static_cast<uint32_t>(whole[lane] & 1) << lane;
  return (predicate.constant & 1) != 0 ? ~lanes : lanes;
}

void compute(const Operation &operation, const SourceArrays &sources, std::span<uint64_t> results) {
  bool copies = operation.opcode == Opcode::Move || operation.opcode == Opcode::Select;
  if (!copies && (operation.type.isFloat() || operation.sourceType().isFloat()))
    computeOnFloats(operation, sources, results);
  else
    computeOnIntegers(operation, sources, results);
}

void execute(const Operation &operation, std::span<WarpRegister> registers, uint32_t active) {
  if (operation.guard)
    active &= lanesPassing(*operation.guard, registers);
  std::array<WarpRegister, maxSources> values;
  SourceArrays sources;
  sources.fill(zeros.data());
  for (size_t i = 0; i < operation.sourceCount; ++i) {
    values[i] = read(operation.sources()[i], registers);
    sources[i] = values[i].data();
  }
  WarpRegister results;
  compute(operation, sources, results);
  write(operation.destination, results, registers, active);
}

} // namespace tilecheck::emulator::ptx
