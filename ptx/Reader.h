// Reads PTX text into statements. It knows the grammar and nothing of what instructions mean.
#pragma once

#include "support/Result.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck::ptx {

/// An operand as it is written.
struct Term {
  enum class Kind : uint8_t {
    Name,    ///< A register, a label, a symbol, or the sink `_`.
    Integer, ///< `bits` holds it.
    Single,  ///< `0f3F800000`. `bits` holds the f32.
    Double,  ///< `1.0` or `0d3FF0000000000000`. `bits` holds the f64.
    Vector,  ///< `{a, b}`
    Address, ///< `[a + 4]`, with one part for each summand or coordinate.
    Pair,    ///< `p|q`
  };

  Kind kind = Kind::Name;
  std::string name;
  /// For a declared name: the N of `name<N>`, or 0.
  uint64_t bits = 0;
  /// `!p`
  bool isNegated = false;
  std::vector<Term> parts;
};

struct Statement {
  enum class Kind : uint8_t { Instruction, Registers, Directive, Label, OpenScope, CloseScope };

  Kind kind = Kind::Instruction;
  /// Counted from 1.
  unsigned line = 0;
  /// `cvt.rn.f16.f32`; the type of declared registers, as in `.b32`; a directive; a label.
  std::string name;
  /// The `p` of `@p`.
  std::optional<Term> guard;
  /// Empty for a directive, whose arguments are skipped.
  std::vector<Term> operands;
};

/// Text that cannot be read is inconclusive, since the grammar here is only a part of PTX's.
Result<std::vector<Statement>> readStatements(std::string_view text);

} // namespace tilecheck::ptx
