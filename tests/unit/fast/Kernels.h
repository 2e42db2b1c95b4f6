// Random kernels that keep to what the fast paths serve, and to its edges.
#pragma once

#include "interp/engine/Machine.h"

namespace tilecheck::test {

struct Kernel {
  std::string text;
  Launch launch;
};

/// A chain of float ops, reductions, scans and dots. Each value on the way is stored.
Kernel randomArithmetic(Random &random);
/// Loads, stores and atomics on one buffer, by programs that may or may not meet there.
Kernel randomAccesses(Random &random);

/// Fills a buffer of floats with ordinary numbers, small integers or special values.
void fillWithFloats(Buffer &buffer, Random &random);

} // namespace tilecheck::test
