#include "interp/memory/Conflict.h"

namespace tilecheck {
namespace {

bool isOtherLane(const Touch &earlier, const Touch &now) {
  return earlier.hasManyLanes || earlier.lane != now.lane;
}

class Meeting {
public:
  Meeting(const Touch &now, bool changesValue, Handovers &handovers)
      : now(now), changesValue(changesValue), handovers(handovers) {}

  /// One of the two accesses writes.
  void meet(const Touch &earlier) {
    if (!earlier.time)
      return;
    if (earlier.program == now.program)
      meetInProgram(earlier);
    else if (earlier.isAtomic && now.isAtomic)
      meetAtomics(earlier);
    else
      meetOtherProgram(earlier);
  }

  Conflict conflict;

private:
  bool isOverwrite(const Touch &earlier) const { return earlier.isWrite && now.isWrite; }
  /// A plain store can undo an atomic even if it stores what is there already.
  bool matters(const Touch &earlier) const {
    return changesValue || (isOverwrite(earlier) && earlier.isAtomic);
  }

  void raise(Conflict::Kind kind, const Touch &earlier) {
    if (kind > conflict.kind) {
      conflict.kind = kind;
      conflict.other = earlier;
    }
  }

  void add(Flaw flaw, const Touch &earlier) {
    bool isOwnRead = !earlier.isWrite && earlier.program == now.program && earlier.lane == now.lane;
    Lapse lapse{.flaw = flaw,
                .site = now.site,
                .otherSite = isOwnRead ? earlier.otherSite : earlier.site,
                .isOpenToPasses = lacksBarrier(flaw) && isOtherLane(earlier, now),
                .isOverwrite = isOverwrite(earlier)};
    conflict.lapses.emplace_back(lapse, earlier.program);
  }

  bool leads(const Touch &earlier, Handovers::Needs needs) {
    if (!handovers.mayLead(earlier, now))
      return false;
    conflict.lowestLaneAsked = std::min(conflict.lowestLaneAsked.value_or(now.lane), earlier.lane);
    return handovers.leads(earlier, now, needs);
  }

  void meetInProgram(const Touch &earlier) {
    bool isOtherThread = isOtherLane(earlier, now) || earlier.isShared || now.isShared;
    if (earlier.time < now.barrier || !isOtherThread)
      return;
    bool isSameOp = earlier.time == now.time;
    if (earlier.isAtomic && now.isAtomic) {
      conflict.isContended = true;
      bool commute =
          isOverwrite(earlier) && earlier.kind == now.kind && now.kind != AtomicKind::Swap;
      if (!isSameOp && !commute)
        add(Flaw::UnorderedAtomics, earlier);
    } else if (isOverwrite(earlier) && (isSameOp || !matters(earlier))) {
      raise(Conflict::Duplicate, earlier);
    } else if (matters(earlier)) {
      add(isOverwrite(earlier) ? Flaw::WriteAfterWrite
          : now.isWrite        ? Flaw::WriteAfterRead
                               : Flaw::ReadAfterWrite,
          earlier);
    }
  }

  void meetAtomics(const Touch &earlier) {
    conflict.isContended = true;
    if ((earlier.hasCtaScope || now.hasCtaScope) && !leads(earlier, Handovers::Everything))
      add(Flaw::CtaScope, earlier);
    // As when the last program to finish reads the total that the others have added to.
    else if (!now.isWrite && !earlier.isPoll && leads(earlier, Handovers::Nothing) &&
             !leads(earlier, Handovers::Everything))
      add(Flaw::UnorderedAtomics, earlier);
  }

  void meetOtherProgram(const Touch &earlier) {
    bool isOrdered = leads(earlier, Handovers::Everything);
    bool isChained = isOrdered || leads(earlier, Handovers::Nothing);
    // A plain store that is polled is itself the link, and so is a plain load of an atomic's word.
    bool isLink = earlier.isPoll || now.isPoll ||
                  (!isChained && !isOverwrite(earlier) && (earlier.isAtomic || now.isAtomic));
    if (!isChained && !isLink) {
      if (matters(earlier))
        raise(isOverwrite(earlier) ? Conflict::WriteRace : Conflict::ReadRace, earlier);
      else if (isOverwrite(earlier))
        raise(Conflict::Duplicate, earlier);
      return;
    }
    conflict.isContended = true;
    if (isOrdered)
      return;
    if (isLink && !(leads(earlier, Handovers::Releases) && leads(earlier, Handovers::Acquires)))
      add(Flaw::PlainMeetsAtomic, earlier);
    else if (matters(earlier))
      addWhatTheChainLacks(earlier);
  }

  void addWhatTheChainLacks(const Touch &earlier) {
    size_t known = conflict.lapses.size();
    for (auto [needs, flaw] : {std::pair(Handovers::Releases, Flaw::NoRelease),
                               std::pair(Handovers::Acquires, Flaw::NoAcquire),
                               std::pair(Handovers::Barriers, Flaw::NoBarrierAtAtomic)})
      if (!leads(earlier, needs))
        add(flaw, earlier);
    // Several chains each have a part of what is needed.
    if (conflict.lapses.size() == known)
      add(Flaw::NoRelease, earlier);
  }

  const Touch &now;
  bool changesValue;
  Handovers &handovers;
};

} // namespace

Past Past::shifted(int32_t distance) const {
  Past past = *this;
  for (Touch *touch : {&past.write, &past.read, &past.otherWrite, &past.otherRead})
    touch->lane += touch->time ? distance : 0;
  return past;
}

Past Past::after(const Touch &now) const {
  Past next = *this;
  const Touch &last = now.isWrite ? write : read;
  if (last.program != now.program)
    (now.isWrite ? next.otherWrite : next.otherRead) = last;
  if (now.isWrite) {
    next.hasMixedKinds |= last.time && last.kind != now.kind;
    next.write = now;
    return next;
  }
  next.read = now;
  next.read.isShared &= now.isSpread;
  next.read.otherSite = now.site;
  if (last.program == now.program && last.time > now.barrier) {
    if (!next.read.isShared && (last.isShared || isOtherLane(last, now)))
      next.read.otherSite = last.lane == now.lane ? last.otherSite : last.site;
    next.read.isShared |= last.isShared;
    next.read.hasManyLanes = isOtherLane(last, now);
  }
  return next;
}

Conflict findConflict(const Past &past, const Touch &now, bool changesValue, Handovers &handovers) {
  Meeting meeting(now, changesValue, handovers);
  meeting.meet(past.write);
  // The write before the last has the same value or is ordered before it, unless both are atomic.
  if (now.isWrite ? changesValue : past.write.isAtomic && past.otherWrite.isAtomic)
    meeting.meet(past.otherWrite);
  if (now.isWrite) {
    meeting.meet(past.read);
    meeting.meet(past.otherRead);
  }
  return std::move(meeting.conflict);
}

} // namespace tilecheck
