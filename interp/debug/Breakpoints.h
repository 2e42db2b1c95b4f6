// Where the user wants to stop: in the code, and in the grid.
#pragma once

#include "case/Launch.h"
#include "interp/debug/Listing.h"
#include "support/Result.h"

namespace tilecheck::debug {

struct Breakpoint {
  /// Such as `kernel.py:12` or `tt.load`.
  std::string name;
  /// In rising order.
  std::vector<uint32_t> ops;
};

/// `place` is `file.py:12`, a line of `file`, `ir:40`, an op's name, or the `%name` of a result.
Result<Breakpoint> findBreakpoint(const Listing &listing, std::string_view place,
                                  const std::string &file);

/// The number of the program at `X`, `X,Y` or `X,Y,Z`.
Result<uint32_t> readProgram(std::string_view text, const Grid &grid);

} // namespace tilecheck::debug
