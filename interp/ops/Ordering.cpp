#include "interp/ops/Ordering.h"

#include "interp/plan/Mention.h"

namespace tilecheck {
namespace {

bool hasBarriers(const Machine &machine, const Ordering &ordering) {
  return ordering.hasBarriers || machine.settings.original.atomicsHaveBarriers;
}

Check checkOf(Flaw flaw) {
  return lacksBarrier(flaw)    ? Check::Barrier
         : isOfOrder(flaw)     ? Check::Synchronization
         : flaw == Flaw::Spill ? Check::TmaSpill
                               : Check::Hint;
}

} // namespace

Touch beginAccess(Frame &frame, const Instruction &access, size_t lanes) {
  Machine &machine = frame.machine;
  const InstructionFacts &facts = machine.executable.factsOf(access);
  const Ordering &ordering = machine.plan.sites[access.site].ordering;
  Fences &fences = frame.fences;
  if (std::exchange(fences.isBarrierDue, false) ||
      (ordering.releases && hasBarriers(machine, ordering)))
    fences.lastBarrier = machine.tick();

  Touch touch{.program = frame.program,
              .time = machine.tick(),
              .barrier = fences.lastBarrier,
              .polled = fences.lastPoll,
              .site = access.site};
  touch.isWrite = writesMemory(access.opcode);
  touch.isAtomic = isAtomic(access);
  touch.isPoll = touch.isAtomic && facts.isResultUsed;
  touch.hasCtaScope = ordering.scope == Ordering::Scope::Cta;
  touch.acquires = ordering.acquires && !touch.hasCtaScope;
  touch.releases = ordering.releases && !touch.hasCtaScope;
  // What the original kernel may rely on, its compilation may too, with any number of threads.
  unsigned threads = frame.threadCount();
  unsigned originalThreads = machine.settings.original.threads.value_or(threads);
  touch.isReplicated = lanes < std::max(threads, originalThreads);
  touch.isShared = !touch.isWrite && ordering.scope == Ordering::Scope::None &&
                   lanes < std::min(threads, originalThreads);
  touch.isSpread = facts.isResultSpread;
  return touch;
}

void commitAccess(Frame &frame, const Touch &touch, size_t lanes) {
  const Ordering &ordering = frame.machine.plan.sites[touch.site].ordering;
  Fences &fences = frame.fences;
  if (touch.isPoll)
    fences.lastPoll = touch.time;
  if (touch.isWrite && lanes > 1)
    fences.lastWideWrite = touch.time;
  // One thread makes an atomic, and passes its result to the others through shared memory.
  bool isBroadcast = touch.isPoll && touch.isReplicated && ordering.scope != Ordering::Scope::None;
  fences.isBarrierDue = isBroadcast || (ordering.acquires && hasBarriers(frame.machine, ordering));
}

bool claimAccess(Frame &frame, const Instruction &access, const Footprint &footprint,
                 size_t lanes) {
  const Machine &machine = frame.machine;
  if (!machine.claimsIn(footprint.buffer))
    return true;
  if (writesMemory(access.opcode))
    return isAtomic(access) ? machine.claims->update(footprint) : machine.claims->store(footprint);
  bool isSpread = lanes < frame.threadCount() && machine.executable.factsOf(access).isResultSpread;
  return machine.claims->load(footprint,
                              isSpread ? Claims::Readers::Several : Claims::Readers::OneThread);
}

void noteAtomicUse(Frame &frame, const Touch &touch, uint32_t buffer) {
  const Ordering &ordering = frame.machine.plan.sites[touch.site].ordering;
  bool releases = ordering.releases && touch.isWrite;
  AtomicUse use{.buffer = buffer,
                .writes = touch.isWrite,
                .acquires = ordering.acquires,
                .releases = releases,
                .releasesAll = releases && frame.fences.lastWideWrite <= touch.barrier,
                .scope = ordering.scope};
  frame.machine.hazards.addAtomic(use, touch.site);
}

void noteHazard(Frame &frame, const Instruction &instruction, const Lapse &lapse, int64_t address,
                llvm::function_ref<std::pair<Phrase, std::string>()> describe) {
  Machine &machine = frame.machine;
  Hazard *hazard = nullptr;
  bool isNew = false;
  if (machine.history || machine.shadow) {
    hazard = &machine.hazards.found[lapse];
    isNew = hazard->warning.message.empty();
    if (machine.shadow)
      hazard->add(address,
                  isOfOrder(lapse.flaw) ? machine.memory.granule(Memory::windowOf(address)) : 1);
    if (!isNew)
      return;
  }
  bool warns = !isSilent(lapse.flaw) && machine.isNewWarning(lapse.site, checkOf(lapse.flaw));
  if (!warns && !isNew)
    return;
  auto [what, where] = describe();
  if (hazard) {
    hazard->warning = frame.warning(instruction, what, where);
    hazard->program = frame.program;
  }
  if (warns)
    frame.warn(checkOf(lapse.flaw), instruction, what, where);
}

Phrase describeLapse(const Machine &machine, const Lapse &lapse, uint32_t otherProgram) {
  Phrase by = mention(machine.plan.sites[lapse.otherSite]);
  if (lacksBarrier(lapse.flaw))
    return Phrase(" with no barrier after the ", by, ", which another thread may run");
  auto after = [&](std::string_view lack) {
    return Phrase(" after the ", by, " of program ", programName(otherProgram, machine.launch.grid),
                  ", but ", lack);
  };
  switch (lapse.flaw) {
  case Flaw::NoBarrierAtAtomic:
    return after("the atomics between them order only their own threads, for lack of a barrier");
  case Flaw::CtaScope: return after("the scope `cta` is atomic only within one program");
  case Flaw::PlainMeetsAtomic: return after("only one of them is atomic, and nothing orders them");
  case Flaw::UnorderedAtomics: return after("nothing keeps them in that order");
  default: return after("the atomics between them are not a release and an acquire");
  }
}

} // namespace tilecheck
