// Finds races between the lanes of one warp, which the warp's clock cannot tell apart.
#pragma once

#include "emulator/core/Access.h"
#include "emulator/core/Places.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace tilecheck::emulator {

class LaneOrder {
public:
  /// A read and a write of one byte by two lanes.
  struct Meeting {
    Access earlier;
    unsigned earlierLane = 0;
    unsigned lane = 0;
    uint64_t address = 0;
  };

  /// The lanes have waited for each other.
  void synchronize() { count = 0; }
  /// Notes that `lanes` touch `bytes` bytes each. Gives their first meeting with earlier accesses
  /// that `matters`, at its generic address.
  std::optional<Meeting> add(const Access &access, const Addresses &addresses, uint32_t lanes,
                             uint32_t bytes, llvm::function_ref<bool(const Meeting &)> matters);

private:
  /// One instruction's accesses.
  struct Entry {
    Access access;
    uint32_t lanes = 0;
    uint32_t bytes = 0;
    /// No lane touches what lies outside.
    uint64_t start = 0;
    uint64_t end = 0;
    RowOf<uint64_t> addresses;
  };

  static std::optional<Meeting> findMeeting(const Entry &earlier, const Entry &entry,
                                            llvm::function_ref<bool(const Meeting &)> matters);

  /// The latest since the lanes last waited for each other, in a ring.
  std::vector<Entry> recent;
  size_t count = 0;
};

} // namespace tilecheck::emulator
