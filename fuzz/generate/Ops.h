// Writes single ops as Triton's frontend would, and follows the facts through them.
#pragma once

#include "fuzz/generate/TextDraft.h"

namespace tilecheck::generate {

/// Written in braces, its members are made from left to right by every C++ compiler.
struct Pair {
  Value left, right;
};

enum class Op : uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  Min,
  Max,
  /// For integers: unsigned. For floats: they pass a NaN on.
  OtherMin,
  OtherMax,
  DivU,
  RemU,
  And,
  Or,
  Xor,
  Shl,
  ShrS,
  ShrU,
};

enum class Order : uint8_t { Equal, Unequal, Less, AtMost, Greater, AtLeast };

Value constant(TextDraft &draft, const Type &type, double number);
inline Value integer(TextDraft &draft, int64_t number) { return constant(draft, {}, number); }
/// 0, 1, ... from `start`, in a type of rank 1.
Value range(TextDraft &draft, const Type &type, int64_t start = 0);

/// Operands of different shapes are broadcast. `attributes` is a dictionary, or empty.
Value apply(TextDraft &draft, Op op, const Pair &operands, const std::string &attributes = {});
Value apply(TextDraft &draft, Op op, const Value &left, double right);
Value compare(TextDraft &draft, Order order, const Pair &operands, bool isUnsigned = false);
Value compare(TextDraft &draft, Order order, const Value &left, double right);
Value select(TextDraft &draft, const Value &condition, Pair arms);
/// An op of one operand whose result has the operand's type.
Value unary(TextDraft &draft, const std::string &op, const Value &operand, Facts facts);
/// `op operand : from -> to`.
Value arrow(TextDraft &draft, const std::string &op, const Value &operand, const Type &type,
            const std::string &attributes = {});
/// A float must fit the integer type that it is cast to.
Value cast(TextDraft &draft, const Value &value, Scalar to);
Value addPointer(TextDraft &draft, const Pair &pointerAndOffset);

/// Splats or broadcasts `value` to the shape of `type`.
Value stretch(TextDraft &draft, const Value &value, const Type &type);
/// With layouts, `axis` must be the last that was sliced from the value's.
Value expand(TextDraft &draft, const Value &value, size_t axis);
/// The type of rank 1 that `spread` turns into one that broadcasts to `type`.
Type axisType(const Type &type, size_t axis);
/// Puts a value of rank 1 along `axis` of a tile of rank `rank`.
Value spread(TextDraft &draft, Value value, size_t axis, size_t rank);
Value transpose(TextDraft &draft, const Value &value, const Shape &order);
Value reshape(TextDraft &draft, const Value &value, Shape shape, bool mayReorder = false);
/// Gives `value` the layout of `type`, if it has another.
Value relayout(TextDraft &draft, const Value &value, const Type &type);

} // namespace tilecheck::generate
