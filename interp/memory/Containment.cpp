#include "interp/memory/Containment.h"

#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cstring>

namespace tilecheck {
namespace {

template <typename Bits>
bool encloses(PackedRanges outer, PackedRanges inner, size_t count, Scalar type) {
  auto highest = static_cast<Bits>(encodeFloat(infinity, type));
  return allLanes(count, [=](size_t lane) {
    // It orders floats as intervals do, with -0 before +0 and NaNs at the far ends.
    auto rankIn = [=](const std::byte *floats) {
      Bits bits = 0;
      std::memcpy(&bits, floats + lane * sizeof bits, sizeof bits);
      return Bits(bits ^ (bits >> (8 * sizeof bits - 1) & std::numeric_limits<Bits>::max()));
    };
    auto isNaN = [=](Bits rank) { return (rank < Bits(~highest)) | (rank > highest); };
    Bits low = rankIn(outer.low), high = rankIn(outer.high);
    Bits least = rankIn(inner.low), most = rankIn(inner.high);
    return ((Bits(~highest) <= low) & (low <= least) & (least <= most) & (most <= high) &
            (high <= highest)) |
           (isNaN(low) & isNaN(high) & isNaN(least) & isNaN(most));
  });
}

} // namespace

bool plainlyEncloses(PackedRanges outer, PackedRanges inner, size_t count, Scalar type) {
  if (outer.arePoints() && inner.arePoints() &&
      std::memcmp(outer.low, inner.low, count * byteWidth(type)) == 0)
    return true;
  switch (type) {
  case Scalar::F16:
  case Scalar::BF16: return encloses<int16_t>(outer, inner, count, type);
  case Scalar::F32: return encloses<int32_t>(outer, inner, count, type);
  case Scalar::F64: return encloses<int64_t>(outer, inner, count, type);
  default: return false;
  }
}

bool holdsAll(const StoredValues &stored, const Buffer &before, const Buffer &after,
              llvm::function_ref<bool(const StoredRun &)> isFree) {
  uint64_t end = 0;
  auto isUntouchedUpTo = [&](uint64_t offset) {
    return end == offset || before.bytes.data() == after.bytes.data() ||
           std::memcmp(&before.bytes[end], &after.bytes[end], offset - end) == 0;
  };
  for (const StoredRun &run : stored.runs()) {
    const std::byte *actual = &after.bytes[run.offset];
    auto holds = [&](size_t index) {
      return stored.at(run, index).holds(after.bitsAt(run.offsetOf(index), byteWidth(run.type)));
    };
    if (!isUntouchedUpTo(run.offset) ||
        !(isFree(run) ||
          (run.isInPlanes() &&
           plainlyEncloses(stored.rangesOf(run), {actual, actual}, run.count, run.type)) ||
          llvm::all_of(llvm::seq(run.count), holds)))
      return false;
    end = run.end();
  }
  return isUntouchedUpTo(before.bytes.size());
}

bool allCommonRuns(const StoredValues &a, const StoredValues &b,
                   llvm::function_ref<bool(const StoredRun &, const StoredRun &)> visit) {
  for (auto x = a.runs().begin(), y = b.runs().begin(); x != a.runs().end() && y != b.runs().end();
       ++(x->end() <= y->end() ? x : y)) {
    uint64_t begin = std::max(x->offset, y->offset), end = std::min(x->end(), y->end());
    if (begin < end && byteWidth(x->type) == byteWidth(y->type) &&
        !visit(x->part(begin, end), y->part(begin, end)))
      return false;
  }
  return true;
}

bool isWithin(const StoredValues &inner, const StoredValues &outer) {
  size_t common = 0;
  auto isInside = [&](const StoredRun &run, const StoredRun &around) {
    common += run.count;
    auto isValueInside = [&](size_t index) {
      Legal range = outer.at(around, index).legal;
      return hull(range, inner.at(run, index).legal) == range;
    };
    return run.type == around.type &&
           ((around.taints & taint::undetermined) ||
            (!(run.taints & taint::undetermined) &&
             ((run.isInPlanes() && around.isInPlanes() &&
               plainlyEncloses(outer.rangesOf(around), inner.rangesOf(run), run.count, run.type)) ||
              llvm::all_of(llvm::seq(run.count), isValueInside))));
  };
  return inner.size() == outer.size() && allCommonRuns(inner, outer, isInside) &&
         common == inner.size();
}

} // namespace tilecheck
