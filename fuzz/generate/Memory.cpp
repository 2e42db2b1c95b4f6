#include "fuzz/generate/Memory.h"

#include "fuzz/generate/Addresses.h"
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/Windows.h"

namespace tilecheck::generate {
namespace {

Value pointTo(TextDraft &draft, size_t buffer) {
  const BufferPlan &plan = draft.inputs.buffers[buffer];
  Value pointer = draft.declare({.element = plan.type, .isPointer = true});
  pointer.buffers = {buffer};
  std::string attributes = plan.misalignment ? "" : "tt.divisibility = 16 : i32";
  if (draft.profile.isAmd() && draft.random.percent(75))
    attributes += concat(attributes.empty() ? "" : ", ", "tt.pointer_range = 32 : i32");
  draft.inputs.parameters.push_back({pointer, attributes, 1, buffer});
  return pointer;
}

std::string maskText(const MaskedAccess &access) {
  return access.mask ? ", " + access.mask->name() : "";
}

/// Advances a pointer from trip to trip: a tile, a scalar under fixed offsets, or the offsets.
MaskedAccess stream(TextDraft &draft, const Value &base, const Type &type) {
  Random &random = draft.random;
  uint64_t way = draft.has(Feature::Pointers) && type.isTile() ? random.below(4) : 0;
  int64_t distance = type.isTile() ? random.pick(type.shape) : 1;
  if (draft.draws(Feature::IndexMath, 25))
    distance = random.oneOf({-distance, int64_t{-1}, int64_t{3}});
  MaskedAccess access;
  Carry moving = carry(draft, {.isResult = false}, [&] {
    if (way == 2)
      return addPointer(draft, {base, varyingIndex(draft)});
    if (way == 3)
      return stretch(draft, readOffsets(draft, type), type);
    access = readAccess(draft, base, type);
    return access.pointer;
  });
  Value step = draft.draws(Feature::Pointers, 20) && distance > 0 ? indexWithin(draft, 0, distance)
                                                                  : fixedIndex(draft, distance);
  Value &current = moving.current;
  current.facts = afterSteps(moving, step.facts);
  auto advance = [&] {
    return way == 3 ? apply(draft, Op::Add, {current, step}) : addPointer(draft, {current, step});
  };
  Value next = draft.draws(Feature::Pointers, 25)
                   ? either(draft, condition(draft), advance, [&] { return current; })
                   : advance();
  pass(draft, moving, next);

  Value used = random.percent(12) ? next : current;
  access.pointer = way == 2
                       ? addPointer(draft, {used, stretch(draft, readOffsets(draft, type), type)})
                   : way == 3 ? addPointer(draft, {base, used})
                              : used;
  if (type.isTile() && draft.draws(Feature::Masks, 40))
    access.mask = tailMask(draft, type);
  return access;
}

} // namespace

Value newBuffer(TextDraft &draft, Scalar type, Facts contents, Alignment alignment) {
  bool isAligned = alignment == Alignment::Required || draft.random.percent(88);
  draft.inputs.buffers.push_back(
      {.type = type, .contents = contents, .misalignment = isAligned ? 0 : 1});
  return pointTo(draft, draft.inputs.buffers.size() - 1);
}

Value outputBuffer(TextDraft &draft, Scalar type, Alignment alignment) {
  return newBuffer(draft, type, {-7, 7}, alignment);
}

Value inputBuffer(TextDraft &draft, Scalar type, int bits, Alignment alignment) {
  Values known;
  for (const ParameterPlan &plan : draft.inputs.parameters) {
    if (!plan.buffer || !plan.value.type.isPointer)
      continue;
    const BufferPlan &buffer = draft.inputs.buffers[*plan.buffer];
    if (buffer.isShared && buffer.type == type &&
        !(alignment == Alignment::Required && buffer.misalignment) &&
        (buffer.contents.bits() <= bits || buffer.contents.fraction == Facts::rounded))
      known.push_back(plan.value);
  }
  if (!known.empty() && draft.random.percent(25)) {
    Value base = draft.random.pick(known);
    return draft.draws(Feature::Aliasing, 50) ? aliasOf(draft, base) : base;
  }
  Value base = newBuffer(draft, type, drawContents(draft, type, bits), alignment);
  draft.inputs.buffers.back().isShared = true;
  return base;
}

Value aliasOf(TextDraft &draft, const Value &base) { return pointTo(draft, base.buffers[0]); }

Facts contentsOf(const TextDraft &draft, const Value &pointer) {
  Facts facts = draft.inputs.buffers[pointer.buffers[0]].contents;
  for (size_t buffer : pointer.buffers)
    facts = hull(facts, draft.inputs.buffers[buffer].contents);
  return facts;
}

Value load(TextDraft &draft, const MaskedAccess &access, std::optional<Value> other) {
  Random &random = draft.random;
  draft.inputs.touch(access.pointer);
  Type type = access.pointer.type.of(access.pointer.type.element);
  Facts facts = contentsOf(draft, access.pointer);
  std::string op = concat("tt.load ", access.pointer.name(), maskText(access));
  if (access.mask) {
    // Within the contents, which may be a table of indices.
    double filler = std::clamp<double>(random.oneOf({0, 0, 0, 1, -2}), facts.low, facts.high);
    if (!other)
      other = constant(draft, type, filler);
    op += ", " + other->name();
    facts = hull(facts, other->facts);
  }
  if (draft.draws(Feature::Hints, 20))
    op +=
        random.oneOf({" cacheModifier = ca", " cacheModifier = cg", " evictionPolicy = evict_last",
                      " evictionPolicy = evict_first", " {isVolatile = true}"});
  return draft.pure(type, concat(op, " : ", access.pointer.type.text()), facts);
}

void store(TextDraft &draft, const MaskedAccess &access, const Value &value) {
  draft.inputs.touch(access.pointer);
  const char *policy = "";
  if (draft.draws(Feature::Hints, 15))
    policy = draft.random.oneOf({" cacheModifier = cs", " cacheModifier = wt",
                                 " cacheModifier = cg", " evictionPolicy = evict_first"});
  draft.write(concat("tt.store ", namesOf({access.pointer, value}), maskText(access), policy, " : ",
                     access.pointer.type.text()));
}

Value loadFrom(TextDraft &draft, const Value &base, const Type &type) {
  if (!draft.isInLoop() || draft.random.percent(45))
    return load(draft, readAccess(draft, base, type));
  if (draft.random.percent(85))
    return load(draft, stream(draft, base, type));
  // The same in every trip, but written inside the loop.
  MaskedAccess access;
  draft.outside([&] { return (access = readAccess(draft, base, type)).pointer; });
  return load(draft, access);
}

Value loadFresh(TextDraft &draft, const Type &type, int bits) {
  if (!type.isTile() && bitWidth(type.element) == 32 && draft.random.percent(30))
    return argument(draft, type.element, drawContents(draft, type.element, bits));
  if (fitsDescriptor(type) &&
      (draft.draws(Feature::Specialization, 85) || draft.draws(Feature::Descriptors, 60)))
    return loadByDescriptor(draft, inputBuffer(draft, type.element, bits, Alignment::Required),
                            type);
  Value base = inputBuffer(draft, type.element, bits);
  if (type.isTile() && draft.draws(Feature::BlockPointers, 55))
    return loadByBlockPointer(draft, base, type);
  return loadFrom(draft, base, type);
}

void storeFresh(TextDraft &draft, const Value &value) {
  if (fitsDescriptor(value.type) &&
      (draft.draws(Feature::Specialization, 60) || draft.draws(Feature::Descriptors, 35)))
    return writeByDescriptor(draft, value);
  if (value.type.isTile() && draft.draws(Feature::BlockPointers, 35))
    return storeByBlockPointer(draft, value);
  Value base = outputBuffer(draft, value.type.element);
  store(draft, ownAccess(draft, base, value.type), value);
}

} // namespace tilecheck::generate
