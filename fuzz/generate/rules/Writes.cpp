// Stores in the middle of a program: updates in place, atomics, and writes through descriptors.
#include "fuzz/generate/Addresses.h"
#include "fuzz/generate/Facts.h"
#include "fuzz/generate/Growth.h"
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/Windows.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

using enum Scalar;

/// A tile of memory that one program reads and writes over and over.
class Scratch {
public:
  explicit Scratch(Draft &draft) : draft(draft), random(draft.random) {
    // With one lane for each thread, every access has the same layout, and needs no barrier.
    int64_t threads = draft.profile.threads();
    isFenced = random.percent(30);
    type = isFenced ? freshType(draft) : Type{random.pick(draft.profile.types), {threads}};
    Value base = newBuffer(draft, type.element, {-7, 7});
    bases = {base, random.percent(40) ? aliasOf(draft, base) : base};
    stays = draft.isInLoop() && random.percent(50);
  }

  void run() {
    // A program has a slot for each trip, and one more. A trip writes the one that the next reads.
    std::vector<Trips> loops = draft.loops();
    bool slides = !stays && !loops.empty();
    auto place = [&] {
      Value offset = laneNumbers(draft, type);
      int64_t slots = slides ? loops.back().most + 1 : 1;
      if (draft.program)
        offset = apply(draft, Op::Add,
                       {offset, apply(draft, Op::Mul, *draft.program, slots * type.lanes())});
      return offset;
    };
    Value read = draft.isInLoop() ? draft.outside(place) : place(), written = read;
    if (slides) {
      Value trip = apply(draft, Op::Mul, tripNumber(draft, loops.back()), type.lanes());
      read = apply(draft, Op::Add, {read, trip});
      written = apply(draft, Op::Add, read, type.lanes());
    }
    auto point = [&](const Value &base, const Value &offset) {
      auto make = [&] { return addPointer(draft, {base, offset}); };
      return stays ? draft.outside(make) : make();
    };
    Pair pointers{point(bases[0], read), point(bases[1], written)};
    if (bases[0].id == bases[1].id && !slides)
      pointers.right = pointers.left;
    update(pointers.left, pointers.right);
  }

private:
  void fence() {
    if (isFenced)
      draft.write("gpu.barrier");
  }

  void update(const Value &read, const Value &written) {
    std::optional<Value> guard;
    if (draft.draws(Feature::Masks, 50))
      guard = condition(draft);
    Access access{read};
    if (guard)
      access.mask = stretch(draft, *guard, type);
    Value old = load(draft, access);
    fence();
    Value fresh = need(draft, type, 4);
    if (random.percent(65))
      fresh = apply(draft, random.oneOf({Op::Add, Op::Sub}), {old, fresh});
    auto write = [&] {
      store(draft, {written}, fresh);
      return Values();
    };
    if (draft.draws(Feature::Branches, 25))
      branch(draft, condition(draft), write, nullptr);
    else
      write();
    fence();
    if (guard && random.percent(50))
      draft.offer(select(draft, *guard, {old, need(draft, type)}));
    else if (!draft.isUsed(old) || random.percent(50))
      draft.offer(old);
    if (random.percent(35)) {
      draft.offer(load(draft, {read}));
      fence();
    }
  }

  Draft &draft;
  Random &random;
  Type type;
  std::array<Value, 2> bases;
  bool isFenced = false;
  /// Whether every trip has the same addresses.
  bool stays = false;
};

/// The frontend has atomics for these types.
Value atomicOperand(Draft &draft) {
  Value x = pick(draft);
  if (x.type.element == I8 || x.type.element == I16)
    return cast(draft, x, I32);
  return isFloat(x.type.element) ? within(draft, x, exactBits(x.type.element) - 5) : x;
}

} // namespace

void addStore(Draft &draft) { storeFresh(draft, pick(draft)); }

void addUpdate(Draft &draft) {
  // A barrier does not reach the other blocks of a cluster.
  if (draft.has(Feature::Clusters))
    return addStore(draft);
  if (draft.depth() == 0 && draft.draws(Feature::Loops, 40))
    loop(draft, {}, [&] { Scratch(draft).run(); });
  else
    Scratch(draft).run();
}

