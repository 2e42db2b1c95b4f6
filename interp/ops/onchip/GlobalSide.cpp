// The global side of asynchronous copies, which may happen as late as the wait that finishes them.
#include "interp/ops/Handler.h"
#include "interp/ops/Targets.h"
#include "interp/ops/onchip/Operands.h"
#include "interp/plan/Mention.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Affine.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// From the registers of the load, store or atomic `access`, which must still be alive.
GlobalAccess footprintOf(Frame &frame, const Instruction &access) {
  const Shape &shape = frame.operandType(access, 0).shape;
  auto lanesOf = [&](Register value) {
    return repeat(expand(frame.withValues(value), frame.typeOf(value).shape), laneCount(shape));
  };
  GlobalAccess footprint{.actor = actorOf(frame, access),
                         .laneCount = laneCount(shape),
                         .laneBytes = byteWidth(accessType(frame.machine.plan, access))};
  if (access.opcode != Opcode::Load)
    footprint.write =
        access.opcode == Opcode::AtomicRMW ? access.get<AtomicKind>() : AtomicKind::Swap;
  std::optional<size_t> maskIndex = maskIndexOf(access);
  const Tile *mask = maskIndex ? &frame.withValues(access.operands[*maskIndex]) : nullptr;
  bool isWhole = !mask || (mask->count == 1 && mask->integer(0));

  std::optional<Affine> form = Affine::of(frame[access.operands[0]]);
  if (isWhole && form && !shape.empty() && shape.size() <= Affine::maxRank &&
      form->strides[shape.size() - 1] == footprint.laneBytes) {
    View walk{form->base, {}};
    for (auto [size, stride] : llvm::zip(shape, form->strides))
      walk.axes.push_back({size, stride});
    size_t lane = 0;
    walk.forEachRun([&](int64_t address, size_t length, int64_t) {
      footprint.add(std::exchange(lane, lane + length), address, length);
    });
    return footprint;
  }
  Tile pointers = lanesOf(access.operands[0]);
  Tile active = isWhole ? Tile() : lanesOf(access.operands[*maskIndex]);
  for (size_t lane = 0; lane < pointers.count; ++lane)
    if (isWhole || active.lanes<int32_t>()[lane])
      footprint.add(lane, pointers.lanes<int64_t>()[lane], 1);
  return footprint;
}

/// Whether `test` holds for some buffer that `access` can reach.
bool mayReach(Frame &frame, const Instruction &access, llvm::function_ref<bool(uint32_t)> test) {
  bool holds = false;
  frame.machine.forEachBuffer(frame.machine.executable.factsOf(access).roots,
                              [&](uint32_t buffer) { holds |= test(buffer); });
  return holds;
}

Phrase describeUnfinished(const Plan &plan, const GlobalCopies::Copy &copy) {
  return Phrase(" while ", describe(plan, copy.actor), " may not yet have ",
                copy.write ? "written" : "read", " it");
}

void poisonStaleLanes(Frame &frame, const Instruction &load,
                      llvm::ArrayRef<GlobalCopies::Overlap> overlaps) {
  const Plan &plan = frame.machine.plan;
  Tile value = frame.dense(load.results[0]);
  for (const GlobalCopies::Overlap &overlap : overlaps)
    value.addTaints(overlap.lane, taint::poison);
  value.poisonSite = frame.machine.onChipLog.blame(
      Phrase("what ", describe(plan, actorOf(frame, load)), " reads from global memory",
             describeUnfinished(plan, overlaps[0].copy)));
  frame.setResult(load, std::move(value));
}

/// Enters the store in the history again, at the latest moment at which it can happen. A release
/// that its program has made in the meantime then does not publish it.
Status enterLate(Frame &frame, LateStore &store) {
  const Instruction &access = *store.access;
  size_t maskIndex = maskIndexOf(access).value();
  auto exchange = [&] {
    std::swap(frame[access.operands[0]], store.pointers);
    std::swap(frame[access.operands[maskIndex]], store.mask);
  };
  exchange();
  Result<Targets> targets = Targets::resolve(frame, access, maskIndex);
  exchange();
  TILECHECK_TRY(targets);
  for (size_t lane = 0; lane < targets->count(); ++lane)
    if (targets->isActive(lane))
      TILECHECK_TRY(targets->noteWrite(lane, store.kind, store.changes[lane]));
  return {};
}

/// The bits that the active lanes of `access` point to, or 0 for a stray one.
std::vector<uint64_t> contentsAt(const Memory &memory, const GlobalAccess &access) {
  std::vector<uint64_t> bits(access.laneCount);
  for (auto [lane, address, end] : access.runs)
    for (; address < end; address += access.laneBytes, ++lane)
      if (auto buffer = static_cast<uint64_t>(Memory::windowOf(address));
          buffer < memory.bufferCount() && memory.holds(buffer, address, access.laneBytes))
        bits[lane] = memory.readBits(Memory::placeOf(address), access.laneBytes);
  return bits;
}

