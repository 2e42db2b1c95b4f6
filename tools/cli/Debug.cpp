// `tilecheck debug`: where its commands come from.
#include "interp/debug/Debugger.h"
#include "support/File.h"
#include "support/Text.h"
#include "tools/cli/Checks.h"
#include "tools/cli/Commands.h"

#include "llvm/Support/Process.h"

#include <csignal>
#include <iostream>
#include <sstream>

namespace tilecheck {
namespace {

constexpr uint64_t maxScriptBytes = uint64_t{16} << 20;

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler sets it.
volatile std::sig_atomic_t wasInterrupted = 0;

std::optional<std::string> readLine(std::istream &stream) {
  std::string line;
  if (!std::getline(stream, line))
    return std::nullopt;
  Result<std::string> text = decodeText(line, "");
  return withPlainSpaces(text ? *text : line);
}

std::optional<std::string> readFromPerson() {
  std::fflush(stdout);
  std::fputs("(tilecheck) ", stderr);
  std::optional<std::string> line = readLine(std::cin);
  wasInterrupted = 0;
  if (!line)
    std::fputs("quit\n", stderr);
  return line.value_or("quit");
}

} // namespace

Result<Answer> perform(const DebugOptions &options, Output &output) {
  Notes &notes = output.notes;
  bool hasScript = !options.commands.empty() && options.commands != "-";
  if (!hasScript && (options.request.input == "-" || options.request.kernel == "-"))
    return badInput("-", "standard input holds the kernel, so give the commands with --commands "
                         "FILE, or --commands /dev/tty to type them");
  // A terminal is read as it is typed, and a file at once, in whatever encoding it has.
  bool isTerminalNamed = options.commands == "/dev/tty";
  std::string script = TILECHECK_GET(
      hasScript && !isTerminalNamed ? readText(options.commands, maxScriptBytes) : std::string());
  Case source = TILECHECK_GET(openCase(options.request, notes));
  Subject subject =
      TILECHECK_GET(prepare(std::move(source), options.request, CaseBuffers::Move, notes));
  debug::Sources sources;
  debug::Listing listing = TILECHECK_GET(listingOf(options, subject, sources));

  noteUnfitViews(subject, notes);
  debug::DebugSettings settings{checksFor(options, subject), options.isStrict};
  settings.run.print = output.print;
  settings.inputFiles = subject.source.sourceFiles;
  if (!options.program.empty()) {
    settings.program = TILECHECK_GET(debug::readProgram(options.program, subject.launch.grid));
  }

  auto complain = [](std::string_view kind, std::string_view line) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s\n", printable(concat(kind, ": ", line)).c_str());
  };
  std::istringstream lines(script);
  debug::Console console{.print = output.print,
                         .complain = [&](std::string_view line) { complain("error", line); }};
  if (isTerminalNamed && !std::freopen("/dev/tty", "r", stdin))
    return badInput(options.commands, systemError(errno));
  if (hasScript && !isTerminalNamed) {
    console.read = [&] { return readLine(lines); };
  } else if (llvm::sys::Process::StandardInIsUserInput()) {
    std::signal(SIGINT, [](int) { wasInterrupted = 1; });
    console.wantsPause = [] { return wasInterrupted != 0; };
    console.read = readFromPerson;
  } else {
    // The other end of a pipe may be waiting for the last answer.
    console.read = [] {
      std::fflush(stdout);
      return readLine(std::cin);
    };
  }
  // What was synthesized is of use before the session, and not after it.
  if (!output.isJson)
    for (const std::string &note : std::exchange(notes, {}))
      complain("note", note);

  debug::Debugger debugger(listing, subject.launch, std::move(settings), std::move(console));
  std::optional<Result<RunReport>> report = debugger.run();
  if (!report)
    return Answer{.message = "quit before the launch had finished"};
  return answerFor(*report, debugger.finalLaunch(), options);
}

} // namespace tilecheck
