// Copies between descriptors and shared memory, and the tensor maps behind descriptors.
#include "interp/lower/Descriptors.h"
#include "interp/lower/onchip/Buffers.h"
#include "interp/lower/onchip/Im2Col.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/Layout.h"
#include "ir/text/ChangedMeanings.h"
#include "support/Text.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

std::optional<ttg::Layout> layoutOf(Value buffer) {
  return ttg::Layout::of(cast<ttg::MemDescType>(buffer.getType()).getLayout());
}

/// The hardware's numbers for the elements of a tensor map. Those that a copy changes are left out.
enum MapType : uint8_t { U8, U16, U32, S32, U64, S64, F16, F32, F64 = 9, BF16, PaddedFp4 = 14 };

/// The element types, as a set, with which the hardware updates numbers of type `element` rightly.
uint32_t typesToUpdate(Type element, tt::BlockUpdate update) {
  constexpr uint32_t signedTypes = 1 << S32 | 1 << S64;
  constexpr uint32_t unsignedTypes = 1 << U32 | 1 << U64;
  if (isa<FloatType>(element))
    return element.isF16() ? 1 << F16 : element.isBF16() ? 1 << BF16 : 1 << F32 | 1 << F64;
  if (element.getIntOrFloatBitWidth() < 32)
    return 1 << U8 | 1 << U16;
  if (update != tt::BlockUpdate::Min && update != tt::BlockUpdate::Max)
    return signedTypes | unsignedTypes;
  return element.isUnsignedInteger() ? unsignedTypes : signedTypes;
}

std::optional<int64_t> swizzleOf(const std::optional<ttg::Layout> &layout) {
  return layout && layout->kind == "nvmma_shared" ? layout->integer("swizzlingByteWidth")
                                                  : std::nullopt;
}

/// The box by which the lowering steps through `block` in shared memory, innermost first. Empty
/// where it depends on more of the layout than its swizzle.
std::vector<int64_t> boxOf(RankedTensorType block, const ttg::Layout &layout, int64_t swizzle) {
  constexpr int64_t longestSide = 256;
  if (layout.flag("transposed") || layout.flag("fp4Padded") || !layout.rows("CGALayout").empty())
    return {};
  std::vector<int64_t> box;
  for (int64_t size : llvm::reverse(block.getShape()))
    box.push_back(std::min(size, longestSide));
  if (swizzle != 0)
    box.front() = swizzle / byteWidth(scalarOf(tt::withoutSign(block.getElementType())));
  return box;
}

/// What a tensor map must be for `op` to move the elements that it names.
template <typename Op>
MapFormat formatFor(Op op) {
  RankedTensorType block = tt::blockOf(op.getDescriptor().getType());
  std::optional<ttg::Layout> layout = layoutOf(op.getBuffer());
  MapFormat format;
  if (std::optional<int64_t> swizzle = swizzleOf(layout)) {
    format.swizzle = *swizzle;
    format.box = boxOf(block, *layout, *swizzle);
  }
  if constexpr (requires { op.getKind(); })
    format.types = typesToUpdate(block.getElementType(), op.getKind());
  return format;
}

/// How many elements `op` copies.
template <typename Op>
Result<size_t> countLanes(Lowering &lowering, Op op) {
  RankedTensorType block = tt::blockOf(op.getDescriptor().getType());
  TileType contents = contentsOf(op.getBuffer());
  size_t lanes = block.getNumElements();
  if constexpr (requires { op.getRows(); }) {
    TILECHECK_TRY(lowering.expect(block.getRank() == 2 && block.getDimSize(0) == 1 &&
                                      op.getRows().getType().getRank() == 1,
                                  op, "needs a list of rows, and a block that is one row"));
    lanes *= op.getRows().getType().getNumElements();
  } else {
    TILECHECK_TRY(lowering.expect(std::cmp_equal(op.getOffsets().size(), block.getRank()), op,
                                  "needs an offset for each dimension"));
  }
  TILECHECK_TRY(lowering.expect(!contents.isPointer &&
                                    contents.element == pointeeOf(op.getDescriptor().getType()),
                                op, "needs a buffer with the element type of its descriptor"));
  return lanes;
}

