// Which elements of a tensor the registers of each thread hold.
#pragma once

#include "mlir/IR/Types.h"

#include <optional>
#include <vector>

namespace tilecheck::lower {

/// Register r of thread t holds the row-major element `byRegister[r] ^ byThread[t]`. The threads
/// are those of the whole cluster.
struct Distribution {
  std::vector<uint32_t> byRegister{0};
  std::vector<uint32_t> byThread{0};
};

/// A scalar is in one register of one thread. None unless a tensor's layout is blocked, linear or
/// a slice of those, and holds every element.
std::optional<Distribution> distributionOf(mlir::Type type);

} // namespace tilecheck::lower
