// The `tilecheck` program: how answers are printed, and how it exits.
#include "debug/Sources.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <span>
#include <unistd.h>

namespace tilecheck {
namespace {

/// Users' text may hold anything, and none of it may drive the terminal.
void writeLine(std::FILE *stream, std::string_view line, const char *end = "\n") {
  std::fprintf(stream, "%s%s", printable(line).c_str(), end);
}

void writeDetail(std::FILE *stream, llvm::StringRef lines) {
  if (!lines.empty())
    for (llvm::StringRef line : llvm::split(lines.rtrim('\n'), '\n'))
      writeLine(stream, concat("  ", std::string_view(line)));
}

void show(const Verdict &verdict, const Options &options) {
  Options::Command command = options.command;
  std::fflush(stdout);
  for (const std::string &note : verdict.notes)
    writeLine(stderr, concat("note: ", note));
  debug::Sources sources;
  for (const Warning &warning : verdict.warnings) {
    std::string line = concat(warning.place, ": ", warning.message);
    writeLine(stderr, concat("warning: ", line));
    writeDetail(stderr, sources.quote(line));
  }
  // The IR is the whole answer.
  if (command == Options::Command::Print && verdict.kind == Verdict::Kind::Agree)
    return;
  bool seeksBugs = command == Options::Command::Diff || command == Options::Command::Fuzz;
  bool isAnswer =
      verdict.kind == Verdict::Kind::Agree || (seeksBugs && verdict.kind != Verdict::Kind::Error);
  bool hasTable = command == Options::Command::Replay && verdict.fields.get("cases");
  std::FILE *stream = (isAnswer || hasTable) && !options.isCsv ? stdout : stderr;
  bool isPlainSuccess =
      verdict.kind == Verdict::Kind::Agree && command != Options::Command::Diff && !hasTable;
  writeLine(stream, concat(isPlainSuccess ? "ok" : verdict.name(), ": ", verdict.message));
  writeDetail(stream, verdict.detail);
}

/// One line on a terminal, which is written over. In a log, a line now and then.
class Progress {
public:
  Progress() = default;
  Progress(const Progress &) = delete;
  ~Progress() { clear(); }

  /// Makes room for other output.
  void clear() {
    if (isTerminal && std::exchange(last, std::nullopt))
      std::fputs("\r\x1b[K", stderr);
  }

  void show(std::string_view line) {
    auto now = std::chrono::steady_clock::now();
    if (isTerminal) {
      size_t width = std::max(llvm::sys::Process::StandardErrColumns(), 80U) - 1;
      std::fprintf(stderr, "\r\x1b[K%s", printable(line).substr(0, width).c_str());
    } else if (last && now - *last < std::chrono::seconds(1)) {
      return;
    } else {
      writeLine(stderr, line);
    }
    last = now;
  }

private:
  bool isTerminal = llvm::sys::Process::StandardErrIsDisplayed();
  std::optional<std::chrono::steady_clock::time_point> last;
};

Verdict performWithinMemory(const Options &options) {
  try {
    Progress progress;
    auto print = [&](std::string_view line) {
      progress.clear();
      // With --json, standard output holds the one object and nothing else.
      writeLine(options.isJson ? stderr : stdout, line, options.isCsv ? "\r\n" : "\n");
    };
    return perform(options, print, [&](std::string_view line) { progress.show(line); });
  } catch (const std::bad_alloc &) {
    return Verdict::of(inconclusive(options.request.input, "this machine ran out of memory"));
  }
}

/// `git bisect run` skips a commit for 125, and stops for 128 or more.
int bisectionCode(const Verdict &verdict) {
  std::string mark = verdict.field("bisect");
  if (mark.empty())
    return verdict.kind == Verdict::Kind::Error ? 128 : 125;
  return mark == "good" ? 0 : mark == "bad" ? 1 : 125;
}

/// Large tensors are mapped, and so cannot be read once their file is cut short.
void expectLostFiles(const Options &options) {
  static std::string text;
  static int stream = 0, code = 0;
  Verdict verdict = Verdict::of(badInput("", "a file was cut short while it was being read"));
  text = concat(options.isJson ? jsonText(verdict.toJson()) : "error: " + verdict.message, "\n");
  stream = options.isJson ? STDOUT_FILENO : STDERR_FILENO;
  code = options.isBisecting ? bisectionCode(verdict) : verdict.exitCode();
  std::signal(SIGBUS, [](int) {
    static std::atomic_flag isReported;
    while (isReported.test_and_set())
      ::pause();
    std::ignore = ::write(stream, text.data(), text.size());
    std::_Exit(code);
  });
}

int runMain(std::span<char *> words) {
  // With standard output closed, the next file to be opened would take its place.
  std::ignore = llvm::sys::Process::FixupStandardFileDescriptors();
  // A write past the limit on file sizes then fails, and leaves no partial file.
  std::signal(SIGXFSZ, SIG_IGN);
  Result<Options> options = parseOptions(static_cast<int>(words.size()), words.data());
  if (options && options->command == Options::Command::Help) {
    std::fputs(options->text.c_str(), stdout);
    return 0;
  }
  if (options)
    expectLostFiles(*options);
  Verdict verdict = options ? performWithinMemory(*options) : Verdict::of(options.failure());
  if (options ? options->isJson : llvm::is_contained(words, std::string_view("--json")))
    std::puts(jsonText(verdict.toJson()).c_str());
  else
    show(verdict, options ? *options : Options());
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
    std::perror("error: standard output");
    verdict = {Verdict::Kind::Error};
  }
  bool isBisecting =
      options ? options->isBisecting : llvm::is_contained(words, std::string_view("--git-bisect"));
  return isBisecting ? bisectionCode(verdict) : verdict.exitCode();
}

} // namespace
} // namespace tilecheck

// NOLINTNEXTLINE(bugprone-exception-escape): any other exception is a bug, and should abort.
int main(int argc, char **argv) { return tilecheck::runMain({argv, static_cast<size_t>(argc)}); }
