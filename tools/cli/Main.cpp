// The `tilecheck` program: the only code that prints or exits.
#include "support/Text.h"
#include "tools/cli/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

#include <csignal>
#include <cstdio>
#include <span>

namespace tilecheck {
namespace {

/// Users' text may hold anything, and none of it may drive the terminal.
void writeLine(std::FILE *stream, std::string_view line) {
  std::fprintf(stream, "%s\n", printable(line).c_str());
}

void show(const Verdict &verdict, Options::Command command) {
  std::fflush(stdout);
  for (const std::string &note : verdict.notes)
    writeLine(stderr, concat("note: ", note));
  for (const Warning &warning : verdict.warnings)
    writeLine(stderr, concat("warning: ", warning.place, ": ", warning.message));
  // The IR is the whole answer.
  if (command == Options::Command::Print && verdict.kind == Verdict::Kind::Agree)
    return;
  bool isAnswer = verdict.kind == Verdict::Kind::Agree ||
                  (command == Options::Command::Diff && verdict.kind != Verdict::Kind::Error);
  std::FILE *stream = isAnswer ? stdout : stderr;
  bool isPlainSuccess = verdict.kind == Verdict::Kind::Agree && command != Options::Command::Diff;
  writeLine(stream, concat(isPlainSuccess ? "ok" : verdict.name(), ": ", verdict.message));
  if (!verdict.detail.empty())
    for (llvm::StringRef line : llvm::split(llvm::StringRef(verdict.detail).rtrim('\n'), '\n'))
      writeLine(stream, concat("  ", std::string_view(line)));
}

Verdict performWithinMemory(const Options &options) {
  try {
    // With --json, standard output holds the one object and nothing else.
    return perform(
        options, [&](std::string_view line) { writeLine(options.isJson ? stderr : stdout, line); });
  } catch (const std::bad_alloc &) {
    return Verdict::of(inconclusive(options.request.input, "this machine ran out of memory"));
  }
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
  Verdict verdict = options ? performWithinMemory(*options) : Verdict::of(options.failure());
  if (options ? options->isJson : llvm::is_contained(words, std::string_view("--json")))
    std::puts(jsonText(verdict.toJson()).c_str());
  else
    show(verdict, options ? options->command : Options::Command::Help);
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
    std::perror("error: standard output");
    return Verdict{Verdict::Kind::Error}.exitCode();
  }
  return verdict.exitCode();
}

} // namespace
} // namespace tilecheck

// NOLINTNEXTLINE(bugprone-exception-escape): any other exception is a bug, and should abort.
int main(int argc, char **argv) { return tilecheck::runMain({argv, static_cast<size_t>(argc)}); }
