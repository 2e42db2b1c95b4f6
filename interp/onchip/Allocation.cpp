#include "interp/onchip/Allocation.h"

#include "interp/onchip/OnChipLog.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// Each access looks through those that are on record.
constexpr size_t maxRecords = 4096;

bool hasSameElements(const OnChipAccess &a, const OnChipAccess &b) {
  return a.walk == b.walk && a.alias == b.alias;
}

bool mayRace(const OnChipAccess &earlier, const OnChipAccess &access, const Clock &known) {
  return !known.has(earlier.event) && !(earlier.isAtomic && access.isAtomic);
}

} // namespace

std::string partitionName(unsigned partition) {
  return partition ? concat("partition", partition - 1) : "the default partition";
}

Phrase describe(const Plan &plan, Actor actor) {
  const Site &site = plan.sites[actor.site];
  return Phrase("the ", site.op, " at ", site.place(),
                actor.partition ? concat(" in ", partitionName(actor.partition)) : "");
}

void Allocation::renew() {
  contents.clear();
  freer.reset();
  spoiler.reset();
  for (Write &write : writes)
    write.poisonSite.reset();
}

OnChipAccess Allocation::wholeAccess() const {
  return {.walk = wholeWalk(laneCount(log.plan.code[label].get<Extent>().shape))};
}

llvm::BitVector Allocation::commonLanes(const OnChipAccess &access,
                                        const OnChipAccess &other) const {
  bool isOneBuffer = access.alias == other.alias;
  llvm::BitVector lanes = isOneBuffer ? sharedLanes(access.walk, other.walk)
                                      : contents.overlap(access.alias, access.walk, other.alias,
                                                         other.walk, other.skipped);
  auto leaveOut = [&](const llvm::BitVector &skipped) {
    if (!lanes.empty() && !skipped.empty())
      forEachElement(access.walk, [&](size_t lane, int64_t element) {
        if (skipped.test(element))
          lanes.reset(lane);
      });
  };
  leaveOut(access.skipped);
  if (isOneBuffer)
    leaveOut(other.skipped);
  return lanes.any() ? lanes : llvm::BitVector();
}

Result<Tile> Allocation::readContents(const OnChipAccess &access) {
  if (std::optional<Tile> row = contents.read(access.alias, access.walk))
    return std::move(*row);
  const Site &site = log.plan.sites[access.actor.site];
  return inconclusive(site.place(),
                      concat(site.op, " is not supported for reinterpreted memory in which the "
                                      "copies of an element differ between blocks or warps"));
}

Result<Tile> Allocation::read(const OnChipAccess &access, const Clock &known) {
  Tile row = TILECHECK_GET(readContents(access));
  // Other elements may be all that the plane was there for.
  row.removeTaints(0);
  if (row.anyTaints() & taint::poison)
    row.poisonSite = blameContents(access);

  for (const auto &overwrite : log.overwrites.foreseenAt({program, label, access.event.timeline}))
    if (access.event.tick > overwrite.after && access.event.tick <= overwrite.last)
      poison(row,
             commonLanes(
                 access,
                 {.walk = overwrite.walk, .skipped = overwrite.skipped, .alias = overwrite.alias}),
             Phrase(describeRead(access), ", which ", overwrite.by,
                    ": no wait for the read comes between"));
  for (const Write &write : writes)
    if (mayRace(write, access, known))
      if (llvm::BitVector lanes = commonLanes(access, write); !lanes.empty())
        poison(row, lanes,
               Phrase(describeRead(access), " while ", describe(log.plan, write.actor),
                      " may be unfinished"));

  std::erase_if(reads, [&](const OnChipAccess &read) {
    return read.event.timeline == access.event.timeline && hasSameElements(read, access) &&
           read.isAtomic == access.isAtomic;
  });
  reads.push_back(access);
  TILECHECK_TRY(checkSize(reads.size()));
  return row;
}

