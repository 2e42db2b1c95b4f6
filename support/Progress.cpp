#include "support/Progress.h"

#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

#include <cstdio>
#include <sys/ioctl.h>
#include <unistd.h>

namespace tilecheck {
namespace {

using namespace std::chrono_literals;

thread_local TaskProgress *currentTask = nullptr;

/// A line that wrapped could not be written over. LLVM reads only `$COLUMNS`, which shells keep to
/// themselves.
size_t terminalWidth() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

} // namespace

bool ProgressLine::hasTerminal() {
  return llvm::sys::Process::StandardErrIsDisplayed() &&
         llvm::sys::Process::GetEnv("TERM") != "dumb";
}

void ProgressLine::show(std::string_view text) {
  std::scoped_lock lock(mutex);
  Clock::time_point now = Clock::now();
  if (isTerminal)
    std::fprintf(stderr, "\r\x1b[K%s", printable(text).substr(0, terminalWidth() - 1).c_str());
  else if (last && now - *last < 1s)
    return;
  else
    std::fprintf(stderr, "%s\n", printable(text).c_str());
  last = now;
}

void ProgressLine::makeRoom(llvm::function_ref<void()> write) {
  std::scoped_lock lock(mutex);
  if (isTerminal && std::exchange(last, std::nullopt))
    std::fputs("\r\x1b[K", stderr);
  if (write)
    write();
}

TaskProgress::TaskProgress(ProgressLine &line, Clock::time_point start) : line(line), start(start) {
  if (currentTask || !ProgressLine::hasTerminal())
    return;
  try {
    // Some steps only wait for another process, and so could not draw the line themselves.
    ticker = std::jthread([this](const std::stop_token &stop) { showUntilStopped(stop); });
    currentTask = this;
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): the work matters more.
  }
}

TaskProgress::~TaskProgress() {
  if (currentTask != this)
    return;
  currentTask = nullptr;
  ticker = {};
  line.makeRoom();
}

bool TaskProgress::countPrograms(uint64_t finished, uint64_t total) {
  if (TaskProgress *task = currentTask) {
    std::scoped_lock lock(task->mutex);
    task->finished = finished;
    task->total = total;
  }
  return true;
}

void TaskProgress::showUntilStopped(const std::stop_token &stop) {
  std::condition_variable_any never;
  for (Clock::time_point due = start + delay;; due = Clock::now() + 100ms) {
    std::unique_lock lock(mutex);
    if (never.wait_until(lock, stop, due, [&] { return stop.stop_requested(); }))
      return;
    std::string text = concat("[", (Clock::now() - start) / 1s, " s] ", llvm::join(steps, ": "));
    if (total)
      text += concat(": ", finished, " of ", plural(total, "program"));
    bool hasStep = !steps.empty();
    lock.unlock();
    if (hasStep)
      line.show(text);
  }
}

ProgressStep::ProgressStep(std::string name) : task(currentTask) {
  if (!task)
    return;
  std::scoped_lock lock(task->mutex);
  task->steps.push_back(std::move(name));
  task->total = 0;
}

ProgressStep::~ProgressStep() {
  if (!task)
    return;
  std::scoped_lock lock(task->mutex);
  task->steps.pop_back();
  task->total = 0;
}

} // namespace tilecheck
