// Layouts, buffers in shared and tensor memory, and accesses that finish at once.
#include "interp/lower/onchip/Buffers.h"

#include "interp/lower/Upcast.h"
#include "interp/lower/onchip/Placement.h"
#include "interp/plan/Opcode.h"
#include "ir/dialect/AmdOps.h"
#include "ir/dialect/Layout.h"

#include <bit>

using namespace mlir;

namespace tilecheck::lower {
namespace {

Status expectContents(Lowering &lowering, Operation *op, Value buffer, const TileType &tile) {
  return lowering.expect(contentsOf(buffer) == tile, op,
                         "needs a buffer and a tensor of one shape and element type");
}

/// How the bits lie matters only where another buffer can see them.
Scalar slotTypeOf(const Lowering &lowering, Value buffer) {
  return lowering.reinterprets ? lower::slotTypeOf(cast<ttg::MemDescType>(buffer.getType()))
                               : contentsOf(buffer).element;
}

/// The nibble of each i16 of `value` at bit `from`, at bit `to`.
Register moveNibble(Builder &builder, Register value, unsigned from, unsigned to) {
  Register low = builder.binary(Opcode::ShrUI, value, builder.constantLike(value, from));
  low = builder.binary(Opcode::AndI, low, builder.constantLike(value, 15));
  return builder.binary(Opcode::ShlI, low, builder.constantLike(value, to));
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
  Extent extent = placed(lowering, op, {slotTypeOf(lowering, buffer), contents.shape}, bytes);
  if (lowering.reinterprets)
    extent.placement = placementOf(cast<ttg::MemDescType>(buffer.getType()));
  lowering.emit(Opcode::Allocate, {}, lowering.define(buffer), std::move(extent));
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

/// The extreme of each row of what the op has loaded.
Status reduceRows(Lowering &lowering, ttng::TmemLoadOp op) {
  auto modifier = dyn_cast_if_present<OpaqueAttr>(op.getRedOpAttr());
  StringRef kind = modifier ? modifier.getAttrData() : "";
  TileType type = tileTypeOf(op.getResult().getType());
  if ((kind != "redOp<min>" && kind != "redOp<max>") || !isFloat(type.element))
    return lowering.unsupported(op, "kind of reduction in `ttng.tmem_load`");
  TILECHECK_TRY(
      lowering.expect(type.shape.size() == 2 && tileTypeOf(op.getReduced().getType()) ==
                                                    numbers(type.element, {type.shape[0]}),
                      op, "needs a matrix, and a result for each of its rows"));
  Register terms = lowering[op.getResult()];
  if (op.getAbs().value_or(false))
    terms = lowering.compute(Opcode::AbsF, terms, type);
  bool isMax = kind == "redOp<max>";
  Opcode extreme = op.getNaN().value_or(false) ? (isMax ? Opcode::MaximumF : Opcode::MinimumF)
                                               : (isMax ? Opcode::MaxNumF : Opcode::MinNumF);
  Register lhs = lowering.newRegister(numbers(type.element));
  Register rhs = lowering.newRegister(numbers(type.element));
  Label head = lowering.emit(Opcode::Reduce, terms, lowering.define(op.getReduced()),
                             Body{.parameters = {lhs, rhs}, .axis = 1});
  lowering.emit(Opcode::Return, lowering.binary(extreme, lhs, rhs), {});
  lowering.attributeAt<Body>(head).end = lowering.nextLabel();
  return {};
}

Status lowerTmemLoad(Lowering &lowering, ttng::TmemLoadOp op) {
  bindIdleToken(lowering, op.getToken());
  TILECHECK_TRY(lowerLoad(lowering, op));
  return op.getReduced() ? reduceRows(lowering, op) : Status();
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
  bool packsRows = columns < to.shape.back();
  if (!packsRows)
    pairs = lowering.transpose(pairs, {0, 2, 1});
  size_t axis = to.shape.size() - (packsRows ? 2 : 1);
  lowering.bind(op.getResult(), packNibbles(lowering, pairs, axis, to.shape));
  return {};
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
  Spread spread = spreadOf(cast<ttg::MemDescType>(buffer.getType()));
  return std::max<size_t>(laneCount(contentsOf(buffer).shape) >> std::popcount(spread.split), 1);
}

Transfer countedTransfer(Value buffer) {
  return {.weight =
              static_cast<uint32_t>(lanesPerBlock(buffer) * byteWidth(contentsOf(buffer).element))};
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
  TileType type = contentsOf(buffer);
  Scalar element = std::exchange(type.element, slotTypeOf(lowering, buffer));
  Register value = lowering.compute(Opcode::ReadOnChip, lowering[buffer], type, transfer);
  if (element == type.element)
    return value;
  Register low = moveNibble(lowering, value, 2, 0);
  return lowering.resize(lowering.binary(Opcode::OrI, low, moveNibble(lowering, value, 10, 4)),
                         element);
}

Status writeBuffer(Lowering &lowering, Operation *op, Value buffer, Register value,
                   Transfer transfer, Value extra) {
  TILECHECK_TRY(expectContents(lowering, op, buffer, lowering.typeOf(value)));
  if (Scalar slot = slotTypeOf(lowering, buffer); slot != lowering.typeOf(value).element) {
    value = lowering.resize(value, slot);
    Register low = moveNibble(lowering, value, 0, 2);
    value = lowering.binary(Opcode::OrI, low, moveNibble(lowering, value, 4, 10));
  }
  Registers operands{lowering[buffer], value};
  if (extra)
    operands.push_back(lowering[extra]);
  lowering.emit(Opcode::WriteOnChip, operands, {}, transfer);
  return {};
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
  rules.add(+[](Lowering &lowering, ttng::AsyncSharedStoreOp op) {
    return writeBuffer(lowering, op, op.getBuffer(), lowering[op.getValue()],
                       countedTransfer(op.getBuffer()), op.getBarrier());
  });
  rules.add(lowerRepackingLoad);
  rules.add(lowerTmemLoad);
  rules.add(lowerTmemStore);
  rules.add(lowerToNothing<ttng::TmemWaitOp>);
}

} // namespace tilecheck::lower
