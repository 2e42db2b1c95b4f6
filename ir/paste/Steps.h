// The steps of `readPaste`. Unless it says otherwise, each keeps every line at its number.
#pragma once

#include "ir/paste/Paste.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck::paste {

using llvm::StringRef;

inline constexpr size_t mostKernels = 256;

/// One paste on its way through the steps.
struct Job {
  std::string fileName;
  std::string target;
  std::vector<std::string> repairs;
  /// The bytes that may still be parsed in search of how lines were broken: a few seconds' worth.
  size_t searchBudget = size_t{32} << 20;

  void noteRepair(std::string what) {
    if (!llvm::is_contained(repairs, what))
      repairs.push_back(std::move(what));
  }
};

/// Of keywords, numbers, and what follows a sigil.
inline bool isWordCharacter(char c) { return llvm::isAlnum(c) || StringRef("_.$-").contains(c); }

/// What is left of `text` however a terminal has broken, padded or indented its lines.
inline std::string withoutBlanks(StringRef text) {
  std::string rest = text.str();
  std::erase_if(rest, llvm::isSpace);
  return rest;
}

/// Where a line ends.
enum class Ending : uint8_t { Code, String, Comment };

/// Calls `visit` with each character of `line` that is in no string and no comment.
Ending scanCode(StringRef line, bool isInString, const auto &visit) {
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"')
      isInString = !isInString;
    else if (isInString)
      at += line[at] == '\\';
    else if (line.substr(at).starts_with("//"))
      return Ending::Comment;
    else
      visit(line[at]);
  }
  return isInString ? Ending::String : Ending::Code;
}

/// The line and column at which the reader gives up on `text`, or none if it takes it.
using Position = std::pair<size_t, size_t>;
std::optional<Position> firstFault(StringRef text, const Job &job);

/// Undoes what terminals, loggers and web pages do to all the text that passes through them. IR on
/// one line, with `\n` for its line ends, is spread over new lines.
std::string withoutMarkup(std::string text, Job &job);

/// Blanks all but the one module and its aliases, and undoes what a Python string does to them.
/// Text with no module comes back as it is. `firstLine` is the number of the first line of `text`.
Result<std::string> extractModule(StringRef text, Job &job, size_t firstLine = 1);

/// What follows the first module of `text` and its aliases. All of it if there is no module.
StringRef afterFirstModule(StringRef text);

/// Each module with its aliases, or none unless `text` is several and nothing else.
Result<std::vector<std::string>> splitModules(StringRef text, const Job &job);

/// Joins the lines that were broken within a token, as far as that makes `text` parse further.
Result<std::string> unwrap(std::string text, Job &job, size_t firstLine = 1);

/// From a reproducer's pipeline anywhere in `paste`, and from the attributes of `module`.
PastedSettings settingsIn(StringRef paste, StringRef module);

/// Whether `text` has the headers that MLIR_ENABLE_DUMP prints, and more than one.
bool isDumpLog(StringRef text);
Result<std::vector<PastedKernel>> readDumpLog(StringRef text, Job &job);

} // namespace tilecheck::paste
