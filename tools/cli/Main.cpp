// The `tilecheck` program: how answers are printed, and how it exits.
#include "compiler/gpu/HipSearch.h"
#include "interp/debug/Sources.h"
#include "support/FolderLock.h"
#include "support/Progress.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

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

template <typename... Options>
bool is(const Invocation &invocation) {
  return (std::holds_alternative<Options>(invocation.command) || ...);
}

bool isCsv(const Invocation &invocation) {
  return is<ReplayOptions>(invocation) && std::get<ReplayOptions>(invocation.command).isCsv;
}

/// `hasEnded` says that the command has done its work, and was not stopped by a failure.
void show(const Answer &answer, const Invocation &invocation, bool hasEnded) {
  std::fflush(stdout);
  for (const std::string &note : answer.notes)
    writeLine(stderr, concat("note: ", note));
  debug::Sources sources;
  for (const Warning &warning : answer.warnings) {
    writeLine(stderr, concat("warning: ", warning.place, ": ", warning.message));
    std::vector places{warning.place};
    llvm::append_range(places, warning.related);
    writeDetail(stderr, sources.quote(places));
  }
  bool agrees = answer.kind == Verdict::Kind::Agree;
  // The IR is the whole answer.
  if (is<PrintOptions>(invocation) && agrees)
    return;
  bool hasTable = is<ReplayOptions>(invocation) && hasEnded;
  bool isAnswer = agrees || hasTable ||
                  (is<DiffOptions, FuzzOptions>(invocation) && answer.kind != Verdict::Kind::Error);
  std::FILE *stream = isAnswer && !isCsv(invocation) ? stdout : stderr;
  bool isPlainSuccess = agrees && !is<DiffOptions, ReplayOptions>(invocation);
  writeLine(stream, concat(isPlainSuccess ? "ok" : nameOf(answer.kind), ": ", answer.message));
  writeDetail(stream, answer.detail);
}

/// Any may be empty.
template <typename Options>
std::vector<std::string> foldersWrittenBy(const Options &options) {
  std::vector<std::string> folders;
  if constexpr (llvm::is_one_of<Options, DiffOptions, CompileCommandOptions, GenOptions>())
    folders.push_back(options.output);
  if constexpr (std::is_same_v<Options, ReduceOptions>)
    folders.push_back(options.folder);
  if constexpr (std::is_same_v<Options, FuzzOptions>)
    folders.push_back(options.campaign.folder);
  if constexpr (requires { options.request; })
    folders.push_back(options.request.saveFolder);
  if constexpr (std::is_same_v<Options, DiffOptions>)
    if (options.check.gpu.records && isFolder(options.request.input))
      folders.push_back(options.request.input);
  return folders;
}

Result<Answer> performWithinMemory(const Invocation &invocation, Output &output) {
  ProgressLine progress;
  output.print = [&](std::string_view line) {
    progress.makeRoom([&] {
      // With --json, standard output holds the one object and nothing else.
      writeLine(invocation.isJson ? stderr : stdout, line, isCsv(invocation) ? "\r\n" : "\n");
    });
  };
  output.progress = [&](std::string_view line) { progress.show(line); };
  // The other commands count their own kinds of work, or talk to the user.
  std::optional<TaskProgress> task;
  if (is<RunOptions, DiffOptions, CompileCommandOptions>(invocation))
    task.emplace(progress);
  return std::visit(
      [&](const auto &options) -> Result<Answer> {
        FolderLock lock;
        for (const std::string &folder : foldersWrittenBy(options))
          TILECHECK_TRY(folder.empty() ? Status() : lock.add(folder));
        try {
          return perform(options, output);
        } catch (const std::bad_alloc &) {
          Failure failure = inconclusive("", "this machine ran out of memory");
          if constexpr (requires { options.request; })
            failure.place = options.request.input;
          return failure;
        }
      },
      invocation.command);
}

/// `git bisect run` skips a commit for 125, and stops for 128 or more.
int exitCodeOf(const Answer &answer, bool isBisecting) {
  int ofFailedBisection = answer.kind == Verdict::Kind::Error ? 128 : 125;
  return answer.exitCode.value_or(isBisecting ? ofFailedBisection : exitCodeOf(answer.kind));
}

/// Large tensors are mapped, and so cannot be read once their file is cut short.
void expectLostFiles(const Invocation &invocation, bool isBisecting) {
  static std::string text;
  static int stream = 0, code = 0;
  Answer answer{Verdict::Kind::Error, "a file was cut short while it was being read"};
  text = concat(invocation.isJson ? jsonText(toJson(answer)) : "error: " + answer.message, "\n");
  stream = invocation.isJson ? STDOUT_FILENO : STDERR_FILENO;
  code = exitCodeOf(answer, isBisecting);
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
  cleanUpOnSignals();
  searchHipIn(findPython());
  Result<Invocation> parsed = parseCommandLine(static_cast<int>(words.size()), words.data());
  auto hasWord = [&](std::string_view word) { return llvm::is_contained(words, word); };
  Invocation invocation = parsed ? std::move(*parsed) : Invocation{.isJson = hasWord("--json")};
  if (!invocation.text.empty()) {
    std::fputs(invocation.text.c_str(), stdout);
    return 0;
  }
  const auto *diff = std::get_if<DiffOptions>(&invocation.command);
  bool isBisecting = parsed ? diff && diff->isBisecting : hasWord("--git-bisect");
  expectLostFiles(invocation, isBisecting);
  Output output{.isJson = invocation.isJson};
  Result<Answer> result = parsed ? performWithinMemory(invocation, output) : parsed.failure();
  Answer answer = result ? std::move(*result) : render(Verdict::of(result.failure()));
  answer.notes = std::move(output.notes);
  awaitAnyCleanup();
  if (invocation.isJson)
    std::puts(jsonText(toJson(answer)).c_str());
  else
    show(answer, invocation, static_cast<bool>(result));
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
    std::perror("error: standard output");
    answer = {Verdict::Kind::Error};
  }
  return exitCodeOf(answer, isBisecting);
}

} // namespace

} // namespace tilecheck

// NOLINTNEXTLINE(bugprone-exception-escape): any other exception is a bug, and should abort.
int main(int argc, char **argv) { return tilecheck::runMain({argv, static_cast<size_t>(argc)}); }
