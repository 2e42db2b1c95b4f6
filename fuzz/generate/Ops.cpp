#include "fuzz/generate/Ops.h"

#include "fuzz/generate/Facts.h"
#include "support/FloatFormat.h"

#include <cmath>

namespace tilecheck::generate {
namespace {

std::string literal(Scalar type, double number) {
  if (type == Scalar::I1)
    return number != 0 ? "true" : "false";
  if (!isFloat(type))
    return concat(static_cast<int64_t>(number));
  // MLIR wants a point in a float.
  std::string text = toText(number);
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

Pair broadcastTogether(TextDraft &draft, const Pair &operands) {
  const auto &[left, right] = operands;
  Type type = left.type.isTile() ? left.type : right.type;
  if (left.type.isTile() && right.type.isTile())
    for (size_t axis = 0; axis < type.rank(); ++axis)
      type.shape[axis] = std::max(type.shape[axis], right.type.shape[axis]);
  return {stretch(draft, left, type), stretch(draft, right, type)};
}

Value convert(TextDraft &draft, const std::string &op, const Value &value, Scalar to) {
  Type type = value.type.of(to);
  return draft.pure(
      type, concat("arith.", op, " ", value.name(), " : ", value.type.text(), " to ", type.text()),
      castFacts(value.facts, to));
}

Value castFloat(TextDraft &draft, const Value &value, Scalar to) {
  using enum Scalar;
  Scalar from = value.type.element;
  bool narrows = bitWidth(to) < bitWidth(from);
  if (isFloat(to) && isFloat8(from) != isFloat8(to) && from != F64 && to != F64)
    return arrow(draft, "tt.fp_to_fp", value, value.type.of(to),
                 narrows ? ", rounding = rtne" : "");
  if (from != F32 && to != F32 && (from != F64 || isFloat8(to)))
    return cast(draft, cast(draft, value, F32), to);
  return convert(draft, !isFloat(to) ? "fptosi" : narrows ? "truncf" : "extf", value, to);
}

} // namespace

Value constant(TextDraft &draft, const Type &type, double number) {
  if (isFloat8(type.element))
    return cast(draft, constant(draft, type.of(Scalar::F32), number), type.element);
  if (isFloat(type.element))
    number = roundTo(number, type.element);
  else if (Facts limits = Facts::anything(type.element); type.element != Scalar::I64)
    number = std::clamp(number, limits.low, limits.high);
  std::string text = literal(type.element, number);
  if (type.isTile())
    text = concat("dense<", text, ">");
  if (type.isTile() || type.element != Scalar::I1)
    text += " : " + type.text();
  return draft.pure(type, "arith.constant " + text, factsOf(number));
}

Value range(TextDraft &draft, const Type &type, int64_t start) {
  TILECHECK_ASSERT(type.rank() == 1);
  int64_t end = start + type.shape[0];
  return draft.pure(type.of(Scalar::I32),
                    concat("tt.make_range {end = ", end, " : i32, start = ", start,
                           " : i32} : ", type.of(Scalar::I32).text()),
                    {static_cast<double>(start), static_cast<double>(end - 1)});
}

Value apply(TextDraft &draft, Op op, const Pair &operands, const std::string &attributes) {
  constexpr const char *names[][2] = {{"addi", "addf"},
                                      {"subi", "subf"},
                                      {"muli", "mulf"},
                                      {"divsi", "divf"},
                                      {"remsi", "remf"},
                                      {"minsi", "minnumf"},
                                      {"maxsi", "maxnumf"},
                                      {"minui", "minimumf"},
                                      {"maxui", "maximumf"},
                                      {"divui"},
                                      {"remui"},
                                      {"andi"},
                                      {"ori"},
                                      {"xori"},
                                      {"shli"},
                                      {"shrsi"},
                                      {"shrui"}};
  Scalar type = operands.left.type.element;
  // The frontend widens these.
  bool divides = op == Op::Div || op == Op::Rem;
  if (isFloat(type) && bitWidth(type) < 32 &&
      (divides || (type == Scalar::BF16 && op >= Op::Min))) {
    Pair wide{cast(draft, operands.left, Scalar::F32), cast(draft, operands.right, Scalar::F32)};
    return cast(draft, apply(draft, op, wide), type);
  }
  auto [left, right] = broadcastTogether(draft, operands);
  return draft.pure(left.type,
                    concat("arith.", names[static_cast<size_t>(op)][isFloat(type)], " ",
                           namesOf({left, right}), attributes.empty() ? "" : " ", attributes, " : ",
                           left.type.text()),
                    applyFacts(op, type, left.facts, right.facts));
}

Value apply(TextDraft &draft, Op op, const Value &left, double right) {
  if (op == Op::Mul && right == 1)
    return left;
  return apply(draft, op, {left, constant(draft, left.type, right)});
}

Value compare(TextDraft &draft, Order order, const Pair &operands, bool isUnsigned) {
  constexpr const char *predicates[][3] = {{"eq", "eq", "oeq"},   {"ne", "ne", "une"},
                                           {"slt", "ult", "olt"}, {"sle", "ule", "ole"},
                                           {"sgt", "ugt", "ogt"}, {"sge", "uge", "oge"}};
  auto [left, right] = broadcastTogether(draft, operands);
  bool hasFloats = isFloat(left.type.element);
  return draft.pure(left.type.of(Scalar::I1),
                    concat(hasFloats ? "arith.cmpf " : "arith.cmpi ",
                           predicates[static_cast<size_t>(order)][hasFloats ? 2 : isUnsigned], ", ",
                           namesOf({left, right}), " : ", left.type.text()),
                    {0, 1});
}

Value compare(TextDraft &draft, Order order, const Value &left, double right) {
  return compare(draft, order, {left, constant(draft, left.type, right)});
}

Value select(TextDraft &draft, const Value &condition, Pair arms) {
  arms = broadcastTogether(draft, arms);
  if (!arms.left.type.isTile())
    arms = {stretch(draft, arms.left, condition.type), stretch(draft, arms.right, condition.type)};
  const auto &[left, right] = arms;
  Value chooser = condition.type.isTile() ? stretch(draft, condition, left.type) : condition;
  Value result =
      draft.pure(left.type,
                 concat("arith.select ", namesOf({chooser, left, right}), " : ",
                        chooser.type.isTile() ? chooser.type.text() + ", " : "", left.type.text()),
                 hull(left.facts, right.facts));
  result.buffers = left.buffers;
  result.buffers.insert(result.buffers.end(), right.buffers.begin(), right.buffers.end());
  return result;
}

Value unary(TextDraft &draft, const std::string &op, const Value &operand, Facts facts) {
  return draft.pure(operand.type, concat(op, " ", operand.name(), " : ", operand.type.text()),
                    facts);
}

Value arrow(TextDraft &draft, const std::string &op, const Value &operand, const Type &type,
            const std::string &attributes) {
  Value result = draft.pure(
      type,
      concat(op, " ", operand.name(), attributes, " : ", operand.type.text(), " -> ", type.text()),
      operand.facts);
  result.buffers = operand.buffers;
  return result;
}

Value cast(TextDraft &draft, const Value &value, Scalar to) {
  Scalar from = value.type.element;
  if (from == to)
    return value;
  if ((isFloat8(from) && !isFloat(to)) || (!isFloat(from) && isFloat8(to)))
    return cast(draft, cast(draft, value, Scalar::F32), to);
  if (to == Scalar::I1)
    return compare(draft, Order::Unequal, value, 0);
  if (isFloat(from))
    return castFloat(draft, value, to);
  bool isUnsigned = from == Scalar::I1 || (value.facts.low >= 0 && draft.random.percent(25));
  if (isFloat(to))
    return convert(draft, isUnsigned ? "uitofp" : "sitofp", value, to);
  bool narrows = bitWidth(to) < bitWidth(from);
  return convert(draft, narrows ? "trunci" : isUnsigned ? "extui" : "extsi", value, to);
}

Value addPointer(TextDraft &draft, const Pair &pointerAndOffset) {
  TILECHECK_ASSERT(pointerAndOffset.left.type.isPointer);
  auto [pointer, offset] = broadcastTogether(draft, pointerAndOffset);
  Value result = draft.pure(
      pointer.type,
      concat("tt.addptr ", namesOf({pointer, offset}), " : ", typesOf({pointer, offset})),
      applyFacts(Op::Add, Scalar::I64, pointer.facts, offset.facts));
  result.buffers = pointer.buffers;
  return result;
}

Value stretch(TextDraft &draft, const Value &value, const Type &type) {
  if (value.type.shape == type.shape || !type.isTile())
    return value;
  return arrow(draft, value.type.isTile() ? "tt.broadcast" : "tt.splat", value,
               value.type.like(type));
}

Value expand(TextDraft &draft, const Value &value, size_t axis) {
  TILECHECK_ASSERT(axis <= value.type.rank());
  Type type = value.type;
  type.shape.insert(type.shape.begin() + axis, 1);
  if (!value.type.isTile())
    return stretch(draft, value, type);
  if (!type.slices.empty())
    type.slices.pop_back();
  return arrow(draft, "tt.expand_dims", value, type, concat(" {axis = ", axis, " : i32}"));
}

Type axisType(const Type &type, size_t axis) {
  Type row = type.of(Scalar::I32);
  for (size_t other = type.rank(); other-- > 0;)
    if (other != axis)
      row = row.without(other);
  return row;
}

Value spread(TextDraft &draft, Value value, size_t axis, size_t rank) {
  TILECHECK_ASSERT(axis < rank);
  for (size_t other = 0; other < rank; ++other)
    if (other != axis)
      value = expand(draft, value, other);
  return value;
}

Value transpose(TextDraft &draft, const Value &value, const Shape &order) {
  TILECHECK_ASSERT(order.size() == value.type.rank());
  Shape shape;
  for (int64_t axis : order)
    shape.push_back(value.type.shape[axis]);
  return arrow(draft, "tt.trans", value, value.type.shaped(shape),
               concat(" {order = array<i32: ", commaList(order), ">}"));
}

Value reshape(TextDraft &draft, const Value &value, Shape shape, bool mayReorder) {
  TILECHECK_ASSERT(value.type.shaped(shape).lanes() == value.type.lanes());
  return arrow(draft, "tt.reshape", value, value.type.shaped(std::move(shape)),
               mayReorder ? " allow_reorder" : "");
}

Value relayout(TextDraft &draft, const Value &value, const Type &type) {
  if (!value.type.isTile() ||
      (value.type.layout == type.layout && value.type.slices == type.slices))
    return value;
  return arrow(draft, "ttg.convert_layout", value, value.type.like(type).shaped(value.type.shape));
}

} // namespace tilecheck::generate
