// Runs decoded PTX on ranges. A register is a list of fields, so that the halves of an f16x2 keep
// their intervals however they are moved.
#include "interp/mathlib/Assembly.h"
#include "interp/mathlib/Samples.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using ptx::Opcode;
using ptx::Operand;
using ptx::Operation;

uint64_t maskOf(const Operand &place) {
  return zeroExtend(~uint64_t{0}, place.type.width()) << place.offset;
}

struct Field {
  Operand place;
  Legal value;
};

class Registers {
public:
  explicit Registers(size_t count) : contents(count) {}

  Legal read(const Operand &operand) const {
    Scalar type = operand.type.scalar;
    if (!operand.isRegister())
      return legalPoint(operand.constant, type);
    if (const Field *field = fieldAt(operand); field != nullptr && operand.constant == 0)
      return bitcast(field->value, field->place.type.scalar, type);
    uint64_t bits = 0;
    uint64_t unknown = ~uint64_t{0};
    for (const auto &[place, value] : contents[operand.index]) {
      const auto *interval = std::get_if<Interval>(&value);
      IntRange range =
          interval != nullptr ? bitsOf(*interval, place.type.scalar) : std::get<IntRange>(value);
      uint64_t mask = maskOf(place);
      bits = (bits & ~mask) | (range.bits << place.offset & mask);
      unknown = (unknown & ~mask) | (range.unknown << place.offset & mask);
    }
    IntRange range = withKnownBits(bits >> operand.offset ^ operand.constant,
                                   unknown >> operand.offset, bitWidth(type));
    return isFloat(type) ? Legal(floatsOf(range, type)) : range;
  }

  void write(const Operand &place, const Legal &value) {
    auto &fields = contents[place.index];
    llvm::erase_if(fields,
                   [&](const Field &old) { return (maskOf(old.place) & ~maskOf(place)) == 0; });
    fields.push_back({place, value});
  }

  /// Sets `to` to either of `choices`. Where one of them holds floats, they stay floats.
  void copy(const Operand &to, llvm::ArrayRef<Operand> choices) {
    auto readPart = [&](ptx::Type type, unsigned offset) {
      std::optional<Legal> value;
      for (Operand choice : choices) {
        choice.type = type;
        if (choice.isRegister())
          choice.offset += offset;
        else
          choice.constant >>= offset;
        value = value ? hull(*value, read(choice)) : read(choice);
      }
      return Field{{type, to.index, static_cast<uint8_t>(to.offset + offset)}, *value};
    };
    llvm::SmallVector<Field, 4> parts{readPart(to.type, 0)};
    for (const Operand &choice : choices)
      if (choice.isRegister())
        for (const Field &field : contents[choice.index])
          if (field.place.type.isFloat() && (maskOf(field.place) & ~maskOf(choice)) == 0)
            parts.push_back(readPart(field.place.type, field.place.offset - choice.offset));
    for (const Field &part : parts)
      write(part.place, part.value);
  }

private:
  /// The field that has exactly the bits of `operand`, if no later write has touched them.
  const Field *fieldAt(const Operand &operand) const {
    for (const Field &field : llvm::reverse(contents[operand.index]))
      if ((maskOf(field.place) & maskOf(operand)) != 0)
        return maskOf(field.place) == maskOf(operand) ? &field : nullptr;
    return nullptr;
  }

  llvm::SmallVector<llvm::SmallVector<Field, 2>, 8> contents;
};

void run(const Operation &operation, const Operand &destination, Flushing flushing,
         Registers &registers) {
  std::span<const Operand> sources = operation.sources();
  bool copies = operation.opcode == Opcode::Move || operation.opcode == Opcode::Select;
  if (!copies || destination.type.width() != operation.type.width()) {
    std::array<Legal, ptx::maxSources> values;
    for (size_t i = 0; i < sources.size(); ++i)
      values[i] = registers.read(sources[i]);
    registers.write(destination,
                    boundOperation(operation, {values.data(), sources.size()}, flushing));
  } else if (operation.opcode == Opcode::Move) {
    registers.copy(destination, sources[0]);
  } else if (auto condition = std::get<IntRange>(registers.read(sources[2])); condition.isPoint()) {
    registers.copy(destination, sources[condition.lo != 0 ? 0 : 1]);
  } else {
    registers.copy(destination, {sources[0], sources[1]});
  }
}

void runPass(std::span<const Operation> code, Flushing flushing, uint32_t spare,
             Registers &registers) {
  for (const Operation &operation : code) {
    IntRange passes = operation.guard ? std::get<IntRange>(registers.read(*operation.guard))
                                      : IntRange::point(-1);
    if (!passes.isPoint()) {
      Operand result{operation.destination.type, spare};
      run(operation, result, flushing, registers);
      registers.copy(operation.destination, {result, operation.destination});
    } else if (passes.lo != 0) {
      run(operation, operation.destination, flushing, registers);
    }
  }
}

} // namespace

void boundAssembly(const Assembly &assembly, std::span<const Legal> operands,
                   std::span<Legal> results) {
  auto spare = static_cast<uint32_t>(assembly.registerCount);
  Registers registers(spare + 1);
  for (auto [input, operand] : llvm::zip(assembly.inputs, operands)) {
    const auto *interval = std::get_if<Interval>(&operand);
    registers.write(input,
                    interval != nullptr ? roundedOutwards(*interval, input.type.scalar) : operand);
  }
  std::span<const Operation> code = assembly.code;
  for (size_t spent = 0;; spent += code.size()) {
    runPass(code, assembly.flushing, spare, registers);
    IntRange repeats = assembly.repeats ? std::get<IntRange>(registers.read(*assembly.repeats))
                                        : IntRange::point(0);
    if (!repeats.isPoint() || spent > maxAssemblyOperations) {
      // The number of trips is open, so nothing is known.
      registers = Registers(spare);
      break;
    }
    if (repeats.lo == 0)
      break;
    code = std::span(assembly.code).subspan(assembly.restart);
  }
  for (auto [output, result] : llvm::zip(assembly.outputs, results))
    result = registers.read(output);
}

} // namespace tilecheck
