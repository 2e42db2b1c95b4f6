// The functions that reductions and scans combine lanes with. Each is associative.
#pragma once

#include "fuzz/generate/Ops.h"

namespace tilecheck::generate {

struct Combiner {
  /// Tiles of one shape.
  Values sources;
  /// One for each source: what is known of a result.
  std::vector<Facts> facts;
  /// Writes the body, on scalars.
  std::function<Values(const Values &left, const Values &right)> body;
};

enum class Commutes : uint8_t { Always, Maybe };

/// One op on one operand.
Combiner plainCombiner(TextDraft &draft, const Value &x, size_t axis, Op op);
Op plainOp(Random &random, Scalar type);
/// A combiner that has `x`, or something made from it, among its sources.
Combiner anyCombiner(TextDraft &draft, const Value &x, size_t axis, Commutes commutes);

} // namespace tilecheck::generate
