// The command line. docs/cli.md describes it.
#pragma once

#include "oracle/Judge.h"

namespace tilecheck {

struct Options {
  enum class Command : uint8_t {
    Run,
    Debug,
    Diff,
    Compile,
    Print,
    Reduce,
    Gen,
    Fuzz,
    Report,
    Replay,
    Doctor,
    Help,
  };

  /// For Gen and Fuzz. Text is as it was typed, and empty if it was not given.
  struct Fuzzing {
    /// 0 means that it was not given.
    uint64_t count = 0;
    std::vector<std::string> features;
    std::string mutated;
    std::string time;
    std::string shard;
    std::string suppressions;
    unsigned launches = 2;
    bool checksEveryPass = false;
  };

  Command command = Command::Help;
  /// For Help: the help text or the version.
  std::string text;
  CaseRequest request;
  JudgeSettings judging;
  CompilerSettings compiler;
  GpuSettings gpu;
  /// Its compiled folder is that of `gpu`.
  EmulatorSettings emulator;
  std::string output;
  /// Empty if it was not given.
  std::string against;
  std::string test;
  unsigned jobs = 0;
  /// For Print and Reduce; empty if it was not given.
  std::string release;
  Fuzzing fuzzing;
  /// For Report.
  std::vector<std::string> campaigns;
  /// For Replay.
  std::vector<std::string> pythons;
  /// For `--git-bisect`; empty if it was not given.
  std::string signature;
  /// For Run and Debug, as they were typed; empty if they were not given.
  std::string program;
  std::string commands;
  bool traces = false;
  bool skipsRaces = false;
  bool isBisecting = false;
  bool isCsv = false;
  bool hasSeed = false;
  bool dropsLayouts = false;
  bool printsBuffers = false;
  bool isJson = false;
};

Result<Options> parseOptions(int argc, const char *const *argv);

} // namespace tilecheck
