// Runs a tree of cases again, under each of several Tritons. docs/replay.md describes it.
#pragma once

#include "oracle/check/Settings.h"
#include "oracle/reference/OpenCase.h"
#include "oracle/verdict/Verdict.h"

namespace tilecheck::replay {

struct Settings {
  /// The tree is its input. Its target and options hold for every case.
  CaseRequest request;
  /// Empty means the usual one.
  std::vector<std::string> pythons;
  /// None means that each case's finding or this machine decides.
  std::optional<Against> against;
  CheckSettings check{.gpu = {.profiles = true}};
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

/// What has become of a finding.
enum class FindingStatus : uint8_t { Same, Different, Fixed, Unknown };

struct Cell {
  /// Without the IR and the buffers.
  Verdict verdict;
  std::vector<std::string> notes;
  std::optional<FindingStatus> status;
};

struct Row {
  std::string name;
  /// Each may be empty.
  std::optional<Against> against;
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

} // namespace tilecheck::replay
