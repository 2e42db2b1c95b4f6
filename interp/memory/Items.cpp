#include "interp/memory/Items.h"

#include "llvm/ADT/StableHashing.h"

#include <algorithm>

namespace tilecheck {
namespace {

uint32_t itemOf(llvm::ArrayRef<llvm::stable_hash> parts) {
  return std::max(1U, static_cast<uint32_t>(llvm::stable_hash_combine(parts)));
}

} // namespace

uint32_t Items::ofLane(uint32_t site, uint32_t program, uint32_t lane) {
  return itemOf({site, program, lane, trips[{site, program, lane}]++});
}

void Items::noteTickets(uint32_t site, uint32_t program, std::vector<int64_t> counters) {
  sites.insert(site);
  Draw &draw = draws[program];
  draw = {std::move(counters), draw.number + 1};
}

const Items::Draw *Items::lastDraw(uint32_t program, size_t count) const {
  auto found = draws.find(program);
  size_t tickets = found == draws.end() ? 0 : found->second.counters.size();
  return tickets == count || tickets == 1 ? &found->second : nullptr;
}

uint32_t Items::ofTicket(uint32_t program, size_t lane, size_t count) const {
  const Draw *draw = lastDraw(program, count);
  return draw ? itemOf({static_cast<uint64_t>(draw->counters[lane % draw->counters.size()])}) : 0;
}

bool Items::hasOneTicket(uint32_t program, size_t count) const {
  const Draw *draw = lastDraw(program, count);
  return !draw || draw->counters.size() == 1;
}

uint16_t Items::drawOf(uint32_t program, size_t lane, size_t count) const {
  const Draw *draw = sites.size() == 1 ? lastDraw(program, count) : nullptr;
  return draw ? 1 + itemOf({program, draw->number, lane % draw->counters.size()}) % UINT16_MAX : 0;
}

} // namespace tilecheck
