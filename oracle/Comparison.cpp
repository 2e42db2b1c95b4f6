#include "oracle/Comparison.h"

#include <algorithm>
#include <cstring>

namespace tilecheck {
namespace {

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

/// The mean magnitude of the float input that has the largest, or 1 if there is none.
double scaleOfInputs(std::span<const LegalBuffer> legal, std::span<const Buffer> before) {
  constexpr size_t samples = 4096;
  double scale = 0;
  for (size_t index = 0; index < legal.size(); ++index) {
    const Buffer &buffer = before[index];
    size_t step = buffer.elementCount() / samples + 1;
    size_t size = byteWidth(buffer.type);
    double total = 0;
    double count = 0;
    for (size_t at = 0;
         isFloat(buffer.type) && legal[index].stored.empty() && at < buffer.elementCount();
         at += step) {
      double magnitude = std::abs(decodeFloat(buffer.bitsAt(at * size, size), buffer.type));
      total += std::isfinite(magnitude) ? magnitude : 0;
      ++count;
    }
    scale = std::max(scale, total / std::max(count, 1.0));
  }
  return scale > 0 ? scale : 1;
}

class Comparer {
public:
  explicit Comparer(double inputScale) : inputScale(inputScale) {}

  void add(size_t index, const LegalBuffer &legal, const Buffer &before, const Buffer &after) {
    wrong = {.buffer = index};
    undetermined = {.buffer = index};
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
      if (count(value, typicalSize))
        result.showsWork |= !holds(value, before.bitsAt(value.offset, byteWidth(value.type)));
      if (uint64_t bits = after.bitsAt(value.offset, byteWidth(value.type)); !holds(value, bits))
        addWrong({value, true, bits, distanceFrom(value, bits)});
    }
    addUntouched(legal, before, after, end, before.bytes.size());
    if (wrong.count)
      result.wrong.push_back(wrong);
    undetermined.isWhole = undetermined.count >= legal.stored.size();
    if (undetermined.count)
      result.undetermined.push_back(undetermined);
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
    ++undetermined.count;
    undetermined.doubts |= doubts;
  }

  /// A range as wide as the values around it would let almost any fault through. A value outside it
  /// is still wrong, but one inside is not counted as checked. A sum that cancels is measured
  /// against the inputs. Gives whether the value is counted as checked.
  bool count(const StoredValue &value, double typicalSize) {
    if (isPoint(value.legal)) {
      ++result.counts.exact;
      return true;
    }
    Interval range = asInterval(value.legal);
    double width = range.lo == range.hi ? 0 : range.hi - range.lo;
    double size = std::max(sureSize(value), typicalSize);
    bool isNarrow = isFloat(value.type)
                        ? width < std::max(size, inputScale / 16)
                        : width < size && width <= std::max(fewIntegers, size / 256);
    if (!isNarrow) {
      countUndetermined(doubt::open);
      return false;
    }
    ++result.counts.bounded;
    bool isScaled = isFloat(value.type) && width > 0;
    widths.push_back(std::ceil(isScaled ? width / ulpOf(range.magnitude(), value.type) : width));
    return true;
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
      uint64_t old = before.bitsAt(offset, byteWidth(type));
      uint64_t now = after.bitsAt(offset, byteWidth(type));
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

  static constexpr double fewIntegers = 4;

  double inputScale;
  Comparison result;
  WrongBuffer wrong;
  UndeterminedBuffer undetermined;
  std::vector<double> widths;
};

} // namespace

Comparison compare(std::span<const LegalBuffer> legal, std::span<const Buffer> before,
                   std::span<const Buffer> after) {
  Comparer comparer(scaleOfInputs(legal, before));
  for (size_t index = 0; index < legal.size(); ++index)
    comparer.add(index, legal[index], before[index], after[index]);
  return comparer.finish();
}

} // namespace tilecheck
