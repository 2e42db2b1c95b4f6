// What a batch of programs would do to the buffers that are written, kept aside until its turn.
#pragma once

#include "interp/memory/Footprint.h"
#include "interp/memory/StoredValue.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilecheck {

enum class Purpose : uint8_t {
  /// To leave the results in memory.
  Run,
  /// To show that no two lanes meet in memory, which stays as it is.
  Check,
  /// The same, and to find the legal values of all that is stored.
  Bound,
};

class Journal {
public:
  struct Author {
    uint32_t program = 0;
    uint32_t site = 0;
  };

  struct Entry {
    enum Kind : uint8_t {
      Load,
      /// A load whose lanes reach threads other than those that would store them.
      SpreadLoad,
      Store,
      /// A store whose lanes are in `held`.
      HeldStore,
      Update,
    };

    Kind kind;
    Author author;
    uint32_t buffer = 0;
    Scalar type = Scalar::I8;
    AtomicKind atomic = AtomicKind::Swap;
    size_t firstStretch = 0, stretchCount = 0;
    /// Where its active lanes begin.
    size_t low = 0, high = 0;
  };

  Journal(Purpose purpose, size_t maxBytes) : purpose(purpose), maxBytes(maxBytes) {}

  void addLoad(const Footprint &footprint, uint32_t program, bool isSpread);
  /// `low` and `high` hold the ends of all lanes as memory would, and may be the same.
  void addStore(const Footprint &footprint, Author author, const std::byte *low,
                const std::byte *high);
  void addStore(const Footprint &footprint, Author author,
                llvm::function_ref<Held(size_t lane)> heldAt);
  void addUpdate(const Footprint &footprint, AtomicKind kind, const std::byte *operands);

  llvm::ArrayRef<Entry> entries() const { return list; }
  Footprint footprintOf(const Entry &entry) const {
    return {.buffer = entry.buffer,
            .type = entry.type,
            .stretches = llvm::ArrayRef(stretches).slice(entry.firstStretch, entry.stretchCount),
            .isCompact = true};
  }
  size_t byteCount() const;
  bool isFull() const { return byteCount() > maxBytes; }

  /// Has the system provide the pages that `apply` will fill, which threads can do side by side.
  void preparePages(const Memory &memory) const;
  /// Carries the stores and updates out, in their order.
  void apply(Memory &memory) const;
  /// Adds the stores to the runs of each buffer, and keeps only the lanes that those point to.
  void turnIntoRuns(std::vector<std::vector<StoredRun>> &runs);
  void clear();

  const Purpose purpose;
  /// Set when a program does something that a journal cannot hold.
  bool isVoid = false;
  /// How many entries the audit has seen.
  size_t audited = 0;

private:
  Entry &add(Entry::Kind kind, const Footprint &footprint, Author author);
  size_t keep(const Footprint &footprint, const std::byte *lanes);

  size_t maxBytes;
  std::vector<Entry> list;
  std::vector<Stretch> stretches;
  std::vector<std::byte> bytes;
  std::vector<Held> held;
};

} // namespace tilecheck
