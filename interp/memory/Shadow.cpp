// The shadow, one lane at a time, and what it holds at the end.
#include "interp/memory/Shadow.h"

#include "interp/range/IntRules.h"

namespace tilecheck {
namespace {

Scalar integerOfSize(size_t bytes) {
  return static_cast<Scalar>(static_cast<int>(Scalar::I8) + std::countr_zero(bytes));
}

/// Where the value of `type` that covers `place` starts. Every access is aligned to its size.
Place startOf(Place place, Scalar type) {
  return {place.buffer, place.offset & ~uint64_t{byteWidth(type) - 1}};
}

} // namespace

Shadow::Shadow(const Memory &memory, Additions additions) : Shadow(memory, additions, nullptr) {}

Shadow Shadow::partFor(const Memory &sameMemory) const { return {sameMemory, additions, this}; }

Shadow::Shadow(const Memory &memory, Additions additions, const Shadow *whole)
    : additions(additions), memory(memory) {
  buffers.reserve(memory.bufferCount());
  for (uint32_t buffer = 0; buffer < memory.bufferCount(); ++buffer) {
    std::shared_ptr<RangePlanes> planes = whole ? whole->buffers[buffer].planes : nullptr;
    if (!whole && memory.mayBeWritten(buffer))
      planes = std::make_shared<RangePlanes>(memory.buffer(buffer).bytes.size());
    buffers.push_back({std::move(planes), CellMap<StoreMark>(memory.granuleCount(buffer))});
  }
}

Legal Shadow::storedAt(Place place, const StoreMark &mark) const {
  const OfBuffer &buffer = buffers[place.buffer];
  if (mark.form != RangeForm::Total)
    return buffer.planes->read(place.offset, mark.type, mark.form);
  Sum total = buffer.totals.find(memory.granuleAt(place)).value().total;
  return additions == Additions::AtTheEnd ? total.roundedOnce(mark.type)
                                          : total.ofAtomics(mark.type);
}

IntRange Shadow::granuleBits(Place place) const {
  size_t size = memory.granule(place.buffer);
  StoreMark mark = markAt(place);
  if (mark.form == RangeForm::None)
    return IntRange::point(signExtend(memory.readBits(place, size), size * 8));
  Place start = startOf(place, mark.type);
  auto whole = std::get<IntRange>(
      bitcast(storedAt(start, mark), mark.type, integerOfSize(byteWidth(mark.type))));
  uint64_t shift = (place.offset - start.offset) * 8;
  return withKnownBits(whole.bits >> shift, whole.unknown >> shift, size * 8);
}

Held Shadow::read(Place place, Scalar type) const {
  size_t size = byteWidth(type);
  size_t granule = memory.granule(place.buffer);
  StoreMark first = markAt(place);
  Taints taints = buffers[place.buffer].taints;
  if (first.form != RangeForm::None && byteWidth(first.type) == size)
    return {bitcast(storedAt(place, first), first.type, type), Taints(taints | first.taints)};

  uint64_t bits = 0;
  uint64_t unknown = 0;
  for (size_t part = 0; part < size; part += granule) {
    Place at{place.buffer, place.offset + part};
    IntRange range = granuleBits(at);
    bits |= zeroExtend(range.bits, granule * 8) << part * 8;
    unknown |= zeroExtend(range.unknown, granule * 8) << part * 8;
    taints |= taint::mixed(markAt(at).taints);
  }
  return {bitcast(withKnownBits(bits, unknown, size * 8), integerOfSize(size), type), taints};
}

void Shadow::setMarks(Place place, size_t size, const StoreMark &mark) {
  buffers[place.buffer].marks.fill(memory.granuleAt(place),
                                   memory.granuleAt({place.buffer, place.offset + size}), mark);
}

void Shadow::replace(Place place, size_t size, const StoreMark &mark) {
  setMarks(place, size, mark);
  OfBuffer &buffer = buffers[place.buffer];
  buffer.totals.erase(memory.granuleAt(place),
                      memory.granuleAt({place.buffer, place.offset + size}));
  if (Choices &choices = buffer.choices; !choices.empty())
    choices.erase(choices.lower_bound(place.offset), choices.lower_bound(place.offset + size));
}

void Shadow::split(Place place) {
  size_t granule = memory.granule(place.buffer);
  StoreMark mark = markAt(place);
  Place at = startOf(place, mark.type);
  llvm::SmallVector<IntRange, 8> parts;
  for (size_t part = 0; part < byteWidth(mark.type); part += granule)
    parts.push_back(granuleBits({at.buffer, at.offset + part}));
  mark.type = integerOfSize(granule);
  mark.taints = taint::mixed(mark.taints);
  for (const IntRange &bits : parts) {
    mark.form = buffers[at.buffer].planes->write(at.offset, mark.type, bits);
    replace(at, granule, mark);
    at.offset += granule;
    mark.item = mark.draw = 0;
  }
}

void Shadow::write(Place place, Scalar type, const Held &value, Author author) {
  if (byteWidth(markAt(place).type) > byteWidth(type))
    split(place);
  replace(place, byteWidth(type),
          {.site = author.site,
           .program = author.program,
           .taints = value.taints,
           .type = type,
           .form = buffers[place.buffer].planes->write(place.offset, type, value.legal)});
  noteCandidate(value);
}

void Shadow::writeOrKeep(Place place, Scalar type, const Held &value, Taints more, Author author) {
  Held all = read(place, type);
  Choices &choices = buffers[place.buffer].choices;
  std::vector<Legal> values;
  if (auto known = choices.find(place.offset); known != choices.end() && markAt(place).type == type)
    values = std::move(known->second);
  else if (!all.taints)
    values = {all.legal};
  all.include({value.legal, Taints(value.taints | more)});
  write(place, type, all, author);
  if (!values.empty() && !value.taints && all.taints == taint::order) {
    values.push_back(value.legal);
    choices[place.offset] = std::move(values);
  }
}

void Shadow::setItem(Place place, uint32_t item, uint16_t draw) {
  StoreMark mark = markAt(place);
  mark.item = item;
  mark.draw = draw;
  setMarks(place, byteWidth(mark.type), mark);
}

void Shadow::noteCandidate(const Held &value) {
  const auto *range = std::get_if<Interval>(&value.legal);
  hasSeenNaN |= range && range->mayBeNaN;
}

void Shadow::accumulate(Place place, Scalar type, const Held &term, Author author) {
  Sum sum = sumAt(place, type);
  sum.merge(Sum(std::get<Interval>(term.legal), type));
  StoreMark old = markAt(place);
  Taints taints =
      old.type == type ? old.taints | buffers[place.buffer].taints : read(place, type).taints;
  if (byteWidth(old.type) > byteWidth(type))
    split(place);
  StoreMark mark{.site = author.site,
                 .program = author.program,
                 .taints = Taints(taints | term.taints),
                 .type = type,
                 .form = RangeForm::Total};
  replace(place, byteWidth(type), mark);
  keepTotal(place, {sum, type});
  if (!std::get<Interval>(term.legal).isFinite())
    noteCandidate({storedAt(place, mark)});
}

std::optional<PackedFloat> Shadow::totalAt(Place place, Scalar type) const {
  std::optional<PackedFloat> known = buffers[place.buffer].totals.find(memory.granuleAt(place));
  return known && (memory.traitsOf(place.buffer).hasOneWidth() ||
                   byteWidth(markAt(place).type) == byteWidth(type))
             ? known
             : std::nullopt;
}

Sum Shadow::sumAt(Place place, Scalar type) const {
  std::optional<PackedFloat> known = totalAt(place, type);
  return known && known->type == type ? known->total
                                      : Sum(std::get<Interval>(read(place, type).legal), type);
}

/// For a value that the planes do not hold as it is to be compared. An integer with a float in it
/// becomes that float and the fields around it.
void Shadow::settleValue(Place place, StoreMark mark) {
  OfBuffer &buffer = buffers[place.buffer];
  Legal whole = storedAt(place, mark);
  noteCandidate({whole});
  auto add = [&](uint64_t offset, const StoreMark &field, const Legal &legal) {
    appendValue(buffer.runs, *buffer.planes, offset, field, legal);
  };
  std::optional<PackedFloat> packed = isFloat(mark.type) ? std::nullopt : totalAt(place, mark.type);
  if (!packed || packed->shift % bitWidth(packed->type) != 0)
    return add(place.offset, mark, whole);
  const auto &range = std::get<IntRange>(whole);
  unsigned width = bitWidth(packed->type);
  for (unsigned shift = 0; shift < bitWidth(mark.type); shift += width) {
    StoreMark field = mark;
    field.item += mark.item ? shift : 0;
    field.type = shift == packed->shift ? packed->type : integerOfSize(width / 8);
    add(place.offset + shift / 8, field,
        shift == packed->shift ? Legal(packed->total.bound(packed->type))
                               : withKnownBits(range.bits >> shift, range.unknown >> shift, width));
  }
}

void Shadow::settle() {
  for (uint32_t index = 0; index < buffers.size(); ++index) {
    OfBuffer &buffer = buffers[index];
    int shift = memory.granuleShift(index);
    buffer.marks.forEachPiece([&](uint64_t first, uint64_t last, const StoreMark &mark) {
      if (mark.form == RangeForm::None)
        return;
      StoredRun run = StoredRun{mark}.part(first << shift, last << shift);
      if (mark.form != RangeForm::Total && (isFloat(mark.type) || buffer.totals.empty()))
        return appendRun(buffer.runs, run);
      for (size_t start = 0; start < run.count; start += SumChunk::size) {
        StoredRun part = run.part(run.offsetOf(start),
                                  std::min(run.end(), run.offsetOf(start + SumChunk::size)));
        if (mark.form != RangeForm::Total || !settleTotals(index, part))
          for (size_t value = 0; value < part.count; ++value)
            settleValue({index, part.offsetOf(value)}, mark);
      }
    });
    buffer.marks = CellMap<StoreMark>(0);
    buffer.totals = {};
    buffer.settledChoices.merge(buffer.choices);
  }
}

void Shadow::absorb(Shadow &part) {
  for (auto [own, other] : llvm::zip_equal(buffers, part.buffers)) {
    llvm::append_range(own.runs, other.runs);
    own.settledChoices.merge(other.settledChoices);
  }
}

std::vector<LegalBuffer> Shadow::finish() {
  settle();
  std::vector<LegalBuffer> results;
  results.reserve(buffers.size());
  for (OfBuffer &buffer : buffers)
    results.push_back({.stored = {std::move(buffer.runs), std::move(buffer.planes)},
                       .taints = buffer.taints,
                       .choices = std::move(buffer.settledChoices)});
  return results;
}

} // namespace tilecheck
