#include "fuzz/generate/Indices.h"

#include "fuzz/generate/Memory.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"

namespace tilecheck::generate {
namespace {

Facts between(int64_t low, int64_t high) {
  return {static_cast<double>(low), static_cast<double>(high)};
}

Value loadedIndex(TextDraft &draft, Facts facts) {
  Value table = newBuffer(draft, Scalar::I32, facts);
  return load(draft, {addPointer(draft, {table, varyingIndex(draft)})});
}

/// A second counter of the loop, which may go on through the loop around it.
Value carriedIndex(TextDraft &draft) {
  int64_t step = draft.random.oneOf({-2, -1, 1, 1, 2, 3});
  Carry counter = carry(draft, {.isResult = draft.random.percent(30)},
                        [&] { return indexWithin(draft, -2, 3); });
  counter.current.facts = afterSteps(counter, between(step, step));
  pass(draft, counter, apply(draft, Op::Add, counter.current, step));
  return counter.current;
}

Value tripCondition(TextDraft &draft, const Trips &trips) {
  if (draft.random.percent(50))
    return compare(draft, draft.random.oneOf({Order::Equal, Order::Unequal, Order::Greater}),
                   {trips.counter, trips.lower});
  Value next = apply(draft, Op::Add, {trips.counter, trips.step});
  return compare(draft, draft.random.oneOf({Order::AtLeast, Order::Less}), {next, trips.upper});
}

Value newCondition(TextDraft &draft) {
  Random &random = draft.random;
  if (std::vector<Trips> loops = draft.loops(); !loops.empty() && random.percent(40))
    return tripCondition(draft, loops.back());
  if (random.percent(15))
    for (const Value &value : draft.visible(&Block::data))
      if (!value.type.isTile() && value.facts.fraction != Facts::rounded)
        return compare(draft, Order::Greater, value, middleOf(value.facts));
  Values indices = draft.visible(&Block::indices);
  Value index = !indices.empty() && random.percent(25) ? random.pick(indices) : varyingIndex(draft);
  if (draft.draws(Feature::IndexMath, 40))
    index = twist(draft, index);
  if (index.facts.high > index.facts.low && random.percent(40))
    return compare(draft, Order::Greater, index,
                   std::clamp(0.0, index.facts.low, index.facts.high));
  if (index.facts.high - index.facts.low > 2 && random.percent(40))
    return compare(draft, Order::Equal, apply(draft, Op::Rem, index, 2), 0);
  return testIndex(draft, index);
}

} // namespace

Order anyOrder(Random &random) {
  using enum Order;
  return random.oneOf({Equal, Unequal, Less, Less, AtMost, Greater, Greater, AtLeast});
}

std::string hint(std::initializer_list<std::pair<const char *, int64_t>> entries) {
  std::string text;
  for (auto [name, number] : entries)
    text +=
        concat(text.empty() ? "{" : ", ", "tt.", name, " = dense<", number, "> : tensor<1xi32>");
  return text + "}";
}

void assume(TextDraft &draft, const Value &truth) {
  draft.write(concat("llvm.intr.assume ", truth.name(), " : i1"));
}

Value argument(TextDraft &draft, Scalar type, Facts facts, int64_t divisor) {
  Value value = draft.declare({type}, facts);
  draft.inputs.parameters.push_back(
      {value, divisor % 16 == 0 ? "tt.divisibility = 16 : i32" : "", divisor});
  if (!isFloat(type) && facts.low >= 0 && draft.draws(Feature::Assumptions, 50))
    assume(draft, compare(draft, facts.low > 0 ? Order::Greater : Order::AtLeast, value, 0));
  return value;
}

Value fixedIndex(TextDraft &draft, int64_t number, Scalar type) {
  // Triton makes a constant of an argument that is 1.
  if (number == 1 || draft.random.percent(60))
    return constant(draft, {type}, number);
  return cast(draft, argument(draft, Scalar::I32, between(number, number), number % 16 ? 1 : 16),
              type);
}

Value indexWithin(TextDraft &draft, int64_t low, int64_t high) {
  Random &random = draft.random;
  if (low >= high)
    return fixedIndex(draft, high);
  Values fitting;
  for (const Value &index : draft.visible(&Block::indices))
    if (index.facts.low >= low && index.facts.high <= high && 2 * index.facts.high > low + high)
      fitting.push_back(index);
  if (!fitting.empty() && random.percent(35))
    return random.pick(fitting);

  uint64_t way = random.below(100);
  if (way < 20)
    return integer(draft, random.between((low + high + 1) / 2, high));
  Value index;
  if (way < 65) {
    index = argument(draft, Scalar::I32, between(low, high));
  } else if (way < 78) {
    index = loadedIndex(draft, between(random.between(low, (low + high) / 2), high));
  } else {
    index = varyingIndex(draft);
    if (random.percent(50))
      index = apply(draft, Op::Mul, index, random.between(2, high - low + 1));
    if (index.facts.low < 0 || index.facts.high > high - low)
      index = apply(draft, index.facts.low < 0 ? Op::RemU : Op::Rem, index, high - low + 1);
    index = apply(draft, Op::Sub, {integer(draft, high), index});
  }
  draft.block().indices.push_back(index);
  return index;
}

Value varyingIndex(TextDraft &draft) {
  Random &random = draft.random;
  if (draft.isInLoop() && draft.draws(Feature::IndexMath, 15))
    return carriedIndex(draft);
  if (std::vector<Trips> loops = draft.loops(); !loops.empty() && random.percent(80)) {
    Trips trips = random.percent(75) ? loops.back() : random.pick(loops);
    return trips.counter.facts.magnitude() > 16 ? tripNumber(draft, trips)
                                                : cast(draft, trips.counter, Scalar::I32);
  }
  return draft.program ? *draft.program : argument(draft, Scalar::I32, {0, 3});
}

Value twist(TextDraft &draft, const Value &index) {
  Random &random = draft.random;
  int64_t low = index.facts.least(), high = index.facts.most(), span = high - low + 1;
  int64_t inside = random.between(low + (span > 2), high - (span > 2));
  int64_t small = std::min<int64_t>(random.oneOf({2, 2, 3, 4, 4, 5, 8, 16}), span / 2 + 2);
  bool isUnsigned = low >= 0 && random.percent(20);
  Value result;
  switch (random.below(11)) {
  case 0:
  case 1: result = apply(draft, Op::Sub, index, inside ? inside : 1); break;
  case 2: result = apply(draft, Op::Sub, {constant(draft, index.type, high), index}); break;
  case 3: result = apply(draft, Op::Mul, index, random.oneOf({-1, -1, 2, 3})); break;
  case 4: result = apply(draft, isUnsigned ? Op::DivU : Op::Div, index, small); break;
  case 5: result = apply(draft, isUnsigned ? Op::RemU : Op::Rem, index, small); break;
  case 6: result = apply(draft, Op::Rem, {index, indexWithin(draft, 2, span / 2 + 2)}); break;
  case 7: result = apply(draft, random.oneOf({Op::Xor, Op::Or}), index, small - 1); break;
  case 8: result = apply(draft, random.oneOf({Op::Min, Op::Max}), index, inside); break;
  case 9:
    result = apply(draft, isUnsigned ? Op::ShrU : random.oneOf({Op::Shl, Op::ShrS}), index, 1);
    break;
  default: result = apply(draft, Op::Add, {index, varyingIndex(draft)});
  }
  return random.percent(result.facts.low < 0 ? 60 : 30) && span > 3 &&
                 result.facts.magnitude() < 1024
             ? twist(draft, result)
             : result;
}

Value testIndex(TextDraft &draft, const Value &index) {
  Random &random = draft.random;
  int64_t low = index.facts.least(), high = index.facts.most();
  Order order = anyOrder(random);
  // Such a test has both answers.
  bool skipsLow = order == Order::Less || order == Order::AtLeast;
  bool skipsHigh = order == Order::Greater || order == Order::AtMost;
  if (low < high) {
    low += skipsLow;
    high -= skipsHigh;
  }
  int64_t limit = random.percent(40) ? random.oneOf({low, high}) : random.between(low, high);
  bool isUnsigned = random.percent(10);
  return compare(draft, order, {index, constant(draft, index.type, limit)}, isUnsigned);
}

Value condition(TextDraft &draft) {
  Values known = draft.visible(&Block::conditions);
  Values truths = draft.visible(&Block::truths);
  std::erase_if(known, [&](const Value &value) {
    return std::ranges::count(truths, value.id, &Value::id) > 0;
  });
  if (!known.empty() && draft.random.percent(30))
    return known.back();
  Value made = newCondition(draft);
  if (!known.empty() && draft.random.percent(15))
    made = apply(draft, draft.random.oneOf({Op::And, Op::Or, Op::Xor}), {made, known.back()});
  draft.block().conditions.push_back(made);
  if (draft.repeats() * draft.profile.programs() > 1)
    draft.watch(made);
  return made;
}

} // namespace tilecheck::generate
