#include "emulator/core/AccessHistory.h"

#include "support/Assert.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {
namespace {

using enum Access::Kind;
using Lack = Conflict::Lack;
using Search = Accessor::Search;

constexpr size_t minCollection = 1024;
/// Of other clusters' accesses of one kind, a byte remembers the first and the latest few.
constexpr ptrdiff_t maxForeign = 8;

bool clash(const Access &a, const Access &b) {
  return Access::clash(a.kind, b.kind) ||
         (std::min(a.scope, b.scope) < a.scopeWith(b) && (a.kind == Update || b.kind == Update));
}

bool knows(Accessor &accessor, uint32_t cluster, Moment moment, Search search) {
  return accessor.hasSeen(cluster, moment) || accessor.hasAcquired(cluster, moment, search);
}

/// Whether the accessor may reach through another proxy what `earlier` has touched.
bool isFenced(Accessor &accessor, const Access &earlier, Agent fence) {
  return earlier.proxy != Proxy::Generic ||
         knows(accessor, earlier.cluster, {agentOf(earlier.warp, fence), earlier.end.time},
               Search::Full);
}

Claims::Right rightFor(const Access &access) {
  return Access::reads(access.kind) ? Claims::Right::Read : Claims::Right::Write;
}

bool isOfOtherWarp(const Access &a, const Access &b) {
  return a.cluster != b.cluster || a.warp != b.warp;
}

} // namespace

AccessHistory::AccessHistory(Memory memory, Comparison comparison, Claims *claims)
    : memory(memory), comparison(comparison), claims(claims) {
  TILECHECK_ASSERT(!claims || comparison == Comparison::OfUnorderedWrites);
  reset();
}

void AccessHistory::reset() {
  pasts.clear();
  // Global memory was written before the launch.
  accesses.assign(memory == Memory::Global ? 1 : 0, {.kind = Write});
  distinct.assign(1, {.count = static_cast<uint32_t>(accesses.size())});
  collectAt = minCollection;
}

void AccessHistory::collectGarbage() {
  std::vector<uint32_t> renumbered(distinct.size());
  renumbered[0] = 1;
  pasts.forEachNumber([&](uint32_t past) { renumbered[past] = 1; });
  uint32_t kept = 0;
  uint32_t end = 0;
  for (auto [past, number] : llvm::zip_equal(distinct, renumbered)) {
    if (number == 0)
      continue;
    if (end != past.first)
      llvm::copy(accessesOf(past), accesses.begin() + end);
    number = kept++;
    distinct[number] = {end, past.count, past.right};
    end += distinct[number].count;
  }
  pasts.forEachNumber([&](uint32_t &past) { past = renumbered[past]; });
  overwriter = 0;
  distinct.resize(kept);
  accesses.resize(end);
  collectAt = 2 * distinct.size() + minCollection;
}

/// If so, none of the functions below finds anything. It never asks for the races of the source.
bool AccessHistory::isInOrder(Accessor &accessor, Accesses past) const {
  const Access &current = accessor.access;
  if (current.isNonCoherent || current.proxy == Proxy::Scalar)
    return false;
  for (const Access &earlier : past)
    if (clash(earlier, current) &&
        (earlier.isNonCoherent || !knows(accessor, earlier.cluster, earlier.end, Search::Short)))
      return false;
  return !findMissingFence(accessor, past, 0);
}

std::optional<Conflict> AccessHistory::findRace(Accessor &accessor, Past &past,
                                                uint64_t address) const {
  const Access &current = accessor.access;
  auto isKnown = [&](const Access &earlier, auto follows) {
    // To get the value, it is enough to come after one of those who wrote it.
    return follows(earlier) || (earlier.kind == Write && Access::reads(current.kind) &&
                                llvm::any_of(accessesOf(past), [&](const Access &each) {
                                  return each.kind == Write && follows(each);
                                }));
  };
  auto isSeen = [&](const Access &each) { return accessor.hasSeen(each.cluster, each.end); };
  auto isAcquiredIn = [&](Search search) {
    return [&, search](const Access &each) {
      return accessor.hasAcquired(each.cluster, each.end, search);
    };
  };
  for (const Access &earlier : accessesOf(past)) {
    if (!clash(earlier, current) || isKnown(earlier, isSeen) ||
        isKnown(earlier, isAcquiredIn(Search::Short)))
      continue;
    if (memory == Memory::Global && accessor.isSourceRace(earlier, address))
      past.isContested = true;
    else if (!isKnown(earlier, isAcquiredIn(Search::Full)))
      return Conflict{earlier, address};
  }
  return std::nullopt;
}

