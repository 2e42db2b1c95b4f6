// A number as the user wrote it, and its bits once its type is known.
#pragma once

#include "support/Result.h"
#include "support/Scalar.h"

#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace tilecheck {

/// Integers stay exact. `uint64_t` is used only for what `int64_t` cannot hold.
using Number = std::variant<int64_t, uint64_t, double, bool>;

/// A decimal or `0x` integer, a fraction, `inf`, `-inf`, `nan`, `true` or `false`.
std::optional<Number> parseNumber(std::string_view text);

/// Text that `parseNumber` reads back.
std::string spell(const Number &number);

double toDouble(const Number &number);

/// An integer may be in the type's signed or unsigned range. A float is rounded to nearest, but
/// never up to infinity. A failure has no place.
Result<uint64_t> encodeNumber(const Number &number, Scalar type);

/// A value of `type`, in the fewest digits that tell it from its neighbours.
std::string valueText(uint64_t bits, Scalar type, bool isUnsigned);
std::string floatText(double value, Scalar type);

} // namespace tilecheck
