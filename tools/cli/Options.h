// The command line. docs/cli.md describes it.
#pragma once

#include "oracle/Judge.h"

namespace tilecheck {

struct Options {
  enum class Command : uint8_t { Run, Diff, Compile, Print, Reduce, Doctor, Help };

  Command command = Command::Help;
  /// For Help: the help text or the version.
  std::string text;
  CaseRequest request;
  JudgeSettings judging;
  CompilerSettings compiler;
  GpuSettings gpu;
  std::string output;
  /// Empty if it was not given.
  std::string against;
  std::string test;
  /// 0 means one for each core.
  unsigned jobs = 0;
  /// For Print and Reduce; empty if it was not given.
  std::string release;
  bool hasSeed = false;
  bool dropsLayouts = false;
  bool printsBuffers = false;
  bool isJson = false;
};

Result<Options> parseOptions(int argc, const char *const *argv);

} // namespace tilecheck
