#include "fuzz/generate/Windows.h"

#include "fuzz/generate/Addresses.h"
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Regions.h"

namespace tilecheck::generate {
namespace {

/// Where a block lies in a tensor.
struct Placement {
  Values offsets;
  Shape extent;
};

/// The elements in 16 bytes.
int64_t groupOf(Scalar type) { return 16 / byteWidth(type); }

/// Makes the tensor end in or at the last block. Its rows are multiples of `group`.
Shape extentFor(TextDraft &draft, const Values &offsets, const Shape &block, int64_t group) {
  Shape extent;
  for (size_t axis = 0; axis < block.size(); ++axis) {
    int64_t unit = axis + 1 == block.size() ? group : 1;
    int64_t cut = draft.random.percent(35) ? draft.random.below(block[axis] / unit / 2 + 1) : 0;
    extent.push_back(std::max<int64_t>(offsets[axis].facts.most(), 0) + block[axis] - cut * unit);
  }
  return extent;
}

Placement placeRead(TextDraft &draft, const Shape &block, int64_t group) {
  Values offsets;
  size_t moving = draft.random.below(block.size());
  for (size_t axis = 0; axis < block.size(); ++axis) {
    if (axis != moving && (!draft.program || draft.random.percent(70))) {
      offsets.push_back(integer(draft, 0));
      continue;
    }
    Value number = axis == moving ? varyingIndex(draft) : *draft.program;
    if (number.facts.magnitude() > 4)
      number = apply(draft, Op::Rem, number, 3);
    int64_t unit = axis + 1 == block.size() ? group : 1;
    offsets.push_back(apply(draft, Op::Mul, number, draft.random.percent(70) ? block[axis] : unit));
  }
  return {offsets, extentFor(draft, offsets, block, group)};
}

Placement placeWrite(TextDraft &draft, const Shape &block, int64_t group) {
  Values offsets;
  size_t moving = draft.random.below(block.size());
  std::optional<Value> number = slot(draft);
  for (size_t axis = 0; axis < block.size(); ++axis)
    offsets.push_back(axis == moving && number ? apply(draft, Op::Mul, *number, block[axis])
                                               : integer(draft, 0));
  return {offsets, extentFor(draft, offsets, block, group)};
}

enum class Major : uint8_t { Row, Column };

/// Also makes room for the tensor.
Shape stridesOf(TextDraft &draft, Value base, const Shape &extent, Major major) {
  Shape strides(extent.size());
  int64_t stride = 1;
  for (size_t index = 0; index < extent.size(); ++index) {
    size_t axis = major == Major::Row ? extent.size() - 1 - index : index;
    strides[axis] = stride;
    stride *= extent[axis];
  }
  base.facts.high += stride - 1;
  draft.inputs.touch(base);
  return strides;
}

Values indicesOf(TextDraft &draft, const Shape &numbers, Scalar type) {
  Values values;
  for (int64_t number : numbers)
    values.push_back(fixedIndex(draft, number, type));
  return values;
}

/// Runs `make` before some of the regions around.
Value hoisted(TextDraft &draft, const std::function<Value()> &make) {
  if (draft.depth() == 0 || draft.random.percent(15))
    return make();
  return draft.outside([&] { return hoisted(draft, make); });
}

Value hostDescriptor(TextDraft &draft, const Value &base, const Type &type, const Shape &extent,
                     const Shape &strides) {
  Value descriptor = draft.declare(type);
  auto &parameters = draft.inputs.parameters;
  parameters.push_back({descriptor, "", 1, base.buffers[0]});
  for (const Shape *numbers : {&extent, &strides})
    for (double number : *numbers)
      parameters.push_back(
          {draft.declare({numbers == &extent ? Scalar::I32 : Scalar::I64}, {number, number})});
  return descriptor;
}

Value makeBlockPointer(TextDraft &draft, const Value &base, const Type &type,
                       const Placement &place) {
  Major major = draft.random.percent(70) ? Major::Row : Major::Column;
  Shape order;
  for (size_t axis = 0; axis < type.rank(); ++axis)
    order.push_back(major == Major::Row ? type.rank() - 1 - axis : axis);
  Values extent = indicesOf(draft, place.extent, Scalar::I64);
  Values strides = indicesOf(draft, stridesOf(draft, base, place.extent, major), Scalar::I64);
  return draft.pure({.opaque = concat("!tt.ptr<", type.text(), ">")},
                    concat("tt.make_tensor_ptr ", base.name(), ", [", namesOf(extent), "], [",
                           namesOf(strides), "], [", namesOf(place.offsets),
                           "] {order = array<i32: ", commaList(order), ">} : <", type.text(), ">"));
}

/// The attribute that checks each axis along which a block may leave the tensor.
std::string boundaryCheck(TextDraft &draft, const Shape &block, const Placement &place) {
  Shape axes;
  for (size_t axis = 0; axis < block.size(); ++axis) {
    const Facts &offset = place.offsets[axis].facts;
    if (offset.low < 0 || offset.high + block[axis] > place.extent[axis] ||
        draft.random.percent(20))
      axes.push_back(axis);
  }
  return axes.empty() ? "" : concat("boundaryCheck = array<i32: ", commaList(axes), ">");
}

} // namespace

bool fitsDescriptor(const Type &type) {
  constexpr int64_t longestSide = 256;
  return type.isTile() && type.shape.back() >= groupOf(type.element) &&
         std::ranges::max(type.shape) <= longestSide;
}

Value makeDescriptor(TextDraft &draft, const Value &base, const Shape &extent, const Shape &block) {
  TILECHECK_ASSERT(extent.size() == block.size());
  TILECHECK_ASSERT(extent.back() % groupOf(base.type.element) == 0);
  TILECHECK_ASSERT(draft.inputs.buffers[base.buffers.front()].misalignment == 0);
  Scalar element = base.type.element;
  std::string tile = Type{element, block}.text();
  if (!isFloat(element))
    tile.insert(tile.rfind('i'), "s");
  Type type{.opaque = concat("!tt.tensordesc<", tile, ">")};
  Shape strides = stridesOf(draft, base, extent, Major::Row);
  if (draft.random.percent(30))
    return hostDescriptor(draft, base, type, extent, strides);
  return hoisted(draft, [&] {
    Values sizes = indicesOf(draft, extent, Scalar::I32);
    Values steps = indicesOf(draft, strides, Scalar::I64);
    return draft.pure(type,
                      concat("tt.make_tensor_descriptor ", base.name(), ", [", namesOf(sizes),
                             "], [", namesOf(steps), "] : <", nameOf(element), ">, <", tile, ">"));
  });
}

Value loadByDescriptor(TextDraft &draft, const Value &base, const Type &type) {
  Shape block = type.shape;
  if (draft.draws(Feature::Shapes, 20))
    block.insert(block.begin(), 1);
  Placement place = placeRead(draft, block, groupOf(type.element));
  Value descriptor = makeDescriptor(draft, base, place.extent, block);
  Value loaded =
      draft.pure(type.shaped(block),
                 concat("tt.descriptor_load ", descriptor.name(), "[", namesOf(place.offsets),
                        "] : ", descriptor.type.text(), " -> ", type.shaped(block).text()),
                 hull(contentsOf(draft, base), {}));
  return block == type.shape ? loaded : reshape(draft, loaded, type.shape);
}

void writeByDescriptor(TextDraft &draft, const Value &value, const std::string &update) {
  Value base = outputBuffer(draft, value.type.element, Alignment::Required);
  Placement place = placeWrite(draft, value.type.shape, groupOf(value.type.element));
  Value descriptor = makeDescriptor(draft, base, place.extent, value.type.shape);
  draft.write(
      concat(update.empty() ? "tt.descriptor_store " : "tt.descriptor_reduce " + update + ", ",
             descriptor.name(), "[", namesOf(place.offsets), "], ", value.name(), " : ",
             typesOf({descriptor, value})));
}

Value loadByBlockPointer(TextDraft &draft, const Value &base, const Type &type) {
  Placement place;
  Value pointer;
  if (draft.isInLoop() && draft.random.percent(75)) {
    size_t axis = draft.random.below(type.rank());
    int64_t step = draft.random.percent(75) ? type.shape[axis] : 1;
    int64_t reach = step * (draft.block().trips->most - 1);
    auto first = [&] {
      place = placeRead(draft, type.shape, 1);
      place.extent[axis] += reach;
      return makeBlockPointer(draft, base, type, place);
    };
    Carry moving = carry(draft, {.isResult = false, .mayCross = false}, first);
    place.offsets[axis].facts.high += reach;
    Values steps;
    for (size_t other = 0; other < type.rank(); ++other)
      steps.push_back(integer(draft, other == axis ? step : 0));
    pointer = moving.current;
    pass(draft, moving,
         draft.pure(pointer.type, concat("tt.advance ", pointer.name(), ", [", namesOf(steps),
                                         "] : <", type.text(), ">")));
  } else {
    place = placeRead(draft, type.shape, 1);
    pointer = makeBlockPointer(draft, base, type, place);
  }
  std::string check = boundaryCheck(draft, type.shape, place);
  return draft.pure(type,
                    concat("tt.load ", pointer.name(),
                           check.empty() ? "" : concat(" {", check, ", padding = 1 : i32}"), " : ",
                           pointer.type.text()),
                    hull(contentsOf(draft, base), {}));
}

void storeByBlockPointer(TextDraft &draft, const Value &value) {
  Value base = outputBuffer(draft, value.type.element);
  Placement place = placeWrite(draft, value.type.shape, 1);
  Value pointer = makeBlockPointer(draft, base, value.type, place);
  std::string check = boundaryCheck(draft, value.type.shape, place);
  draft.write(concat("tt.store ", namesOf({pointer, value}),
                     check.empty() ? "" : concat(" {", check, "}"), " : ", pointer.type.text()));
}

} // namespace tilecheck::generate
