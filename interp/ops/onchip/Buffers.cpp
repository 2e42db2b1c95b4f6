// Allocating, viewing, reading and writing shared and tensor memory.
#include "interp/ops/Handler.h"
#include "interp/ops/onchip/Operands.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

Status allocate(Frame &frame, const Instruction &instruction) {
  Label label = frame.machine.executable.labelOf(instruction);
  frame.onChip().allocation(label).renew();
  View walk = wholeWalk(laneCount(instruction.get<Extent>().shape));
  frame.setResult(instruction, OnChipView{label, walk}.toTile());
  return {};
}

Status deallocate(Frame &frame, const Instruction &instruction) {
  OnChipView view = TILECHECK_GET(viewOperand(frame, instruction, 0));
  Allocation &allocation = frame.onChip().allocation(view.allocation);
  if (std::optional<Actor> writer = allocation.pendingWrite(frame.agent().known))
    return frame.fail(Failure::Kind::Undefined, instruction,
                      Phrase("frees a buffer that ", describe(frame.machine.plan, *writer),
                             " may still be writing"));
  return allocation.free(actorOf(frame, instruction), frame.agent().known);
}

/// A view out of bounds is poison: pipelined loops compute views that they do not use.
Status subview(Frame &frame, const Instruction &instruction) {
  const Selection &selection = instruction.get<Selection>();
  Tile result = frame[instruction.operands[0]];
  Taints taints = choiceTaints(result);
  uint32_t poisonSite = result.poisonSite;
  llvm::SmallVector<int64_t, 4> offsets(selection.shape.size());
  for (auto [d, operand] : llvm::enumerate(llvm::drop_begin(instruction.operands))) {
    const Tile &offset = frame.withValues(operand);
    offsets[d] = offset.integer(0);
    taints |= choiceTaints(offset);
    if (offset.taintsAt(0) & taint::poison) {
      poisonSite = offset.poisonSite;
    } else if (offsets[d] < 0 || offsets[d] + selection.sizes[d] > selection.shape[d]) {
      taints |= taint::poison;
      poisonSite = frame.machine.onChipLog.blame(
          Phrase("the view that ", describe(frame.machine.plan, actorOf(frame, instruction)),
                 " takes out of bounds, in a dimension of ", selection.shape[d]));
    }
  }
  if (!(taints & taint::poison)) {
    OnChipView view = OnChipView::fromTile(result);
    std::optional<View> walk = subWalk(view.walk, selection, offsets);
    if (!walk)
      return frame.fail(Failure::Kind::Inconclusive, instruction,
                        "is not supported for a view whose elements are not evenly spaced");
    result = OnChipView{view.allocation, *walk, view.alias}.toTile();
  }
  result.addTaints(taints);
  result.poisonSite = poisonSite;
  frame.setResult(instruction, std::move(result));
  return {};
}

Status reinterpret(Frame &frame, const Instruction &instruction) {
  Tile result = frame[instruction.operands[0]];
  if (!(result.taintsAt(0) & taint::poison)) {
    OnChipView view = OnChipView::fromTile(result);
    OnChipLog &log = frame.machine.onChipLog;
    if (log.plan.code[view.allocation].get<Extent>().placement.stageBytes == 0)
      return frame.fail(Failure::Kind::Inconclusive, instruction,
                        "is not supported for an allocation of this layout");
    Alias alias{frame.machine.executable.labelOf(instruction),
                frame.onChip().allocation(view.allocation).addressOf(view)};
    const AddressMap &whole = log.addressMap(view.allocation);
    const AddressMap &part = log.addressMap(alias.reinterpret);
    if (part.lineCount != whole.lineCount || (AddressMap::lineOf(alias.origin) & part.usedLines) ||
        AddressMap::byteOf(alias.origin) + part.lineBytes > whole.lineBytes ||
        alias.origin % part.elementBytes != 0)
      return frame.fail(
          Failure::Kind::Inconclusive, instruction,
          "is not supported for a result that is misaligned, or reaches out of its allocation");
    View walk = wholeWalk(laneCount(instruction.get<Extent>().shape));
    Taints taints = choiceTaints(result);
    result = OnChipView{view.allocation, walk, alias}.toTile();
    result.addTaints(taints);
  }
  frame.setResult(instruction, std::move(result));
  return {};
}

