// Names what a store puts in memory, so that it can be found again under another schedule.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <cstdint>
#include <vector>

namespace tilecheck {

/// Places that hold the same item under some two schedules may trade their values. Two items may
/// get one number by chance, which only allows more trades. No item is 0.
class Items {
public:
  /// For a lane whose address depends on the schedule: the item is that lane's value.
  uint32_t ofLane(uint32_t site, uint32_t program, uint32_t lane);

  /// Notes the addresses of the counters from which the lanes of `program` have just drawn tickets.
  void noteTickets(uint32_t site, uint32_t program, std::vector<int64_t> counters);
  /// For a lane with a fixed address, one of `count`: the item is a ticket of the counter that
  /// the lane last drew from. It is 0 if there is none.
  uint32_t ofTicket(uint32_t program, size_t lane, size_t count) const;
  /// Whether that is the same for all `count` lanes.
  bool hasOneTicket(uint32_t program, size_t count) const;
  /// Names the ticket that the lane's address comes from. It is 0 unless one atomic hands out all.
  uint16_t drawOf(uint32_t program, size_t lane, size_t count) const;

private:
  struct Draw {
    std::vector<int64_t> counters;
    /// Counts the program's draws.
    uint32_t number = 0;
  };

  /// The program's last draw, if it had one ticket, or one for each of `count` lanes.
  const Draw *lastDraw(uint32_t program, size_t count) const;

  /// How often each lane of each program has stored at each site.
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> trips;
  llvm::DenseMap<uint32_t, Draw> draws;
  llvm::SmallDenseSet<uint32_t> sites;
};

} // namespace tilecheck
