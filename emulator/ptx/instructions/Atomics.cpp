// `atom` and `red`.
#include "emulator/ptx/Combiner.h"
#include "emulator/ptx/instructions/Instructions.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator::ptx {

Action decodeAtomic(Syntax &syntax) {
  Space space = syntax.takeSpace();
  Ordering ordering = syntax.takeOrdering();
  syntax.take("noftz");
  bool hasPolicy = syntax.takeCacheHints();
  StringRef name =
      syntax.takeOne({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
  unsigned count = syntax.takeVectorSize();
  StringRef typeName = syntax.takeTypeName();
  PackedType type = findType(typeName).value();
  // Only global memory's f32 adder flushes.
  std::optional<Combiner> combiner = Combiner::find(name, typeName, !isShared(space));
  syntax.require(combiner && type.width() >= 16, "its type is not known");
  syntax.require(name != "cas" || count == 1, "this form of it is not known");
  Operands targets = syntax.mnemonic() == "atom" ? syntax.destinations(type, count) : Operands();
  Address address = syntax.address(space);
  std::optional<Operand> expected;
  if (name == "cas")
    expected = syntax.source(type);
  Operands sources = syntax.sources(type, count);
  if (hasPolicy)
    syntax.skipOperand();
  Step::Effect effect{.hasResult = !targets.empty(), .overwrites = name == "exch"};

  return [=](Step &step) -> Result<Flow> {
    Device &device = step.device;
    auto isRead = [&](const Operand &target) { return step.block.program.isRead[target.index]; };
    bool polls = llvm::any_of(targets, isRead);
    if (step.active != 0 && (!combiner->commutes() || polls))
      device.record.dependsOnSchedule = true;
    unsigned size = count * type.width() / 8;
    Addresses addresses = step.read(address);
    Request request{addresses, step.active, size, "updates"};
    WarpRegister wanted;
    if (expected && step.active != 0) {
      wanted = step.read(*expected);
      request.widenedLanes = step.lanesThatKeepRest(request, wanted, step.read(sources[0]));
    }
    LaneBytes values, olds;
    readLanes(step, sources, type, values);
    step.beginAccess({.kind = Access::Kind::Update,
                      .scope = ordering.scope,
                      .mayBeWidened = expected && type.width() == 32});
    TILECHECK_TRY(step.locateEach(request, [&](Places &places) -> Status {
      bool isGlobal = places.origin.space == Space::Global;
      if (device.claims && isGlobal) {
        if (!targets.empty() && ordering.acquires)
          step.warp.laneOrder.synchronize();
        return polls || expected ? Step::meetsOtherBlock()
                                 : step.defer(places, ordering, *combiner, values);
      }
      TILECHECK_TRY(step.makeWritable(places.origin));
      TILECHECK_TRY(step.touchStrongly(places, ordering,
                                       targets.empty() ? Step::Strength::AtomicWithoutResult
                                                       : Step::Strength::Atomic));
      using enum Change;
      Change change = combiner->update(places, values.data(), olds, expected ? &wanted : nullptr);
      if (isGlobal && change != None) {
        ++device.changes;
        // A lock may be taken with no look at the result, and is mostly freed with a zero.
        device.takes += polls || (ordering.acquires && change == Any) ? 1 : 0;
      }
      if (polls)
        writeLanes(step, targets, {{type.element.scalar}, type.count}, olds.data(), places.lanes);
      return {};
    }));
    TILECHECK_TRY(step.orderLanes(addresses, size));
    if (isShared(space))
      return Flow::Next;
    step.noteStrongAccess(addresses, ordering, effect);
    ++device.reads;
    if (polls)
      step.notePoll(addresses);
    return Flow::Yield;
  };
}

} // namespace tilecheck::emulator::ptx
