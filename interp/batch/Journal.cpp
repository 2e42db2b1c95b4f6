#include "interp/batch/Journal.h"

namespace tilecheck {

Journal::Entry &Journal::add(Entry::Kind kind, const Footprint &footprint, Author author) {
  list.push_back({.kind = kind,
                  .author = author,
                  .buffer = footprint.buffer,
                  .type = footprint.type,
                  .firstStretch = stretches.size(),
                  .stretchCount = footprint.stretches.size()});
  stretches.insert(stretches.end(), footprint.stretches.begin(), footprint.stretches.end());
  return list.back();
}

size_t Journal::keep(const std::byte *lanes, size_t size) {
  bytes.insert(bytes.end(), lanes, lanes + size);
  return bytes.size() - size;
}

void Journal::addLoad(const Footprint &footprint, uint32_t program, bool isSpread) {
  isVoid |= isFull();
  if (!isVoid)
    add(isSpread ? Entry::SpreadLoad : Entry::Load, footprint, {program});
}

void Journal::addStore(const Footprint &footprint, Author author, size_t count,
                       const std::byte *low, const std::byte *high) {
  Entry &entry = add(Entry::Store, footprint, author);
  if (purpose == Purpose::Check)
    return;
  entry.low = keep(low, count * byteWidth(entry.type));
  entry.high = high == low ? entry.low : keep(high, count * byteWidth(entry.type));
}

void Journal::addStore(const Footprint &footprint, Author author, size_t count,
                       llvm::function_ref<Held(size_t)> heldAt) {
  add(Entry::HeldStore, footprint, author).low = held.size();
  for (size_t lane = 0; lane < count; ++lane)
    held.push_back(heldAt(lane));
}

void Journal::addUpdate(const Footprint &footprint, AtomicKind kind, size_t count,
                        const std::byte *operands) {
  Entry &entry = add(Entry::Update, footprint, {});
  entry.atomic = kind;
  entry.low = keep(operands, count * byteWidth(entry.type));
}

size_t Journal::byteCount() const {
  return list.size() * sizeof(Entry) + stretches.size() * sizeof(Stretch) + bytes.size() +
         held.size() * sizeof(Held);
}

void Journal::apply(Memory &memory) const {
  for (const Entry &entry : list)
    if (entry.kind == Entry::Store)
      footprintOf(entry).store(memory, &bytes[entry.low]);
    else if (entry.kind == Entry::Update)
      footprintOf(entry).update(memory, entry.atomic, &bytes[entry.low]);
}

void Journal::listRuns(std::vector<std::vector<StoredRun>> &runs) const {
  for (const Entry &entry : list) {
    if (entry.kind != Entry::Store && entry.kind != Entry::HeldStore)
      continue;
    footprintOf(entry).allRuns([&](uint64_t offset, size_t lane, size_t length) {
      StoredRun run{.offset = offset,
                    .count = static_cast<uint32_t>(length),
                    .site = entry.author.site,
                    .program = entry.author.program,
                    .type = entry.type};
      if (entry.kind == Entry::HeldStore) {
        run.held = &held[entry.low + lane];
      } else {
        run.low = &bytes[entry.low + lane * byteWidth(entry.type)];
        run.high = &bytes[entry.high + lane * byteWidth(entry.type)];
      }
      runs[entry.buffer].push_back(run);
      return true;
    });
  }
}

void Journal::clear() {
  list.clear();
  stretches.clear();
  bytes.clear();
  held.clear();
}

} // namespace tilecheck