/// No barrier and no acquire orders a non-coherent load. Only its own warp may write the bytes, and
/// only after it. A scalar load is stale only after a write that comes before it.
std::optional<Conflict> AccessHistory::findStaleRead(Accessor &accessor, Past &past,
                                                     uint64_t address) const {
  const Access &current = accessor.access;
  if (current.isNonCoherent) {
    // While the write from before the launch is remembered, the others have repeated its value.
    bool isOriginal = accessesOf(past).front().end.time == 0;
    for (const Access &earlier : accessesOf(past))
      if (earlier.kind == Update || (earlier.kind == Write && !isOriginal))
        return Conflict{earlier, address, Lack::Coherence};
  } else if (current.proxy == Proxy::Scalar) {
    for (const Access &earlier : accessesOf(past))
      if (!Access::reads(earlier.kind) && earlier.end.time != 0 &&
          knows(accessor, earlier.cluster, earlier.end, Search::Full))
        return Conflict{earlier, address, Lack::Coherence};
  } else if (!Access::reads(current.kind)) {
    for (const Access &earlier : accessesOf(past)) {
      if (!earlier.isNonCoherent || !isOfOtherWarp(earlier, current))
        continue;
      if (!accessor.isSourceRace(earlier, address))
        return Conflict{earlier, address, Lack::Coherence};
      past.isContested = true;
    }
  }
  return std::nullopt;
}

/// Several warps may load an element of which one stores the update. If another stores it too, the
/// values are equal only as long as that one's load comes first.
std::optional<Conflict> AccessHistory::findSecondUpdate(Accessor &accessor, Past &past,
                                                        uint64_t address) const {
  const Access &current = accessor.access;
  Accesses all = accessesOf(past);
  auto first = std::ranges::find(all, Write, &Access::kind);
  bool hasRead = std::any_of(all.begin(), first,
                             [&](const Access &each) { return !isOfOtherWarp(each, current); });
  if (!hasRead || accessor.hasSeen(first->cluster, first->end))
    return std::nullopt;
  past.isContested = true;
  return accessor.isSourceRace(*first, address) ? std::nullopt
                                                : std::optional(Conflict{*first, address});
}

std::optional<Conflict> AccessHistory::findMissingFence(Accessor &accessor, Accesses past,
                                                        uint64_t address) const {
  const Access &current = accessor.access;
  bool isAsync = current.proxy == Proxy::Async && memory == Memory::Shared;
  bool usesMap = current.proxy == Proxy::TensorMap && current.kind == Read;
  if ((!isAsync && !usesMap) ||
      llvm::is_contained(llvm::map_range(past, std::mem_fn(&Access::proxy)), Proxy::Scratch))
    return std::nullopt;
  auto isPassedOn = [&](const Access &each) {
    return isFenced(accessor, each, isAsync ? Agent::AsyncFence : Agent::TensorMapFence);
  };
  auto givesValue = [&](const Access &each) {
    return current.kind == Read && each.kind == Write && isPassedOn(each);
  };
  for (const Access &earlier : past)
    if (clash(earlier, current) && !isPassedOn(earlier) &&
        !(earlier.kind == Write && llvm::any_of(past, givesValue)))
      return Conflict{earlier, address, isAsync ? Lack::AsyncFence : Lack::TensorMapRelease};

  auto acquires = [&](const Access &each) {
    return each.proxy == Proxy::TensorMapFence && accessor.hasSeen(each.cluster, each.end);
  };
  auto first = past.begin();
  if (usesMap && first != past.end() && first->end.time != 0 && llvm::none_of(past, acquires))
    return Conflict{*first, address, Lack::TensorMapAcquire};
  return std::nullopt;
}

std::optional<Conflict> AccessHistory::findConflict(Accessor &accessor, Past &past,
                                                    uint64_t address, bool repeatsValue) const {
  if (repeatsValue)
    return findSecondUpdate(accessor, past, address);
  if (std::optional<Conflict> race = findRace(accessor, past, address))
    return race;
  if (std::optional<Conflict> lack = findMissingFence(accessor, accessesOf(past), address))
    return lack;
  return memory == Memory::Global ? findStaleRead(accessor, past, address) : std::nullopt;
}

