#include "support/File.h"

#include "support/Text.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/ConvertUTF.h"

#include <array>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tilecheck {
namespace {

namespace fs = std::filesystem;

Failure cannotRead(const std::string &path, int code) {
  if (code == ENOENT)
    return badInput(path, "there is no such file; check the path");
  if (code == EISDIR)
    return badInput(path, "this is a folder, but a file is needed here");
  return badInput(path, concat("cannot read it: ", systemError(code)));
}

/// The end of a chain of symbolic links, which need not exist.
fs::path followLinks(fs::path path) {
  constexpr int mostLinks = 40;
  for (int hop = 0; hop < mostLinks; ++hop) {
    std::error_code notALink;
    fs::path next = fs::read_symlink(path, notALink);
    if (notALink)
      break;
    path = path.parent_path() / next;
  }
  return path;
}

/// Text starts with ASCII, so a zero among its first two bytes shows UTF-16 that has no BOM.
void restoreByteOrderMark(std::string &bytes) {
  if (bytes.size() >= 4 && (bytes[0] == 0) != (bytes[1] == 0) &&
      (bytes[0] == 0) == (bytes[2] == 0) && (bytes[1] == 0) == (bytes[3] == 0))
    bytes.insert(0, bytes[0] == 0 ? "\xfe\xff" : "\xff\xfe");
}

} // namespace

Failure cannotWrite(const std::string &path, int code) {
  if (code == ENOENT)
    return brokenEnvironment(path,
                             "cannot write it: the folder that should hold it does not exist; make "
                             "that folder first");
  if (code == EISDIR)
    return brokenEnvironment(path, "cannot write it: this is a folder; name a file");
  bool isFull = code == ENOSPC || code == EDQUOT || code == EFBIG;
  return brokenEnvironment(path, concat("cannot write it: ", systemError(code),
                                        isFull ? "; free some space or write elsewhere" : ""));
}

bool FileHandle::close() { return number < 0 || ::close(std::exchange(number, -1)) == 0; }

std::string systemError(int code) {
  std::string text = std::generic_category().message(code);
  text[0] = static_cast<char>(std::tolower(text[0]));
  return text;
}

std::string joinPath(const std::string &folder, const std::string &name) {
  return fs::path(folder) / name;
}

bool exists(const std::string &path) { return ::access(path.c_str(), F_OK) == 0; }

bool isFolder(const std::string &path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::string displayName(const std::string &path) { return path == "-" ? "<stdin>" : path; }

Result<std::string> readFile(const std::string &path, uint64_t limit) {
  std::string name = displayName(path);
  FileHandle file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0)
    return cannotRead(name, errno);
  auto tooLarge = [&] {
    return inconclusive(name, concat("the file is larger than the limit of ", byteSize(limit)));
  };
  if (static_cast<uint64_t>(status.st_size) > limit && S_ISREG(status.st_mode))
    return tooLarge();
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (ssize_t count = ::read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0 && errno == EINTR)
      continue;
    if (count < 0)
      return cannotRead(name, errno);
    bytes.append(chunk.data(), count);
    if (bytes.size() > limit)
      return tooLarge();
  }
  return bytes;
}

Result<std::string> decodeText(std::string bytes, const std::string &place) {
  restoreByteOrderMark(bytes);
  if (llvm::ArrayRef<char> units(bytes.data(), bytes.size()); llvm::hasUTF16ByteOrderMark(units)) {
    std::string converted;
    if (bytes.size() % 2 != 0 || !llvm::convertUTF16ToUTF8String(units, converted))
      return badInput(place, "the file is damaged UTF-16; save it again as UTF-8");
    bytes = std::move(converted);
  }
  // A C string that was written whole.
  if (bytes.size() > 1 && bytes.ends_with('\0'))
    bytes.pop_back();
  if (bytes.find('\0') != std::string::npos)
    return badInput(place, "this is binary data, but a text file is needed here");
  size_t kept = 0;
  for (size_t at = bytes.starts_with("\xef\xbb\xbf") ? 3 : 0; at < bytes.size(); ++at) {
    if (bytes[at] != '\r')
      bytes[kept++] = bytes[at];
    else if (bytes[at + 1] != '\n')
      bytes[kept++] = '\n';
  }
  bytes.resize(kept);
  return bytes;
}

size_t unusualSpaceLength(std::string_view text) {
  if (text.empty() || static_cast<unsigned char>(text[0]) < 0x80)
    return 0;
  for (std::string_view space : {"\u00a0", "\u2007", "\u202f", "\u200b", "\ufeff"})
    if (text.starts_with(space))
      return space.size();
  return 0;
}

Result<std::string> readText(const std::string &path, uint64_t limit) {
  Result<std::string> bytes = readFile(path, limit);
  TILECHECK_TRY(bytes);
  Result<std::string> text = decodeText(std::move(*bytes), displayName(path));
  TILECHECK_TRY(text);
  return withPlainSpaces(std::move(*text));
}

std::string withPlainSpaces(std::string text) {
  size_t kept = 0;
  for (std::string_view rest = text; !rest.empty();) {
    size_t length = unusualSpaceLength(rest);
    if (!rest.starts_with("\u200b") && !rest.starts_with("\ufeff"))
      text[kept++] = length ? ' ' : rest[0];
    rest.remove_prefix(length ? length : 1);
  }
  text.resize(kept);
  return text;
}

