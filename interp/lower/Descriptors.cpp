#include "interp/lower/Descriptors.h"

#include "interp/plan/Opcode.h"
#include "support/Text.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

Status lowerMakeDescriptor(Lowering &lowering, tt::MakeDescriptorOp op) {
  requireWholeRows(lowering, op.getType().getBlock().getShape().back(), pointeeOf(op.getType()));
  Register padsWithNaN =
      lowering.constant(numbers(Scalar::I1), op.getPadding() == tt::Padding::NaN ? 1 : 0);
  Window window =
      makeDescriptor(lowering, lowering[op.getBase()], lowering.partsOf(op.getShape()),
                     lowering.partsOf(op.getStrides()), padsWithNaN, pointeeOf(op.getType()));
  lowering.bind(op.getResult(), window.parts());
  return {};
}

std::optional<AtomicKind> atomicKindOf(tt::BlockUpdate update, Type element) {
  auto choose = [&](AtomicKind ofFloats, AtomicKind ofUnsigned, AtomicKind ofSigned) {
    if (isa<FloatType>(element))
      return ofFloats;
    return element.isUnsignedInteger() ? ofUnsigned : ofSigned;
  };
  switch (update) {
  case tt::BlockUpdate::Add: return choose(AtomicKind::FAdd, AtomicKind::Add, AtomicKind::Add);
  case tt::BlockUpdate::Min: return choose(AtomicKind::FMin, AtomicKind::UMin, AtomicKind::Min);
  case tt::BlockUpdate::Max: return choose(AtomicKind::FMax, AtomicKind::UMax, AtomicKind::Max);
  case tt::BlockUpdate::And: return AtomicKind::And;
  case tt::BlockUpdate::Or: return AtomicKind::Or;
  case tt::BlockUpdate::Xor: return AtomicKind::Xor;
  default: return std::nullopt;
  }
}

template <typename Op>
Status lowerRead(Lowering &lowering, Op op) {
  lowering.bind(op.getResult(), DescriptorAccess(lowering, op).read(op.getType().getShape()));
  return {};
}

template <typename Op>
Status lowerWrite(Lowering &lowering, Op op) {
  DescriptorAccess(lowering, op).store(lowering[op.getValue()]);
  return {};
}

Status lowerReduce(Lowering &lowering, tt::DescriptorReduceOp op) {
  return DescriptorAccess(lowering, op).reduce(op.getKind(), lowering[op.getValue()]);
}

} // namespace

DescriptorAccess::DescriptorAccess(Lowering &lowering, Operation *op, Value descriptor,
                                   MapFormat needed)
    : lowering(lowering), op(op), block(tt::blockOf(descriptor.getType())),
      element(pointeeOf(descriptor.getType())), window(windowOf(lowering, descriptor)) {
  if (!lowering.hasTensorMaps)
    return;
  Registers parts = lowering.newRegisters(descriptor.getType());
  needed.elementBytes = byteWidth(element);
  lowering.emit(Opcode::ReadTensorMap, window.parts(), parts, std::move(needed));
  window = Window::fromParts(parts, block.getRank());
}

void DescriptorAccess::halveLastOffset() {
  Register &last = offsets.back();
  last = lowering.binary(Opcode::ShrSI, last, lowering.constantLike(last, 1));
}

MaskedAccess DescriptorAccess::footprintIn(const Window &descriptor) {
  Registers indices = rows ? widen(lowering, *rows) : Registers();
  indices.append(blockIndices(lowering, offsets, block.getShape().take_back(offsets.size())));
  return locateInDescriptor(lowering, descriptor, indices, offsets.back(), element);
}

Register paddingIn(Lowering &lowering, const Window &descriptor, RankedTensorType block) {
  TileType type = numbers(scalarOf(tt::withoutSign(block.getElementType())));
  Register zero = lowering.constant(type, 0);
  if (!isFloat(type.element))
    return zero;
  Register padsWithNaN = descriptor.rest.front();
  return lowering.compute(Opcode::Select,
                          {padsWithNaN, paddingOf(lowering, block, tt::Padding::NaN), zero}, type);
}

Register DescriptorAccess::read(const Shape &shape) {
  Register padding = paddingIn(lowering, window, block);
  return emitLoad(lowering, numbers(element, shape), footprintIn(window), padding);
}

Registers DescriptorAccess::prepareWrite(Register value) {
  MaskedAccess exact = footprintIn(window);
  MaskedAccess spilled = footprintIn(withWholeGroups(lowering, window, element));
  spilled.mask = lowering.binary(Opcode::XorI, spilled.mask.value(), exact.mask.value());
  lowering.emit(Opcode::Spill, operandsToWrite(lowering, spilled, value), {});
  return operandsToWrite(lowering, exact, value);
}

void DescriptorAccess::store(Register value) {
  lowering.emit(Opcode::Store, prepareWrite(value), {}, AccessMode{});
}

Status DescriptorAccess::reduce(tt::BlockUpdate update, Register value) {
  std::optional<AtomicKind> kind = atomicKindOf(update, block.getElementType());
  bool isBitwise = kind == AtomicKind::And || kind == AtomicKind::Or || kind == AtomicKind::Xor;
  if (!kind || (isBitwise && isFloat(element)))
    return lowering.unsupported(op, concat("update `", stringifyEnum(update).str(), "`"));
  lowering.compute(Opcode::AtomicRMW, prepareWrite(value), numbers(element, block.getShape()),
                   *kind);
  return {};
}

void addDescriptorRules(Rules &rules) {
  rules.add(lowerMakeDescriptor);
  rules.add(lowerReduce);
  rules.add(lowerRead<tt::DescriptorLoadOp>);
  rules.add(lowerRead<tt::DescriptorGatherOp>);
  rules.add(lowerWrite<tt::DescriptorStoreOp>);
  rules.add(lowerWrite<tt::DescriptorScatterOp>);
}

} // namespace tilecheck::lower
