#include "oracle/reference/Arrangement.h"

#include "llvm/ADT/STLExtras.h"

#include <map>

namespace tilecheck {
namespace {

/// Integers that are ordered as the values are. NaN comes after every number.
struct Ends {
  int64_t lo = 0, hi = 0;
};

Ends endsOf(const Legal &legal) {
  if (const auto *range = std::get_if<IntRange>(&legal))
    return {range->lo, range->hi};
  auto rankOf = [](double value) {
    auto bits = std::bit_cast<int64_t>(value);
    return bits ^ (bits >> 63 & INT64_MAX);
  };
  const auto &x = std::get<Interval>(legal);
  return {x.hasNumbers() ? rankOf(x.lo) : INT64_MAX, x.mayBeNaN ? INT64_MAX : rankOf(x.hi)};
}

/// The range without the gaps that `endsOf` cannot tell of.
Legal withoutGaps(Legal legal) {
  if (const auto *range = std::get_if<IntRange>(&legal))
    return IntRange::between(range->lo, range->hi);
  if (auto &x = std::get<Interval>(legal); x.mayBeNaN && x.hasNumbers())
    x.include(infinity);
  return legal;
}

Legal foundAt(const StoredValue &value, const Buffer &actual) {
  return legalPoint(actual.bitsAt(value.offset, byteWidth(value.type)), value.type);
}

using Rows = std::vector<uint32_t>;

/// One trade. Its row `r` is the value that the reference has at its r-th place, or that place.
class Column {
public:
  Column(std::span<StoredValue> values, const Trade &trade, const Buffer &actual) {
    for (uint32_t index : trade.members) {
      places.push_back(&values[index]);
      items.push_back(values[index]);
      found.push_back(endsOf(foundAt(values[index], actual)).lo);
    }
  }

  size_t size() const { return items.size(); }
  bool isExact() const {
    return llvm::all_of(items, [](const StoredValue &item) { return isPoint(item.legal); });
  }
  int64_t expectedAt(uint32_t row) const { return endsOf(items[row].legal).hi; }
  int64_t actualAt(uint32_t row) const { return found[row]; }

  void put(uint32_t row, uint32_t place) const {
    StoredValue item = items[row];
    item.offset = places[place]->offset;
    item.legal = withoutGaps(item.legal);
    item.taints &= ~taint::schedule;
    *places[place] = item;
  }

  /// Each range, from the one that ends first, takes the lowest value that it holds. That matches
  /// as many as can be matched. The ranges that are left go to the places that are left.
  void match(Rows rows, const Rows &to) const {
    std::multimap<int64_t, uint32_t> vacant;
    for (uint32_t place : to)
      vacant.emplace(found[place], place);
    std::ranges::stable_sort(rows, {}, [&](uint32_t row) { return expectedAt(row); });
    Rows lost;
    for (uint32_t row : rows) {
      auto [lo, hi] = endsOf(items[row].legal);
      if (auto place = vacant.lower_bound(lo); place != vacant.end() && place->first <= hi) {
        put(row, place->second);
        vacant.erase(place);
      } else {
        lost.push_back(row);
      }
    }
    for (auto [row, place] : llvm::zip_equal(lost, vacant))
      put(row, place.second);
  }

private:
  std::vector<StoredValue *> places;
  std::vector<StoredValue> items;
  std::vector<int64_t> found;
};

/// The exact columns tell which rows may have gone to which places. Among those, each column is
/// matched by itself.
void arrangeTable(const std::vector<Column> &columns) {
  struct Alike {
    Rows rows, places;
  };
  auto exact = llvm::to_vector(
      llvm::make_pointer_range(llvm::make_filter_range(columns, std::mem_fn(&Column::isExact))));
  std::map<std::vector<int64_t>, Alike> byValues;
  for (uint32_t row = 0; row < columns[0].size(); ++row) {
    std::vector<int64_t> expected, actual;
    for (const Column *column : exact) {
      expected.push_back(column->expectedAt(row));
      actual.push_back(column->actualAt(row));
    }
    byValues[expected].rows.push_back(row);
    byValues[actual].places.push_back(row);
  }
  Alike left;
  for (auto &[rows, places] : llvm::make_second_range(byValues)) {
    size_t matched = std::min(rows.size(), places.size());
    llvm::append_range(left.rows, llvm::drop_begin(rows, matched));
    llvm::append_range(left.places, llvm::drop_begin(places, matched));
    rows.resize(matched);
    places.resize(matched);
    for (const Column &column : columns)
      column.match(rows, places);
  }
  for (auto [row, place] : llvm::zip_equal(left.rows, left.places))
    for (const Column &column : columns)
      column.put(row, place);
}

/// Takes the value that `actual` has, or else the last.
void choose(StoredValue &value, const std::vector<Legal> &choices, const Buffer &actual) {
  int64_t found = endsOf(foundAt(value, actual)).lo;
  auto chosen = std::find_if(choices.begin(), choices.end() - 1, [&](const Legal &legal) {
    auto [lo, hi] = endsOf(legal);
    return lo <= found && found <= hi;
  });
  value.legal = withoutGaps(*chosen);
  value.taints = 0;
}

bool isIllegalNaN(const StoredValue &value, const Buffer &actual) {
  return isFloat(value.type) && value.taints == taint::schedule &&
         std::get<Interval>(foundAt(value, actual)).mayBeNaN;
}

} // namespace

std::vector<LegalBuffer> arrange(std::span<const LegalBuffer> legal,
                                 std::span<const Buffer> actual) {
  if (llvm::none_of(legal, needsArranging))
    return {};
  std::vector<LegalBuffer> arranged(legal.begin(), legal.end());
  std::vector<std::vector<StoredValue>> traded(legal.size());
  std::map<std::pair<uint64_t, size_t>, std::vector<Column>> tables;
  for (auto [buffer, values, found] : llvm::zip_equal(legal, traded, actual)) {
    if (!buffer.trades.empty())
      values.assign(buffer.stored.begin(), buffer.stored.end());
    for (const Trade &trade : buffer.trades) {
      Column column(values, trade, found);
      if (trade.table)
        tables[{trade.table, column.size()}].push_back(std::move(column));
      else
        arrangeTable({column});
    }
  }
  for (const std::vector<Column> &columns : llvm::make_second_range(tables))
    arrangeTable(columns);

  for (auto [buffer, values, found] : llvm::zip_equal(arranged, traded, actual)) {
    if (!values.empty())
      buffer.stored = StoredValues(values);
    if (buffer.choices.empty() && !buffer.isFreeOfNaN)
      continue;
    buffer.stored = buffer.stored.edited([&](StoredValue &value) {
      if (auto choice = buffer.choices.find(value.offset); choice != buffer.choices.end())
        choose(value, choice->second, found);
      if (buffer.isFreeOfNaN && isIllegalNaN(value, found)) {
        value.legal = Interval{-infinity, infinity};
        value.taints = 0;
      }
    });
  }
  return arranged;
}

} // namespace tilecheck