/// Calls `emit` with the access of `op`. TMA moves the descriptor's whole block, and Triton's
/// verifier lets a pass give it a buffer of another size.
template <typename Op>
Status withAccess(Lowering &lowering, Op op, llvm::function_ref<Status(DescriptorAccess &)> emit) {
  size_t lanes = TILECHECK_GET(countLanes(lowering, op));
  if (size_t room = laneCount(contentsOf(op.getBuffer()).shape); room != lanes) {
    lowering.require(lowering.constant(numbers(Scalar::I1), 0),
                     concat("it copies ", lanes, " elements, but its buffer has ", room));
    return {};
  }
  MapFormat format = formatFor(op);
  // The host makes the map of a parameter from the layout in its type.
  std::optional<int64_t> stated =
      swizzleOf(ttg::Layout::of(tt::blockOf(op.getDescriptor().getType()).getEncoding()));
  if (!lowering.hasTensorMaps && stated && format.swizzle >= 0 && *stated != format.swizzle)
    lowering.require(lowering.constant(numbers(Scalar::I1), 0),
                     concat("its descriptor has a swizzle of ", *stated,
                            " bytes, but its buffer one of ", format.swizzle));
  DescriptorAccess access(lowering, op, std::move(format));
  if constexpr (llvm::is_one_of<Op, ttng::TmaLoadOp, ttng::TmaStoreOp, ttng::TmaReduceOp>::value) {
    std::optional<ttg::Layout> layout = layoutOf(op.getBuffer());
    if (layout && layout->flag("fp4Padded") && !matchPattern(op.getOffsets().back(), m_Zero())) {
      if (!lowering.writer)
        return lowering.unsupported(op,
                                    "TMA copy of padded fp4 from an unknown Triton, whose offset "
                                    "changed its unit; give the module an attribute such as "
                                    "`tilecheck.release = \"3.6\"`");
      if (countsFp4OffsetsInHalfBytes(*lowering.writer))
        access.halveLastOffset();
    }
  }
  return emit(access);
}

template <typename Op>
Status copyToBuffer(Lowering &lowering, Op op, Transfer transfer, Value barrier) {
  auto deliver = [&](Register value) {
    if (barrier)
      beginCopy(lowering, transfer.unit, barrier);
    return writeBuffer(lowering, op, op.getBuffer(), value, transfer, barrier);
  };
  if constexpr (requires { op.getIm2colOffsets(); }) {
    if (isa<ttng::Im2ColDescriptorType>(op.getDescriptor().getType())) {
      Register value = TILECHECK_GET(readIm2Col(lowering, op));
      return deliver(value);
    }
    TILECHECK_TRY(lowering.expect(op.getIm2colOffsets().empty(), op,
                                  "needs an im2col descriptor for its `offsets`"));
  }
  return withAccess(lowering, op, [&](DescriptorAccess &access) {
    return deliver(access.read(contentsOf(op.getBuffer()).shape));
  });
}

template <typename Op>
Status lowerLoad(Lowering &lowering, Op op) {
  return emitIf(lowering, op.getPred(), [&] {
    return copyToBuffer(lowering, op, countedTransfer(op.getBuffer()), op.getBarrier());
  });
}

template <typename Op>
Status lowerLoadAtOnce(Lowering &lowering, Op op) {
  return copyToBuffer(lowering, op, {}, {});
}

/// Each store is a group of its own.
template <typename Op>
Status lowerStore(Lowering &lowering, Op op) {
  return withAccess(lowering, op, [&](DescriptorAccess &access) -> Status {
    Register value = readBuffer(lowering, op.getBuffer(), {Unit::Stores});
    commit(lowering, Unit::Stores);
    if constexpr (requires { op.getKind(); })
      TILECHECK_TRY(access.reduce(op.getKind(), value));
    else
      access.store(value);
    beginCopy(lowering, Unit::Writes);
    commit(lowering, Unit::Writes);
    return {};
  });
}

Status lowerStoreWait(Lowering &lowering, ttng::TmaStoreWaitOp op) {
  await(lowering, {Unit::Stores, Backlog::Measure::Groups, op.getPendings()});
  if (lowering.waitsForTmaWrites && !op.getReadOnly())
    await(lowering, {Unit::Writes, Backlog::Measure::Groups, op.getPendings()});
  return {};
}

//===--- Tensor maps -------------------------------------------------------------------------===//

/// An integer as wide as the elements. None for a number that is no MapType.
std::optional<Scalar> widthOf(uint32_t type) {
  switch (type) {
  case U8:
  case PaddedFp4: return Scalar::I8;
  case U16:
  case F16:
  case BF16: return Scalar::I16;
  case U32:
  case S32:
  case F32: return Scalar::I32;
  case U64:
  case S64:
  case F64: return Scalar::I64;
  default: return std::nullopt;
  }
}

