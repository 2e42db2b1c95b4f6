// Elementwise functions: those of `math` and `tt`, of the vendors' libraries, and of the user.
#include "fuzz/generate/Facts.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Regions.h"
#include "fuzz/generate/rules/Rules.h"

#include <cmath>

namespace tilecheck::generate {
namespace {

Value absolute(TextDraft &draft, const Value &x) {
  return unary(draft, isFloat(x.type.element) ? "math.absf" : "math.absi", x,
               castFacts({0, x.facts.magnitude(), x.facts.fraction}, x.type.element));
}

Value sameTyped(TextDraft &draft, const std::string &op, const Values &operands, Facts facts,
                const char *rest = "") {
  const Type &type = operands[0].type;
  return draft.pure(type, concat(op, " ", namesOf(operands), rest, " : ", type.text()), facts);
}

/// The frontend has most functions for f32 and f64 alone.
Value widened(TextDraft &draft, const Value &x) {
  return x.type.element == Scalar::F64 ? x : convertTo(draft, x, Scalar::F32);
}

Value roundedFunction(TextDraft &draft, Value x) {
  x = within(draft, x, 2);
  double top = x.facts.magnitude();
  std::string name =
      draft.random.oneOf({"exp", "exp2", "sin", "cos", "erf", "log", "log2", "sqrt", "rsqrt"});
  if (name.starts_with("exp"))
    return unary(draft, "math." + name, x, {0, 64, Facts::rounded});
  if (name.starts_with("log") || name.ends_with("sqrt"))
    x = apply(draft, Op::Add, absolute(draft, x), 0.5);
  return unary(draft, "math." + name, x, {-1, top + 1.5, Facts::rounded});
}

Value floatFunction(TextDraft &draft, const Value &x) {
  Random &random = draft.random;
  if (draft.draws(Feature::Rounding, 75))
    return roundedFunction(draft, widened(draft, x));
  int room = exactBits(x.type.element);
  switch (random.below(7)) {
  case 0: return absolute(draft, x);
  case 1: {
    Value quarter = apply(draft, Op::Mul, widened(draft, x), 0.25);
    return unary(draft, random.oneOf({"math.floor", "math.ceil"}), quarter,
                 {std::floor(quarter.facts.low), std::ceil(quarter.facts.high)});
  }
  case 2: {
    Values terms{within(draft, x, room / 2), need(draft, x.type, room / 2 - 1),
                 need(draft, x.type, room - 2)};
    Facts product = applyFacts(Op::Mul, x.type.element, terms[0].facts, terms[1].facts);
    return sameTyped(draft, "math.fma", terms,
                     applyFacts(Op::Add, x.type.element, product, terms[2].facts));
  }
  case 3: {
    Value y = x.type.element == Scalar::BF16 ? widened(draft, x) : x;
    double high = std::max(std::floor(y.facts.magnitude() / 2), 1.0);
    Values operands{y, constant(draft, y.type, random.percent(50) ? -high : -1),
                    constant(draft, y.type, high)};
    return sameTyped(draft, "tt.clampf", operands, {-high, high, y.facts.fraction},
                     random.oneOf({", propagateNan = none", ", propagateNan = all"}));
  }
  case 4: {
    Value y = convertTo(draft, x, Scalar::F32);
    return sameTyped(draft, "tt.precise_divf", {y, constant(draft, y.type, random.oneOf({3, 7}))},
                     {std::min(y.facts.low, 0.0), y.facts.magnitude(), Facts::rounded});
  }
  case 5: {
    Value y = absolute(draft, convertTo(draft, x, Scalar::F32));
    return unary(draft, "tt.precise_sqrt", y, {0, y.facts.high + 1, Facts::rounded});
  }
  default: {
    Value y = absolute(draft, x);
    return apply(draft, Op::Rem, y, random.oneOf({2, 4, 8}));
  }
  }
}

Value libraryCall(TextDraft &draft, const Value &x) {
  std::string name = draft.draws(Feature::Rounding, 80) ? "tanh" : "trunc";
  Value y = apply(draft, Op::Mul, convertTo(draft, x, Scalar::F32), 0.5);
  return draft.pure(y.type,
                    concat("tt.extern_elementwise ", y.name(),
                           R"( {libname = "", libpath = "", pure = true, )", "symbol = \"",
                           draft.profile.isAmd() ? "__ocml_" + name + "_f32" : "__nv_" + name + "f",
                           "\"} : (", y.type.text(), ") -> ", y.type.text()),
                    name == "tanh" ? Facts{-1, 1, Facts::rounded}
                                   : castFacts(y.facts, Scalar::I64));
}

Value inlineAssembly(TextDraft &draft, const Value &x) {
  // A packed operand is four bytes in one register, so its instruction must be bitwise.
  bool isPacked = x.type.lanes() >= 4 * draft.profile.threads() && draft.random.percent(50);
  Value a = convertTo(draft, x, isPacked ? Scalar::I8 : Scalar::I32);
  Values operands{a, need(draft, a.type)};
  bool subtracts = !isPacked && draft.random.percent(50);
  return draft.pure(
      a.type,
      concat("tt.elementwise_inline_asm \"", subtracts ? "sub.s32" : "xor.b32",
             R"( $0, $1, $2;" {constraints = "=r,r,r", packed_element = )", isPacked ? 4 : 1,
             " : i32, pure = true} ", namesOf(operands), " : ", typesOf(operands), " -> ",
             a.type.text()),
      applyFacts(subtracts ? Op::Sub : Op::Xor, a.type.element, a.facts, operands[1].facts));
}

} // namespace

void addFunction(TextDraft &draft) {
  Value x = pick(draft);
  if (isFloat(x.type.element) || draft.draws(Feature::Rounding, 70)) {
    draft.offer(floatFunction(draft, isFloat(x.type.element) ? x : widened(draft, x)));
  } else if (bitWidth(x.type.element) < 32 || draft.random.percent(50)) {
    draft.offer(absolute(draft, x));
  } else {
    Value factor = constant(draft, x.type, -1640531535);
    draft.offer(sameTyped(draft, "tt.mulhiui", {x, factor}, Facts::anything(x.type.element)));
  }
}

void addForeignFunction(TextDraft &draft) {
  Value x = pick(draft);
  bool isAssembly = !draft.profile.isAmd() && x.type.isInteger();
  draft.offer(isAssembly ? inlineAssembly(draft, x) : libraryCall(draft, x));
}

void addMap(TextDraft &draft) {
  Value x = pickTile(draft);
  x = within(draft, x, exactBits(x.type.element) - 2);
  Values sources{x, need(draft, x.type, exactBits(x.type.element) - 2)}, lanes;
  Value mapped;
  Block body = draft.nest({Block::Kind::Combiner}, [&] {
    for (const Value &source : sources)
      lanes.push_back(draft.declare(source.type.lane(), source.facts));
    mapped = either(
        draft, compare(draft, Order::Less, {lanes[0], lanes[1]}),
        [&] { return apply(draft, Op::Sub, {lanes[1], lanes[0]}); },
        [&] { return apply(draft, Op::Add, lanes[0], 1); });
    draft.write(concat("tt.map_elementwise.return ", mapped.name(), " : ", mapped.type.text()));
  });
  Value result = draft.declare(x.type, mapped.facts);
  draft.write(concat("\"tt.map_elementwise\"(", namesOf(sources), ") <{pack = 1 : i32}> ({"),
              {result});
  draft.write(concat("^bb0(", declarationsOf(lanes), "):"));
  draft.write(body);
  draft.write(concat("}) : (", typesOf(sources), ") -> ", x.type.text()));
  draft.offer(result);
}

} // namespace tilecheck::generate
