#include "interp/arguments/Offsets.h"

#include "interp/plan/Opcode.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace tilecheck {
namespace {

Offset term(uint64_t key, int64_t factor = 1) {
  Offset offset;
  if (factor != 0)
    offset.terms[key] = factor;
  return offset;
}

Offset number(uint64_t bits, Scalar type) {
  return term(Offset::one, llvm::SignExtend64(bits, bitWidth(type)));
}

Offset plus(Offset sum, const Offset &other, int64_t factor) {
  for (auto [key, own] : other.terms)
    sum.terms[key] = static_cast<int64_t>(sum.terms[key] + uint64_t{1} * own * factor);
  std::erase_if(sum.terms, [](auto term) { return term.second == 0; });
  sum.hasUnitStride |= other.hasUnitStride;
  sum.isCarried |= other.isCarried;
  return sum;
}

class Finder {
public:
  Finder(const Plan &plan, const Launch &launch)
      : plan(plan), offsets(plan.registers.size()), isSet(plan.registers.size()) {
    for (auto [parameter, argument, where] :
         llvm::zip_equal(plan.signature.parameters, launch.arguments, plan.parameters))
      if (parameter.kind == Parameter::Kind::Value)
        offsets[where.value] = number(argument.bits, parameter.type);
  }

  Offsets run() && {
    std::vector<int64_t> steps;
    for (const Instruction &instruction : plan.code)
      for (auto [index, result] : llvm::enumerate(instruction.results))
        if (!std::exchange(isSet[result], 1))
          offsets[result] = offsetOf(instruction, index);
        else if (std::optional<int64_t> step =
                     plus(offsets[instruction.operands[index]], offsets[result], -1).constant())
          steps.push_back(*step);
    return {std::move(offsets), std::move(steps)};
  }

private:
  Offset offsetOf(const Instruction &instruction, size_t index) const {
    auto in = [&](size_t operand) -> const Offset & {
      return offsets[instruction.operands[operand]];
    };
    const TileType &type = plan.registers[instruction.results[index]];
    switch (instruction.opcode) {
    case Opcode::Constant:
      if (const auto &lanes = instruction.get<ConstantBits>().lanes; lanes.size() == 1)
        return number(lanes[0], type.element);
      break;
    case Opcode::Iota:
      return plus(term(llvm::hash_value(type.shape[0])),
                  term(Offset::one, instruction.get<Start>().value), 1);
    case Opcode::ProgramId:
    case Opcode::NumPrograms:
      return term(llvm::hash_combine(instruction.opcode, instruction.get<Axis>().index));
    case Opcode::AddI:
    case Opcode::AddPtr: return plus(in(0), in(1), 1);
    case Opcode::SubI: return plus(in(0), in(1), -1);
    case Opcode::MulI:
      for (size_t side : {0, 1})
        if (std::optional<int64_t> factor = in(side).constant()) {
          Offset product = plus({}, in(1 - side), *factor);
          product.hasUnitStride |= *factor == 1 && !product.constant();
          return product;
        }
      return opaque(instruction);
    case Opcode::ExtSI:
    case Opcode::ExtUI:
    case Opcode::TruncI:
    case Opcode::Hint:
    case Opcode::Broadcast: return in(0);
    case Opcode::Reshape: return along(in(0), instruction, type.shape);
    case Opcode::Move: {
      Offset carried = plus(in(index), term(llvm::hash_value(&instruction)), 1);
      carried.isCarried = true;
      return carried;
    }
    case Opcode::DivSI:
    case Opcode::DivUI:
    case Opcode::RemSI:
    case Opcode::RemUI:
    case Opcode::MinSI:
    case Opcode::MaxSI: return opaque(instruction);
    default: break;
    }
    return term(llvm::hash_combine(&instruction, index));
  }

  /// One term, which is the same for the same op on equal operands.
  Offset opaque(const Instruction &instruction) const {
    llvm::hash_code key = llvm::hash_combine(instruction.opcode);
    for (Register operand : instruction.operands)
      key = llvm::hash_combine(key, llvm::hash_combine_range(offsets[operand].terms));
    return term(key);
  }

  /// The same multiples, of ranges that now lie along other axes.
  Offset along(Offset offset, const Instruction &reshape, const Shape &shape) const {
    if (plan.registers[reshape.operands[0]].shape.empty())
      return offset;
    for (auto [key, factor] : std::exchange(offset.terms, {}))
      offset.terms[key == Offset::one
                       ? key
                       : size_t{llvm::hash_combine(key, llvm::hash_combine_range(shape))}] = factor;
    return offset;
  }

  const Plan &plan;
  std::vector<Offset> offsets;
  std::vector<uint8_t> isSet;
};

} // namespace

Offsets findOffsets(const Plan &plan, const Launch &launch) { return Finder(plan, launch).run(); }

} // namespace tilecheck
