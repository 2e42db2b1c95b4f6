// Reads PTX text into statements. It knows the grammar and nothing of what instructions mean.
#pragma once

#include "support/Result.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck::emulator::ptx {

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
    List,    ///< `(a, b)`, in a call.
  };

  Kind kind = Kind::Name;
  std::string name;
  /// For a declared name: the N of `name<N>`, or 0.
  uint64_t bits = 0;
  /// `!p`
  bool isNegated = false;
  std::vector<Term> parts;
};

/// A register of 128 bits is kept as two, of which the lower has its name.
inline std::string upperHalfOf(const std::string &name) { return "^" + name; }

/// A declaration in memory, as in `.global .align 4 .b8 table[24] = {1, 2}`, or of a parameter.
struct Variable {
  /// `.global`, `.param` and so on.
  std::string space;
  std::string type;
  std::string name;
  /// 0 if it is not stated.
  uint64_t alignment = 0;
  /// 0 for `name[]`.
  uint64_t count = 1;
  std::vector<Term> initialValues;
};

struct Statement {
  enum class Kind : uint8_t {
    Instruction,
    Registers,
    Directive,
    Label,
    OpenScope,
    CloseScope,
    Variables,
    /// The head of an `.entry`, and of a `.func`. Its directives and body follow, if it has them.
    Entry,
    Function,
  };

  Kind kind = Kind::Instruction;
  /// Counted from 1.
  unsigned line = 0;
  /// `cvt.rn.f16.f32`; the type of declared registers, as in `.b32`; a directive; a label; a
  /// function.
  std::string name;
  /// The `p` of `@p`.
  std::optional<Term> guard;
  std::vector<Term> operands;
  /// For a directive: what follows its name. The labels of `.branchtargets` are operands.
  std::string arguments;
  /// Those declared. For a function: its results, then its parameters.
  std::vector<Variable> variables;
};

/// Text that cannot be read is inconclusive, since the grammar here is only a part of PTX's. The
/// failure's place then has the line, and no file.
Result<std::vector<Statement>> readStatements(std::string_view text);

} // namespace tilecheck::emulator::ptx
