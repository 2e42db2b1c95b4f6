// Runs a tree of cases again, under each of several Tritons. docs/replay.md describes it.
#pragma once

#include "fuzz/replay/Expectation.h"
#include "oracle/Compiler.h"
#include "oracle/Judge.h"

namespace tilecheck::replay {

struct Settings {
  /// The tree is its input. Its target and options hold for every case.
  CaseRequest request;
  /// Empty means the usual one.
  std::vector<std::string> pythons;
  /// Empty means that each case's finding or this machine decides.
  std::string against;
  CompilerSettings compiler;
  GpuSettings gpu;
  JudgeSettings judging;
  /// 0 means one for each core.
  unsigned jobs = 0;
  /// Called from one thread at a time.
  std::function<void(std::string_view)> progress;
};

struct Column {
  /// `A`, `B` and so on. Two builds of Triton may have one version.
  std::string label;
  /// Both are empty against recordings.
  std::string python;
  std::string triton;
};

struct Cell {
  /// Without the IR. A GPU's `agree` has the field `profile`.
  Verdict verdict;
  /// For a finding: `same`, `different`, `fixed` or `unknown`.
  std::string status;
};

struct Row {
  std::string name;
  /// Each may be empty.
  std::string against;
  std::string target;
  std::string finding;
  /// One for each column.
  std::vector<Cell> cells;
};

struct Outcome {
  std::vector<Column> columns;
  std::vector<Row> rows;
};

/// Fails only for what no case could be run with. A broken case gets the verdict `error`.
Result<Outcome> replayTree(const Settings &settings);

/// The passes end before LLVM and the assembler do their work. Where `known` may be a crash of
/// those, or is the compiler's and the results cannot be judged, a whole compilation decides.
void compileIfNeeded(Verdict &verdict, const Expectation &known, const Case &source,
                     Compiler &compiler);

/// Whether the known failure is gone, after `compileIfNeeded`.
inline bool isMended(const Verdict &verdict) {
  return verdict.exitCode() == 0 || verdict.fields.get("compiles");
}

} // namespace tilecheck::replay
