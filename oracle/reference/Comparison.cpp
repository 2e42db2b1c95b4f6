#include "oracle/reference/Comparison.h"

#include "interp/memory/Containment.h"
#include "oracle/reference/Arrangement.h"
#include "support/Assert.h"
#include "support/Vectors.h"

namespace tilecheck {
namespace {

/// Close enough for measuring; membership is tested on the range itself.
Interval asInterval(const Legal &legal) {
  if (const auto *range = std::get_if<IntRange>(&legal))
    return {static_cast<double>(range->lo), static_cast<double>(range->hi)};
  return std::get<Interval>(legal);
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

/// How often each width occurs. They are whole numbers, and nearly all small.
class Widths {
public:
  void add(double width) {
    if (width >= smallWidth) {
      large.push_back(width);
      return;
    }
    auto index = static_cast<uint32_t>(width);
    if (index >= small.size())
      small.resize(index + 1);
    ++small[index];
  }

  /// The same for many, of which the negative ones are left out. Gives how many those are.
  size_t add(std::span<const double> many) {
    auto [negatives, largest] = vectorised<Vectors::Avx512>([=] {
      int64_t count = 0, most = 0;
      for (double width : many) {
        count += width < 0;
        most = std::max(most, std::bit_cast<int64_t>(width));
      }
      return std::pair(count, std::bit_cast<double>(most));
    });
    if (negatives || largest >= static_cast<double>(small.size())) {
      for (double width : many)
        if (width >= 0)
          add(width);
    } else {
      for (uint64_t *counts = small.data(); double width : many)
        ++counts[static_cast<int32_t>(width)];
    }
    return negatives;
  }

  /// The width that has `rank` others before it.
  double at(uint64_t rank) {
    uint64_t seen = 0;
    for (size_t width = 0; width < small.size(); ++width)
      if (seen += small[width]; seen > rank)
        return static_cast<double>(width);
    if (rank - seen >= large.size())
      return 0;
    auto wanted = large.begin() + static_cast<ptrdiff_t>(rank - seen);
    std::ranges::nth_element(large, wanted);
    return *wanted;
  }

private:
  static constexpr double smallWidth = 1 << 20;

  std::vector<uint64_t> small;
  std::vector<double> large;
};

class Comparer {
public:
  explicit Comparer(double inputScale) : negligible(inputScale / 1024) {}

  void add(size_t index, const LegalBuffer &legal, const Buffer &before, const Buffer &after) {
    wrong = {.buffer = index};
    undetermined = {.buffer = index};
    knownTypicalSize.reset();

    TILECHECK_ASSERT(before.bytes.size() == after.bytes.size());
    uint64_t end = 0;
    auto addValue = [&](const StoredValue &value) {
      addUntouched(legal, before, after, end, value.offset);
      end = value.offset + byteWidth(value.type);
      if (Taints taints = (value.taints | legal.taints) & taint::undetermined)
        return countUndetermined(value.offset, taints);
      if (count(value, legal))
        result.showsWork |= !value.holds(before.bitsAt(value.offset, byteWidth(value.type)));
      if (uint64_t bits = after.bitsAt(value.offset, byteWidth(value.type)); !value.holds(bits))
        addWrong({.expected = value, .actualBits = bits, .distance = distanceFrom(value, bits)});
    };
    for (const StoredRun &run : legal.stored.runs()) {
      for (size_t first = 0; first < run.count; first += chunk) {
        size_t length = std::min(chunk, run.count - first), size = byteWidth(run.type);
        addUntouched(legal, before, after, end, run.offset + first * size);
        end = run.offset + first * size;
        StoredRun part = run.part(end, end + length * size);
        // Until one element shows work, each is looked at that may.
        if (!((legal.taints | run.taints) & taint::undetermined) &&
            (result.showsWork || isPlainlyLegal(legal, part, before)) &&
            countIfRight(legal, part, after))
          end += length * size;
        else
          for (size_t lane = first; lane < first + length; ++lane)
            addValue(legal.stored.at(run, lane));
      }
    }
    addUntouched(legal, before, after, end, before.bytes.size());
    if (wrong.count)
      result.wrong.push_back(wrong);
    if (!undetermined.offsets.empty())
      result.undetermined.push_back(std::move(undetermined));
  }

  Comparison finish() {
    if (uint64_t count = result.counts.bounded) {
      result.medianWidth = widths.at(count / 2);
      result.largestWidth = widths.at(count - 1);
    }
    return std::move(result);
  }

private:
  static constexpr size_t chunk = 256;

  static bool isPlainlyLegal(const LegalBuffer &legal, const StoredRun &run, const Buffer &buffer) {
    const std::byte *actual = &buffer.bytes[run.offset];
    return run.isInPlanes() &&
           plainlyEncloses(legal.stored.rangesOf(run), {actual, actual}, run.count, run.type);
  }

  /// Counts a part of a run as `count` would, if all of it is legal and plainly narrow.
  bool countIfRight(const LegalBuffer &legal, const StoredRun &run, const Buffer &after) {
    const StoredValues &stored = legal.stored;
    size_t length = run.count;
    if (!isPlainlyLegal(legal, run, after))
      return false;
    if (run.form == RangeForm::Point) {
      result.counts.exact += length;
      return true;
    }
    if (run.type == Scalar::F64)
      return false;
    std::array<float, chunk> low, high;
    std::array<double, chunk> inUlps;
    widenFloats(stored.rangesOf(run).low, low.data(), length, run.type);
    widenFloats(stored.rangesOf(run).high, high.data(), length, run.type);
    auto areNarrowFor = [&](double scale) {
      return allLanes<Vectors::Avx512>(
          length, [lo = low.data(), hi = high.data(), to = inUlps.data(), scale,
                   normal = smallestNormal(run.type), ulp = ulpOf(1, run.type)](size_t i) {
            double width = double{hi[i]} - lo[i], least = std::max({0.0F, lo[i], -hi[i]});
            double magnitude = std::max(std::abs(lo[i]), std::abs(hi[i]));
            auto binade =
                std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) & 0x7ffULL << 52);
            // Its exponent, negated, makes the reciprocal of a power of two.
            auto perUlp = std::bit_cast<double>(
                (0x7feULL << 52) - std::bit_cast<uint64_t>(std::max(binade, normal) * ulp));
            double ulps = std::ceil(width * perUlp);
            bool isExact = std::bit_cast<uint32_t>(lo[i]) == std::bit_cast<uint32_t>(hi[i]);
            to[i] = isExact ? -1 : ulps;
            return isExact | (width < std::max(least, scale));
          });
    };
    bool isRight =
        areNarrowFor(negligible) || areNarrowFor(std::max(negligible, typicalSize(legal)));
    if (isRight) {
      size_t exact = widths.add({inUlps.data(), length});
      result.counts.exact += exact;
      result.counts.bounded += length - exact;
    }
    return isRight;
  }

