// Stores in the middle of a program, and memory that it reads back.
#include "fuzz/generate/Addresses.h"
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

/// A tile of memory that one program reads and writes over and over.
class Scratch {
public:
  explicit Scratch(TextDraft &draft) : draft(draft), random(draft.random) {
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
    MaskedAccess access{read};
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

  TextDraft &draft;
  Random &random;
  Type type;
  std::array<Value, 2> bases;
  bool isFenced = false;
  /// Whether every trip has the same addresses.
  bool stays = false;
};

} // namespace

void addStore(TextDraft &draft) { storeFresh(draft, pick(draft)); }

void addUpdate(TextDraft &draft) {
  // A barrier does not reach the other blocks of a cluster.
  if (draft.has(Feature::Clusters))
    return addStore(draft);
  if (draft.depth() == 0 && draft.draws(Feature::Loops, 40))
    loop(draft, {}, [&] { Scratch(draft).run(); });
  else
    Scratch(draft).run();
}

} // namespace tilecheck::generate
