// What the reference is compared with. Against.def is the table.
#pragma once

#include "support/Result.h"

namespace tilecheck {

enum class Against : uint8_t {
#define TILECHECK_AGAINST(name, spelling, commands) name,
#include "oracle/verdict/Against.def"
};

/// Those that take `--against`.
struct Command {
  enum Bit : uint8_t { Diff = 1, Reduce = 2, Fuzz = 4, Replay = 8, Python = 16 };
};

std::string_view nameOf(Against against);
/// Empty for none.
std::string_view nameOf(std::optional<Against> against);

/// Of any row.
std::optional<Against> againstNamed(std::string_view name);
/// The error lists the names that `command` takes.
Result<Against> parseAgainst(std::string_view name, Command::Bit command,
                             const SourceLoc &place = "--against");

} // namespace tilecheck
