#include "emulator/SharedMemory.h"

#include "emulator/Garbage.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {
namespace {

using enum Access::Kind;

constexpr size_t minCollection = 4096;

bool clash(Access::Kind a, Access::Kind b) {
  return a == Write || b == Write || (a == Read && b == Update) || (a == Update && b == Read);
}

} // namespace

void SharedMemory::reset(size_t size) {
  contents.resize(size);
  fillWithGarbage(contents);
  pasts.assign(size, 0);
  histories.assign(1, {});
  collectAt = minCollection;
}

void SharedMemory::begin(const Access &access, const Clock &clock) {
  current = access;
  seen = &clock;
  ++accessCount;
  if (histories.size() > collectAt)
    collectGarbage();
}

void SharedMemory::collectGarbage() {
  std::vector<History> kept(1);
  std::vector<uint32_t> renumbered(histories.size());
  for (uint32_t &past : pasts) {
    if (past != 0 && renumbered[past] == 0) {
      renumbered[past] = kept.size();
      kept.push_back(std::move(histories[past]));
    }
    past = renumbered[past];
  }
  histories = std::move(kept);
  collectAt = 2 * histories.size() + minCollection;
}

const Access *SharedMemory::findRival(const History &history) const {
  // To get the value, it is enough to come after one of those who wrote it.
  bool hasValue =
      Access::reads(current.kind) && llvm::any_of(history.accesses, [&](const Access &each) {
        return each.kind == Write && seen->hasSeen(each.end);
      });
  for (const Access &earlier : history.accesses) {
    bool clashes = earlier.kind == Write ? !hasValue : clash(earlier.kind, current.kind);
    if (clashes && !seen->hasSeen(earlier.end))
      return &earlier;
  }
  return nullptr;
}

SharedMemory::History SharedMemory::extend(const History &history, bool repeatsValue) const {
  History next;
  if (current.kind != Write || repeatsValue) {
    // A reader needs an agent's first write of the value, and a writer its last.
    bool hasFirst = false;
    for (const Access &earlier : history.accesses) {
      bool isOwn = earlier.end.agent == current.end.agent;
      bool isSuperseded = earlier.kind == current.kind &&
                          (current.kind == Write ? isOwn && std::exchange(hasFirst, true)
                                                 : isOwn || seen->hasSeen(earlier.end));
      if (!isSuperseded)
        next.accesses.push_back(earlier);
    }
  }
  next.accesses.push_back(current);
  return next;
}

std::optional<Conflict> SharedMemory::touch(uint32_t offset, uint32_t size,
                                            const std::byte *written) {
  for (uint32_t at = offset; at < offset + size; ++at) {
    uint32_t past = pasts[at];
    History &history = histories[past];
    if (history.successorsOf != accessCount) {
      history.successorsOf = accessCount;
      history.successors = {};
    }
    bool isSame = current.kind == Write && written && written[at - offset] == contents[at];
    if (uint32_t known = history.successors[isSame]) {
      pasts[at] = known;
      continue;
    }
    auto has = [&](Access::Kind kind) {
      return llvm::any_of(history.accesses, [&](const Access &each) { return each.kind == kind; });
    };
    bool repeatsValue = isSame && has(Write) && !has(Update);
    if (const Access *rival = repeatsValue ? nullptr : findRival(history))
      return Conflict{*rival, at};
    pasts[at] = history.successors[isSame] = histories.size();
    histories.push_back(extend(history, repeatsValue));
    // Other lanes may come to the same bytes.
    if (current.kind != Write) {
      histories.back().successorsOf = accessCount;
      histories.back().successors.fill(pasts[at]);
    }
  }
  return std::nullopt;
}

} // namespace tilecheck::emulator
