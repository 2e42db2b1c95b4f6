// Copies between descriptors and shared memory, and the tensor maps behind descriptors.
#include "interp/lower/Descriptors.h"
#include "interp/lower/onchip/Buffers.h"
#include "ir/dialect/Layout.h"
#include "ir/text/PaddedFp4.h"
#include "support/Text.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

std::optional<ttg::Layout> layoutOf(Value buffer) {
  return ttg::Layout::of(cast<ttg::MemDescType>(buffer.getType()).getLayout());
}

/// What one block of a cluster gets of `buffer`, which is what its barrier counts.
uint32_t bytesPerBlock(Value buffer) {
  TileType contents = contentsOf(buffer);
  size_t lanes = laneCount(contents.shape);
  if (std::optional<ttg::Layout> layout = layoutOf(buffer))
    for (StringRef field : {"CGALayout", "block"})
      for (const ttg::Layout::Integers &basis : layout->rows(field))
        if (lanes > 1 && llvm::any_of(basis, [](int64_t step) { return step != 0; }))
          lanes /= 2;
  return lanes * byteWidth(contents.element);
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
  DescriptorAccess access(lowering, op);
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
  return withAccess(lowering, op, [&](DescriptorAccess &access) {
    return writeBuffer(lowering, op, op.getBuffer(), access.read(contentsOf(op.getBuffer()).shape),
                       transfer, barrier);
  });
}

template <typename Op>
Status lowerLoad(Lowering &lowering, Op op) {
  if constexpr (requires { op.getIm2colOffsets(); })
    if (!op.getIm2colOffsets().empty())
      return lowering.unsupported(op, "TMA copy in im2col mode");
  return emitIf(lowering, op.getPred(), [&] {
    return copyToBuffer(lowering, op, {.weight = bytesPerBlock(op.getBuffer())}, op.getBarrier());
  });
}

template <typename Op>
Status lowerLoadAtOnce(Lowering &lowering, Op op) {
  return copyToBuffer(lowering, op, {}, {});
}

/// Each store is a group of its own.
template <typename Op>
Status lowerStore(Lowering &lowering, Op op) {
  return withAccess(lowering, op, [&](DescriptorAccess &access) {
    Register value = readBuffer(lowering, op.getBuffer(), {Unit::Stores});
    commit(lowering, Unit::Stores);
    if constexpr (requires { op.getKind(); })
      return access.reduce(op.getKind(), value);
    access.store(value);
    return Status();
  });
}

//===--- Tensor maps -------------------------------------------------------------------------===//

/// CUtensorMapDataType's number for fp4 that is padded to bytes in shared memory.
constexpr uint32_t paddedFp4 = 14;

/// An integer as wide as the elements of a CUtensorMapDataType. None for those that a copy changes.
std::optional<Scalar> widthOf(uint32_t type) {
  switch (type) {
  case 0:
  case paddedFp4: return Scalar::I8;
  case 1:
  case 6:
  case 10: return Scalar::I16;
  case 2:
  case 3:
  case 7: return Scalar::I32;
  case 4:
  case 5:
  case 9: return Scalar::I64;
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

  Registers sizes = lowering.partsOf(op.getSizes());
  if (op.getElemType() == paddedFp4)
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
  lowering.emit(Opcode::WriteTensorMap, operands, {}, Stride{byteWidth(*element)});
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

void addTmaRules(Rules &rules) {
  rules.add(lowerLoad<ttng::TmaLoadOp>);
  rules.add(lowerLoad<ttng::TmaGatherOp>);
  rules.add(lowerLoadAtOnce<nvws::DescriptorLoadOp>);
  rules.add(lowerLoadAtOnce<nvws::DescriptorGatherOp>);
  rules.add(lowerStore<ttng::TmaStoreOp>);
  rules.add(lowerStore<ttng::TmaScatterOp>);
  rules.add(lowerStore<ttng::TmaReduceOp>);
  rules.add(+[](Lowering &lowering, ttng::TmaStoreWaitOp op) {
    await(lowering, {Unit::Stores, Backlog::Measure::Groups, op.getPendings()});
    return Status();
  });
  rules.add(+[](Lowering &lowering, ttg::GlobalScratchAllocOp op) {
    return lowering.direct(op, Opcode::Scratch, Extent{Scalar::I8, {op.getNbytes()}});
  });
  rules.add(lowerCreate);
  rules.add(lowerReinterpret);
  rules.add(lowerToNothing<ttng::TensormapAcquireOp>);
}

} // namespace tilecheck::lower
