#include "fuzz/generate/Regions.h"

#include "fuzz/generate/Facts.h"
#include "fuzz/generate/Growth.h"
#include "fuzz/generate/Indices.h"
#include "fuzz/generate/Operands.h"

#include <cmath>

namespace tilecheck::generate {
namespace {

std::string yieldOf(const Values &values) {
  return values.empty() ? "scf.yield"
                        : concat("scf.yield ", namesOf(values), " : ", typesOf(values));
}

Trips drawTrips(TextDraft &draft) {
  Random &random = draft.random;
  auto bound = [&](int64_t low, int64_t high) {
    auto make = [&] { return indexWithin(draft, low, high); };
    return draft.isInLoop() && random.percent(65) ? draft.outside(make) : make();
  };
  int64_t most = draft.repeats() > 6 ? 2 : random.between(2, draft.repeats() > 1 ? 3 : 5);
  Trips trips;
  trips.lower = random.percent(60) ? integer(draft, 0) : bound(random.oneOf({-2, 0, 0}), 2);
  trips.step = random.percent(88) ? integer(draft, random.oneOf({1, 1, 1, 1, 1, 2, 3, 16, 32}))
                                  : bound(2, 3);
  int64_t start = trips.lower.facts.least(), step = trips.step.facts.least();
  int64_t end = std::max(start + most * step, trips.lower.facts.most() + step + 1);
  // Some launches and programs get no trip, or an upper bound that is below the lower.
  trips.upper = bound(random.percent(45) ? start - random.between(0, 2) * step : start + 1, end);
  trips.most = std::max<int64_t>((trips.upper.facts.most() - start + step - 1) / step, 1);
  if (random.percent(8))
    for (Value *value : {&trips.lower, &trips.upper, &trips.step})
      *value = cast(draft, *value, Scalar::I64);
  if (trips.upper.facts.low > trips.lower.facts.high && draft.draws(Feature::Assumptions, 60))
    assume(draft, compare(draft, Order::Greater, {trips.upper, trips.lower}));
  return trips;
}

std::string drawAttributes(TextDraft &draft, LoopStyle style) {
  Random &random = draft.random;
  std::string text;
  auto add = [&](const std::string &entry) { text += (text.empty() ? " {" : ", ") + entry; };
  if (draft.draws(Feature::Pipelining, 8))
    add("llvm.loop_annotation = #llvm.loop_annotation<licm = <disable = true>>");
  if (draft.draws(Feature::Pipelining, 10))
    add("tt.disallow_acc_multi_buffer");
  if (style.isFlattened)
    add("tt.flatten");
  if (draft.draws(Feature::Unrolling, style.isFlattened ? 15 : 60))
    add(concat("tt.loop_unroll_factor = ", random.oneOf({2, 2, 3, 4}), " : i32"));
  if (draft.draws(Feature::Pipelining, 70))
    add(concat("tt.num_stages = ", random.oneOf({1, 2, 2, 3, 3, 4}), " : i32"));
  if (draft.loops().empty() && draft.draws(Feature::Specialization, 80))
    add("tt.warp_specialize");
  return text.empty() ? text : text + "}";
}

Values column(const std::vector<Carried> &carried, Value Carried::*member) {
  Values values;
  for (const Carried &each : carried)
    values.push_back(each.*member);
  return values;
}

std::string bindings(const Values &names, const Values &values) {
  std::string text;
  for (size_t index = 0; index < names.size(); ++index)
    text += concat(index ? ", " : "", names[index].name(), " = ", values[index].name());
  return text;
}

void writeFor(TextDraft &draft, LoopStyle style, const Block &body, const Values &results) {
  const Trips &trips = *body.trips;
  Values current = column(body.carried, &Carried::current);
  // The frontend leaves this stand-in for the counter behind.
  if (draft.random.percent(20))
    draft.write("ub.poison : " + trips.counter.type.text(), {draft.declare(trips.counter.type)});
  std::string header = concat("scf.for ", trips.counter.name(), " = ", trips.lower.name(), " to ",
                              trips.upper.name(), " step ", trips.step.name());
  if (!current.empty())
    header += concat(" iter_args(", bindings(current, column(body.carried, &Carried::first)),
                     ") -> (", typesOf(current), ")");
  draft.write(concat(header, " : ", trips.counter.type.text(), " {"), results);
  draft.write(body);
  draft.write("}" + drawAttributes(draft, style));
}

/// The counter is the first value that it carries.
void writeWhile(TextDraft &draft, const Block &body, const Values &results) {
  Values current = column(body.carried, &Carried::current), tested;
  for (const Value &value : current)
    tested.push_back(draft.declare(value.type));
  Block test = draft.nest({Block::Kind::Combiner}, [&] {
    Value goesOn = compare(draft, Order::Less, {tested[0], body.trips->upper});
    draft.write(
        concat("scf.condition(", goesOn.name(), ") ", namesOf(tested), " : ", typesOf(tested)));
  });
  draft.write(concat("scf.while (", bindings(tested, column(body.carried, &Carried::first)),
                     ") : (", typesOf(current), ") -> (", typesOf(current), ") {"),
              results);
  draft.write(test);
  draft.write("} do {");
  draft.write(concat("^bb0(", declarationsOf(current), "):"));
  draft.write(body);
  draft.write("}");
}

} // namespace

Value merged(TextDraft &draft, const Value &a, const Value &b) {
  Value value = draft.declare(a.type, hull(a.facts, b.facts));
  value.buffers = a.buffers;
  value.buffers.insert(value.buffers.end(), b.buffers.begin(), b.buffers.end());
  return value;
}

Values loop(TextDraft &draft, LoopStyle style, const std::function<void()> &body) {
  Trips trips = drawTrips(draft);
  Block filled = draft.nest({Block::Kind::Loop}, [&] {
    double low = trips.lower.facts.low;
    trips.counter =
        draft.declare(trips.lower.type, {low, std::max(low, trips.upper.facts.high - 1)});
    draft.block().trips = trips;
    if (style.isWhile)
      draft.block().carried.push_back({trips.lower, trips.counter, {}, draft.random.percent(25)});
    body();
    settle(draft);
    if (style.isWhile)
      draft.block().carried[0].next = apply(draft, Op::Add, {trips.counter, trips.step});
    draft.write(yieldOf(column(draft.block().carried, &Carried::next)));
  });
  Values results;
  for (const Carried &carried : filled.carried)
    results.push_back(merged(draft, carried.first, carried.next));
  if (style.isWhile)
    writeWhile(draft, filled, results);
  else
    writeFor(draft, style, filled, results);
  for (size_t index = 0; index < results.size(); ++index) {
    if (std::optional<size_t> outer = filled.carried[index].outer)
      draft.block().carried[*outer].next = results[index];
    else if (filled.carried[index].isResult)
      draft.offer(results[index]);
  }
  return results;
}

Value tripNumber(TextDraft &draft, const Trips &trips) {
  Value number = trips.counter;
  if (trips.lower.facts.magnitude() != 0)
    number = apply(draft, Op::Sub, {number, trips.lower});
  if (trips.step.facts.high != 1)
    number = apply(draft, Op::Div, {number, trips.step});
  number.facts = {0, static_cast<double>(trips.most - 1)};
  return cast(draft, number, Scalar::I32);
}

Carry carry(TextDraft &draft, CarryStyle style, const std::function<Value()> &first) {
  TILECHECK_ASSERT(draft.block().trips);
  Carried carried{.isResult = style.isResult};
  int64_t trips = draft.block().trips->most;
  carried.first = draft.outside([&] {
    if (!style.mayCross || !draft.isInLoop() || !draft.random.percent(35))
      return first();
    Carry outer = carry(draft, style, first);
    carried.outer = outer.index;
    trips *= outer.trips;
    return outer.current;
  });
  carried.next = carried.current = merged(draft, carried.first, carried.first);
  carried.current.buffers = carried.first.buffers;
  draft.block().carried.push_back(carried);
  return {draft.block().carried.size() - 1, carried.current, trips};
}

void pass(TextDraft &draft, const Carry &carried, const Value &next) {
  TILECHECK_ASSERT(carried.index < draft.block().carried.size());
  draft.block().carried[carried.index].next = next;
}

Facts afterSteps(const Carry &carried, const Facts &step) {
  Facts total = sumFacts(hull(step, {}), Scalar::I64, carried.trips);
  return applyFacts(Op::Add, Scalar::I64, carried.current.facts, total);
}

Value accumulate(TextDraft &draft, const Value &value, Op op) {
  Scalar type = value.type.element;
  bool grows = op == Op::Add || op == Op::Sub;
  Value term = grows && isFloat(type) ? within(draft, value, exactBits(type) - 3) : value;
  Carry total = carry(draft, {}, [&] {
    if (draft.random.percent(20))
      return need(draft, term.type, std::min(term.facts.bits(), 6));
    double start = grows || op > Op::OtherMax ? 0 : middleOf(term.facts);
    if (op == Op::Max || op == Op::Min)
      start = std::clamp(std::trunc(op == Op::Max ? term.facts.low : term.facts.high), -99.0, 99.0);
    return constant(draft, term.type, start + (draft.random.percent(25) ? 3 : 0));
  });
  total.current.facts =
      hull(total.current.facts, grows ? sumFacts(term.facts, type, total.trips - 1) : term.facts);
  Value next = op != Op::Sub && draft.random.percent(25) ? apply(draft, op, {term, total.current})
                                                         : apply(draft, op, {total.current, term});
  pass(draft, total, next);
  // The running total is sometimes read in the loop.
  if (draft.random.percent(15))
    draft.offer(draft.random.percent(50) ? next : total.current);
  return next;
}

Values branch(TextDraft &draft, const Value &condition, const Arm &then, const Arm &otherwise) {
  std::array<Values, 2> yielded;
  auto fill = [&](Block block, const Arm &arm, Values &values) {
    return draft.nest(std::move(block), [&] {
      values = arm();
      std::erase_if(draft.block().data, [&](const Value &value) {
        return std::ranges::count(values, value.id, &Value::id) > 0;
      });
      settle(draft);
      draft.write(yieldOf(values));
    });
  };
  Block first = fill({.kind = Block::Kind::Arm, .truths = {condition}}, then, yielded[0]);
  Block second = otherwise ? fill({Block::Kind::Arm}, otherwise, yielded[1]) : Block();
  TILECHECK_ASSERT(yielded[0].size() == yielded[1].size());
  Values results;
  for (size_t index = 0; index < yielded[0].size(); ++index)
    results.push_back(merged(draft, yielded[0][index], yielded[1][index]));
  draft.write(concat("scf.if ", condition.name(),
                     results.empty() ? "" : concat(" -> (", typesOf(results), ")"), " {"),
              results);
  draft.write(first);
  if (otherwise) {
    draft.write("} else {");
    draft.write(second);
  }
  draft.write("}");
  return results;
}

Value either(TextDraft &draft, const Value &condition, const std::function<Value()> &then,
             const std::function<Value()> &otherwise) {
  if (draft.random.percent(50))
    return select(draft, condition, {then(), otherwise()});
  return branch(
      draft, condition, [&] { return Values{then()}; }, [&] { return Values{otherwise()}; })[0];
}

} // namespace tilecheck::generate