Status perform(Frame &frame, const Instruction &access) {
  const Executable &executable = frame.machine.executable;
  Label label = executable.labelOf(access);
  return executable.fastPaths[label] ? runFastOrPlain(frame, access)
                                     : executable.plainHandlers[label](frame, access);
}

/// Carries out `access`, and checks it against the copies that are under way.
Status accessAmongCopies(Frame &frame, const Instruction &access) {
  Machine &machine = frame.machine;
  OnChipState &onChip = frame.onChip();
  bool isLoad = access.opcode == Opcode::Load;
  bool isCopy = (&access)[1].opcode == Opcode::BeginCopy;
  if (!isCopy && !isLoad && isAtomic(access))
    for (LateStore &store : llvm::reverse(onChip.lateStores))
      if (std::exchange(store.isOvertaken, true))
        break;
  bool mayBeLate = isCopy && !isLoad && machine.history;
  if (!mayBeLate && !mayReach(frame, access, [&](uint32_t buffer) {
        return onChip.copies.mayConflict(buffer, !isLoad);
      }))
    return perform(frame, access);

  GlobalAccess footprint = footprintOf(frame, access);
  std::vector<GlobalCopies::Overlap> overlaps =
      onChip.copies.overlapsOf(footprint, frame.agent().known);
  if (overlaps.empty() && !mayBeLate)
    return perform(frame, access);
  if (machine.claims)
    return machine.giveUpBatches();
  std::vector<uint64_t> before = contentsAt(machine.memory, footprint);
  TILECHECK_TRY(perform(frame, access));
  if (isLoad) {
    poisonStaleLanes(frame, access, overlaps);
    return {};
  }

  std::vector<bool> changes;
  for (auto [old, now] : llvm::zip_equal(before, contentsAt(machine.memory, footprint)))
    changes.push_back(old != now);
  // Storing the value that is there is no race, unless an update may come between.
  for (const auto &[lane, address, copy] : overlaps) {
    bool isUpdate =
        copy.write && (access.opcode != Opcode::Store || copy.write != AtomicKind::Swap);
    if (!changes[lane] && !isUpdate)
      continue;
    Place place = Memory::placeOf(address);
    return frame.fail(
        Failure::Kind::Undefined, access,
        Phrase("writes ",
               elementName(machine.memory.buffer(place.buffer), static_cast<int64_t>(place.offset)),
               describeUnfinished(machine.plan, copy)));
  }
  if (mayBeLate) {
    Event end = frame.agent().queue(Unit::Writes).issued;
    ++end.tick;
    onChip.lateStores.push_back({&access, *footprint.write, frame[access.operands[0]],
                                 frame[access.operands[maskIndexOf(access).value()]],
                                 std::move(changes), end});
  }
  return {};
}

} // namespace

Status beginCopy(Frame &frame, const Instruction &instruction) {
  const Instruction &access = (&instruction)[-1];
  Unit unit = instruction.get<Transfer>().unit;
  Queue &queue = frame.agent().queue(unit);
  // A load ends with its write to shared memory, which is about to be issued.
  Event end{queue.issued.timeline, queue.issued.tick + 1};
  if (unit == Unit::Writes)
    queue.issued = end;
  if (instruction.operands.size() > access.operands.size()) {
    MBarrier *barrier =
        TILECHECK_GET(barrierOperand(frame, instruction, instruction.operands.size() - 1));
    end = barrier->phaseEnd();
  }
  if (!mayReach(frame, access,
                [&](uint32_t buffer) { return frame.machine.memory.mayBeWritten(buffer); }))
    return {};
  OnChipState &onChip = frame.onChip();
  if (!onChip.hasPartitions())
    onChip.copies.forget(frame.agent().known);
  onChip.copies.add(footprintOf(frame, access), end);
  return {};
}

Status finishStores(Frame &frame, const Clock *known) {
  std::vector<LateStore> &stores = frame.onChip().lateStores;
  auto isFinished = [&](const LateStore &store) { return !known || known->has(store.end); };
  bool hasEntered = false;
  for (LateStore &store : stores) {
    if (isFinished(store) && store.isOvertaken) {
      TILECHECK_TRY(enterLate(frame, store));
      hasEntered = true;
    }
  }
  std::erase_if(stores, isFinished);
  // Triton's lowering has the threads meet after such a wait.
  return hasEntered ? loadStoreHandler(Opcode::Barrier)(frame, frame.machine.plan.code.back())
                    : Status();
}

Handler handlerAmongCopies(Opcode opcode) {
  return accessesMemory(opcode) && opcode != Opcode::Spill ? accessAmongCopies : nullptr;
}

} // namespace tilecheck
