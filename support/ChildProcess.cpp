#include "support/ChildProcess.h"

#include "support/Assert.h"
#include "support/Cleanup.h"
#include "support/ProcessTree.h"
#include "support/Text.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Errno.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace tilecheck {
namespace {

constexpr int channelNumber = 3;

Failure cannotStart(int code) {
  return brokenEnvironment("", concat("cannot start a process: ", systemError(code)));
}

/// Moves a descriptor clear of those that the child's own will replace.
FileHandle raised(int number) {
  FileHandle original(number);
  return FileHandle(::fcntl(number, F_DUPFD_CLOEXEC, channelNumber + 1));
}

/// An exception must not unwind into the frames that the child shares with its parent.
[[noreturn]] void runAndExit(const std::function<void(Channel &)> &body,
                             Channel &channel) noexcept {
  body(channel);
  ::_exit(0);
}

Seconds cpuTimeIn(const rusage &usage) {
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

Seconds cpuTimeOf(int who) {
  rusage usage{};
  ::getrusage(who, &usage);
  return cpuTimeIn(usage);
}

/// With no event asked for, `poll` tells only of a hang-up or an error.
bool hangsUp(int descriptor, int milliseconds) {
  pollfd watched{descriptor, 0, 0};
  return ::poll(&watched, 1, milliseconds) > 0;
}

} // namespace

void Channel::setTimeLimit(Seconds limit) { deadline = std::chrono::steady_clock::now() + limit; }

bool Channel::isTimeUp() const { return deadline && std::chrono::steady_clock::now() >= *deadline; }

bool Channel::isClosed() const { return hangsUp(socket.get(), 0); }

bool Channel::await(short event) const {
  while (true) {
    double left = deadline ? Seconds(*deadline - std::chrono::steady_clock::now()).count() : 60;
    pollfd watched{socket.get(), event, 0};
    int ready = ::poll(&watched, 1, static_cast<int>(std::clamp(left, 0.0, 60.0) * 1000) + 1);
    if (ready > 0)
      return true;
    if (isTimeUp() || (ready < 0 && errno != EINTR))
      return false;
  }
}

bool Channel::write(std::span<const std::byte> bytes) {
  while (!bytes.empty() && await(POLLOUT)) {
    ssize_t count = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0)
      bytes = bytes.subspan(count);
    else if (errno != EINTR && errno != EAGAIN)
      break;
  }
  return bytes.empty();
}

bool Channel::read(std::span<std::byte> bytes) {
  while (!bytes.empty() && await(POLLIN)) {
    ssize_t count = ::recv(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count > 0)
      bytes = bytes.subspan(count);
    else if (count == 0 || (errno != EINTR && errno != EAGAIN))
      break;
  }
  return bytes.empty();
}

bool Channel::send(std::span<const std::byte> message) {
  uint64_t length = message.size();
  return write(std::as_bytes(std::span(&length, 1))) && write(message);
}

std::optional<std::string> Channel::receive() {
  constexpr uint64_t longest = uint64_t{1} << 30;
  uint64_t length = 0;
  if (!read(std::as_writable_bytes(std::span(&length, 1))) || length > longest)
    return std::nullopt;
  std::string message(length, '\0');
  if (!read(std::as_writable_bytes(std::span(message))))
    return std::nullopt;
  return message;
}

bool Channel::receive(std::span<std::byte> message) {
  uint64_t length = 0;
  return read(std::as_writable_bytes(std::span(&length, 1))) && length == message.size() &&
         read(message);
}

void Channel::finish() {
  ::shutdown(socket.get(), SHUT_WR);
  std::array<std::byte, 4096> unwanted;
  while (read(unwanted) && !isTimeUp())
    continue;
}

ChildProcess::ChildProcess(ChildProcess &&other) noexcept
    : id(std::exchange(other.id, -1)), isForked(other.isForked), link(std::move(other.link)),
      log(std::move(other.log)), spent(other.spent) {}

Result<FileHandle> ChildProcess::prepare() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return cannotStart(errno);
  link = Channel(FileHandle(ends[0]));
  FileHandle childEnd = raised(ends[1]);
  log = raised(::memfd_create("output", MFD_CLOEXEC));
  if (!childEnd || !log)
    return cannotStart(errno);
  return childEnd;
}