  /// For at most a chunk of floats that lie in planes.
  static double totalSureSize(const StoredValues &stored, const StoredRun &run) {
    std::array<float, chunk> low{}, high{};
    widenFloats(stored.rangesOf(run).low, low.data(), run.count, run.type);
    widenFloats(stored.rangesOf(run).high, high.data(), run.count, run.type);
    std::array<double, 16> totals{};
    for (size_t first = 0; first < run.count; first += totals.size())
      forLanes(totals.size(), [to = totals.data(), lo = &low[first], hi = &high[first]](size_t i) {
        float size = std::max({0.0F, lo[i], -hi[i]});
        to[i] += size < HUGE_VALF ? size : 0;
      });
    return std::accumulate(totals.begin(), totals.end(), 0.0);
  }

  double typicalSize(const LegalBuffer &legal) {
    if (!knownTypicalSize) {
      double mean = 0;
      auto count = static_cast<double>(legal.stored.size());
      for (const StoredRun &run : legal.stored.runs()) {
        bool areFloats = run.isInPlanes() && isFloat(run.type) && run.type != Scalar::F64;
        for (size_t lane = 0; !areFloats && lane < run.count; ++lane)
          mean += sureSize(legal.stored.at(run, lane)) / count;
        for (size_t first = 0; areFloats && first < run.count; first += chunk)
          mean +=
              totalSureSize(legal.stored,
                            run.part(run.offsetOf(first),
                                     run.offsetOf(std::min<size_t>(first + chunk, run.count)))) /
              count;
      }
      knownTypicalSize = mean;
    }
    return *knownTypicalSize;
  }