Result<InputFile> InputFile::open(const std::string &path) {
  InputFile input;
  input.name = path;
  input.file = FileHandle(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!input.file || ::fstat(input.file.get(), &status) != 0)
    return cannotRead(path, errno);
  if (S_ISDIR(status.st_mode))
    return cannotRead(path, EISDIR);
  if (!S_ISREG(status.st_mode))
    return badInput(path, "this is a pipe or a device; save the data to a file first");
  input.length = status.st_size;
  return input;
}

Status InputFile::read(uint64_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    ssize_t count = ::pread(file.get(), into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR)
      continue;
    if (count < 0)
      return cannotRead(name, errno);
    if (count == 0)
      return badInput(name, concat("the file is truncated: it ends after ", plural(length, "byte"),
                                   "; copy or write it again"));
    into = into.subspan(count);
    offset += count;
  }
  return {};
}

std::shared_ptr<std::byte> InputFile::map(uint64_t offset, size_t size) const {
  size_t lead = offset % ::sysconf(_SC_PAGESIZE);
  void *start = ::mmap(nullptr, lead + size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file.get(),
                       static_cast<off_t>(offset - lead));
  if (start == MAP_FAILED)
    return nullptr;
  return {static_cast<std::byte *>(start) + lead,
          [=](std::byte *) { ::munmap(start, lead + size); }};
}

Result<OutputFile> OutputFile::create(const std::string &path) {
  OutputFile output;
  output.name = path;
  struct stat status{};
  bool replaces = ::stat(path.c_str(), &status) == 0;
  if (!replaces && errno != ENOENT)
    return cannotWrite(path, errno);
  if (replaces && !S_ISREG(status.st_mode)) {
    output.file = FileHandle(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!output.file)
      return cannotWrite(path, errno);
    return output;
  }
  if (replaces && ::access(path.c_str(), W_OK) != 0)
    return cannotWrite(path, errno);

  static std::atomic<unsigned> serial;
  fs::path destination = followLinks(path);
  std::string temporary;
  do {
    temporary = destination.parent_path() / concat(".tilecheck-", ::getpid(), "-", serial++);
    output.file =
        FileHandle(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  } while (!output.file && errno == EEXIST);
  if (!output.file)
    return cannotWrite(path, errno);
  output.destination = destination;
  output.temporary = temporary;
  if (replaces)
    ::fchmod(output.file.get(), status.st_mode & 0777);
  return output;
}

OutputFile::OutputFile(OutputFile &&other) noexcept
    : name(std::move(other.name)), destination(std::move(other.destination)),
      temporary(std::exchange(other.temporary, {})), file(std::move(other.file)) {}

OutputFile::~OutputFile() {
  if (!temporary.empty())
    ::unlink(temporary.c_str());
}

Status OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    ssize_t count = ::write(file.get(), bytes.data(), bytes.size());
    if (count >= 0)
      bytes = bytes.subspan(count);
    else if (errno != EINTR)
      return cannotWrite(name, errno);
  }
  return {};
}

Status OutputFile::sync() {
  if (::fdatasync(file.get()) != 0 && errno != EINVAL)
    return cannotWrite(name, errno);
  return {};
}

Status OutputFile::close() {
  if (!file.close())
    return cannotWrite(name, errno);
  return {};
}

Status OutputFile::commit() {
  TILECHECK_TRY(close());
  if (!temporary.empty() && ::rename(temporary.c_str(), destination.c_str()) != 0)
    return cannotWrite(name, errno);
  temporary.clear();
  return {};
}

Status writeFile(const std::string &path, std::string_view content) {
  Result<OutputFile> file = OutputFile::create(path);
  TILECHECK_TRY(file);
  TILECHECK_TRY(file->write(content));
  return file->commit();
}

OutputFolder::~OutputFolder() {
  files.clear();
  if (removesFolder)
    ::rmdir(path.c_str());
}

Result<OutputFile *> OutputFolder::add(const std::string &name) {
  if (!isFolder(path)) {
    if (::mkdir(path.c_str(), 0777) != 0)
      return errno == EEXIST ? badInput(path, "this is a file, but a folder is needed here")
                             : cannotWrite(path, errno);
    removesFolder = true;
  }
  Result<OutputFile> file = OutputFile::create(joinPath(path, name));
  TILECHECK_TRY(file);
  return &files.emplace_back(std::move(*file));
}

Status OutputFolder::add(const std::string &name, std::string_view content) {
  Result<OutputFile *> file = add(name);
  TILECHECK_TRY(file);
  return (*file)->write(content);
}

Status OutputFolder::commit() {
  for (OutputFile &file : files)
    TILECHECK_TRY(file.close());
  for (OutputFile &file : files)
    TILECHECK_TRY(file.commit());
  removesFolder = false;
  return {};
}

std::string byteSize(uint64_t count) {
  for (auto [shift, unit] : {std::pair{30, " GiB"}, {20, " MiB"}, {10, " KiB"}})
    if (count != 0 && count % (uint64_t{1} << shift) == 0)
      return concat(count >> shift, unit);
  return plural(count, "byte");
}

} // namespace tilecheck
