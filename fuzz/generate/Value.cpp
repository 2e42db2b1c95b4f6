#include "fuzz/generate/Value.h"

#include "support/FloatFormat.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <cmath>

namespace tilecheck::generate {
namespace {

template <typename List, typename Spell>
std::string joined(const List &list, Spell spell) {
  std::string text;
  for (const auto &item : list)
    text += concat(text.empty() ? "" : ", ", std::invoke(spell, item));
  return text;
}

} // namespace

int64_t Type::lanes() const { return llvm::product_of(shape); }

std::string Type::text() const {
  if (!opaque.empty())
    return opaque;
  std::string lane = isPointer ? concat("!tt.ptr<", nameOf(element), ">") : concat(nameOf(element));
  if (!isTile())
    return lane;
  std::string sizes, encoding = layout;
  for (int64_t size : shape)
    sizes += concat(size, 'x');
  for (size_t axis : slices)
    encoding = concat("#ttg.slice<{dim = ", axis, ", parent = ", encoding, "}>");
  return concat("tensor<", sizes, lane, encoding.empty() ? "" : ", ", encoding, ">");
}

Type Type::without(size_t axis) const {
  if (rank() == 1)
    return lane();
  Type type = *this;
  type.shape.erase(type.shape.begin() + axis);
  if (!layout.empty())
    type.slices.push_back(axis);
  return type;
}

Facts Facts::anything(Scalar type) {
  if (type == Scalar::I1)
    return {0, 1};
  double limit = std::ldexp(1, bitWidth(type) - 1);
  return {-limit, limit - 1};
}

int Facts::bits() const {
  int exponent = 0;
  std::frexp(magnitude(), &exponent);
  return std::max(exponent, 0) + fraction;
}

int exactBits(Scalar type) {
  return isFloat(type) ? formatOf(type).precision : static_cast<int>(bitWidth(type)) - 1;
}

int log2Of(int64_t powerOfTwo) { return std::countr_zero(static_cast<uint64_t>(powerOfTwo)); }

std::string namesOf(const Values &values) { return joined(values, &Value::name); }

std::string typesOf(const Values &values) {
  return joined(values, [](const Value &value) { return value.type.text(); });
}

std::string declarationsOf(const Values &values) {
  return joined(values,
                [](const Value &value) { return concat(value.name(), ": ", value.type.text()); });
}

std::string commaList(const Shape &numbers) { return joined(numbers, std::identity()); }

} // namespace tilecheck::generate
