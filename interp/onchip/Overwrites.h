// The reads of on-chip memory that a later write did not wait for.
#pragma once

#include "interp/onchip/Clock.h"
#include "interp/onchip/Views.h"
#include "support/Phrase.h"

#include <map>

namespace tilecheck {

/// One run collects them, and the next gives poison for them.
class Overwrites {
public:
  /// A program, an allocation, and the timeline of the reads.
  using Key = std::tuple<uint32_t, Label, Timeline>;

  struct Overwrite {
    /// The reads with a tick above `after`, up to `last`.
    uint64_t after = 0;
    uint64_t last = 0;
    View walk;
    Alias alias;
    /// The elements that a mask leaves alone.
    llvm::BitVector skipped;
    /// Such as "the ttg.local_store at k.py:3:1 may already have overwritten".
    Phrase by;
  };

  bool empty() const { return found.empty(); }
  std::vector<Overwrite> &foundAt(const Key &key) { return found[key]; }

  /// What the next run starts with.
  Overwrites asForesight() const {
    Overwrites next;
    next.foreseen = found;
    return next;
  }
  llvm::ArrayRef<Overwrite> foreseenAt(const Key &key) const {
    auto entry = foreseen.find(key);
    if (entry == foreseen.end())
      return {};
    return entry->second;
  }

private:
  std::map<Key, std::vector<Overwrite>> found;
  std::map<Key, std::vector<Overwrite>> foreseen;
};

} // namespace tilecheck
