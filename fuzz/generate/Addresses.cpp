#include "fuzz/generate/Addresses.h"

#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Regions.h"

#include <numeric>

namespace tilecheck::generate {
namespace {

/// What is added to a base: scalars first, then tiles that broadcast together.
struct Terms {
  Values offsets;
  std::optional<Value> mask;
};

void addToMask(TextDraft &draft, Terms &terms, const Value &mask) {
  terms.mask = terms.mask ? apply(draft, Op::And, {*terms.mask, mask}) : mask;
}

/// The axes, from that with the shortest stride to that with the longest.
std::vector<size_t> drawOrder(Random &random, size_t rank) {
  std::vector<size_t> order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (random.percent(35))
    random.shuffle(order);
  return order;
}

Value limitMask(TextDraft &draft, const Value &index) {
  int64_t low = index.facts.least(), high = index.facts.most();
  if (low < 0 && draft.random.percent(60))
    return compare(draft, Order::AtLeast, index, std::min<int64_t>(0, low + (high - low) / 3));
  int64_t least = low + (high - low + 1) / 2 + 1, most = (high + 1) / 16 * 16;
  // Whole vectors are masked where the limit is known to be a multiple of 16.
  Value limit = most - 16 >= least && draft.random.percent(50)
                    ? argument(draft, Scalar::I32, {most - 16.0, most * 1.0}, 16)
                    : indexWithin(draft, least, std::max(least, high));
  return compare(draft, Order::Less, {index, limit});
}

Value hinted(TextDraft &draft, const Value &index, int64_t size) {
  if (index.facts.low < 0 || size < 4)
    return index;
  if (draft.random.percent(30))
    return apply(draft, Op::Div, {index, constant(draft, index.type, 4)}, hint({{"constancy", 4}}));
  return apply(draft, Op::Rem, {index, fixedIndex(draft, size * draft.random.between(1, 3))},
               hint({{"contiguity", size}, {"divisibility", size}}));
}

Value readIndex(TextDraft &draft, const Type &row, bool moves) {
  Random &random = draft.random;
  int64_t size = row.shape[0];
  if (draft.draws(Feature::Pointers, 15)) {
    Value table = newBuffer(draft, Scalar::I32, {0, 2.0 * size});
    return loadFrom(draft, table, row);
  }
  bool isAligned = random.percent(85);
  Value index = range(draft, row, isAligned || moves ? 0 : random.between(1, 5));
  if (moves) {
    Value start = varyingIndex(draft);
    std::string promise = draft.draws(Feature::Hints, 40) ? hint({{"divisibility", size}}) : "";
    if (isAligned && size > 1)
      start = apply(draft, Op::Mul, {start, fixedIndex(draft, size)}, promise);
    index = apply(draft, Op::Add, {start, index});
  }
  if (isAligned && moves && draft.draws(Feature::Hints, 40))
    return hinted(draft, index, size);
  if (size > 2 && draft.draws(Feature::IndexMath, 30))
    draft.watch(index = twist(draft, index));
  return index;
}

void addAxis(TextDraft &draft, Terms &terms, const Value &index, size_t axis, size_t rank,
             int64_t stride, unsigned percentMasked) {
  Value offset = spread(draft, index, axis, rank);
  if (index.type.lanes() > 2 && draft.draws(Feature::Masks, percentMasked))
    addToMask(draft, terms,
              draft.random.percent(50) ? limitMask(draft, offset)
                                       : spread(draft, limitMask(draft, index), axis, rank));
  if (stride != 1)
    offset = apply(draft, Op::Mul, {offset, fixedIndex(draft, stride)});
  terms.offsets.insert(terms.offsets.begin(), offset);
}

enum class Masking : uint8_t { Never, Sometimes };

Terms readTerms(TextDraft &draft, const Type &type, Masking masking) {
  bool mayMask = masking == Masking::Sometimes;
  Random &random = draft.random;
  Terms terms;
  // One axis moves with the trip or the program. The number past the last stands for the base.
  size_t moving = random.below(type.rank() + 1);
  int64_t stride = type.isTile() && random.percent(6) ? 2 : 1;
  for (size_t axis : drawOrder(random, type.rank())) {
    if (type.shape[axis] == 1 && axis != moving && random.percent(70))
      continue;
    Value index = readIndex(draft, axisType(type, axis), axis == moving);
    addAxis(draft, terms, index, axis, type.rank(), stride, mayMask ? 45 : 0);
    stride = stride * type.shape[axis] + random.oneOf({0, 0, 0, 16, 16, 48, 1});
  }
  if (moving == type.rank()) {
    Value start = varyingIndex(draft);
    if (type.isTile())
      start = apply(draft, Op::Mul, {start, fixedIndex(draft, random.oneOf({16, 16, 32, 48, 5}))});
    terms.offsets.insert(terms.offsets.begin(), start);
  }
  if (mayMask && draft.draws(Feature::Masks, 8))
    addToMask(draft, terms, condition(draft));
  return terms;
}

Value sum(TextDraft &draft, const Values &offsets) {
  if (offsets.empty())
    return integer(draft, 0);
  Value total = offsets[0];
  for (size_t index = 1; index < offsets.size(); ++index)
    total = apply(draft, Op::Add, {total, offsets[index]});
  return total;
}

MaskedAccess assemble(TextDraft &draft, const Value &base, const Type &type, Terms terms) {
  if (terms.offsets.size() > 1 && draft.random.percent(35))
    terms.offsets = {sum(draft, terms.offsets)};
  MaskedAccess access{base};
  for (const Value &offset : terms.offsets) {
    Value added = draft.random.percent(8) ? cast(draft, offset, Scalar::I64) : offset;
    access.pointer = addPointer(draft, {access.pointer, added});
  }
  access.pointer = stretch(draft, access.pointer, type);
  if (terms.mask)
    access.mask = stretch(draft, *terms.mask, type);
  return access;
}

} // namespace

Value readOffsets(TextDraft &draft, const Type &type) {
  return sum(draft, readTerms(draft, type, Masking::Never).offsets);
}

MaskedAccess readAccess(TextDraft &draft, const Value &base, const Type &type) {
  if (type.isTile() && draft.random.percent(20))
    return ownAccess(draft, base, type);
  return assemble(draft, base, type, readTerms(draft, type, Masking::Sometimes));
}

std::optional<Value> slot(TextDraft &draft) {
  std::optional<Value> number = draft.program;
  for (const Trips &trips : draft.loops()) {
    Value trip = tripNumber(draft, trips);
    number =
        number ? apply(draft, Op::Add, {apply(draft, Op::Mul, *number, trips.most), trip}) : trip;
  }
  return number;
}

MaskedAccess ownAccess(TextDraft &draft, const Value &base, const Type &type) {
  for (const Placing &known : draft.block().placings)
    if (known.offsets.type == type.of(Scalar::I32) && draft.random.percent(80))
      return assemble(draft, base, type, {{known.offsets}, known.mask});
  Terms terms;
  int64_t stride = 1;
  for (size_t axis : drawOrder(draft.random, type.rank())) {
    int64_t size = type.shape[axis];
    if (size == 1)
      continue;
    Value index = range(draft, axisType(type, axis));
    if (draft.draws(Feature::IndexMath, 12))
      index = apply(draft, Op::Sub, {constant(draft, index.type, size - 1), index});
    addAxis(draft, terms, index, axis, type.rank(), stride, 20);
    stride = stride * size + draft.random.oneOf({0, 0, 0, 0, 16, 16, 1});
  }
  if (std::optional<Value> number = slot(draft))
    terms.offsets.insert(terms.offsets.begin(),
                         stride == 1 ? *number
                                     : apply(draft, Op::Mul, {*number, fixedIndex(draft, stride)}));
  if (draft.random.percent(60)) {
    terms.offsets = {stretch(draft, sum(draft, terms.offsets), type)};
    draft.block().placings.push_back({terms.offsets[0], terms.mask});
  }
  return assemble(draft, base, type, terms);
}

Value laneNumbers(TextDraft &draft, const Type &type) {
  Terms terms;
  int64_t stride = 1;
  for (size_t axis = type.rank(); axis-- > 0; stride *= type.shape[axis])
    addAxis(draft, terms, range(draft, axisType(type, axis)), axis, type.rank(), stride, 0);
  return stretch(draft, sum(draft, terms.offsets), type);
}

Value tailMask(TextDraft &draft, const Type &type) {
  size_t axis = draft.random.below(type.rank());
  int64_t size = type.shape[axis];
  Value limit = indexWithin(draft, size / 2 + 1, size);
  if (std::vector<Trips> loops = draft.loops(); !loops.empty()) {
    Value done = apply(draft, Op::Mul, tripNumber(draft, loops.back()), size);
    int64_t total = loops.back().most * size;
    limit = apply(draft, Op::Sub, {indexWithin(draft, total - size - size / 2, total), done});
  }
  Value index = spread(draft, range(draft, axisType(type, axis)), axis, type.rank());
  return stretch(draft, compare(draft, Order::Less, {index, limit}), type);
}

} // namespace tilecheck::generate