/// An access that starts now, and what it comes after.
std::pair<OnChipAccess, Clock> issue(Frame &frame, const Instruction &instruction,
                                     const OnChipView &view) {
  auto [unit, weight, isMasked, indexing] = instruction.get<Transfer>();
  Agent &agent = frame.agent();
  Clock known = unit == Unit::Pipeline ? agent.knownAfter(unit) : agent.known;
  Event &event = agent.queue(unit).issued;
  event.tick += weight;
  if (unit == Unit::Threads)
    agent.known.add(event);
  return {OnChipAccess{actorOf(frame, instruction),
                       view.walk,
                       event,
                       unit,
                       {},
                       view.alias,
                       indexing == Transfer::Indexing::Atomic},
          std::move(known)};
}

Status read(Frame &frame, const Instruction &instruction) {
  const Tile &operand = frame[instruction.operands[0]];
  const TileType &type = frame.resultType(instruction);
  if (operand.taintsAt(0) & taint::poison) {
    Tile result = Tile::scalar(type.element, 0);
    result.addTaints(taint::poison);
    result.poisonSite = operand.poisonSite;
    frame.setResult(instruction, std::move(result));
    return {};
  }
  OnChipView view = OnChipView::fromTile(operand);
  auto [access, known] = issue(frame, instruction, view);
  Tile row = TILECHECK_GET(frame.onChip().allocation(view.allocation).read(access, known));
  row.addTaints(choiceTaints(operand));
  frame.setResult(instruction, shaped(std::move(row), type.shape));
  return {};
}

/// The value to write, as memory holds it.
Tile rowToWrite(Frame &frame, Register value) {
  Tile row = frame.dense(value);
  row.affine = {};
  row.use();
  row.origin = Tile::anyBuffer;
  row.addTaints(frame.controlTaints());
  return row;
}

/// Has `access` leave alone the lanes that are off in the mask of `write`. A copy has a value for
/// a lane that may or may not be off, and a scatter has none.
void applyMask(Frame &frame, const Instruction &write, const OnChipView &view, OnChipAccess &access,
               Tile &row) {
  Tile mask = frame.dense(write.operands.back());
  Label buffer = view.alias == Alias() ? view.allocation : view.alias.reinterpret;
  size_t elements = laneCount(frame.machine.plan.code[buffer].get<Extent>().shape);
  bool isCopy = write.get<Transfer>().isMasked;
  if (Taints doubt = isCopy ? 0 : mask.anyTaints())
    frame.onChip().allocation(view.allocation).addTaints(doubt);
  forEachElement(access.walk, [&](size_t lane, int64_t element) {
    if (isCopy && !mask.isCertainAt(lane)) {
      row.addTaints(lane, taint::open);
    } else if (!mask.integer(lane)) {
      access.skipped.resize(elements);
      access.skipped.set(element);
    }
  });
}

Status write(Frame &frame, const Instruction &instruction) {
  constexpr size_t barrierIndex = 2;
  bool isMasked = instruction.get<Transfer>().hasMask();
  OnChipView view = TILECHECK_GET(viewOperand(frame, instruction, 0));
  TILECHECK_TRY(checkNotFreed(frame, instruction, view));
  OnChipState &onChip = frame.onChip();
  Allocation &allocation = onChip.allocation(view.allocation);
  Tile row = rowToWrite(frame, instruction.operands[1]);

  if (!isMasked && instruction.operands.size() > barrierIndex) {
    MBarrier *barrier = TILECHECK_GET(barrierOperand(frame, instruction, barrierIndex));
    const Clock &known = frame.agent().known;
    OnChipAccess access{actorOf(frame, instruction), view.walk, barrier->phaseEnd()};
    access.alias = view.alias;
    TILECHECK_TRY(allocation.write(access, known, std::move(row)));
    TILECHECK_TRY(onChip.overwriteNeighbours(view.allocation, access.actor, known));
    barrier->deliver(instruction.get<Transfer>().weight, known);
    ++onChip.version;
  } else {
    auto [access, known] = issue(frame, instruction, view);
    if (isMasked)
      applyMask(frame, instruction, view, access, row);
    TILECHECK_TRY(allocation.write(access, known, std::move(row)));
    TILECHECK_TRY(onChip.overwriteNeighbours(view.allocation, access.actor, known));
  }
  if (Taints taints = choiceTaints(frame[instruction.operands[0]]))
    onChip.taintContents(taints);
  return {};
}

} // namespace

Taints choiceTaints(const Tile &tile) {
  return taint::mixed(tile.taintsAt(0)) | (tile.ranges ? taint::open : 0);
}

Handler onChipBufferHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Allocate: return allocate;
  case Opcode::Free: return deallocate;
  case Opcode::Subview: return subview;
  case Opcode::Reinterpret: return reinterpret;
  case Opcode::ReadOnChip: return read;
  case Opcode::WriteOnChip: return write;
  default: return nullptr;
  }
}

} // namespace tilecheck
