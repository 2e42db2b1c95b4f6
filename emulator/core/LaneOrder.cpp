#include "emulator/core/LaneOrder.h"

namespace tilecheck::emulator {
namespace {

constexpr size_t maxRecent = 32;
/// The ring has one more place, for the access in hand.
constexpr size_t ringSize = maxRecent + 1;

} // namespace

// Lanes that hold copies of one element may each store it, and each read it.
std::optional<LaneOrder::Meeting>
LaneOrder::findMeeting(const Entry &earlier, const Entry &entry,
                       llvm::function_ref<bool(const Meeting &)> matters) {
  auto lanesTouching = [&](auto addressIn) {
    return earlier.lanes & inVectors([&] {
             return lanesWhere([&](unsigned lane) {
               return earlier.addresses[lane] + earlier.bytes - 1 - addressIn(lane) <
                      earlier.bytes + entry.bytes - 1;
             });
           });
  };
  uint32_t returning = lanesTouching([&](unsigned lane) { return entry.addresses[lane]; });
  for (unsigned lane : Lanes(entry.lanes & ~returning)) {
    uint64_t address = entry.addresses[lane];
    uint32_t others = lanesTouching([=](unsigned) { return address; });
    if (others == 0)
      continue;
    unsigned other = *Lanes(others);
    Meeting meeting{earlier.access, other, lane, std::max(address, earlier.addresses[other])};
    if (matters(meeting))
      return meeting;
  }
  return std::nullopt;
}

std::optional<LaneOrder::Meeting>
LaneOrder::add(const Access &access, const Addresses &addresses, uint32_t lanes, uint32_t bytes,
               llvm::function_ref<bool(const Meeting &)> matters) {
  size_t place = count++ % ringSize;
  if (place == recent.size())
    recent.emplace_back();
  Entry &entry = recent[place];
  entry.access = access;
  entry.lanes = lanes;
  entry.bytes = bytes;
  inVectors([&, lanes, base = isShared(addresses.space) ? window::shared : 0] {
    uint64_t lowest = ~uint64_t{0};
    uint64_t highest = 0;
    uint64_t first = base + addresses[*Lanes(lanes)];
    forEachLane([&](unsigned lane) {
      uint64_t address = base + addresses[lane];
      entry.addresses[lane] = address = hasLane(lanes, lane) ? address : first;
      lowest = std::min(lowest, address);
      highest = std::max(highest, address);
    });
    entry.start = lowest;
    entry.end = highest + bytes;
  });
  for (const Entry &earlier : std::span(recent).first(std::min(count, ringSize)))
    if (earlier.access.kind != access.kind && earlier.end > entry.start &&
        entry.end > earlier.start && Access::clash(earlier.access.kind, access.kind))
      if (std::optional<Meeting> meeting = findMeeting(earlier, entry, matters))
        return meeting;
  return std::nullopt;
}

} // namespace tilecheck::emulator
