#include "interp/ops/combine/Orders.h"

#include "interp/bounds/Combining.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>
#include <numeric>

namespace tilecheck {
namespace {

Sequence joined(llvm::ArrayRef<Sequence> parts) {
  Sequence result{{}, parts[0].width};
  for (size_t index = 0; index < parts[0].rows.size(); ++index) {
    std::vector<Tile> tiles;
    for (const Sequence &part : parts)
      tiles.push_back(part.rows[index]);
    result.rows.push_back(concatenate(tiles));
  }
  return result;
}

/// The largest length up to `chain` that divides `length`.
size_t chainFor(size_t length, size_t chain) { return std::gcd(length, chain); }

/// As `includeRanges`.
Storage includeIntegers(Tile &row, const Tile &other) {
  size_t count = row.count;
  if (!row.ranges && !other.ranges &&
      !std::memcmp(row.lanes<char>(), other.lanes<char>(), count * laneBytes(row.type)))
    return {};
  Storage apart(count * sizeof(float));
  const Tile before = row;
  row.setRanges([&](size_t lane) {
    IntRange x = before.intRange(lane), y = other.intRange(lane);
    apart.as<float>()[lane] = x.lo <= y.hi && y.lo <= x.hi ? 0 : 1;
    return hull(x, y);
  });
  return apart;
}

bool hasLargeFloats(const Tile &row) {
  if (!isFloat(row.type))
    return false;
  double large = std::sqrt(std::sqrt(formatOf(row.type).max));
  for (size_t lane = 0; lane < row.count; ++lane)
    if (std::abs(row.number(lane)) > large)
      return true;
  return false;
}

/// One element that stands for all, each being the result of another order.
Sequence unionOf(Sequence results) {
  while (results.length() > 1) {
    size_t half = (results.length() + 1) / 2;
    Sequence first = results.slice(0, half);
    includeOrder(first, results.slice(results.length() - half, half));
    results = std::move(first);
  }
  return results;
}

} // namespace

Slice::operator Sequence() const {
  if (first == 0 && step == 1 && count == whole.length())
    return whole;
  auto lanes = static_cast<int64_t>(whole.width);
  View view{static_cast<int64_t>(first) * lanes,
            {{static_cast<int64_t>(count), step * lanes}, {lanes, 1}}};
  Sequence result{{}, whole.width};
  for (const Tile &row : whole.rows)
    result.rows.push_back(pick(row, view));
  return result;
}

Sequence Sequence::followedBy(const Sequence &more) const { return joined({*this, more}); }

Sequence Sequence::at(llvm::ArrayRef<uint32_t> positions) const {
  std::vector<uint32_t> lanes;
  lanes.reserve(positions.size() * width);
  for (uint32_t position : positions)
    for (size_t lane = 0; lane < width; ++lane)
      lanes.push_back(position * width + lane);
  Sequence result{{}, width};
  for (const Tile &row : rows)
    result.rows.push_back(pick(row, lanes));
  return result;
}

void includeOrder(Sequence &first, const Sequence &other) {
  for (auto [row, otherRow] : llvm::zip_equal(first.rows, other.rows)) {
    Storage apart = (isFloat(row.type) ? includeRanges : includeIntegers)(row, otherRow);
    for (size_t lane = 0; (apart || otherRow.taints) && lane < row.count; ++lane) {
      Taints taints = otherRow.taintsAt(lane);
      if ((taints & ~row.taintsAt(lane) & taint::poison) || (apart && apart.as<float>()[lane] != 0))
        taints = (taints & ~taint::poison) | taint::order;
      row.addTaints(lane, taints);
    }
  }
}

void spreadOrderTaints(Sequence &prefixes) {
  for (Tile &row : prefixes.rows)
    for (size_t lane = prefixes.width; row.taints && lane < row.count; ++lane)
      if (row.taintsAt(lane - prefixes.width) & taint::order)
        row.addTaints(lane, taint::order);
}

Orders::Orders(Combiner &combiner, Domain domain) : combiner(combiner), domain(domain) {
  if (domain == Domain::Loose && combiner.frame.machine.settings.usesFastPaths)
    looseRows = LooseRows::of(combiner.frame, combiner.owner);
}

Result<Sequence> Orders::combine(const Slice &left, const Slice &right) {
  Sequence result{{}, left.whole.width};
  auto parameters = [&] {
    Rows rows = Sequence(left).rows;
    rows.append(Sequence(right).rows);
    return rows;
  };
  if (!looseRows || !looseRows->run(left, right, result.rows))
    result.rows = TILECHECK_GET(combiner.run(parameters(), domain));
  if (domain == Domain::Loose && combiner.frame.machine.isThorough && !sawLargeFloats)
    sawLargeFloats =
        llvm::any_of(parameters(), hasLargeFloats) || llvm::any_of(result.rows, hasLargeFloats);
  return result;
}

Result<Sequence> Orders::reduceNeighbours(Sequence input) {
  while (size_t pairs = input.length() / 2) {
    Sequence next = TILECHECK_GET(combine(input.slice(0, pairs, 2), input.slice(1, pairs, 2)));
    input = input.length() % 2 ? next.followedBy(input.slice(2 * pairs, 1)) : std::move(next);
  }
  return input;
}

Result<Sequence> Orders::reduceHalves(Sequence input) {
  while (size_t half = input.length() / 2) {
    Sequence next = TILECHECK_GET(combine(input.slice(half, half), input.slice(0, half)));
    input = input.length() % 2 ? next.followedBy(input.slice(2 * half, 1)) : std::move(next);
  }
  return input;
}

Result<Sequence> Orders::reduceChains(const Sequence &input, size_t chain) {
  chain = chainFor(input.length(), chain);
  size_t chains = input.length() / chain;
  Result<Sequence> totals = Sequence(input.slice(0, chains, static_cast<int64_t>(chain)));
  for (size_t link = 1; link < chain && totals; ++link)
    totals = combine(*totals, input.slice(link, chains, static_cast<int64_t>(chain)));
  return totals ? reduceHalves(std::move(*totals)) : totals;
}

Result<Sequence> Orders::scanPairs(const Sequence &input) {
  size_t length = input.length();
  if (length == 1)
    return input;
  size_t pairs = length / 2;
  Result<Sequence> odd = combine(input.slice(0, pairs, 2), input.slice(1, pairs, 2));
  if (odd)
    odd = scanPairs(*odd);
  TILECHECK_TRY(odd);
  Sequence even = input.slice(0, 1);
  if (size_t rest = length - pairs - 1) {
    Sequence filled = TILECHECK_GET(combine(odd->slice(0, rest), input.slice(2, rest, 2)));
    even = even.followedBy(filled);
  }
  std::vector<uint32_t> positions(length);
  for (auto [index, position] : llvm::enumerate(positions))
    position = index / 2 + (index % 2 ? length - pairs : 0);
  return even.followedBy(*odd).at(positions);
}

Result<Sequence> Orders::scanDoubling(Sequence input) {
  size_t length = input.length();
  for (size_t back = 1; back < length; back *= 2) {
    Sequence rest =
        TILECHECK_GET(combine(input.slice(0, length - back), input.slice(back, length - back)));
    input = Sequence(input.slice(0, back)).followedBy(rest);
  }
  return input;
}

Result<Sequence> Orders::scanChains(const Sequence &input, size_t chain) {
  size_t length = input.length();
  chain = chainFor(length, chain);
  size_t chains = length / chain;
  auto step = static_cast<int64_t>(chain);
  // links[i] holds element i of every chain.
  std::vector<Sequence> links{input.slice(0, chains, step)};
  for (size_t link = 1; link < chain; ++link) {
    links.push_back(TILECHECK_GET(combine(links.back(), input.slice(link, chains, step))));
  }
  Sequence all = joined(links);
  std::vector<Sequence> parts;
  for (size_t index = 0; index < chains; ++index) {
    Result<Sequence> part = Sequence(all.slice(index, chain, static_cast<int64_t>(chains)));
    if (index > 0)
      part = combine(parts.back().slice(chain - 1, chain, 0), *part);
    TILECHECK_TRY(part);
    parts.push_back(std::move(*part));
  }
  return joined(parts);
}

Result<Sequence> Orders::scanAllRuns(const Sequence &input) {
  Sequence prefixes = input.slice(0, 1);
  // The runs that end at `last`, from the one that starts at element 1 to the shortest.
  Sequence runs;
  for (size_t last = 1; last < input.length(); ++last) {
    if (last > 1)
      runs = TILECHECK_GET(combine(runs, input.slice(last, last - 1, 0)));
    runs = last > 1 ? runs.followedBy(input.slice(last, 1)) : Sequence(input.slice(last, 1));
    Sequence results = TILECHECK_GET(combine(prefixes, runs));
    prefixes = prefixes.followedBy(unionOf(std::move(results)));
  }
  return prefixes;
}

} // namespace tilecheck
