// Layouts, buffers in shared and tensor memory, their views, and accesses that finish at once.
#include "interp/lower/onchip/Buffers.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/AmdOps.h"
#include "ir/dialect/Layout.h"

#include "llvm/ADT/Sequence.h"

#include <numeric>

using namespace mlir;

namespace tilecheck::lower {
namespace {

Status expectContents(Lowering &lowering, Operation *op, Value buffer, const TileType &tile) {
  return lowering.expect(contentsOf(buffer) == tile, op,
                         "needs a buffer and a tensor of one shape and element type");
}

Status expectSameElements(Lowering &lowering, Operation *op, Value source, Value result) {
  return lowering.expect(cast<ttg::MemDescType>(source.getType()).getElementType() ==
                             cast<ttg::MemDescType>(result.getType()).getElementType(),
                         op, "cannot change the element type");
}

/// Triton lets a conversion that moves no data take the result of an unfinished dot. One from the
/// dot's layout to a blocked one goes through shared memory.
Status lowerConversion(Lowering &lowering, ttg::ConvertLayoutOp op) {
  auto isIn = [](RankedTensorType tile, StringRef kind) {
    std::optional<ttg::Layout> layout = ttg::Layout::of(tile.getEncoding());
    return layout && layout->kind == kind;
  };
  if (isIn(op.getSource().getType(), "nvidia_mma") && isIn(op.getType(), "blocked"))
    return lowering.direct(op, Opcode::Use);
  lowering.bind(op.getResult(), lowering[op.getSource()]);
  return {};
}

//===--- Buffers -----------------------------------------------------------------------------===//

/// Gives `extent` the place that a pass has chosen for `op`, if any. Padding can only add to
/// `bytes`.
Extent placed(const Lowering &lowering, Operation *op, Extent extent, int64_t bytes) {
  auto read = [&](StringRef name) -> std::optional<int64_t> {
    auto number = op->getAttrOfType<IntegerAttr>(name);
    return number && number.getValue().getActiveBits() <= 24
               ? std::optional(number.getValue().getZExtValue())
               : std::nullopt;
  };
  // A column of tensor memory has 128 rows of 4 bytes. Buffers that start in different rows
  // interleave, so each such row gets addresses of its own, above those of shared memory.
  constexpr int64_t columnBytes = 512;
  constexpr int rowShift = 36;
  std::optional<int64_t> begin = read("allocation.offset");
  if (std::optional<int64_t> column = read("tensor_memory_col_offset"))
    begin =
        ((read("tensor_memory_row_offset").value_or(0) + 1) << rowShift) + *column * columnBytes;
  // A callee's offsets count from a place that its caller chooses.
  if (begin && lowering.calls.empty()) {
    extent.begin = *begin;
    extent.end = *begin + bytes;
  }
  return extent;
}

template <typename Op>
Status lowerAlloc(Lowering &lowering, Op op) {
  Value buffer = op->getResult(0);
  TileType contents = contentsOf(buffer);
  auto bytes = static_cast<int64_t>(lanesPerBlock(buffer) * bitWidth(contents.element) / 8);
  lowering.emit(Opcode::Allocate, {}, lowering.define(buffer),
                placed(lowering, op, {contents.element, contents.shape}, bytes));
  if constexpr (requires { op.getToken(); })
    bindIdleToken(lowering, op.getToken());
  return op.getValue() ? writeBuffer(lowering, op, buffer, lowering[op.getValue()]) : Status();
}

template <typename Op>
Status lowerLoad(Lowering &lowering, Op op) {
  Value result = op->getResult(0);
  TILECHECK_TRY(expectContents(lowering, op, op.getBuffer(), tileTypeOf(result.getType())));
  lowering.bind(result, readBuffer(lowering, op.getBuffer()));
  return {};
}

Status lowerTmemLoad(Lowering &lowering, ttng::TmemLoadOp op) {
  if (op.getReduced())
    return lowering.unsupported(op, "reduction in `ttng.tmem_load`");
  bindIdleToken(lowering, op.getToken());
  return lowerLoad(lowering, op);
}

Status lowerTmemStore(Lowering &lowering, ttng::TmemStoreOp op) {
  bindIdleToken(lowering, op.getToken());
  return emitIf(lowering, op.getPred(),
                [&] { return writeBuffer(lowering, op, op.getBuffer(), lowering[op.getValue()]); });
}

/// The buffer has two fp4 numbers in a byte along one of its last two dimensions, and the result
/// along the other.
Status lowerRepackingLoad(Lowering &lowering, amdg::LocalLoadPackedOp op) {
  TileType from = contentsOf(op.getBuffer());
  TileType to = tileTypeOf(op.getType());
  TILECHECK_TRY(lowering.expect(
      from.element == Scalar::I8 && to.element == Scalar::I8 && from.shape.size() >= 2 &&
          from.shape.size() == to.shape.size() && laneCount(from.shape) == laneCount(to.shape) &&
          ArrayRef(from.shape).drop_back(2) == ArrayRef(to.shape).drop_back(2) &&
          (from.shape.back() == 2 * to.shape.back() || 2 * from.shape.back() == to.shape.back()),
      op, "needs bytes, and a result that doubles one of the last two sizes and halves the other"));
  int64_t columns = from.shape.back();
  auto rows = static_cast<int64_t>(laneCount(from.shape)) / columns;

  Register bytes = lowering.reshape(readBuffer(lowering, op.getBuffer()), {rows, columns});
  Register four = lowering.constantLike(bytes, 4);
  Register pairs =
      lowering.compute(Opcode::Join,
                       {lowering.binary(Opcode::AndI, bytes, lowering.constantLike(bytes, 15)),
                        lowering.binary(Opcode::ShrUI, bytes, four)},
                       numbers(Scalar::I8, {rows, columns, 2}));
  if (columns < to.shape.back())
    pairs = lowering.reshape(pairs, {rows / 2, 2, 2 * columns});
  Shape paired = to.shape;
  paired.push_back(2);
  Registers halves{lowering.newRegister(to), lowering.newRegister(to)};
  lowering.emit(Opcode::Split, lowering.reshape(lowering.transpose(pairs, {0, 2, 1}), paired),
                halves);
  lowering.bind(op.getResult(), lowering.binary(Opcode::OrI, halves[0],
                                                lowering.binary(Opcode::ShlI, halves[1], four)));
  return {};
}

//===--- Views -------------------------------------------------------------------------------===//

Registers constants(Builder &builder, ArrayRef<int32_t> values) {
  return llvm::map_to_vector(
      values, [&](int32_t value) { return builder.constant(numbers(Scalar::I32), value); });
}

/// Without `dim`, Triton 3.9 slices the second dimension, and earlier releases the last.
Status lowerTmemSubslice(Lowering &lowering, ttng::TmemSubsliceOp op) {
  ArrayRef<int64_t> from = op.getSource().getType().getShape(), to = op.getType().getShape();
  TILECHECK_TRY(lowering.expect(from.size() >= 2 && from.size() == to.size() &&
                                    op.getDim().value_or(1) < from.size(),
                                op, "needs a dimension of a matrix, or of its stages"));
  SmallVector<int32_t> offsets(from.size());
  offsets[op.getDim().value_or(from[1] != to[1] ? 1 : from.size() - 1)] =
      static_cast<int32_t>(op.getOffset());
  return takeBox(lowering, op, op.getSource(), constants(lowering, offsets), op.getResult());
}

Status lowerTrans(Lowering &lowering, ttg::MemDescTransOp op) {
  TILECHECK_TRY(expectSameElements(lowering, op, op.getSource(), op.getResult()));
  Shape shape = contentsOf(op.getSource()).shape;
  std::vector<unsigned> order(op.getOrder().begin(), op.getOrder().end());
  TILECHECK_TRY(lowering.expect(
      std::ranges::is_permutation(order, llvm::to_vector(llvm::seq<unsigned>(shape.size()))) &&
          llvm::equal(llvm::map_range(order, [&](unsigned d) { return shape[d]; }),
                      op.getType().getShape()),
      op, "needs an order that permutes the source's shape into the result's"));
  return lowering.direct(op, Opcode::Subview, Selection{shape, shape, order});
}

Status lowerReshape(Lowering &lowering, ttg::MemDescReshapeOp op) {
  TILECHECK_TRY(expectSameElements(lowering, op, op.getSource(), op.getResult()));
  TILECHECK_TRY(lowering.expect(laneCount(contentsOf(op.getSource()).shape) ==
                                    laneCount(contentsOf(op.getResult()).shape),
                                op, "cannot change the number of elements"));
  lowering.bind(op.getResult(), lowering[op.getSource()]);
  return {};
}

Status lowerReinterpret(Lowering &lowering, ttg::MemDescReinterpretOp op) {
  if (contentsOf(op.getSource()) != contentsOf(op.getResult()) ||
      op.getSource().getType().getLayout() != op.getType().getLayout())
    return lowering.unsupported(op, "`ttg.memdesc_reinterpret` to another shape, element type or "
                                    "layout: its result depends on where the bytes lie");
  lowering.bind(op.getResult(), lowering[op.getSource()]);
  return {};
}

void addViewRules(Rules &rules) {
  rules.add(+[](Lowering &lowering, ttg::MemDescIndexOp op) {
    return takeSlot(lowering, op, op.getSource(), lowering[op.getIndex()], op.getResult());
  });
  rules.add(+[](Lowering &lowering, ttg::MemDescSubsliceOp op) {
    return takeBox(lowering, op, op.getSource(), constants(lowering, op.getOffsets()),
                   op.getResult());
  });
  rules.add(+[](Lowering &lowering, ttg::MemDescSubviewOp op) {
    return takeBox(lowering, op, op.getSource(), lowering.partsOf(op.getOffsets()), op.getResult());
  });
  rules.add(lowerTmemSubslice);
  rules.add(lowerTrans);
  rules.add(lowerReshape);
  rules.add(lowerReinterpret);
}

} // namespace

std::optional<unsigned> threadsOf(const Module &module, std::optional<int64_t> warps) {
  auto read = [&](StringRef name) -> std::optional<int64_t> {
    auto number = module.root()->getAttrOfType<IntegerAttr>(name);
    return number ? number.getValue().trySExtValue() : std::nullopt;
  };
  if (!warps)
    warps = read("ttg.num-warps");
  if (!warps)
    return std::nullopt;
  constexpr int64_t most = 1024;
  return std::clamp<int64_t>(*warps, 1, most) *
         std::clamp<int64_t>(read("ttg.threads-per-warp").value_or(32), 1, most);
}

bool isForAmd(const Module &module) {
  auto target = module.root()->getAttrOfType<StringAttr>("ttg.target");
  constexpr unsigned wave = 64;
  return target ? target.strref().starts_with("hip") : threadsOf(module, 1) == wave;
}

TileType contentsOf(Value buffer) {
  auto type = cast<ttg::MemDescType>(buffer.getType());
  TileType contents = tileTypeOf(type.getElementType());
  contents.shape = type.getShape();
  return contents;
}

size_t lanesPerBlock(Value buffer) {
  size_t lanes = laneCount(contentsOf(buffer).shape);
  if (auto layout = ttg::Layout::of(cast<ttg::MemDescType>(buffer.getType()).getLayout()))
    for (StringRef field : {"CGALayout", "block"})
      for (const ttg::Layout::Integers &basis : layout->rows(field))
        if (lanes > 1 && llvm::any_of(basis, [](int64_t step) { return step != 0; }))
          lanes /= 2;
  return lanes;
}

/// Its size follows from layouts, so only the first byte counts.
void writeScratch(Lowering &lowering, Operation *op) {
  if (!isa<ttg::ConvertLayoutOp, tt::ReduceOp, tt::ScanOp, tt::GatherOp, tt::HistogramOp>(op))
    return;
  Extent extent = placed(lowering, op, {Scalar::I8, {1}}, 1);
  if (extent.begin == extent.end)
    return;
  Register view = lowering.compute(Opcode::Allocate, {}, viewType(), std::move(extent));
  lowering.emit(Opcode::WriteOnChip, {view, lowering.constant(numbers(Scalar::I8, {1}), 0)}, {},
                Transfer());
}

Register readBuffer(Lowering &lowering, Value buffer, Transfer transfer) {
  return lowering.compute(Opcode::ReadOnChip, lowering[buffer], contentsOf(buffer), transfer);
}

Status writeBuffer(Lowering &lowering, Operation *op, Value buffer, Register value,
                   Transfer transfer, Value extra) {
  TILECHECK_TRY(expectContents(lowering, op, buffer, lowering.typeOf(value)));
  Registers operands{lowering[buffer], value};
  if (extra)
    operands.push_back(lowering[extra]);
  lowering.emit(Opcode::WriteOnChip, operands, {}, transfer);
  return {};
}

Status takeBox(Lowering &lowering, Operation *op, Value source, RegisterList offsets,
               Value result) {
  TILECHECK_TRY(expectSameElements(lowering, op, source, result));
  Selection box{contentsOf(source).shape, contentsOf(result).shape, {}};
  size_t rank = box.shape.size();
  TILECHECK_TRY(lowering.expect(offsets.size() == rank, op, "needs an offset for each dimension"));
  box.sizes.insert(box.sizes.begin(), rank - std::min(rank, box.sizes.size()), 1);
  TILECHECK_TRY(lowering.expect(std::ranges::equal(box.sizes, box.shape, std::less_equal()), op,
                                "needs a result that fits in its source"));
  box.order.resize(rank);
  std::iota(box.order.begin(), box.order.end(), 0);
  Registers operands{lowering[source]};
  llvm::append_range(operands, offsets);
  lowering.emit(Opcode::Subview, operands, lowering.define(result), std::move(box));
  return {};
}

Status takeSlot(Lowering &lowering, Operation *op, Value source, Register index, Value result) {
  Registers offsets{index};
  offsets.resize(std::max<size_t>(contentsOf(source).shape.size(), 1),
                 lowering.constantLike(index, 0));
  return takeBox(lowering, op, source, offsets, result);
}

Status emitIf(Lowering &lowering, Value predicate, llvm::function_ref<Status()> emit) {
  if (!predicate)
    return emit();
  Construct construct(lowering);
  Label branch = construct.skipUnless(lowering[predicate]);
  TILECHECK_TRY(emit());
  construct.land(branch);
  construct.merge({});
  return {};
}

Register commit(Builder &builder, Unit unit) {
  return builder.compute(Opcode::Commit, {}, numbers(Scalar::I64), Backlog{unit});
}

Register await(Builder &builder, Backlog backlog, RegisterList tokens) {
  return builder.compute(Opcode::Await, tokens, numbers(Scalar::I64), backlog);
}

void bindIdleToken(Lowering &lowering, Value token) {
  if (token)
    lowering.bind(token, lowering.constant(numbers(Scalar::I64), 0));
}

void addBufferRules(Rules &rules) {
  rules.add(lowerConversion);
  rules.add(+[](Lowering &lowering, gluon::SetAutoLayoutOp op) {
    lowering.bind(op.getResult(), lowering[op.getSource()]);
    return Status();
  });
  rules.add(lowerAlloc<ttg::LocalAllocOp>);
  rules.add(lowerAlloc<ttng::TmemAllocOp>);
  rules.addDirect<ttg::LocalDeallocOp>(Opcode::Free);
  rules.add(lowerLoad<ttg::LocalLoadOp>);
  rules.add(+[](Lowering &lowering, ttg::LocalStoreOp op) {
    return writeBuffer(lowering, op, op.getBuffer(), lowering[op.getValue()]);
  });
  rules.add(lowerRepackingLoad);
  rules.add(lowerTmemLoad);
  rules.add(lowerTmemStore);
  rules.add(lowerToNothing<ttng::TmemWaitOp>);
  addViewRules(rules);
}

} // namespace tilecheck::lower
