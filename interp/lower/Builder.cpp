#include "interp/lower/Builder.h"

#include "interp/plan/Opcode.h"

namespace tilecheck::lower {

Register Builder::newRegister(TileType type) {
  plan.registers.push_back(std::move(type));
  return static_cast<Register>(plan.registers.size() - 1);
}

Label Builder::emit(Opcode opcode, RegisterList operands, RegisterList results,
                    Attribute attribute) {
  plan.code.push_back({opcode, operands.vec(), results.vec(), std::move(attribute), site});
  return nextLabel() - 1;
}

Register Builder::compute(Opcode opcode, RegisterList operands, TileType type,
                          Attribute attribute) {
  Register result = newRegister(std::move(type));
  emit(opcode, operands, result, std::move(attribute));
  return result;
}

Register Builder::constant(TileType type, uint64_t bits) {
  bits = zeroExtend(bits, bitWidth(type.element));
  return compute(Opcode::Constant, {}, std::move(type), ConstantBits{{bits}});
}

Register Builder::constantLike(Register value, uint64_t bits) {
  return constant(numbers(typeOf(value).element), bits);
}

Register Builder::binary(Opcode opcode, Register lhs, Register rhs) {
  return compute(opcode, {lhs, rhs}, typeOf(lhs));
}

Register Builder::compare(IntPredicate predicate, Register lhs, Register rhs) {
  return compute(Opcode::CmpI, {lhs, rhs}, numbers(Scalar::I1, shapeOf(lhs)), predicate);
}

Register Builder::resize(Register value, Scalar type, bool isSigned) {
  Scalar from = typeOf(value).element;
  if (from == type)
    return value;
  Opcode widen = isSigned ? Opcode::ExtSI : Opcode::ExtUI;
  return compute(bitWidth(type) < bitWidth(from) ? Opcode::TruncI : widen, value,
                 numbers(type, shapeOf(value)));
}

Register Builder::broadcast(Register value, const Shape &shape) {
  TileType type = typeOf(value);
  if (type.shape == shape)
    return value;
  return compute(Opcode::Broadcast, value, {type.element, type.isPointer, shape});
}

Register Builder::reshape(Register value, const Shape &shape) {
  TileType type = typeOf(value);
  if (type.shape == shape)
    return value;
  return compute(Opcode::Reshape, value, {type.element, type.isPointer, shape});
}

Register Builder::transpose(Register value, std::vector<unsigned> order) {
  TileType type = typeOf(value);
  for (size_t d = 0; d < order.size(); ++d)
    type.shape[d] = plan.registers[value].shape[order[d]];
  return compute(Opcode::Trans, value, type, Permutation{std::move(order)});
}

Register Builder::toNumbers(Register value) {
  if (!typeOf(value).isPointer)
    return value;
  return compute(Opcode::PtrToInt, value, numbers(Scalar::I64, shapeOf(value)));
}

Register Builder::fromNumbers(Register value, const TileType &type) {
  return type.isPointer ? compute(Opcode::IntToPtr, value, type) : value;
}

void Builder::require(Register condition, std::string message) {
  emit(Opcode::Require, condition, {}, Requirement{std::move(message)});
}

void Builder::move(RegisterList sources, RegisterList destinations) {
  if (!sources.empty())
    emit(Opcode::Move, sources, destinations);
}

Label Construct::skipUnless(Register condition) {
  Fork fork{.ifTrue = builder.nextLabel() + 1, .begin = begin};
  return branches.emplace_back(builder.emit(Opcode::Branch, condition, {}, fork));
}

void Construct::land(Label branch) {
  TILECHECK_ASSERT(llvm::is_contained(branches, branch));
  builder.attributeAt<Fork>(branch).ifFalse = builder.nextLabel();
}

void Construct::repeat() { builder.emit(Opcode::Jump, {}, {}, Destination{begin}); }

void Construct::merge(RegisterList results) {
  Label label = builder.emit(Opcode::Merge, results, {});
  for (Label branch : branches)
    builder.attributeAt<Fork>(branch).merge = label;
}

} // namespace tilecheck::lower
