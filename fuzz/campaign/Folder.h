// A campaign's folder, held by one process, and changed so that any moment is safe to be killed at.
//
// campaign.json is the only truth, and is replaced whole. A case is written under work/, then the
// record lists its move, then it is moved. Whoever opens the folder next completes the moves.
#pragma once

#include "fuzz/campaign/Ledger.h"
#include "support/File.h"

namespace tilecheck::campaign {

class Folder {
public:
  explicit Folder(std::string path) : path(std::move(path)) {}
  Folder(const Folder &) = delete;
  /// Removes the temporaries, and the folder too if it was made and never saved to.
  ~Folder();

  struct Saved {
    Record record;
    Progress progress;
  };

  /// Makes the folder or locks it, and gives its campaign if it has one. Refuses a folder that is
  /// in use, or that holds other things.
  Result<std::optional<Saved>> open();

  /// Stores the state, then makes its moves and brings each finding.json up to date.
  Status save(const Record &record, Progress &progress);

  /// Adds a line on one program to seeds.jsonl, whole or not at all.
  Status log(uint64_t seed, const Outcome &outcome) const;

  /// Removes a task's output.
  void discard(const std::string &name) const;
  std::string pathOf(const std::string &name) const { return joinPath(path, name); }

private:
  Status checkUnused() const;
  Status lock();
  Status makeMoves(std::vector<Move> &moves) const;
  Status describeFindings(const Record &record, const std::vector<Move> &moves);
  void clean() const;

  std::string path;
  FileHandle lockFile;
  bool isNew = false;
  bool removesFolder = false;
  /// Whether work/ holds a case that the stored record needs.
  bool hasMovesLeft = true;
  /// What each finding.json was last given, by the finding's name.
  std::map<std::string, std::string> described;
};

} // namespace tilecheck::campaign
