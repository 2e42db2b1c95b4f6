#include "interp/memory/Journal.h"

#include <sys/mman.h>
#include <unistd.h>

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

size_t Journal::keep(const Footprint &footprint, const std::byte *lanes) {
  size_t start = bytes.size(), size = byteWidth(footprint.type);
  for (auto stretch = footprint.stretches.begin(); stretch != footprint.stretches.end();) {
    size_t first = stretch->lane, end = first;
    for (; stretch != footprint.stretches.end() && stretch->lane == end; ++stretch)
      end += stretch->length;
    bytes.insert(bytes.end(), lanes + first * size, lanes + end * size);
  }
  return start;
}

void Journal::addLoad(const Footprint &footprint, uint32_t program, bool isSpread) {
  isVoid |= isFull();
  if (!isVoid)
    add(isSpread ? Entry::SpreadLoad : Entry::Load, footprint, {program});
}

void Journal::addStore(const Footprint &footprint, Author author, const std::byte *low,
                       const std::byte *high) {
  Entry &entry = add(Entry::Store, footprint, author);
  if (purpose == Purpose::Check)
    return;
  entry.low = keep(footprint, low);
  entry.high = high == low ? entry.low : keep(footprint, high);
}

void Journal::addStore(const Footprint &footprint, Author author,
                       llvm::function_ref<Held(size_t)> heldAt) {
  add(Entry::HeldStore, footprint, author).low = held.size();
  for (const Stretch &stretch : footprint.stretches)
    for (size_t index = 0; index < stretch.length; ++index)
      held.push_back(heldAt(stretch.lane + index));
}

void Journal::addUpdate(const Footprint &footprint, AtomicKind kind, const std::byte *operands) {
  Entry &entry = add(Entry::Update, footprint, {});
  entry.atomic = kind;
  entry.low = keep(footprint, operands);
}

size_t Journal::byteCount() const {
  return list.size() * sizeof(Entry) + stretches.size() * sizeof(Stretch) + bytes.size() +
         held.size() * sizeof(Held);
}

void Journal::preparePages([[maybe_unused]] const Memory &memory) const {
#ifdef MADV_POPULATE_WRITE
  struct Span {
    uint64_t begin = ~uint64_t{0}, end = 0, filled = 0;
  };
  llvm::SmallVector<Span, 8> spans(memory.bufferCount());
  for (const Entry &entry : list)
    if (Span &span = spans[entry.buffer]; entry.kind == Entry::Store)
      footprintOf(entry).forEachRun([&](uint64_t offset, size_t, size_t length) {
        size_t size = length * byteWidth(entry.type);
        span = {std::min(span.begin, offset), std::max(span.end, offset + size),
                span.filled + size};
      });
  static const size_t page = ::sysconf(_SC_PAGESIZE);
  for (uint32_t buffer = 0; buffer < spans.size(); ++buffer) {
    auto [begin, end, filled] = spans[buffer];
    if (filled < 4 * page || end - begin > 2 * filled)
      continue;
    std::byte *first = memory.at({buffer, begin});
    size_t lead = reinterpret_cast<uintptr_t>(first) % page;
    // It changes no byte, and `apply` works without it.
    ::madvise(first - lead, lead + end - begin, MADV_POPULATE_WRITE);
  }
#endif
}

void Journal::apply(Memory &memory) const {
  for (const Entry &entry : list) {
    if (entry.kind != Entry::Store && entry.kind != Entry::Update)
      continue;
    Footprint footprint = footprintOf(entry);
    if (entry.kind == Entry::Store)
      footprint.store(memory, bytes.data() + entry.low);
    else
      footprint.update(memory, entry.atomic, bytes.data() + entry.low);
  }
}

void Journal::turnIntoRuns(std::vector<std::vector<StoredRun>> &runs) {
  for (const Entry &entry : list) {
    if (entry.kind != Entry::Store && entry.kind != Entry::HeldStore)
      continue;
    footprintOf(entry).forEachRun([&](uint64_t offset, size_t lane, size_t length) {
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
    });
  }
  list = std::vector<Entry>();
  stretches = std::vector<Stretch>();
}

void Journal::clear() {
  audited = 0;
  list.clear();
  stretches.clear();
  bytes.clear();
  held.clear();
}

} // namespace tilecheck
