#include "ptx/Execute.h"

namespace tilecheck::ptx {
namespace {

constexpr WarpRegister zeros{};

WarpRegister read(const Operand &operand, std::span<const WarpRegister> registers) {
  WarpRegister values = operand.isRegister() ? registers[operand.index] : zeros;
  uint64_t mask = zeroExtend(~uint64_t{0}, operand.type.width());
  uint64_t sign = operand.type.isSigned ? mask / 2 + 1 : 0;
  for (uint64_t &value : values)
    value = ((((value >> operand.offset) ^ operand.constant) & mask) ^ sign) - sign;
  return values;
}

} // namespace

void compute(const Operation &operation, const SourceArrays &sources, std::span<uint64_t> results) {
  bool copies = operation.opcode == Opcode::Move || operation.opcode == Opcode::Select;
  if (!copies && (operation.type.isFloat() || operation.sourceType().isFloat()))
    computeOnFloats(operation, sources, results);
  else
    computeOnIntegers(operation, sources, results);
}

void execute(const Operation &operation, std::span<WarpRegister> registers, uint32_t active) {
  std::array<WarpRegister, maxSources> values;
  SourceArrays sources;
  sources.fill(zeros.data());
  for (size_t i = 0; i < operation.sourceCount; ++i) {
    values[i] = read(operation.sources()[i], registers);
    sources[i] = values[i].data();
  }
  if (operation.guard) {
    WarpRegister passes = read(*operation.guard, registers);
    for (size_t lane = 0; lane < warpSize; ++lane)
      active &= ~(static_cast<uint32_t>(passes[lane] == 0) << lane);
  }
  WarpRegister results;
  compute(operation, sources, results);

  const Operand &destination = operation.destination;
  uint64_t field = zeroExtend(~uint64_t{0}, destination.type.width()) << destination.offset;
  WarpRegister &target = registers[destination.index];
  for (size_t lane = 0; lane < warpSize; ++lane)
    if ((active >> lane & 1) != 0)
      target[lane] = (target[lane] & ~field) | (results[lane] << destination.offset & field);
}

} // namespace tilecheck::ptx
