#include "interp/onchip/Contents.h"

#include "interp/onchip/Views.h"

namespace tilecheck {
namespace {

/// Whether `walk` goes through just these elements, in their order.
bool isRange(const View &walk, int64_t begin, int64_t end) {
  return walk.offset == begin && walk.axes == wholeWalk(end - begin).axes;
}

View relativeTo(View walk, int64_t begin) {
  walk.offset -= begin;
  return walk;
}

} // namespace

void Contents::fill(Tile value, size_t count) {
  pieces.clear();
  pieces.emplace(0, Piece{static_cast<int64_t>(count), std::move(value)});
}

Tile Contents::read(const View &walk) {
  auto &[begin, piece] = *join(walk);
  if (piece.row.count == 1)
    return repeat(piece.row, walk.count());
  return isRange(walk, begin, piece.end) ? piece.row : pick(piece.row, relativeTo(walk, begin));
}

void Contents::write(const View &walk, Tile row) {
  auto &[begin, piece] = *join(walk);
  if (isRange(walk, begin, piece.end)) {
    piece.row = std::move(row);
    return;
  }
  piece.row = repeat(piece.row, piece.end - begin);
  place(piece.row, relativeTo(walk, begin), row);
}

void Contents::addTaints(Taints taints) {
  for (auto &[begin, piece] : pieces)
    piece.row.addTaints(taints);
}

Contents::Pieces::iterator Contents::cutAt(int64_t position) {
  auto holder = std::prev(pieces.upper_bound(position));
  auto &[begin, piece] = *holder;
  if (begin == position || piece.row.count > 1 || position == piece.end)
    return holder;
  return pieces.emplace(position, Piece{std::exchange(piece.end, position), piece.row}).first;
}

Contents::Pieces::iterator Contents::join(const View &walk) {
  int64_t end = endOf(walk);
  TILECHECK_ASSERT(walk.offset >= 0 && end <= static_cast<int64_t>(size()));
  auto first = cutAt(walk.offset);
  cutAt(end);
  if (first->second.end >= end)
    return first;
  auto after = pieces.lower_bound(end);
  std::vector<Tile> rows;
  for (auto each = first; each != after; ++each)
    rows.push_back(repeat(each->second.row, each->second.end - each->first));
  first->second = {std::prev(after)->second.end, concatenate(rows)};
  pieces.erase(std::next(first), after);
  return first;
}

} // namespace tilecheck
