// How reports name an op, a program and an element of a buffer.
#pragma once

#include "case/Launch.h"
#include "interp/plan/Plan.h"
#include "support/Phrase.h"

namespace tilecheck {

/// "tt.load of `x`".
inline std::string opName(const Site &site) {
  return site.variable.empty() ? site.op : concat(site.op, " of `", site.variable, "`");
}

/// "tt.load of `x` at kernel.py:12:8".
inline Phrase mention(const Site &site) { return Phrase(opName(site), " at ", site.place()); }

inline Grid programId(uint32_t program, const Grid &grid) {
  return {program % grid[0], program / grid[0] % grid[1], program / grid[0] / grid[1]};
}

/// `(x, y, z)` for the program with this number, x counting fastest.
inline std::string programName(uint32_t program, const Grid &grid) {
  Grid id = programId(program, grid);
  return concat("(", id[0], ", ", id[1], ", ", id[2], ")");
}

/// "x[12]", for an offset in bytes.
inline std::string elementName(const Buffer &buffer, int64_t offset) {
  int64_t width = byteWidth(buffer.type);
  return concat(printable(buffer.name), "[", offset / width - (offset % width < 0), "]");
}

/// "x[12], which nothing has written since it was allocated at model.py:7".
inline std::string unwrittenName(const Buffer &buffer, uint64_t offset) {
  return concat(elementName(buffer, static_cast<int64_t>(offset)),
                ", which nothing has written since it was allocated",
                buffer.allocatedAt.empty() ? "" : concat(" at ", printable(buffer.allocatedAt)));
}

} // namespace tilecheck
