// Orders in which a reduction or a scan can combine its elements.
#pragma once

#include "interp/ops/combine/LooseRows.h"

namespace tilecheck {

/// What one thread commonly holds along an axis.
inline constexpr size_t usualChain = 8;

/// Widens `first` by the result of another order. Where the two have no value in common, the
/// combiner is not associative or not commutative, and orders not tried may give anything.
void includeOrder(Sequence &first, const Sequence &other);
/// Some order builds each prefix of a scan on any earlier one, so it is no surer than they are.
void spreadOrderTaints(Sequence &prefixes);

/// Each order gives a sequence of one element for a reduction, and of all prefixes for a scan.
class Orders {
public:
  Orders(Combiner &combiner, Domain domain);

  /// A balanced tree over neighbours, which keeps the elements in order.
  Result<Sequence> reduceNeighbours(Sequence input);
  /// A balanced tree that pairs the second half, on the left, with the first.
  Result<Sequence> reduceHalves(Sequence input);
  /// As a GPU does: each thread goes through `chain` neighbours, and then the threads form a tree.
  Result<Sequence> reduceChains(const Sequence &input, size_t chain);

  /// Scans the sums of pairs, then fills in between: the least work.
  Result<Sequence> scanPairs(const Sequence &input);
  /// As a warp does: adds the element 1, 2, 4, ... places back.
  Result<Sequence> scanDoubling(Sequence input);
  /// Goes through each `chain` neighbours one by one, then through the chains' totals.
  Result<Sequence> scanChains(const Sequence &input, size_t chain);
  /// Joins each prefix to each run of elements that follows it, so every run that can overflow or
  /// underflow does. The work grows with the square of the length.
  Result<Sequence> scanAllRuns(const Sequence &input);

  /// Whether a float in the orders so far was so large that a product of four could overflow. Only
  /// a thorough run looks.
  bool hasSeenLargeFloats() const { return sawLargeFloats; }

private:
  Result<Sequence> combine(const Slice &left, const Slice &right);

  Combiner &combiner;
  Domain domain;
  /// Present if it can run the body.
  std::optional<LooseRows> looseRows;
  bool sawLargeFloats = false;
};

} // namespace tilecheck