Result<ChildProcess> ChildProcess::spawn(const std::vector<std::string> &command) {
  TILECHECK_ASSERT(!command.empty());
  ChildProcess child;
  FileHandle childEnd = TILECHECK_GET(child.prepare());

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, child.log.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, child.log.get(), STDERR_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, childEnd.get(), channelNumber);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  // Its orphans are found by their session.
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::vector<std::string> words = command;
  std::vector<char *> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string &word) { return word.data(); });
  // Under the Python package, this variable makes a child take the interpreter for its GPU.
  std::vector<char *> variables;
  for (char **variable = environ; *variable; ++variable)
    if (!std::string_view(*variable).starts_with("TILECHECK_SESSION="))
      variables.push_back(*variable);
  variables.push_back(nullptr);

  pid_t id = -1;
  auto held = holdOffCleanup();
  int error =
      ::posix_spawnp(&id, arguments[0], &actions, &attributes, arguments.data(), variables.data());
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0)
    return badInput(command[0], concat("cannot run it: ", systemError(error)));
  child.id = id;
  trackChild(id);
  return child;
}

Result<ChildProcess> ChildProcess::fork(const std::function<void(Channel &)> &body) {
  ChildProcess child;
  FileHandle childEnd = TILECHECK_GET(child.prepare());
  pid_t parent = ::getpid();
  auto held = holdOffCleanup();
  child.isForked = true;
  child.id = ::fork();
  if (child.id < 0)
    return cannotStart(errno);
  if (child.id > 0) {
    trackChild(child.id);
    return child;
  }

  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent)
    ::_exit(1);
  rlimit noCore{0, 0};
  ::setrlimit(RLIMIT_CORE, &noCore);
  ::dup2(child.log.get(), STDOUT_FILENO);
  ::dup2(child.log.get(), STDERR_FILENO);
  ::dup2(childEnd.get(), channelNumber);
  // Holding another child's channel open would hide that child's end from its owner.
  ::closefrom(channelNumber + 1);
  Channel channel{FileHandle(channelNumber)};
  runAndExit(body, channel);
}

ExitStatus ChildProcess::stop(Seconds grace) {
  if (id < 0 || !isOwnChild(id))
    return {};
  link.setTimeLimit(grace);
  link.finish();
  if (!link.isClosed() || hasFollowers(id)) {
    ProcessTree tree({id});
    // A copy of this program may defer SIGTERM, and one that has closed its channel has done its
    // work.
    if (isForked || link.isClosed())
      ::kill(id, SIGKILL);
    tree.end();
  }
  ::kill(-id, SIGKILL);
  ::kill(id, SIGKILL);
  forgetChild(id);
  int status = 0;
  rusage usage{};
  llvm::sys::RetryAfterSignal(-1, ::wait4, id, &status, 0, &usage);
  spent = cpuTimeIn(usage);
  id = -1;
  return WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                             : ExitStatus{.code = WEXITSTATUS(status)};
}

std::string ChildProcess::output() const {
  constexpr off_t longest = 8192;
  struct stat status{};
  if (::fstat(log.get(), &status) != 0)
    return {};
  off_t length = std::min(status.st_size, longest);
  std::string text(length, '\0');
  text.resize(
      std::max<ssize_t>(::pread(log.get(), text.data(), length, status.st_size - length), 0));
  return text;
}

void ChildProcess::clearOutput() {
  // The child shares the position.
  if (::ftruncate(log.get(), 0) == 0)
    ::lseek(log.get(), 0, SEEK_SET);
}

Seconds ChildProcess::cpuTime() const {
  if (id < 0)
    return spent;
  Result<std::string> text = readFile(concat("/proc/", id, "/stat"), 4096);
  if (!text)
    return {};
  // proc(5): the name in brackets is field 2, and the four times are fields 14 to 17.
  llvm::SmallVector<llvm::StringRef> fields;
  llvm::StringRef(*text).rsplit(") ").second.split(fields, ' ');
  double ticks = 0;
  for (size_t field = 14; field <= 17 && field - 3 < fields.size(); ++field)
    if (double part = 0; !fields[field - 3].getAsDouble(part))
      ticks += part;
  return Seconds(ticks / static_cast<double>(::sysconf(_SC_CLK_TCK)));
}

void outliveForkingThread(const Channel &channel) {
  std::thread([descriptor = channel.descriptor()] {
    while (!hangsUp(descriptor, -1))
      continue;
    ::kill(::getpid(), SIGKILL);
  }).detach();
  ::prctl(PR_SET_PDEATHSIG, 0);
}

Seconds ownCpuTime() { return cpuTimeOf(RUSAGE_SELF); }
Seconds endedChildrenCpuTime() { return cpuTimeOf(RUSAGE_CHILDREN); }

std::string ExitStatus::text() const {
  return signal ? concat("signal ", signal, " (", ::strsignal(signal), ")")
                : concat("exit status ", code);
}

} // namespace tilecheck
