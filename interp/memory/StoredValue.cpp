#include "interp/memory/StoredValue.h"

#include "case/LargePages.h"
#include "support/Assert.h"

#include <algorithm>
#include <cstring>

namespace tilecheck {
namespace {

bool fits(double number, Scalar type) {
  return std::bit_cast<uint64_t>(roundTo(number, type)) == std::bit_cast<uint64_t>(number);
}

/// Packs values that come in ascending order.
class Packer {
public:
  explicit Packer(size_t bytes) : planes(std::make_shared<RangePlanes>(bytes)) {}

  void add(const StoredValue &value) {
    appendValue(runs, *planes, value.offset,
                {value.site, value.program, value.item, value.draw, value.taints, value.type},
                value.legal);
  }

  StoredValues finish() { return {std::move(runs), std::move(planes)}; }

private:
  std::shared_ptr<RangePlanes> planes;
  std::vector<StoredRun> runs;
};

} // namespace

bool StoredValue::holds(uint64_t bits) const {
  if (const auto *range = std::get_if<IntRange>(&legal))
    return range->contains(signExtend(bits, bitWidth(type)));
  return std::get<Interval>(legal).contains(decodeFloat(bits, type));
}

RangePlanes::RangePlanes(size_t bytes)
    : low(uninitializedBytes(bytes)), high(uninitializedBytes(bytes)) {}

RangeForm RangePlanes::write(uint64_t offset, Scalar type, const Legal &legal) {
  auto put = [&](Bytes &plane, uint64_t bits) {
    std::memcpy(&plane[offset], &bits, byteWidth(type));
  };
  if (const auto *range = std::get_if<IntRange>(&legal); range && range->isPoint()) {
    put(low, range->lo);
    return RangeForm::Point;
  }
  const auto *x = std::get_if<Interval>(&legal);
  if (x && x->mayBeNaN && x->isPoint()) {
    put(low, encodeFloat(std::nan(""), type));
    return RangeForm::Point;
  }
  if (x && x->hasNumbers() && fits(x->lo, type) && fits(x->hi, type)) {
    put(low, encodeFloat(x->lo, type));
    if (x->isPoint())
      return RangeForm::Point;
    put(high, encodeFloat(x->hi, type));
    return x->mayBeNaN ? RangeForm::EndsOrNaN : RangeForm::Ends;
  }
  std::scoped_lock lock(mutex);
  others[offset] = legal;
  return RangeForm::Other;
}

Legal RangePlanes::read(uint64_t offset, Scalar type, RangeForm form) const {
  auto bitsIn = [&](const Bytes &plane) {
    uint64_t bits = 0;
    std::memcpy(&bits, &plane[offset], byteWidth(type));
    return bits;
  };
  if (form == RangeForm::Point)
    return legalPoint(bitsIn(low), type);
  if (form == RangeForm::Other) {
    std::scoped_lock lock(mutex);
    return others.at(offset);
  }
  TILECHECK_ASSERT(form == RangeForm::Ends || form == RangeForm::EndsOrNaN);
  Interval range = Interval::point(decodeFloat(bitsIn(low), type));
  range.include(decodeFloat(bitsIn(high), type));
  range.mayBeNaN |= form == RangeForm::EndsOrNaN;
  return range;
}

void appendRun(std::vector<StoredRun> &runs, const StoredRun &run) {
  if (!runs.empty() && runs.back().end() == run.offset && StoreMark(runs.back()) == run &&
      runs.back().count <= UINT32_MAX - run.count)
    runs.back().count += run.count;
  else
    runs.push_back(run);
}

void appendValue(std::vector<StoredRun> &runs, RangePlanes &planes, uint64_t offset, StoreMark mark,
                 const Legal &legal) {
  mark.form = planes.write(offset, mark.type, legal);
  // A float that happens to be exact should not end a run.
  if (mark.form == RangeForm::Point && isFloat(mark.type) && !runs.empty() &&
      runs.back().form == RangeForm::Ends) {
    std::memcpy(&planes.high[offset], &planes.low[offset], byteWidth(mark.type));
    mark.form = RangeForm::Ends;
  }
  appendRun(runs, {mark, 1, offset});
}

StoredValues::StoredValues(std::vector<StoredRun> runs, std::shared_ptr<const RangePlanes> planes)
    : planes(std::move(planes)) {
  if (!std::ranges::is_sorted(runs, {}, &StoredRun::offset))
    std::ranges::stable_sort(runs, {}, &StoredRun::offset);
  uint64_t end = 0;
  for (const StoredRun &run : runs) {
    TILECHECK_ASSERT(run.offset >= end && run.count > 0);
    end = run.end();
    count += run.count;
  }
  list = std::make_shared<const std::vector<StoredRun>>(std::move(runs));
}

StoredValues::StoredValues(std::span<const StoredValue> values) {
  Packer packer(values.empty() ? 0 : values.back().offset + byteWidth(values.back().type));
  for (const StoredValue &value : values)
    packer.add(value);
  *this = packer.finish();
}

StoredValue StoredValues::at(const StoredRun &run, size_t index) const {
  uint64_t offset = run.offsetOf(index);
  return {planes->read(offset, run.type, run.form),
          offset,
          run.site,
          run.program,
          run.type,
          run.taints,
          run.draw,
          run.item};
}

std::optional<StoredValue> StoredValues::find(uint64_t offset) const {
  std::span<const StoredRun> all = runs();
  auto run = std::ranges::upper_bound(all, offset, {}, &StoredRun::end);
  if (run == all.end() || offset < run->offset)
    return std::nullopt;
  return at(*run, (offset - run->offset) / byteWidth(run->type));
}

Taints StoredValues::anyTaints() const {
  Taints all = 0;
  for (const StoredRun &run : runs())
    all |= run.taints;
  return all;
}

StoredValues StoredValues::edited(llvm::function_ref<void(StoredValue &)> change) const {
  Packer packer(empty() ? 0 : runs().back().end());
  for (StoredValue value : *this) {
    change(value);
    packer.add(value);
  }
  return packer.finish();
}

StoredValues StoredValues::without(Taints taints) const {
  std::vector<StoredRun> cleared(runs().begin(), runs().end());
  for (StoredRun &run : cleared)
    run.taints &= ~taints;
  return {std::move(cleared), planes};
}

} // namespace tilecheck