void addAtomic(Draft &draft) {
  Random &random = draft.random;
  Value x = atomicOperand(draft);
  Scalar element = x.type.element;
  Value base = outputBuffer(draft, element);
  bool isContended = random.percent(35) && (!isFloat(element) || bitWidth(element) >= 32);
  Access access = isContended ? readAccess(draft, base, x.type) : ownAccess(draft, base, x.type);
  draft.inputs.touch(access.pointer);
  std::string ordering = random.oneOf({"acq_rel", "relaxed", "relaxed", "acquire", "release"});
  ordering += isContended ? random.oneOf({", gpu, ", ", sys, "})
                          : random.oneOf({", gpu, ", ", gpu, ", ", cta, ", ", sys, "});
  Values operands{access.pointer, x};
  std::string op;
  if (!isContended && !access.mask && bitWidth(element) >= 32 && random.percent(20)) {
    op = "tt.atomic_cas ";
    operands.insert(operands.begin() + 1, constant(draft, x.type, random.between(1, 3)));
  } else {
    std::string kind =
        isFloat(element)
            ? "fadd"
            : random.oneOf({"add", "add", "xor", "and", "or", "max", "min", "umax", "umin"});
    if (!isContended && bitWidth(element) >= 32 && random.percent(15))
      kind = "exch";
    op = concat("tt.atomic_rmw ", kind, ", ");
    operands.push_back(access.mask ? *access.mask : constant(draft, x.type.of(I1), 1));
  }
  Value old = draft.declare(x.type, contentsOf(draft, base));
  draft.write(
      concat(op, ordering, namesOf(operands), " : (", typesOf(operands), ") -> ", x.type.text()),
      {old});
  if (!isContended && random.percent(70))
    draft.offer(access.mask ? select(draft, *access.mask, {old, x}) : old);
}

void addDescriptorWrite(Draft &draft) {
  Value x = pickTile(draft);
  if (!fitsDescriptor(x.type))
    return storeFresh(draft, x);
  std::string update;
  if (x.type.element == I32)
    update = draft.random.oneOf({"add", "min", "max", "and", "or", "xor", ""});
  else if (isFloat(x.type.element) && x.type.element != F64)
    update = draft.random.oneOf({"add", ""});
  writeByDescriptor(draft, x, update);
}

void addDescriptorRows(Draft &draft) {
  Random &random = draft.random;
  // Hopper has descriptors, but cannot gather through them.
  if (draft.profile.capability == 90)
    return addDescriptorWrite(draft);
  Type type{random.pick(draft.profile.types), {random.oneOf({8, 32}), random.oneOf({32, 64})}};
  if (bitWidth(type.element) == 64)
    type.element = F32;
  int64_t height = type.shape[0], width = type.shape[1];
  Type rowType{I32, {height}};
  Value column = integer(draft, 0);
  if (random.percent(60)) {
    Value base = inputBuffer(draft, type.element, exactBits(type.element) - 1, true);
    Value table = newBuffer(draft, I32, {0, 2.0 * height});
    Values operands{makeDescriptor(draft, base, {2 * height, width}, {1, width}),
                    loadFrom(draft, table, rowType), column};
    draft.offer(draft.pure(type,
                           concat("tt.descriptor_gather ", operands[0].name(), "[",
                                  namesOf({operands[1], column}), "] : (", typesOf(operands),
                                  ") -> ", type.text()),
                           hull(contentsOf(draft, base), {})));
    return;
  }
  Value rows = apply(draft, Op::Xor, range(draft, rowType), 5);
  if (std::optional<Value> number = slot(draft))
    rows = apply(draft, Op::Add, {rows, apply(draft, Op::Mul, *number, height)});
  Value base = outputBuffer(draft, type.element, true);
  Values operands{makeDescriptor(draft, base, {rows.facts.most() + 1, width}, {1, width}), rows,
                  column, need(draft, type)};
  draft.write(concat("tt.descriptor_scatter ", operands[0].name(), "[", namesOf({rows, column}),
                     "], ", operands[3].name(), " : ", typesOf(operands)));
}

} // namespace tilecheck::generate