/// The op lists the innermost dimension first, has no stride for it, and counts strides in bytes.
Status lowerCreate(Lowering &lowering, ttng::TensormapCreateOp op) {
  size_t rank = op.getSizes().size();
  TILECHECK_TRY(lowering.expect(rank > 0 && rank <= maxRank && op.getStrides().size() + 1 >= rank,
                                op,
                                "needs a size for each dimension, and a stride for all but one"));
  std::optional<Scalar> element = widthOf(op.getElemType());
  if (!element)
    return lowering.unsupported(op, concat("tensor map of element type ", op.getElemType()));
  if (op.getInterleaveLayout() != 0 ||
      !llvm::all_of(op.getElementStrides(), [](Value step) { return matchPattern(step, m_One()); }))
    return lowering.unsupported(op, "tensor map that interleaves or skips elements");

  // The modes from 1 on are swizzles of 32, 64 and 128 bytes.
  uint32_t mode = op.getSwizzleMode();
  if (mode > 3)
    return lowering.unsupported(op, concat("tensor map with swizzle mode ", mode));
  MapFormat format{byteWidth(*element), 1U << op.getElemType(), mode ? 16 << mode : 0};
  for (Value size : op.getBoxSizes()) {
    APInt number;
    if (!matchPattern(size, m_ConstantInt(&number)))
      return lowering.unsupported(op, "tensor map whose box is not constant");
    format.box.push_back(number.getSExtValue());
  }

  Registers sizes = lowering.partsOf(op.getSizes());
  if (op.getElemType() == PaddedFp4)
    sizes[0] = lowering.binary(Opcode::DivSI, sizes[0], lowering.constantLike(sizes[0], 2));
  Registers strides{lowering.constant(numbers(Scalar::I64), 1)};
  for (Register bytes : lowering.partsOf(op.getStrides().take_front(rank - 1)))
    strides.push_back(
        lowering.binary(Opcode::DivSI, bytes, lowering.constantLike(bytes, byteWidth(*element))));
  std::ranges::reverse(sizes);
  std::ranges::reverse(strides);

  Registers operands{lowering[op.getMap()]};
  Register padsWithNaN = lowering.constant(numbers(Scalar::I1), op.getFillMode() != 0 ? 1 : 0);
  operands.append(
      makeDescriptor(lowering, lowering[op.getBase()], sizes, strides, padsWithNaN, *element)
          .parts());
  lowering.emit(Opcode::WriteTensorMap, operands, {}, std::move(format));
  return {};
}

/// The op is pure, so the map may be written later. It is read when the descriptor is used.
Status lowerReinterpret(Lowering &lowering, ttng::ReinterpretDescriptorOp op) {
  Registers parts{lowering[op.getMap()]};
  std::vector<TileType> types = Window::descriptorTypes(tt::blockOf(op.getType()).getRank());
  for (const TileType &type : llvm::drop_begin(types))
    parts.push_back(lowering.constant(type, 0));
  lowering.bind(op.getResult(), parts);
  return {};
}

} // namespace

void finishTmaStores(Builder &builder) {
  if (llvm::any_of(builder.plan.code, [](const Instruction &each) {
        return each.opcode == Opcode::BeginCopy && each.get<Transfer>().unit == Unit::Writes;
      }))
    await(builder, {Unit::Writes, Backlog::Measure::Nothing});
}

void addTmaRules(Rules &rules) {
  rules.add(lowerLoad<ttng::TmaLoadOp>);
  rules.add(lowerLoad<ttng::TmaGatherOp>);
  rules.add(lowerLoadAtOnce<nvws::DescriptorLoadOp>);
  rules.add(lowerLoadAtOnce<nvws::DescriptorGatherOp>);
  rules.add(lowerStore<ttng::TmaStoreOp>);
  rules.add(lowerStore<ttng::TmaScatterOp>);
  rules.add(lowerStore<ttng::TmaReduceOp>);
  rules.add(lowerStoreWait);
  rules.add(+[](Lowering &lowering, ttg::GlobalScratchAllocOp op) {
    return lowering.direct(op, Opcode::Scratch, Extent{Scalar::I8, {op.getNbytes()}});
  });
  rules.add(lowerCreate);
  rules.add(lowerReinterpret);
  rules.addDirect<ttng::TensormapAcquireOp>(Opcode::FenceTensorMap);
}

} // namespace tilecheck::lower
