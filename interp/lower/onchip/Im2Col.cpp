#include "interp/lower/onchip/Im2Col.h"

#include "interp/lower/Descriptors.h"
#include "interp/lower/onchip/Buffers.h"
#include "interp/plan/Opcode.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

constexpr size_t fullRank = 5;
/// The two corners and the step, for each dimension between the first and the last.
constexpr size_t boxFields = 3;

/// The coordinates that a walk along one dimension comes to, and how often it has wrapped by then.
struct Walked {
  Register coordinates, wraps;
};

/// Takes `steps` from `start`. After the box's upper end it goes on at its lower end.
Walked walk(Builder &builder, Register steps, Register start, Register size, RegisterList box) {
  using enum Opcode;
  Register one = builder.constantLike(start, 1);
  Register lower = box[0], step = box[2];
  Register upper = builder.binary(AddI, builder.binary(SubI, size, one), box[1]);
  builder.require(builder.binary(AndI, builder.compare(IntPredicate::SGE, start, lower),
                                 builder.compare(IntPredicate::SLE, start, upper)),
                  "an im2col copy starts outside the box of its descriptor");
  auto pixelsFrom = [&](Register first) {
    return builder.binary(AddI, builder.binary(DivSI, builder.binary(SubI, upper, first), step),
                          one);
  };
  auto reached = [&](Register count, Register first) {
    return builder.binary(AddI, builder.binary(MulI, count, step), first);
  };
  Register beyond = builder.binary(SubI, steps, pixelsFrom(start)), length = pixelsFrom(lower);
  Register zero = builder.constantLike(start, 0);
  Register hasWrapped = builder.compare(IntPredicate::SGE, beyond, zero);
  auto choose = [&](Register after, Register before) {
    return builder.compute(Select, {hasWrapped, after, before}, builder.typeOf(steps));
  };
  return {choose(reached(builder.binary(RemSI, beyond, length), lower), reached(steps, start)),
          choose(builder.binary(AddI, builder.binary(DivSI, beyond, length), one), zero)};
}

} // namespace

std::vector<TileType> im2colTypes() {
  std::vector<TileType> types = Window::descriptorTypes(fullRank);
  types.resize(types.size() + boxFields * (fullRank - 2), numbers(Scalar::I64));
  return types;
}

Registers makeIm2Col(Builder &builder, Window tensor, unsigned parameter) {
  Registers box;
  while (box.size() < boxFields * (tensor.sizes.size() - 2))
    box.push_back(builder.newRegister(numbers(Scalar::I64)));
  builder.emit(Opcode::PixelBox, {}, box, Axis{parameter});
  Register zero = builder.constant(numbers(Scalar::I64), 0), one = builder.constantLike(zero, 1);
  while (tensor.sizes.size() < fullRank) {
    tensor.sizes.insert(tensor.sizes.begin() + 1, one);
    tensor.strides.insert(tensor.strides.begin() + 1, zero);
    tensor.rest.append({zero, zero, one});
  }
  tensor.rest.append(box);
  return tensor.parts();
}

Result<Register> readIm2Col(Lowering &lowering, ttng::TmaLoadOp op) {
  RankedTensorType block =
      cast<ttng::Im2ColDescriptorType>(op.getDescriptor().getType()).getBlock();
  TileType contents = contentsOf(op.getBuffer());
  size_t rank = op.getOffsets().size();
  TILECHECK_TRY(lowering.expect(
      rank >= 3 && rank <= fullRank && op.getIm2colOffsets().size() + 2 == rank &&
          contents == numbers(scalarOf(tt::withoutSign(block.getElementType())), block.getShape()),
      op, "needs 3 to 5 coordinates, an offset for all but two, and a buffer like its block"));
  Window window = Window::fromParts(lowering.partsOf(op.getDescriptor()), fullRank);
  Registers starts = widen(lowering, lowering.partsOf(op.getOffsets()));
  Registers shifts = lowering.partsOf(op.getIm2colOffsets());

  // The dimensions that the copy lacks have one pixel.
  size_t absent = fullRank - rank;
  window.sizes.erase(window.sizes.begin() + 1, window.sizes.begin() + 1 + absent);
  window.strides.erase(window.strides.begin() + 1, window.strides.begin() + 1 + absent);
  RegisterList box = RegisterList(window.rest).take_back(boxFields * (rank - 2));

  Registers indices(rank);
  Register steps =
      lowering.compute(Opcode::Iota, {}, numbers(Scalar::I64, {contents.shape[0]}), Start{0});
  for (size_t d = rank - 2; d > 0; --d) {
    Walked walked =
        walk(lowering, steps, starts[d], window.sizes[d], box.slice((d - 1) * boxFields));
    indices[d] = lowering.binary(Opcode::AddI, walked.coordinates,
                                 lowering.resize(shifts[d - 1], Scalar::I64, /*isSigned=*/false));
    steps = walked.wraps;
  }
  indices.front() = lowering.binary(Opcode::AddI, steps, starts.front());
  indices.back() = blockIndices(lowering, starts.back(), contents.shape[1]).front();
  MaskedAccess access = locateInDescriptor(lowering, window, indices, starts.back(),
                                           contents.element, Pairing::AllButLast);
  return emitLoad(lowering, contents, access, paddingIn(lowering, window, block));
}

} // namespace tilecheck::lower
