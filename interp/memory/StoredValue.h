// What a launch may legally leave in memory.
#pragma once

#include "case/Bytes.h"
#include "interp/range/Legal.h"
#include "interp/range/Taint.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace tilecheck {

/// All that is known of one value.
struct Held {
  Legal legal;
  Taints taints = 0;

  void include(const Held &other) {
    legal = hull(legal, other.legal);
    taints |= other.taints;
  }
};

/// A value that the kernel stored, in the type that it was stored with.
struct StoredValue {
  Legal legal;
  /// In bytes.
  uint64_t offset = 0;
  /// The last store to it.
  uint32_t site = 0;
  uint32_t program = 0;
  Scalar type = Scalar::I8;
  Taints taints = 0;
  /// See Items.h for both.
  uint16_t draw = 0;
  uint32_t item = 0;

  bool holds(uint64_t bits) const;
};

/// The lowest and the highest value of some lanes, as memory would hold them. Only floats have
/// two, and a NaN stands for itself alone.
struct PackedRanges {
  const std::byte *low = nullptr, *high = nullptr;

  bool arePoints() const { return low == high; }
};

/// Where the range of a stored value is kept.
enum class RangeForm : uint8_t {
  /// Nothing was stored.
  None,
  /// The low plane has its one value.
  Point,
  /// The planes have the lowest and the highest float. A NaN stands for itself alone.
  Ends,
  /// The same, and it may be NaN too.
  EndsOrNaN,
  /// Beside the planes, which cannot hold it.
  Other,
  /// Nowhere yet: it follows from the terms of a running total.
  Total,
};

/// The ranges of a buffer's values, in two planes that are laid out as the buffer is. They take
/// memory only where they are written, and threads may write different places at once.
class RangePlanes {
public:
  explicit RangePlanes(size_t bytes);

  RangeForm write(uint64_t offset, Scalar type, const Legal &legal);
  Legal read(uint64_t offset, Scalar type, RangeForm form) const;

  Bytes low, high;

private:
  mutable std::mutex mutex;
  std::map<uint64_t, Legal> others;
};

/// All of a `StoredValue` that its neighbours tend to share.
struct StoreMark {
  uint32_t site = 0;
  uint32_t program = 0;
  uint32_t item = 0;
  uint16_t draw = 0;
  Taints taints = 0;
  Scalar type = Scalar::I8;
  RangeForm form = RangeForm::None;

  bool isInPlanes() const { return form == RangeForm::Point || form == RangeForm::Ends; }
  bool operator==(const StoreMark &) const = default;
};

/// Neighbouring values with one mark.
struct StoredRun : StoreMark {
  uint32_t count = 0;
  uint64_t offset = 0;

  uint64_t offsetOf(size_t index) const { return offset + index * byteWidth(type); }
  uint64_t end() const { return offsetOf(count); }
  /// Its values from the byte `begin` up to `end`.
  StoredRun part(uint64_t begin, uint64_t end) const {
    return {*this, static_cast<uint32_t>((end - begin) / byteWidth(type)), begin};
  }
};

/// Adds `run` to the last of `runs` if it continues that.
void appendRun(std::vector<StoredRun> &runs, const StoredRun &run);
/// The same for one value, whose range it writes to `planes`. The mark's form is ignored.
void appendValue(std::vector<StoredRun> &runs, RangePlanes &planes, uint64_t offset, StoreMark mark,
                 const Legal &legal);

/// The values in one buffer, by offset. Copies share them.
class StoredValues {
public:
  /// It spells out each value that it comes to, which costs far more than to go by runs.
  struct Iterator {
    // NOLINTBEGIN(readability-identifier-naming): the standard library looks for these.
    using value_type = StoredValue;
    using difference_type = ptrdiff_t;
    using iterator_category = std::input_iterator_tag;
    using pointer = void;
    using reference = StoredValue;
    // NOLINTEND(readability-identifier-naming)

    StoredValue operator*() const { return values->at(*run, index); }
    Iterator &operator++() {
      index = index + 1 < run->count ? index + 1 : 0;
      run += index == 0;
      return *this;
    }
    bool operator==(const Iterator &) const = default;

    const StoredValues *values = nullptr;
    const StoredRun *run = nullptr;
    uint32_t index = 0;
  };

  StoredValues() = default;
  /// The runs may not overlap.
  StoredValues(std::vector<StoredRun> runs, std::shared_ptr<const RangePlanes> planes);
  /// Nor may the values, which must ascend.
  explicit StoredValues(std::span<const StoredValue> values);

  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  std::span<const StoredRun> runs() const { return list ? *list : std::span<const StoredRun>(); }
  Iterator begin() const { return {this, runs().data()}; }
  Iterator end() const { return {this, runs().data() + runs().size()}; }

  StoredValue at(const StoredRun &run, size_t index) const;
  /// The value that covers the byte at `offset`.
  std::optional<StoredValue> find(uint64_t offset) const;
  /// The taints of all values together.
  Taints anyTaints() const;

  /// Only for a run that `isInPlanes`.
  PackedRanges rangesOf(const StoredRun &run) const {
    return {&planes->low[run.offset],
            &(run.form == RangeForm::Point ? planes->low : planes->high)[run.offset]};
  }

  /// These values after `change`, which keeps each in its place and type.
  StoredValues edited(llvm::function_ref<void(StoredValue &)> change) const;
  /// The same ranges without these taints.
  StoredValues without(Taints taints) const;

private:
  std::shared_ptr<const std::vector<StoredRun>> list;
  std::shared_ptr<const RangePlanes> planes;
  size_t count = 0;
};

/// Values of which the schedule decides only which goes to which of their places.
struct Trade {
  /// Indices of stored values, ascending. The values keep their taint.
  std::vector<uint32_t> members;
  /// Trades with one number, other than 0, are columns of a table whose rows move as a whole: a
  /// value and its index, or the elements of a vector.
  uint64_t table = 0;
};

struct LegalBuffer {
  /// Every other byte keeps the value that it had.
  StoredValues stored;
  /// Taints on every byte: a store may have gone anywhere in the buffer.
  Taints taints = 0;
  std::vector<Trade> trades;
  /// By offset, the places to which several lanes store at once. Each keeps its taint, and holds
  /// one of these values.
  std::map<uint64_t, std::vector<Legal>> choices;
  /// Whether even the values that depend on the schedule are known not to be NaN.
  bool isFreeOfNaN = false;
};

} // namespace tilecheck
