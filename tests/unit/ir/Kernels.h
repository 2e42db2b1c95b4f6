// Short ways to write a kernel in a test, and to say how it should be refused.
#pragma once

#include "interp/lower/Lower.h"
#include "support/Text.h"

#include <gmock/gmock.h>

namespace tilecheck {

/// `body` starts on line 2.
inline std::string kernel(std::string_view parameters, std::string_view body) {
  return concat("tt.func public @k(", parameters, ") {\n", body, "\ntt.return\n}\n");
}

inline Result<Plan> plan(std::string_view text) {
  return planKernel({.text = text, .path = "k.ttir"});
}

inline std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0)
    all += text;
  return all;
}

inline Failure expectRefusal(std::string_view text, Failure::Kind kind, const std::string &words) {
  Result<Plan> result = plan(text);
  Failure failure = result ? Failure{Failure::Kind::Crash, "it was accepted"} : result.failure();
  EXPECT_EQ(failure.kind, kind) << failure.summary() << '\n' << text.substr(0, 400);
  EXPECT_THAT(failure.message, testing::HasSubstr(words)) << text.substr(0, 400);
  return failure;
}

} // namespace tilecheck
