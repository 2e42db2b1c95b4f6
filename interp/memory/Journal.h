// The atomics of a batch of programs, kept aside so that they take effect in the programs' order.
#pragma once

#include "interp/memory/Shadow.h"

namespace tilecheck {

/// An atomic read-modify-write whose result is dropped.
struct Update {
  Footprint footprint;
  AtomicKind kind = AtomicKind::Swap;
  Author author;
  /// The operand's lanes as memory would hold them.
  const std::byte *values = nullptr;
  PackedRanges ranges;

  void apply(Memory &memory, Shadow *shadow) const;
};

class Journal {
public:
  void add(const Update &update);
  size_t byteCount() const;
  /// Carries the updates out in their order, and forgets them. `after` is called for each.
  void flush(Memory &memory, Shadow *shadow, llvm::function_ref<void(const Update &)> after);

private:
  struct Entry {
    /// Without its pointers, which the other members stand for.
    Update update;
    size_t stretchCount = 0;
    /// Where the active lanes begin in `bytes`.
    size_t values = 0, low = 0, high = 0;
  };

  size_t keep(const Footprint &footprint, const std::byte *lanes);

  std::vector<Entry> entries;
  std::vector<Stretch> stretches;
  std::vector<std::byte> bytes;
};

} // namespace tilecheck
