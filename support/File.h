// Reading files within a size limit, and writing them so that a failure leaves nothing behind.
#pragma once

#include "support/Result.h"

#include "llvm/Support/FileUtilities.h"

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tilecheck {

/// Owns a file descriptor.
class FileHandle {
public:
  explicit FileHandle(int number = -1) : number(number) {}
  FileHandle(FileHandle &&other) noexcept : number(std::exchange(other.number, -1)) {}
  FileHandle &operator=(FileHandle &&other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~FileHandle() { close(); }

  explicit operator bool() const { return number >= 0; }
  int get() const { return number; }
  /// False if the system reports that written data was lost.
  bool close();

private:
  int number;
};

/// The system's words for an `errno` value, in lower case.
std::string systemError(int code);

/// `code` is an `errno` value.
Failure cannotWrite(const std::string &path, int code);

/// "64 MiB" for a round size, else "100 bytes".
std::string byteSize(uint64_t count);

/// `name` inside `folder`, or `name` itself if it is absolute.
std::string joinPath(const std::string &folder, const std::string &name);
bool exists(const std::string &path);
bool isFolder(const std::string &path);
/// The names in a folder, sorted.
Result<std::vector<std::string>> listFolder(const std::string &path);

/// How messages name `path`: `-` is `<stdin>`.
std::string displayName(const std::string &path);

/// The bytes of a file or pipe, or of standard input for `-`. More than `limit` is inconclusive.
Result<std::string> readFile(const std::string &path, uint64_t limit);

/// UTF-8 with `\n` line ends, from UTF-8, or from UTF-16 with a BOM, with any line ends.
Result<std::string> decodeText(std::string bytes, const std::string &place);

/// The length of the non-breaking or zero-width space that `text` starts with, or 0.
size_t unusualSpaceLength(std::string_view text);

/// `text` with the spaces that web pages put in made plain.
std::string withPlainSpaces(std::string text);

/// `readFile`, `decodeText` and `withPlainSpaces`.
Result<std::string> readText(const std::string &path, uint64_t limit);

/// A regular file that is read piece by piece.
class InputFile {
public:
  static Result<InputFile> open(const std::string &path);

  const std::string &path() const { return name; }
  uint64_t size() const { return length; }
  Status read(uint64_t offset, std::span<std::byte> into) const;
  /// A part of the file as memory, whose changes stay in the process. Null if it cannot be mapped.
  /// To touch it after the file was cut short raises SIGBUS.
  std::shared_ptr<std::byte> map(uint64_t offset, size_t size) const;

private:
  std::string name;
  FileHandle file;
  uint64_t length = 0;
};

/// A file that takes its place only on `commit`. Until then it is a hidden neighbour, which the
/// destructor removes. A symbolic link is followed, and a device or pipe is written directly.
class OutputFile {
public:
  static Result<OutputFile> create(const std::string &path);

  Status write(std::span<const std::byte> bytes);
  Status write(std::string_view text) { return write(std::as_bytes(std::span(text))); }
  /// Waits until what was written is on the disk.
  Status sync();
  /// Ends the writing. Files that belong together are all closed before any is committed.
  Status close();
  Status commit();

private:
  OutputFile() = default;

  std::string name, destination, temporary;
  /// Null if the file is written directly.
  std::unique_ptr<llvm::FileRemover> remover;
  FileHandle file;
};

Status writeFile(const std::string &path, std::string_view content);

/// Writes several files of one folder, which is made if it is missing. Unless `commit` is reached,
/// the folder stays as it was, or absent.
class OutputFolder {
public:
  explicit OutputFolder(std::string path) : path(std::move(path)) {}
  OutputFolder(const OutputFolder &) = delete;

  Result<OutputFile *> add(const std::string &name);
  Status add(const std::string &name, std::string_view content);
  /// The files take their places in the order in which they were added.
  Status commit();

private:
  std::string path;
  /// Declared before the files, since only an empty folder can be removed.
  llvm::FileRemover remover;
  std::list<OutputFile> files;
};

} // namespace tilecheck
