// Memory for large buffers. A small page costs the system more than a kernel spends on its bytes.
#pragma once

#include "case/Bytes.h"

namespace tilecheck {

constexpr size_t largePageBytes = size_t{2} << 20;

/// Zeros, in large pages where the system has them. Null if there is no room.
std::shared_ptr<void> mapLargePages(size_t size);

/// Gives `bytes`, which no other holder may share, such pages. To store to them takes less than
/// half as long as to have the system copy each page of a mapped file.
void moveToLargePages(Bytes &bytes, unsigned threads);

} // namespace tilecheck
