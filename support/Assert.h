// Checks an invariant in every build: to go on past a broken one could give a wrong verdict.
#pragma once

#include <cstdio>
#include <cstdlib>

/// Unlike `assert` it ignores NDEBUG, which has to be as it was when MLIR's archives were built.
#define TILECHECK_ASSERT(condition)                                                                \
  (__builtin_expect(static_cast<bool>(condition), 1)                                               \
       ? void()                                                                                    \
       : (std::fputs("tilecheck has a bug: " #condition " is false in " __FILE__ "\n", stderr),    \
          std::abort()))