Status Allocation::write(const OnChipAccess &access, const Clock &known, Tile row) {
  TILECHECK_TRY(overwriteReads(access, known, [&] {
    return Phrase(describe(log.plan, access.actor), " may already have overwritten");
  }));
  for (const Write &write : writes)
    if (mayRace(write, access, known))
      if (llvm::BitVector lanes = commonLanes(access, write); !lanes.empty())
        poison(row, lanes,
               Phrase("what ", describe(log.plan, access.actor), " writes while ",
                      describe(log.plan, write.actor), " may be unfinished"));

  // Whatever comes after this write comes after these too.
  auto isCovered = [&](const OnChipAccess &earlier) {
    return hasSameElements(earlier, access) && (earlier.isAtomic || !access.isAtomic) &&
           (access.skipped.empty() || access.skipped == earlier.skipped);
  };
  auto isSuperseded = [&](const OnChipAccess &earlier) {
    return known.has(earlier.event) && isCovered(earlier);
  };
  std::erase_if(reads, isSuperseded);
  // One record stands for the finished writes of a timeline, however their masks differ.
  auto isEarlierAlike = [&](const Write &write) {
    return !access.skipped.empty() && known.has(write.event) && hasSameElements(write, access) &&
           write.isAtomic == access.isAtomic && write.event.timeline == access.event.timeline;
  };
  if (auto kept = llvm::find_if(llvm::reverse(writes), isEarlierAlike); kept != writes.rend()) {
    for (const Write &write : llvm::make_filter_range(writes, isEarlierAlike))
      kept->skipped &= write.skipped;
    writes.erase(std::remove_if(writes.begin(), std::prev(kept.base()), isEarlierAlike),
                 std::prev(kept.base()));
  }
  std::erase_if(writes, [&](const Write &write) {
    return isSuperseded(write) ||
           (write.event.timeline == access.event.timeline && isCovered(write));
  });
  writes.push_back({access, std::nullopt});
  if (row.anyTaints() & taint::poison)
    writes.back().poisonSite = row.poisonSite;

  if (!access.skipped.empty()) {
    std::vector<uint32_t> sources(row.count);
    forEachElement(access.walk, [&](size_t lane, int64_t element) {
      sources[lane] = access.skipped.test(element) ? row.count + lane : lane;
    });
    Tile kept = TILECHECK_GET(readContents(access));
    row = pick(concatenate({row, kept}), sources);
  }
  if (spoiler && hasSameElements(access, wholeAccess()))
    spoiler.reset();
  contents.write(access.alias, access.walk, std::move(row));
  return checkSize(writes.size());
}

Status Allocation::free(Actor actor, const Clock &known) {
  freer = actor;
  contents.addTaints(taint::poison);
  return overwriteReads(wholeAccess(), known, [&] {
    return Phrase(describe(log.plan, actor), " may already have freed");
  });
}

Status Allocation::spoil(Actor actor, const Clock &known) {
  spoiler = actor;
  contents.addTaints(taint::poison);
  return overwriteReads(wholeAccess(), known, [&] {
    return Phrase(describe(log.plan, actor), " may already have overwritten, in the same bytes");
  });
}

std::optional<Actor> Allocation::pendingStore(const Clock &known) const {
  for (const OnChipAccess &read : reads)
    if (read.unit == Unit::Stores && !known.has(read.event))
      return read.actor;
  return std::nullopt;
}

std::optional<Actor> Allocation::pendingWrite(const Clock &known) const {
  for (const Write &write : writes)
    if (!known.has(write.event))
      return write.actor;
  return std::nullopt;
}

Status Allocation::overwriteReads(const OnChipAccess &change, const Clock &known,
                                  llvm::function_ref<Phrase()> by) {
  for (const OnChipAccess &read : reads) {
    if (!mayRace(read, change, known) || commonLanes(read, change).empty())
      continue;
    auto &found = log.overwrites.foundAt({program, label, read.event.timeline});
    found.push_back({known[read.event.timeline], read.event.tick, change.walk, change.alias,
                     change.skipped, by()});
    TILECHECK_TRY(checkSize(found.size()));
  }
  return {};
}

uint32_t Allocation::blameContents(const OnChipAccess &access) const {
  if (freer)
    return log.blame(Phrase(describeRead(access), " after ", describe(log.plan, *freer)));
  if (spoiler)
    return log.blame(Phrase(describeRead(access), " after ", describe(log.plan, *spoiler),
                            " has written a buffer that is placed in the same bytes"));
  for (const Write &write : llvm::reverse(writes))
    if (write.poisonSite && !commonLanes(access, write).empty())
      return *write.poisonSite;
  return log.blame(Phrase(describeRead(access), " from memory that nothing has written since ",
                          describe(log.plan, {log.plan.code[label].site})));
}

void Allocation::poison(Tile &row, const llvm::BitVector &lanes, const Phrase &cause) const {
  for (unsigned lane : lanes.set_bits())
    row.addTaints(lane, taint::poison);
  if (!lanes.empty())
    row.poisonSite = log.blame(cause);
}

Phrase Allocation::describeRead(const OnChipAccess &access) const {
  return Phrase("what ", describe(log.plan, access.actor), " reads");
}

Status Allocation::checkSize(size_t entries) const {
  if (entries <= maxRecords)
    return {};
  const Site &site = log.plan.sites[log.plan.code[label].site];
  return inconclusive(site.place(),
                      concat("the buffer of this ", site.op, " goes past the limit of ", maxRecords,
                             " accesses that can be told apart"));
}

} // namespace tilecheck
