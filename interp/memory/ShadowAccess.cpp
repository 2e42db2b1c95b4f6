// The shadow, for all lanes of an access at once.
#include "interp/memory/Shadow.h"
#include "interp/range/AtomicRules.h"
#include "support/Vectors.h"

#include <cstring>

namespace tilecheck {
namespace {

/// Calls `visit(offset, position, count, mark)` for neighbouring lanes whose places have one mark,
/// until that gives false.
template <typename Visit>
bool allMarks(const CellMap<StoreMark> &marks, const Footprint &footprint, Visit visit) {
  int shift = std::countr_zero(byteWidth(footprint.type));
  bool holds = true;
  footprint.forEachRun([&](uint64_t offset, size_t position, size_t length) {
    uint64_t begin = offset >> shift;
    holds = holds && marks.allPieces(begin, begin + length, [&](auto first, auto last, auto mark) {
      return visit(first << shift, position + (first - begin), last - first, mark);
    });
  });
  return holds;
}

Legal rangeAt(PackedRanges ranges, size_t lane, Scalar type) {
  auto pointAt = [&](const std::byte *end) {
    uint64_t bits = 0;
    std::memcpy(&bits, end + lane * byteWidth(type), byteWidth(type));
    return legalPoint(bits, type);
  };
  return hull(pointAt(ranges.low), pointAt(ranges.high));
}

constexpr size_t chunk = 256;

bool hasNaN(const std::byte *packed, size_t count, Scalar type) {
  std::array<float, chunk> lanes;
  bool found = false;
  for (size_t lane = 0; type == Scalar::F64 && lane < count; ++lane)
    found |= std::get<Interval>(rangeAt({packed, packed}, lane, type)).mayBeNaN;
  for (size_t first = 0; type != Scalar::F64 && first < count; first += chunk) {
    size_t length = std::min(chunk, count - first);
    widenFloats(packed + first * byteWidth(type), lanes.data(), length, type);
    found |= !allLanes(length, [x = lanes.data()](size_t i) { return !std::isnan(x[i]); });
  }
  return found;
}

} // namespace

std::optional<Shadow::Survey> Shadow::survey(const Footprint &footprint) const {
  const OfBuffer &buffer = buffers[footprint.buffer];
  Survey found{.taints = buffer.taints};
  auto isPlain = [&](uint64_t, size_t, size_t, const StoreMark &mark) {
    found.hasRanges |= mark.form == RangeForm::Ends;
    found.taints |= mark.taints;
    return mark.form == RangeForm::None || (mark.form == RangeForm::Point && !isFloat(mark.type)) ||
           (mark.form <= RangeForm::Ends && mark.type == footprint.type);
  };
  return memory.traitsOf(footprint.buffer).hasOneWidth() &&
                 allMarks(buffer.marks, footprint, isPlain)
             ? std::optional(found)
             : std::nullopt;
}

void Shadow::load(const Footprint &footprint, std::byte *low, std::byte *high,
                  Taints *taints) const {
  const OfBuffer &buffer = buffers[footprint.buffer];
  size_t size = byteWidth(footprint.type);
  allMarks(buffer.marks, footprint,
           [&](uint64_t offset, size_t lane, size_t count, const StoreMark &mark) {
             if (low && mark.form == RangeForm::Ends) {
               std::memcpy(low + lane * size, &buffer.planes->low[offset], count * size);
               std::memcpy(high + lane * size, &buffer.planes->high[offset], count * size);
             }
             if (taints)
               forLanes(count, [to = taints + lane, more = Taints(buffer.taints | mark.taints)](
                                   size_t i) { to[i] |= more; });
             return true;
           });
}

template <typename Visit>
void Shadow::storeRanges(const Footprint &footprint, PackedRanges ranges, const Taints *taints,
                         StoreMark mark, Visit visit) {
  RangePlanes &planes = *buffers[footprint.buffer].planes;
  footprint.scatter(planes.low.data(), ranges.low);
  if (!ranges.arePoints())
    footprint.scatter(planes.high.data(), ranges.high);
  mark.form = ranges.arePoints() ? RangeForm::Point : RangeForm::Ends;
  size_t size = byteWidth(footprint.type);
  if (!taints)
    return footprint.forEachRange(
        [&](uint64_t offset, size_t bytes) { visit(offset, bytes, mark); });
  Taints common = mark.taints;
  footprint.forEachRun([&](uint64_t offset, size_t lane, size_t length) {
    for (size_t first = 0, last = 0; first < length; first = last) {
      bool areAlike = first == 0 && allLanes(length, [own = taints + lane](size_t i) {
                        return own[i] == own[0];
                      });
      last = areAlike ? length : first + 1;
      while (last < length && taints[lane + last] == taints[lane + first])
        ++last;
      mark.taints = common | (taints[lane + first] & taint::undetermined);
      visit(offset + first * size, (last - first) * size, mark);
    }
  });
}

void Shadow::store(const Footprint &footprint, PackedRanges ranges, const Taints *taints,
                   StoreMark mark) {
  storeRanges(footprint, ranges, taints, mark, [&](uint64_t offset, size_t size, StoreMark own) {
    replace({footprint.buffer, offset}, size, own);
  });
  footprint.forEachStretch([&](const Stretch &stretch, size_t lane) {
    hasSeenNaN =
        hasSeenNaN || (isFloat(mark.type) &&
                       hasNaN(ranges.low + lane * byteWidth(mark.type), stretch.length, mark.type));
  });
}

void Shadow::storeOnce(const Footprint &footprint, PackedRanges ranges, const Taints *taints,
                       StoreMark mark) {
  std::vector<StoredRun> &runs = buffers[footprint.buffer].runs;
  storeRanges(footprint, ranges, taints, mark, [&](uint64_t offset, size_t size, StoreMark own) {
    appendRun(runs, StoredRun{own}.part(offset, offset + size));
  });
}

void Shadow::addToTotals(Place place, size_t count, Scalar type, PackedRanges terms,
                         const std::byte *start) {
  Totals &totals = buffers[place.buffer].totals;
  size_t size = byteWidth(type);
  std::array<float, chunk> lo, hi, old;
  for (size_t first = 0; first < count; first += chunk) {
    size_t length = std::min(chunk, count - first);
    uint64_t begin = memory.granuleAt(place) + first;
    if (start)
      widenFloats(start + first * size, old.data(), length, type);
    widenFloats(terms.low + first * size, lo.data(), length, type);
    const float *highs = terms.arePoints() ? lo.data() : hi.data();
    if (!terms.arePoints())
      widenFloats(terms.high + first * size, hi.data(), length, type);
    bool areFinite = true;
    totals.update(begin, begin + length, type, [&](const SumPlanes &sums, size_t at, size_t lanes) {
      if (start)
        startSums(sums, {&old[at], &old[at]}, lanes, type);
      areFinite &= addToSums(sums, {&lo[at], highs + at}, lanes, type);
    });
    for (size_t lane = first; !areFinite && lane < first + length; ++lane)
      noteCandidate(read({place.buffer, place.offset + lane * size}, type));
  }
}

bool Shadow::settleTotals(uint32_t index, StoredRun run) {
  if (additions != Additions::InAnyOrder || run.type == Scalar::F64 ||
      !memory.traitsOf(index).hasOneWidth())
    return false;
  OfBuffer &buffer = buffers[index];
  SumChunk sums;
  std::array<float, SumChunk::size> lo, hi;
  uint64_t begin = memory.granuleAt({index, run.offset});
  buffer.totals.read(begin, begin + run.count, run.type, sums.planes, 0);
  if (!boundAtomicSums(sums.planes, lo.data(), hi.data(), run.count, run.type))
    return false;
  narrowFloats(lo.data(), &buffer.planes->low[run.offset], run.count, run.type);
  narrowFloats(hi.data(), &buffer.planes->high[run.offset], run.count, run.type);
  run.form = RangeForm::Ends;
  appendRun(buffer.runs, run);
  return true;
}

void Shadow::update(const Footprint &footprint, AtomicKind kind, PackedRanges operand,
                    Author author) {
  OfBuffer &buffer = buffers[footprint.buffer];
  Scalar type = footprint.type;
  size_t size = byteWidth(type);
  bool keepsTerms = kind == AtomicKind::FAdd && additions != Additions::InTurn;
  auto updateLanes = [&](uint64_t offset, size_t lane, size_t count) {
    for (size_t index = 0; index < count; ++index) {
      Place place{footprint.buffer, offset + index * size};
      Legal range = rangeAt(operand, lane + index, type);
      if (keepsTerms) {
        accumulate(place, type, {range}, author);
      } else {
        Held old = read(place, type);
        write(place, type, {updatedRange(kind, type, old.legal, range), taint::mixed(old.taints)},
              author);
      }
    }
  };
  if (!memory.traitsOf(footprint.buffer).hasOneWidth() || type == Scalar::F64)
    return footprint.forEachRun(updateLanes);

  allMarks(buffer.marks, footprint, [&](uint64_t offset, size_t lane, size_t count, auto old) {
    Place place{footprint.buffer, offset};
    bool isFirst = old.form == RangeForm::None;
    StoreMark mark{.site = author.site,
                   .program = author.program,
                   .taints = Taints(old.taints | buffer.taints),
                   .type = type,
                   .form = keepsTerms ? RangeForm::Total : RangeForm::Point};
    if (!(keepsTerms || (!isFloat(type) && !mark.taints && buffer.totals.empty())) ||
        !(isFirst || (old.form == mark.form && old.type == type))) {
      updateLanes(offset, lane, count);
      return true;
    }
    setMarks(place, count * size, mark);
    if (keepsTerms) {
      addToTotals(place, count, type, {operand.low + lane * size, operand.high + lane * size},
                  isFirst ? memory.at(place) : nullptr);
      return true;
    }
    if (isFirst)
      std::memcpy(&buffer.planes->low[offset], memory.at(place), count * size);
    Stretch stretch{offset, static_cast<int64_t>(size), static_cast<uint32_t>(lane),
                    static_cast<uint32_t>(count)};
    Footprint{place.buffer, type, stretch}.combine(buffer.planes->low.data(), kind, operand.low);
    return true;
  });
}

} // namespace tilecheck
