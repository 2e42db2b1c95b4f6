// What the page shows of one finding.
#include "fuzz/report/Page.h"
#include "support/File.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace tilecheck::report {
namespace {

constexpr size_t mostShownBytes = size_t{64} << 10;
constexpr uint64_t mostReadBytes = uint64_t{64} << 20;

/// What the page would show as an escape is spelt so that a shell reads it back.
std::string shellWord(llvm::StringRef word) {
  auto isPlain = [](char c) {
    return llvm::isAlnum(c) || llvm::StringRef("_-./:,=+@").contains(c);
  };
  if (!word.empty() && llvm::all_of(word, isPlain))
    return word.str();
  bool hasEscapes = printable(word) != word;
  std::string text;
  for (char c : word)
    text += c == '\''                 ? (hasEscapes ? "\\'" : "'\\''")
            : c == '\\' && hasEscapes ? "\\\\"
                                      : concat(c);
  return hasEscapes ? concat("$'", printable(text), "'") : concat("'", text, "'");
}

std::string commandLine(llvm::ArrayRef<std::string> words) {
  return llvm::join(llvm::map_range(words, shellWord), " ");
}

json::Value commands(const Bug &bug) {
  llvm::SmallString<128> path(bug.folder);
  std::ignore = llvm::sys::fs::make_absolute(path);
  llvm::sys::path::remove_dots(path);
  std::string folder(path), script = joinPath(folder, "repro.py");
  const campaign::FindingRecord &record = bug.record;
  // What fails in no pass, such as the assembler, may lie beyond where the passes are followed.
  bool needsBinary = record.verdict == campaign::Ending::Crash && record.pass.empty() &&
                     record.against == Against::Passes;
  std::vector<std::string> rerun{"tilecheck", needsBinary ? "compile" : "diff", folder};
  if (!needsBinary)
    llvm::append_values(rerun, "--against", std::string(nameOf(record.against)));
  std::vector<std::string> generate{"tilecheck", "gen", "--seed", concat(record.seed)};
  campaign::Setup setup = bug.setup;
  bool isMutated = setup.source.contains("--mutate");
  if (isMutated)
    setup.source["--mutate"] = "KERNELS";
  // Such a campaign draws the target itself.
  if (setup.against == Against::Emulator)
    setup.target = record.target;
  llvm::append_range(generate, generatorFlags(setup));
  llvm::append_values(generate, "-o", concat("seed-", record.seed));
  return view({{"rerun", commandLine(rerun)},
               {"script", exists(script) ? commandLine({"python", script}) : ""},
               {"generate", commandLine(generate)},
               {"isMutated", isMutated}});
}

json::Value listing(llvm::StringRef text) {
  bool isCut = text.size() > mostShownBytes;
  return view({{"text", isCut ? text.take_front(mostShownBytes).rsplit('\n').first : text.rtrim()},
               {"wholeSize", isCut ? counted(text.size(), "byte") : ""}});
}

json::Array files(const Bug &bug) {
  enum class Shown : uint8_t { Open, Folded };
  json::Array files;
  auto addFirstOf = [&](std::initializer_list<const char *> names, const char *title,
                        Shown shown = Shown::Folded) {
    for (const char *name : names)
      if (std::string path = joinPath(bug.folder, name); llvm::sys::fs::is_regular_file(path)) {
        Result<std::string> text = readText(path, mostReadBytes);
        return files.push_back(view({{"title", title},
                                     {"isFolded", shown == Shown::Folded},
                                     {"listing", text ? listing(*text) : nullptr},
                                     {"failure", text ? "" : text.failure().summary()}}));
      }
  };
  if (bug.record.isReduced)
    addFirstOf({"kernel.ttir", "kernel.ttgir"}, "Reduced IR", Shown::Open);
  else
    addFirstOf({"kernel.ttir", "kernel.ttgir"}, "The IR, which is not reduced");
  addFirstOf({"before.ttir", "before.ttgir"}, "IR before the pass");
  addFirstOf({"after.ttir", "after.ttgir"}, "IR after the pass");
  for (const CodeNames &names : codeNames)
    addFirstOf({names.listingFile}, names.language);
  addFirstOf({"report.md"}, "Text for a bug tracker");
  return files;
}

json::Value picturesView(const char *title, const Result<Pictures> &pictures) {
  if (!pictures)
    return view({{"failure", pictures.failure().summary()}});
  size_t others = pictures->otherBuffers;
  return view({{"title", title},
               {"origin", pictures->origin},
               {"figures", json::Array(llvm::map_range(pictures->list, figureView))},
               {"notDrawn", others ? counted(others, "more wrong buffer") : ""}});
}

json::Array pictures(const Bug &bug) {
  if (bug.record.verdict != campaign::Ending::Mismatch || !bug.fault.empty())
    return {};
  json::Array all{picturesView("Where it is wrong", findPictures(bug.folder, bug.record.triton))};
  if (std::string whole = joinPath(bug.folder, campaign::wholeFolderName); isFolder(whole))
    if (Result<Pictures> unreduced = findPictures(whole, bug.record.triton))
      all.push_back(picturesView("Where it was wrong before the reduction", unreduced));
  return all;
}

} // namespace

std::string_view styleOf(const Bug &bug) {
  return bug.record.isSuppressed
             ? "suppressed"
             : (bug.record.verdict == campaign::Ending::Crash ? "crash" : "wrong");
}

json::Value findingView(const Bug &bug, size_t number) {
  const campaign::FindingRecord &record = bug.record;
  json::Array caveats;
  for (auto [applies, text] :
       {std::pair(!bug.fault.empty(), "damaged"), std::pair(!record.isConfirmed, "not confirmed"),
        std::pair(!record.isReduced, "not reduced")})
    if (applies)
      caveats.push_back(view({{"text", text}}));
  Result<JsonDocument> stored = readJson(joinPath(bug.folder, "finding.json"));
  llvm::StringRef detail = stored ? stored->object.getString("detail").value_or("") : "";
  return view({{"number", number},
               {"row", grouped(number)},
               {"style", styleOf(bug)},
               {"signature", record.signature.text()},
               {"fingerprint", record.fingerprint},
               {"fault", bug.fault},
               {"caveats", std::move(caveats)},
               {"isReduced", record.isReduced},
               {"pass", record.pass},
               {"target", record.target},
               {"triton", record.triton},
               {"count", grouped(record.count)},
               {"programs", counted(record.count, "program")},
               {"shards", bug.shards > 1 ? concat(bug.shards) : ""},
               {"firstSeen", durationText(record.firstSeen)},
               {"ops", grouped(record.isReduced ? record.opsAfter : record.opsBefore)},
               {"opsBefore", record.opsBefore},
               {"opsAfter", record.opsAfter},
               {"message", listing(concat(record.message, "\n", detail))},
               {"detailFailure", stored || !bug.fault.empty() ? "" : stored.failure().summary()},
               {"pictures", pictures(bug)},
               {"files", files(bug)},
               {"commands", commands(bug)}});
}

} // namespace tilecheck::report
