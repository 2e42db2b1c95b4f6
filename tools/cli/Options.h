// What each command is asked to do. docs/cli.md describes the flags.
#pragma once

#include "fuzz/campaign/Settings.h"
#include "fuzz/reduce/Settings.h"
#include "fuzz/replay/Replay.h"

#include <variant>

namespace tilecheck {

/// What `run` and `debug` share.
struct InterpreterOptions {
  CaseRequest request;
  RunSettings run;
  bool isStrict = false;
  bool skipsRaces = false;
  /// `X,Y,Z`, which is read once the grid is known. May be empty.
  std::string program;
  /// Taken so that a script can give it to every command, and not used.
  std::string python;
};

struct RunOptions : InterpreterOptions {
  std::string output;
  bool printsBuffers = false;
  bool traces = false;
  bool findsAccuracy = false;
  /// Elements, such as `out[3,17]`.
  std::vector<std::string> origins;
};

struct DebugOptions : InterpreterOptions {
  std::string commands;
};

struct DiffOptions {
  CaseRequest request;
  CheckSettings check;
  std::optional<Against> against;
  /// For `Against::File`.
  std::string otherKernel;
  std::string output;
  bool hasSeed = false;
  bool isBisecting = false;
  BugSignature signature;
};

struct CompileCommandOptions {
  CaseRequest request;
  CompilerSettings compiler;
  std::string output;
};

struct PrintOptions {
  CaseRequest request;
  std::optional<Release> release;
  bool dropsLayouts = false;
  /// As for `run`.
  std::string python;
  std::string output;
};

/// Where the programs of `gen` and `fuzz` come from.
struct ProgramOptions {
  std::string target;
  std::vector<std::string> options;
  std::vector<std::string> features;
  std::string mutated;
};

struct GenOptions {
  ProgramOptions programs;
  uint64_t seed = 0;
  std::optional<uint64_t> count;
  std::string output;
};

struct FuzzOptions {
  ProgramOptions programs;
  unsigned launches = 2;
  campaign::Settings campaign;
};

struct ReportOptions {
  std::vector<std::string> campaigns;
  std::string output;
};

struct ReplayOptions : replay::Settings {
  bool isCsv = false;
};

struct DoctorOptions {
  std::string python;
};

using ReduceOptions = reduce::Settings;

struct Invocation {
  /// If not empty, the help or the version, and there is no command.
  std::string text;
  std::variant<RunOptions, DebugOptions, DiffOptions, CompileCommandOptions, ReduceOptions,
               PrintOptions, GenOptions, FuzzOptions, ReportOptions, ReplayOptions, DoctorOptions>
      command;
  bool isJson = false;
};

Result<Invocation> parseCommandLine(int argc, const char *const *argv);
/// An example and the exit codes. For no command, those of the program as a whole.
std::string helpFooter(std::string_view name);

} // namespace tilecheck