  void countUndetermined(uint64_t offset, Taints taints) {
    ++result.counts.undetermined;
    undetermined.offsets.push_back(offset);
    undetermined.taints |= taints;
  }

  /// A range as wide as the values around it would let almost any fault through. A value outside it
  /// is still wrong, but one inside is not counted as checked. A sum that cancels is measured
  /// against the inputs. Gives whether the value is counted as checked.
  bool count(const StoredValue &value, const LegalBuffer &legal) {
    if (isPoint(value.legal)) {
      ++result.counts.exact;
      return true;
    }
    Interval range = asInterval(value.legal);
    double width = range.lo == range.hi ? 0 : range.hi - range.lo;
    auto isNarrowFor = [&](double size) {
      return isFloat(value.type) ? width < std::max(size, negligible)
                                 : width < size && width <= std::max(fewIntegers, size / 256);
    };
    if (!isNarrowFor(sureSize(value)) && !isNarrowFor(typicalSize(legal))) {
      countUndetermined(value.offset, taint::open);
      return false;
    }
    ++result.counts.bounded;
    bool isScaled = isFloat(value.type) && width > 0;
    widths.add(std::ceil(isScaled ? width / ulpOf(range.magnitude(), value.type) : width));
    return true;
  }

  /// The bytes from `begin` to `end` must be as they were.
  void addUntouched(const LegalBuffer &legal, const Buffer &before, const Buffer &after,
                    uint64_t begin, uint64_t end) {
    if (begin == end || before.bytes.data() == after.bytes.data() ||
        std::memcmp(before.bytes.data() + begin, after.bytes.data() + begin, end - begin) == 0)
      return;
    result.isPlain = false;
    for (uint64_t offset = begin; offset < end;) {
      size_t size = byteWidth(before.type);
      Scalar type = offset % size == 0 && offset + size <= end ? std::max(before.type, Scalar::I8)
                                                               : Scalar::I8;
      uint64_t old = before.bitsAt(offset, byteWidth(type));
      uint64_t now = after.bitsAt(offset, byteWidth(type));
      StoredValue expected{.legal = legalPoint(old, type), .offset = offset, .type = type};
      if (now != old && legal.taints)
        countUndetermined(offset, legal.taints);
      else if (now != old)
        addWrong({.expected = expected,
                  .isStored = false,
                  .actualBits = now,
                  .distance = distanceFrom(expected, now)});
      offset += byteWidth(type);
    }
  }

  void addWrong(const WrongElement &element) {
    result.isPlain = false;
    if (wrong.count++ == 0)
      wrong.first = wrong.worst = element;
    if (element.distance > wrong.worst.distance)
      wrong.worst = element;
  }

  static constexpr double fewIntegers = 4;

  /// A range that is narrower says that a sum has cancelled.
  double negligible;
  Comparison result;
  WrongBuffer wrong;
  UndeterminedBuffer undetermined;
  Widths widths;
  std::optional<double> knownTypicalSize;
};

} // namespace

Comparison compare(std::span<const LegalBuffer> legal, std::span<const Buffer> before,
                   std::span<const Buffer> after) {
  TILECHECK_ASSERT(before.size() == legal.size() && after.size() == legal.size());
  std::vector<LegalBuffer> arranged = arrange(legal, after);
  if (!arranged.empty())
    legal = arranged;
  Comparer comparer(scaleOfInputs(legal, before));
  for (size_t index = 0; index < legal.size(); ++index)
    comparer.add(index, legal[index], before[index], after[index]);
  Comparison comparison = comparer.finish();
  comparison.isPlain &= arranged.empty();
  return comparison;
}

bool liesPlainlyIn(std::span<const LegalBuffer> legal, std::span<const Buffer> before,
                   std::span<const Buffer> after) {
  return llvm::all_of(llvm::zip_equal(legal, before, after), [](const auto &each) {
    const auto &[buffer, old, now] = each;
    return !needsArranging(buffer) && holdsAll(buffer.stored, old, now, [](const StoredRun &run) {
      return run.taints & taint::undetermined;
    });
  });
}

} // namespace tilecheck