/// Appends the accesses of the next past.
void AccessHistory::extend(const Accessor &accessor, const Past &past, bool repeatsValue) {
  const Access &current = accessor.access;
  // Nothing may move while the earlier ones are copied.
  accesses.reserve(accesses.size() + past.count + 1);
  if (current.kind != Write || repeatsValue) {
    auto isAlike = [&](const Access &each) {
      return each.kind == current.kind && each.proxy == current.proxy &&
             each.scope == current.scope && each.isNonCoherent == current.isNonCoherent &&
             each.end.time != 0;
    };
    auto isForeign = [&](const Access &each) {
      return each.cluster != current.cluster && isAlike(each) &&
             each.proxy != Proxy::TensorMapFence;
    };
    ptrdiff_t surplus = llvm::count_if(accessesOf(past), isForeign) - maxForeign;
    // A reader needs an agent's first write of the value, and a writer its last. A copy needs the
    // first fence for its map.
    bool needsFirst = current.kind == Write || current.proxy == Proxy::TensorMapFence;
    bool hasFirst = false;
    bool hasForeign = false;
    for (const Access &earlier : accessesOf(past)) {
      bool isOwn = earlier.cluster == current.cluster && earlier.end.agent == current.end.agent;
      bool isDropped = false;
      if (isForeign(earlier))
        isDropped = std::exchange(hasForeign, true) && surplus-- > 0;
      else if (isAlike(earlier))
        isDropped = needsFirst ? isOwn && std::exchange(hasFirst, true)
                               : isOwn || accessor.hasSeen(earlier.cluster, earlier.end);
      if (!isDropped)
        accesses.push_back(earlier);
    }
  } else if (past.isContested) {
    llvm::copy_if(accessesOf(past), std::back_inserter(accesses), [&](const Access &each) {
      return each.kind == Read && each.cluster == current.cluster &&
             !accessor.hasSeen(each.cluster, each.end);
    });
  }
  accesses.push_back(current);
}

/// Gives the bytes of `piece` their next past. Cuts it short where a write treats them differently.
[[gnu::noinline]] std::optional<Conflict> AccessHistory::advance(Accessor &accessor,
                                                                 RangeMap::Piece &piece,
                                                                 const Place &place,
                                                                 const std::byte *written) {
  const Access &current = accessor.access;
  if (claims && current.kind != Read && current.kind != Write)
    return Conflict{.lack = Lack::Claim};
  // It takes a pass over all granules.
  if (distinct.size() > collectAt + pasts.size() / 4)
    collectGarbage();
  Past &past = distinct[piece.number()];
  bool mustClaim = claims && past.right < rightFor(current);
  if (past.serial != accessor.serial) {
    past.serial = accessor.serial;
    past.successors = {};
    past.sureSuccessor = 0;
    past.isContested = false;
    past.isInOrder = isInOrder(accessor, accessesOf(past));
    auto has = [&](Access::Kind kind) {
      return llvm::any_of(accessesOf(past), [&](const Access &each) { return each.kind == kind; });
    };
    past.comparesValues = written && current.kind == Write &&
                          (comparison == Comparison::OfAllWrites || !past.isInOrder) &&
                          has(Write) && !has(Update);
  }

  // A write is in order with bytes that are new to the cluster, so none is compared without a
  // claim.
  bool repeatsValue = past.comparesValues && written[0] == place.bytes[0];
  if (past.comparesValues) {
    uint32_t alike = 1;
    while (alike < piece.bytes() && (written[alike] == place.bytes[alike]) == repeatsValue)
      ++alike;
    piece = pasts.pieceAt(place.address, alike);
  }
  if (mustClaim && !claims->claim(place.address, piece.bytes(), past.right, rightFor(current)))
    return Conflict{.lack = Lack::Claim};
  uint32_t &successor = past.successors[repeatsValue];
  for (uint32_t at = 0;
       !past.isInOrder && at < piece.bytes() && (past.isContested || (at == 0 && successor == 0));
       ++at)
    if (std::optional<Conflict> conflict =
            findConflict(accessor, past, place.address + at, repeatsValue))
      return conflict;
  if (successor != 0) {
    piece.set(successor);
    return std::nullopt;
  }

  // Such a write leaves nothing of any past.
  bool overwrites = current.kind == Write && !repeatsValue && !past.isContested;
  successor = overwrites && overwriter == accessor.serial ? overwritten : distinct.size();
  piece.set(successor);
  if (!mustClaim && !past.comparesValues && !past.isContested)
    past.sureSuccessor = successor;
  if (successor != distinct.size())
    return std::nullopt;
  if (overwrites) {
    overwritten = successor;
    overwriter = accessor.serial;
  }
  uint32_t number = successor;
  uint32_t first = accesses.size();
  Claims::Right right = std::max(past.right, rightFor(current));
  extend(accessor, past, repeatsValue);
  Past &next = distinct.emplace_back();
  next.first = first;
  next.count = accesses.size() - first;
  next.right = right;
  // Other lanes may come to the same bytes.
  if (current.kind != Write) {
    next.serial = accessor.serial;
    next.sureSuccessor = number;
  }
  return std::nullopt;
}

