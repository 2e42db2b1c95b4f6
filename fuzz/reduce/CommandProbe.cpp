// Asks a command of the user's.
#include "fuzz/reduce/Probe.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace tilecheck::reduce {
namespace {

/// The shell gets the paths as arguments, so that nothing in them is read as a command. It keeps
/// the channel to itself, whose end then tells that it has exited.
std::string scriptFor(llvm::StringRef command) {
  std::string body = llvm::join(llvm::split(command.rtrim(), "{}"), "\"$1\"");
  if (!llvm::StringRef(body).contains("$1") && !llvm::StringRef(body).contains("TILECHECK_CASE"))
    body += " \"$1\"";
  return concat("export TILECHECK_CASE=\"$2\"\n(\n", body, "\n) 3>&-\nexit $?");
}

class CommandProbe : public Probe {
public:
  explicit CommandProbe(llvm::StringRef command) : script(scriptFor(command)) {}
  CommandProbe(const CommandProbe &) = delete;
  ~CommandProbe() override {
    if (!folder.empty())
      std::ignore = llvm::sys::fs::remove_directories(folder);
  }

  Outcome test(const Trial &trial) override {
    if (folder.empty())
      if (std::error_code error = llvm::sys::fs::createUniqueDirectory("tilecheck", folder))
        return badInput("$TMPDIR", error.message());
    std::string path = folder.str().str();
    TILECHECK_TRY(saveCase(trial.source, path));
    Result<ChildProcess> child = ChildProcess::spawn(
        {"/bin/sh", "-c", script, "test", joinPath(path, kernelFileName(trial.source)), path});
    TILECHECK_TRY(child);
    child->channel().setTimeLimit(trial.limit);
    std::ignore = child->channel().receive();
    bool isLate = child->channel().isTimeUp();
    std::string ending = child->stop();
    std::string output = child->output();
    if (ending == "exit status 126" || ending == "exit status 127" ||
        (output.starts_with("test: ") &&
         llvm::StringRef(output).contains_insensitive("syntax error")))
      return Failure{Failure::Kind::Error,
                     concat("the shell cannot run this command (", ending, ")"), "--test", output};
    if (isLate || ending != "exit status 0")
      return std::optional<Showing>();
    return std::optional(Showing{{.message = "the command accepts it", .detail = output}});
  }

private:
  std::string script;
  llvm::SmallString<128> folder;
};

} // namespace

std::unique_ptr<Probe> makeCommandProbe(const std::string &command) {
  return std::make_unique<CommandProbe>(command);
}

} // namespace tilecheck::reduce
