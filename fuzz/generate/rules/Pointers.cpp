// Loads through pointers that were selected, carried or cast.
#include "fuzz/generate/Addresses.h"
#include "fuzz/generate/Growth.h"
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

Type nearbyType(TextDraft &draft) {
  Values data = draft.visible(&Block::data);
  return !data.empty() && data.back().type.isTile() && draft.random.percent(60) ? data.back().type
                                                                                : freshType(draft);
}

Value anyInput(TextDraft &draft, const Type &type) {
  return inputBuffer(draft, type.element, exactBits(type.element) - 1);
}

/// Loads a tile through `pointer`, which is that tile of pointers or a scalar.
void offerLoad(TextDraft &draft, const Value &pointer, const Type &type) {
  draft.offer(load(draft, pointer.type.isTile() ? MaskedAccess{pointer}
                                                : readAccess(draft, pointer, type)));
}

} // namespace

// A masked load under a select, on the load's own condition or on another.
void addSelectedLoad(TextDraft &draft) {
  Random &random = draft.random;
  Type type = nearbyType(draft);
  Value chooser = random.percent(60) ? condition(draft) : tailMask(draft, type);
  MaskedAccess access = readAccess(draft, anyInput(draft, type), type);
  if (!access.mask || random.percent(75))
    access.mask = stretch(draft, chooser, type);
  std::optional<Value> other;
  if (random.percent(25))
    other = need(draft, type);
  Value loaded = load(draft, access, other);
  grow(draft, random.percent(20));
  draft.offer(random.percent(80) ? select(draft, chooser, {loaded, need(draft, type)})
                                 : select(draft, chooser, {need(draft, type), loaded}));
}

void addPointerChoice(TextDraft &draft) {
  Random &random = draft.random;
  Type type = nearbyType(draft);
  bool isScalar = random.percent(35);
  Value first = anyInput(draft, type);
  Value second = random.percent(50) ? first : anyInput(draft, type);
  auto from = [&](const Value &base) {
    return isScalar ? addPointer(draft, {base, indexWithin(draft, 0, 16)})
                    : readAccess(draft, base, type).pointer;
  };
  bool isByLane = !isScalar && random.percent(25);
  Value chooser = isByLane ? tailMask(draft, type) : condition(draft);
  Value chosen =
      isByLane ? select(draft, chooser, {from(first), from(second)})
               : either(draft, chooser, [&] { return from(first); }, [&] { return from(second); });
  if (random.percent(40))
    chosen = addPointer(draft, {chosen, varyingIndex(draft)});
  offerLoad(draft, chosen, type);
}

// Two pointers that a loop advances, and may swap. One is read after the loop.
void addPointerWalk(TextDraft &draft) {
  Random &random = draft.random;
  Type type = nearbyType(draft);
  bool isScalar = random.percent(40), swaps = random.percent(40);
  size_t index = 0;
  Values results = loop(draft, {.isWhile = draft.draws(Feature::While, 50)}, [&] {
    auto start = [&] {
      Value base = anyInput(draft, type);
      return isScalar ? base : readAccess(draft, base, type).pointer;
    };
    CarryStyle style{.isResult = false, .mayCross = false};
    Carry a = carry(draft, style, start);
    Carry b = swaps ? carry(draft, style, start) : a;
    Value step = indexWithin(draft, draft.has(Feature::IndexMath) ? -4 : 1, 8);
    Value both = merged(draft, a.current, b.current);
    a.current.facts = both.facts;
    a.current.buffers = b.current.buffers = both.buffers;
    a.current.facts = b.current.facts = afterSteps(a, step.facts);
    if (random.percent(70))
      offerLoad(draft, a.current, type);
    if (swaps)
      pass(draft, a, b.current);
    pass(draft, b, addPointer(draft, {a.current, step}));
    index = a.index;
  });
  offerLoad(draft, results[index], type);
}

void addPointerCast(TextDraft &draft) {
  Type type = nearbyType(draft);
  if (type.element == Scalar::F32 && draft.random.percent(60)) {
    MaskedAccess access = readAccess(draft, anyInput(draft, type), type);
    access.pointer = arrow(draft, "tt.bitcast", access.pointer, type.pointersTo(Scalar::I32));
    access.mask.reset();
    Value bits = load(draft, access);
    draft.offer(arrow(draft, "tt.bitcast", bits, type));
    return;
  }
  Value pointer = anyInput(draft, type);
  if (draft.random.percent(50))
    pointer = readAccess(draft, pointer, type).pointer;
  int64_t shift = draft.random.between(1, 8);
  Value address = arrow(draft, "tt.ptr_to_int", pointer, pointer.type.of(Scalar::I64));
  address = apply(draft, Op::Add, address, shift * byteWidth(type.element));
  Value moved = arrow(draft, "tt.int_to_ptr", address, pointer.type);
  moved.buffers = pointer.buffers;
  moved.facts = {pointer.facts.low + shift, pointer.facts.high + shift};
  offerLoad(draft, moved, type);
}

} // namespace tilecheck::generate
