// The flags that several commands share.
#pragma once

#include "tools/cli/Options.h"

#include <CLI/CLI.hpp>

namespace tilecheck {

/// Declares the flags of one command.
class Flags {
public:
  /// `refusal` gets the first value that its parser does not take.
  Flags(CLI::App &command, bool &isJson, std::optional<Failure> &refusal)
      : command(command), isJson(isJson), refusal(refusal) {}

  CLI::Option *value(const char *name, auto &target, const char *type, const std::string &help) {
    return command.add_option(name, target, help)->type_name(type);
  }
  CLI::Option *list(const char *name, std::vector<std::string> &target, const char *type,
                    const char *help) {
    return value(name, target, type, help)->allow_extra_args(false);
  }
  CLI::Option *flag(const char *name, bool &target, const char *help) {
    return command.add_flag(name, target, help);
  }
  /// A whole number from `least` to `most`.
  CLI::Option *count(const char *name, auto &target, double least, double most,
                     const std::string &help) {
    return value(name, target, "N", help)->transform(within(least, most, Number::Whole));
  }
  /// `parse` takes the text, and gives a Result.
  template <typename T>
  CLI::Option *parsed(const char *name, T &target, const char *type, const std::string &help,
                      auto parse) {
    auto store = [&target, parse, &refusal = refusal](const std::string &text) {
      if (auto result = parse(text))
        target = std::move(*result);
      else if (!refusal)
        refusal = result.failure();
    };
    return command.add_option_function<std::string>(name, store, help)->type_name(type);
  }

  void json();
  /// With `--json`.
  void python(std::string &python);
  void target(std::string &target, std::vector<std::string> &options);
  /// With those of `target` and `python`.
  void kernel(CaseRequest &request, std::string &python);
  CLI::Option *seed(auto &seed, const char *purpose) {
    return count("--seed", seed, 0, 1e15, purpose);
  }
  void jobs(unsigned &jobs, const char *what = "tests");
  /// Gives `--seed`.
  CLI::Option *launch(CaseRequest &request, RunSettings &run);
  void scratch(CaseRequest &request);
  void checks(CaseRequest &request, bool &isStrict);
  void compileTimeout(CompilerSettings &compiler);
  void compilation(CaseRequest &request, CompilerSettings &compiler);
  void launchTimeout(GpuSettings &gpu);
  void interpreter(InterpreterOptions &options);
  void programs(ProgramOptions &options, std::optional<uint64_t> &count, const char *counted);
  CLI::Option *release(std::optional<Release> &release, const char *help);
  CLI::Option *against(std::optional<Against> &against, Command::Bit taker, const char *type,
                       const char *help);

  CLI::App &command;

private:
  enum class Number : uint8_t { Whole, Real };
  static CLI::Validator within(double least, double most, Number kind);
  void timeout(const char *name, double &seconds, const char *help);

  bool &isJson;
  std::optional<Failure> &refusal;
};

} // namespace tilecheck
