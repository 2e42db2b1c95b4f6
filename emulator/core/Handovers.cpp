#include "emulator/core/Handovers.h"

namespace tilecheck::emulator {

uint32_t Handovers::addRelease(uint32_t cluster, uint32_t rank, const Clock &clock) {
  releases.push_back({cluster, rank, clock});
  spent += sizeof(Release) + clock.bytes();
  return releases.size() - 1;
}

void Handovers::write(uint64_t address, uint32_t size, uint32_t release, bool continues) {
  if (release == 0 && continues)
    return;
  for (uint64_t end = address + size; address < end;) {
    RangeMap::Piece head = heads.pieceAt(address, end - address).uniform();
    address += head.bytes();
    if (continues && links[head.number()].release == release)
      continue;
    // The lanes of a warp mostly extend one and the same sequence.
    if (Link link{release, continues ? head.number() : 0}; release != 0 && link != links.back()) {
      links.push_back(link);
      spent += sizeof link;
    }
    head.set(release == 0 ? 0 : links.size() - 1);
  }
}

void Handovers::acquire(uint32_t cluster, Moment now, Sequence sequence) {
  if (sequence == 0)
    return;
  auto &warps = acquires[cluster];
  uint32_t warp = now.agent / agentsPerWarp;
  warps.resize(std::max<size_t>(warps.size(), warp + 1));
  if (warps[warp].empty() || warps[warp].back().sequence != sequence) {
    warps[warp].push_back({now.time, sequence});
    spent += sizeof(Acquire);
  }
}

void Handovers::acquireWithin(uint32_t cluster, std::optional<uint32_t> rank, Sequence sequence,
                              Clock &clock) const {
  for (; sequence != 0; sequence = links[sequence].rest)
    if (const Release &release = releases[links[sequence].release];
        release.cluster == cluster && release.rank == rank.value_or(release.rank))
      clock.join(release.clock);
}

/// Who has seen a moment of a warp has seen all that the warp had acquired by then.
void Handovers::learn(uint32_t cluster, const Clock &clock, Knowledge &knowledge) const {
  Knowledge::OfCluster &known = knowledge.clusters[cluster];
  known.clock.join(clock);
  auto found = acquires.find(cluster);
  if (found == acquires.end())
    return;
  known.followed.resize(found->second.size());
  for (uint32_t warp = 0; warp < known.followed.size(); ++warp) {
    const std::vector<Acquire> &all = found->second[warp];
    for (uint32_t &next = known.followed[warp];
         next < all.size() && clock.hasSeen({agentOf(warp), all[next].time}); ++next)
      if (knowledge.reached.insert(all[next].sequence).second)
        knowledge.pending.push(all[next].sequence);
  }
}

bool Handovers::precedes(uint32_t other, Moment moment, uint32_t cluster, const Clock &clock,
                         Knowledge &knowledge, uint64_t maxLinks) const {
  if (!hasAcquires())
    return false;
  auto isKnown = [&] {
    auto found = knowledge.clusters.find(other);
    return found != knowledge.clusters.end() && found->second.clock.hasSeen(moment);
  };
  if (isKnown())
    return true;
  learn(cluster, clock, knowledge);
  while (!isKnown()) {
    if (knowledge.pending.empty() || maxLinks-- == 0)
      return false;
    const Link &link = links[knowledge.pending.top()];
    knowledge.pending.pop();
    if (link.rest != 0 && knowledge.reached.insert(link.rest).second)
      knowledge.pending.push(link.rest);
    learn(releases[link.release].cluster, releases[link.release].clock, knowledge);
  }
  return true;
}

} // namespace tilecheck::emulator