/// Gives the first granules their next past, as far as that is all there is to do. Says how many.
size_t AccessHistory::followKnown(std::span<uint32_t> granules, uint64_t serial) const {
  size_t done = 0;
  for (const Past *all = distinct.data(); done < granules.size(); ++done) {
    const Past &past = all[granules[done]];
    if (past.serial != serial || past.sureSuccessor == 0)
      break;
    granules[done] = past.sureSuccessor;
  }
  return done;
}

[[gnu::noinline]] std::optional<Conflict> AccessHistory::touch(Accessor &accessor,
                                                               const Place &place, uint64_t size,
                                                               const std::byte *written) {
  for (uint64_t at = 0; at < size;) {
    RangeMap::Piece piece = pasts.pieceAt(place.address + at, size - at);
    size_t done = followKnown(piece.granules, accessor.serial);
    at += done << piece.shift;
    if (done == piece.granules.size())
      continue;
    piece = RangeMap::Piece{piece.granules.subspan(done), piece.shift}.uniform();
    if (std::optional<Conflict> conflict =
            advance(accessor, piece, place + at, written ? written + at : nullptr))
      return conflict;
    at += piece.bytes();
  }
  return std::nullopt;
}

template <typename Stretches, typename StretchOf>
std::optional<Conflict> AccessHistory::touchEach(Accessor &accessor, const Place &origin,
                                                 Stretches stretches, StretchOf stretchOf) {
  const uint64_t serial = accessor.serial;
  const uint64_t start = origin.address;
  RangeMap::PageView page;
  for (auto each : stretches) {
    auto [offset, size, written] = stretchOf(each);
    if (!page.has(start + offset))
      page = pasts.viewOf(start + offset);
    uint32_t done = followKnown(page.granulesAt(start + offset, size), serial) << page.shift;
    if (done == size)
      continue;
    if (std::optional<Conflict> conflict = touch(accessor, origin + (uint64_t{offset} + done),
                                                 size - done, written ? written + done : nullptr))
      return conflict;
    page = {};
  }
  return std::nullopt;
}

std::optional<Conflict> AccessHistory::touch(Accessor &accessor, const Places &places,
                                             const std::byte *written) {
  uint32_t starts = places.lanes & ~places.followers;
  if (places.isUniform || std::has_single_bit(starts)) {
    unsigned lane = *Lanes(starts);
    return touch(accessor, places[lane], places.bytesFrom(lane),
                 written ? written + lane * places.size : nullptr);
  }
  if (places.followers == 0 && !written)
    return touchEach(accessor, places.origin, Lanes(starts & ~places.repeaters),
                     [&, size = places.size](unsigned lane) {
                       return std::tuple(places.offsets[lane], size,
                                         static_cast<const std::byte *>(nullptr));
                     });
  return touchEach(accessor, places.origin, Lanes(starts), [&](unsigned lane) {
    return std::tuple(places.offsets[lane], places.bytesFrom(lane),
                      written ? written + lane * places.size : nullptr);
  });
}

std::optional<Conflict> AccessHistory::touch(Accessor &accessor, const Place &origin,
                                             std::span<const Stretch> stretches) {
  return touchEach(accessor, origin, stretches, [](Stretch each) {
    return std::tuple(each.offset, each.size, static_cast<const std::byte *>(nullptr));
  });
}

} // namespace tilecheck::emulator
