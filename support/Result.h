// Errors as values: what went wrong, where, and whose fault it is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace tilecheck {

/// Why a job gave no result.
struct Failure {
  /// Each kind is a verdict of the command line.
  enum class Kind : uint8_t {
    Error,        ///< Bad input or usage, or a missing tool.
    Undefined,    ///< The kernel is at fault.
    Inconclusive, ///< An unsupported op, a limit, or a kernel that the target cannot hold.
    Crash,        ///< The compiler, or the code that it made, failed or hung on valid input.
  };

  Kind kind = Kind::Error;
  /// One line: the cause and, where there is one, the cure.
  std::string message;
  /// `file`, `file:line:column` or `file: args[2]`. Empty if no place applies.
  std::string place;
  /// Further lines, such as a source line with a caret or a compiler's output.
  std::string detail;
  /// For a crash: the compiler pass that failed, where that is known.
  std::string pass;
  /// For a crash: what tells it from other crashes, whichever kernel sets it off.
  std::string signature;

  /// The place and the message, as one line.
  std::string summary() const { return place.empty() ? message : place + ": " + message; }
};

inline Failure badInput(std::string place, std::string message) {
  return {Failure::Kind::Error, std::move(message), std::move(place), {}};
}

inline Failure inconclusive(std::string place, std::string message) {
  return {Failure::Kind::Inconclusive, std::move(message), std::move(place), {}};
}

/// A value, or the failure that took its place.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(T value) : state(std::move(value)) {}
  Result(Failure failure) : state(std::move(failure)) {}

  explicit operator bool() const { return state.index() == 0; }
  T &operator*() { return std::get<0>(state); }
  const T &operator*() const { return std::get<0>(state); }
  T *operator->() { return &**this; }
  const T *operator->() const { return &**this; }
  const Failure &failure() const { return std::get<1>(state); }

private:
  std::variant<T, Failure> state;
};

/// Success, or a failure. `return {};` succeeds.
template <>
class [[nodiscard]] Result<void> {
public:
  // NOLINTNEXTLINE(modernize-use-equals-default): `{}` would then zero the room for a failure.
  Result() {}
  Result(Failure failure) : state(std::move(failure)) {}

  explicit operator bool() const { return !state.has_value(); }
  const Failure &failure() const { return state.value(); }

private:
  std::optional<Failure> state;
};

using Status = Result<void>;

} // namespace tilecheck

/// Returns from the calling function if `expression`, a Result, is a failure.
#define TILECHECK_TRY(expression)                                                                  \
  do {                                                                                             \
    if (auto &&tried = (expression); !tried)                                                       \
      return tried.failure();                                                                      \
  } while (false)
