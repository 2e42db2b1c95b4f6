// Finds the hardware's choices in an actual result, where the reference leaves them open.
#pragma once

#include "case/Launch.h"
#include "interp/memory/StoredValue.h"

namespace tilecheck {

inline bool needsArranging(const LegalBuffer &buffer) {
  return !buffer.trades.empty() || !buffer.choices.empty() || buffer.isFreeOfNaN;
}

/// `legal`, with each trade and each choice made as in `actual`, and with a range where `actual`
/// has a NaN that no schedule gives. Empty if nothing of the kind is open.
std::vector<LegalBuffer> arrange(std::span<const LegalBuffer> legal,
                                 std::span<const Buffer> actual);

} // namespace tilecheck
