#include "oracle/Comparison.h"

#include <algorithm>
#include <cstring>

namespace tilecheck {
namespace {

uint64_t bitsAt(const Buffer &buffer, uint64_t offset, size_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, buffer.bytes.data() + offset, size);
  return bits;
}

/// Close enough for measuring; membership is tested on the range itself.
Interval asInterval(const Legal &legal) {
  if (const auto *range = std::get_if<IntRange>(&legal))
    return {static_cast<double>(range->lo), static_cast<double>(range->hi)};
  return std::get<Interval>(legal);
}

bool holds(const StoredValue &value, uint64_t bits) {
  if (const auto *range = std::get_if<IntRange>(&value.legal))
    return range->contains(signExtend(bits, bitWidth(value.type)));
  return std::get<Interval>(value.legal).contains(decodeFloat(bits, value.type));
}

double distanceFrom(const StoredValue &value, uint64_t bits) {
  Interval legal = asInterval(value.legal);
  Interval actual = asInterval(legalPoint(bits, value.type));
  if (!legal.hasNumbers() || !actual.hasNumbers())
    return infinity;
  return actual.lo < legal.lo   ? legal.lo - actual.lo
         : actual.lo > legal.hi ? actual.lo - legal.hi
                                : 0;
}

/// The least that a legal value can be in magnitude.
double sureSize(const StoredValue &value) {
  Interval size = absolute(asInterval(value.legal));
  return std::isfinite(size.lo) ? size.lo : 0;
}

class Comparer {
public:
  void add(size_t index, const LegalBuffer &legal, const Buffer &before, const Buffer &after) {
    wrong = {.buffer = index};
    double typicalSize = 0;
    for (const StoredValue &value : legal.stored)
      typicalSize += sureSize(value) / static_cast<double>(legal.stored.size());

    uint64_t end = 0;
    for (const StoredValue &value : legal.stored) {
      addUntouched(legal, before, after, end, value.offset);
      end = value.offset + byteWidth(value.type);
      if (Doubts doubts = (value.doubts | legal.doubts) & doubt::undetermined) {
        countUndetermined(doubts);
        continue;
      }
      count(value, typicalSize);
      if (uint64_t bits = bitsAt(after, value.offset, byteWidth(value.type)); !holds(value, bits))
        addWrong({value, true, bits, distanceFrom(value, bits)});
    }
    addUntouched(legal, before, after, end, before.bytes.size());
    if (wrong.count)
      result.wrong.push_back(wrong);
  }

  Comparison finish() {
    if (!widths.empty()) {
      auto middle = widths.begin() + static_cast<ptrdiff_t>(widths.size() / 2);
      std::ranges::nth_element(widths, middle);
      result.medianWidth = *middle;
      result.largestWidth = std::ranges::max(widths);
    }
    return std::move(result);
  }

private:
  void countUndetermined(Doubts doubts) {
    ++result.counts.undetermined;
    result.doubts |= doubts;
  }

  /// A range as wide as the values around it would let almost any fault through. A value outside it
  /// is still wrong, but one inside is not counted as checked.
  void count(const StoredValue &value, double typicalSize) {
    Interval range = asInterval(value.legal);
    double width = range.lo == range.hi ? 0 : range.hi - range.lo;
    if (isPoint(value.legal)) {
      ++result.counts.exact;
    } else if (width >= std::max({1.0, sureSize(value), typicalSize})) {
      countUndetermined(doubt::open);
    } else {
      ++result.counts.bounded;
      bool isScaled = isFloat(value.type) && width > 0;
      widths.push_back(std::ceil(isScaled ? width / ulpOf(range.magnitude(), value.type) : width));
    }
  }

  /// The bytes from `begin` to `end` must be as they were.
  void addUntouched(const LegalBuffer &legal, const Buffer &before, const Buffer &after,
                    uint64_t begin, uint64_t end) {
    if (begin == end ||
        std::memcmp(before.bytes.data() + begin, after.bytes.data() + begin, end - begin) == 0)
      return;
    for (uint64_t offset = begin; offset < end;) {
      size_t size = byteWidth(before.type);
      Scalar type = offset % size == 0 && offset + size <= end ? std::max(before.type, Scalar::I8)
                                                               : Scalar::I8;
      uint64_t old = bitsAt(before, offset, byteWidth(type));
      uint64_t now = bitsAt(after, offset, byteWidth(type));
      StoredValue expected{.legal = legalPoint(old, type), .offset = offset, .type = type};
      if (now != old && legal.doubts)
        countUndetermined(legal.doubts);
      else if (now != old)
        addWrong({expected, false, now, distanceFrom(expected, now)});
      offset += byteWidth(type);
    }
  }

  void addWrong(const WrongElement &element) {
    if (wrong.count++ == 0)
      wrong.first = wrong.worst = element;
    if (element.distance > wrong.worst.distance)
      wrong.worst = element;
  }

  Comparison result;
  WrongBuffer wrong;
  std::vector<double> widths;
};

} // namespace

Comparison compare(std::span<const LegalBuffer> legal, std::span<const Buffer> before,
                   std::span<const Buffer> after) {
  Comparer comparer;
  for (size_t index = 0; index < legal.size(); ++index)
    comparer.add(index, legal[index], before[index], after[index]);
  return comparer.finish();
}

} // namespace tilecheck
