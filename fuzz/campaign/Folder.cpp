#include "fuzz/campaign/Folder.h"

#include "fuzz/campaign/Fields.h"
#include "support/Assert.h"
#include "support/Text.h"

#include "llvm/Support/FormatVariadic.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

namespace tilecheck::campaign {
namespace {

namespace fs = std::filesystem;

constexpr const char *lockFileName = ".lock";

bool isTemporary(const fs::path &path) {
  return path.filename().string().starts_with(".tilecheck-");
}

std::vector<fs::path> entriesOf(const fs::path &folder) {
  std::vector<fs::path> entries;
  if (Result<std::vector<std::string>> names = listFolder(folder))
    for (const std::string &name : *names)
      entries.push_back(folder / name);
  return entries;
}

/// Whether a path from the record names one of the campaign's cases, and so may be removed.
bool isCaseFolder(llvm::StringRef path) {
  auto [parent, name] = path.split('/');
  return llvm::is_contained({findingsFolderName, waitingFolderName, workFolderName}, parent) &&
         !name.empty() && !name.starts_with('.') && !name.contains('/');
}

Result<Progress> parseProgress(const json::Object &object, const std::string &file) {
  Progress progress;
  std::string key;
  if (decode(object.get("progress"), progress, key) &&
      llvm::all_of(progress.waiting,
                   [](const Waiting &each) { return isCaseFolder(each.folder); }) &&
      llvm::all_of(progress.moves, [](const Move &move) {
        return isCaseFolder(move.from) && (move.to.empty() || isCaseFolder(move.to));
      }))
    return progress;
  return badInput(file, concat("this record is damaged: \"progress", key.empty() ? "" : ".", key,
                               "\" is missing or wrong"));
}

/// Waits until a file, or the names in a folder, are on the disk.
Status sync(const fs::path &path) {
  FileHandle file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // Some file systems cannot do it for a folder.
  if (file && ::fsync(file.get()) != 0 && errno != EINVAL)
    return cannotWrite(path, errno);
  return {};
}

Status syncTree(const fs::path &path) {
  for (const fs::path &entry : entriesOf(path))
    TILECHECK_TRY(syncTree(entry));
  return sync(path);
}

/// The compiler's output is too long for the record, so only the finding's own file has it.
std::string detailIn(const std::string &file) {
  Result<JsonDocument> stored = readJson(file);
  return stored ? stored->object.getString("detail").value_or("").str() : "";
}

std::string findingText(const FindingRecord &finding, std::string_view detail = {}) {
  json::Object fields = toJson(finding);
  fields["detail"] = jsonString(detail);
  fields["format"] = recordFormat;
  for (const char *key : {"pass", "fingerprint", "detail"})
    if (fields.getString(key) == "")
      fields.erase(key);
  return llvm::formatv("{0:1}\n", json::Value(std::move(fields)));
}

} // namespace

Folder::~Folder() {
  std::error_code ignored;
  if (!lockFile)
    return;
  if (!hasMovesLeft) {
    clean();
    fs::remove(pathOf(waitingFolderName), ignored);
  }
  if (isNew)
    fs::remove(pathOf(lockFileName), ignored);
  if (removesFolder)
    fs::remove(path, ignored);
}

Status Folder::checkUnused() const {
  if (exists(path) && !isFolder(path))
    return badInput(path, "this is a file; -o takes a folder");
  for (const fs::path &entry : entriesOf(path))
    if (entry.filename() != lockFileName && !isTemporary(entry) && !isCampaign(path))
      return badInput(path, concat("this folder holds other files, and no ", recordFileName,
                                   "; give -o a new one"));
  return {};
}

Status Folder::lock() {
  std::string name = pathOf(lockFileName);
  FileHandle file(::open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file)
    return badInput(path, concat("cannot write in it: ", systemError(errno)));
  // Some cluster file systems have no locks at all.
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return badInput(path, "another campaign is running in this folder; wait for it, or give -o "
                          "another");
  lockFile = std::move(file);
  return {};
}

Result<std::optional<Folder::Saved>> Folder::open() {
  TILECHECK_TRY(checkUnused());
  std::error_code error;
  removesFolder = fs::create_directories(path, error);
  if (error)
    return badInput(path, concat("cannot make this folder: ", systemError(error.value())));
  std::string file = pathOf(recordFileName);
  // Another program's campaign.json gets no lock beside it.
  if (isCampaign(path))
    TILECHECK_TRY(loadRecord(path));
  TILECHECK_TRY(lock());
  std::optional<Saved> saved;
  isNew = !isCampaign(path);
  if (!isNew) {
    JsonDocument document = TILECHECK_GET(readJson(file));
    Record record = TILECHECK_GET(parseRecord(document.object, path));
    Progress progress = TILECHECK_GET(parseProgress(document.object, file));
    TILECHECK_TRY(makeMoves(progress.moves));
    saved = {std::move(record), std::move(progress)};
  }
  hasMovesLeft = false;
  clean();
  return saved;
}

void Folder::clean() const {
  discard(workFolderName);
  std::vector<fs::path> folders = entriesOf(pathOf(findingsFolderName));
  folders.emplace_back(path);
  std::error_code ignored;
  for (const fs::path &folder : folders)
    for (const fs::path &entry : entriesOf(folder))
      if (isTemporary(entry))
        fs::remove(entry, ignored);
}

Status Folder::log(uint64_t seed, const Outcome &outcome) const {
  std::string line = jsonText(json::Object{{"seed", seed},
                                           {"verdict", encode(outcome.verdict)},
                                           {"against", encode(outcome.against)},
                                           {"signature", encode(outcome.signature)},
                                           {"message", jsonString(outcome.message)}}) +
                     "\n";
  std::string name = pathOf("seeds.jsonl");
  FileHandle file(::open(name.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  off_t end = file ? ::lseek(file.get(), 0, SEEK_END) : -1;
  ssize_t written = end < 0 ? -1 : ::write(file.get(), line.data(), line.size());
  if (written == std::ssize(line))
    return {};
  int cause = written < 0 ? errno : ENOSPC;
  if (written > 0)
    std::ignore = ::ftruncate(file.get(), end);
  return cannotWrite(name, cause);
}

void Folder::discard(const std::string &name) const {
  std::error_code ignored;
  fs::remove_all(pathOf(name), ignored);
}

Status Folder::makeMoves(std::vector<Move> &moves) const {
  std::string trash = joinPath(workFolderName, "trash");
  for (const Move &move : moves) {
    if (!exists(pathOf(move.from)))
      continue;
    std::error_code error;
    // A folder is renamed before it is emptied, so that none is ever seen in part.
    if (std::string old = pathOf(move.to.empty() ? move.from : move.to); exists(old)) {
      discard(trash);
      fs::create_directory(pathOf(workFolderName), error);
      fs::rename(old, pathOf(trash), error);
    }
    if (!error && !move.to.empty())
      fs::rename(pathOf(move.from), pathOf(move.to), error);
    if (error)
      return badInput(pathOf(move.from), concat("cannot move it: ", systemError(error.value())));
    discard(trash);
  }
  moves.clear();
  return {};
}

/// With `moves`, only the findings that they bring, which are still under work/.
Status Folder::describeFindings(const Record &record, const std::vector<Move> &moves) {
  for (const FindingRecord &finding : record.findings) {
    std::string folder = joinPath(findingsFolderName, finding.name);
    auto move = std::ranges::find(moves, folder, &Move::to);
    std::string text = findingText(finding);
    if (move != moves.end())
      folder = move->from;
    else if (!moves.empty() || described[finding.name] == text)
      continue;
    // The user may have removed a finding.
    if (std::string file = joinPath(pathOf(folder), "finding.json"); isFolder(pathOf(folder)))
      TILECHECK_TRY(writeFile(file, findingText(finding, detailIn(file))));
    described[finding.name] = std::move(text);
  }
  return {};
}

Status Folder::save(const Record &record, Progress &progress) {
  TILECHECK_ASSERT(lockFile);
  if (!progress.moves.empty())
    TILECHECK_TRY(describeFindings(record, progress.moves));
  // If the machine loses power, the record must not name a case that never reached the disk.
  for (const Move &move : progress.moves)
    if (!move.to.empty())
      TILECHECK_TRY(syncTree(pathOf(move.from)));
  json::Object object = toJson(record);
  object["progress"] = encode(progress);
  OutputFile file = TILECHECK_GET(OutputFile::create(pathOf(recordFileName)));
  TILECHECK_TRY(file.write(jsonText(std::move(object)) + "\n"));
  TILECHECK_TRY(file.sync());
  TILECHECK_TRY(file.commit());
  isNew = removesFolder = false;

  hasMovesLeft = !progress.moves.empty();
  // Nor may the old record outlast a case that it names.
  if (hasMovesLeft)
    TILECHECK_TRY(sync(path));
  for (const char *name : {findingsFolderName, waitingFolderName, workFolderName}) {
    std::error_code error;
    fs::create_directory(pathOf(name), error);
    if (error)
      return badInput(pathOf(name), concat("cannot make it: ", systemError(error.value())));
  }
  TILECHECK_TRY(makeMoves(progress.moves));
  hasMovesLeft = false;
  return describeFindings(record, {});
}

} // namespace tilecheck::campaign
