// The list of findings, and a card for each.
#include "fuzz/report/Figure.h"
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

Html command(llvm::ArrayRef<std::string> words, const char *purpose) {
  return tag("p.quiet", purpose) +
         tag("pre.command", llvm::join(llvm::map_range(words, shellWord), " "));
}

Html commands(const Bug &bug) {
  llvm::SmallString<128> path(bug.folder);
  std::ignore = llvm::sys::fs::make_absolute(path);
  llvm::sys::path::remove_dots(path);
  std::string folder(path), script = joinPath(folder, "repro.py");
  Html html;
  const campaign::FindingRecord &record = bug.record;
  // What fails in no pass, such as the assembler, may lie beyond where the passes are followed.
  bool needsBinary = record.verdict == campaign::Ending::Crash && record.pass.empty() &&
                     record.against == Against::Passes;
  if (bug.fault.empty())
    html += needsBinary ? command({"tilecheck", "compile", folder}, "With tilecheck:")
                        : command({"tilecheck", "diff", folder, "--against",
                                   std::string(nameOf(record.against))},
                                  "With tilecheck:");
  if (exists(script))
    html += command({"python", script}, "With Triton alone:");
  std::string seed = concat(record.seed);
  std::vector<std::string> words{"tilecheck", "gen", "--seed", seed};
  campaign::Setup setup = bug.setup;
  bool isMutated = setup.source.contains("--mutate");
  if (isMutated)
    setup.source["--mutate"] = "KERNELS";
  // Such a campaign draws the target itself.
  if (setup.against == Against::Emulator)
    setup.target = record.target;
  llvm::append_range(words, generatorFlags(setup));
  llvm::append_values(words, "-o", concat("seed-", seed));
  return html + command(words, isMutated
                                   ? "The whole program, KERNELS being the folder that was mutated:"
                                   : "The whole program that it came from:");
}

Html listing(llvm::StringRef text, const char *style = "pre") {
  llvm::StringRef shown = text.take_front(mostShownBytes);
  if (shown.size() == text.size())
    return tag(style, std::string_view(shown.rtrim()));
  return tag(style, std::string_view(shown.rsplit('\n').first)) +
         tag("p.quiet",
             concat("Cut short here; the whole has ", counted(text.size(), "byte"), "."));
}

/// The first of `names` that the folder has, or nothing.
Html fileListing(const std::string &folder, std::initializer_list<const char *> names) {
  for (const char *name : names) {
    std::string path = joinPath(folder, name);
    if (!llvm::sys::fs::is_regular_file(path))
      continue;
    Result<std::string> text = readText(path, mostReadBytes);
    return text ? listing(*text) : tag("p.fault", text.failure().summary());
  }
  return {};
}

Html message(const Bug &bug) {
  Result<JsonDocument> stored = readJson(joinPath(bug.folder, "finding.json"));
  llvm::StringRef detail = stored ? stored->object.getString("detail").value_or("") : "";
  Html html = listing(concat(bug.record.message, "\n", detail), "pre.message");
  return stored || !bug.fault.empty() ? html : html + tag("p.fault", stored.failure().summary());
}

Html picture(const Bug &bug) {
  if (bug.record.verdict != campaign::Ending::Mismatch || !bug.fault.empty())
    return {};
  Result<Pictures> pictures = findPictures(bug.folder, bug.record.triton);
  Html html = pictures ? tag("h4", "Where it is wrong") + drawPictures(*pictures)
                       : tag("p.quiet", concat("No picture: ", pictures.failure().summary(), "."));
  if (std::string whole = joinPath(bug.folder, campaign::wholeFolderName); isFolder(whole))
    if (Result<Pictures> unreduced = findPictures(whole, bug.record.triton))
      html += tag("h4", "Where it was wrong before the reduction") + drawPictures(*unreduced);
  return html;
}

Html badge(const Bug &bug) {
  std::string_view style = styleOf(bug);
  return tag(concat("span.badge.", style), style);
}

/// What makes a finding worth less than the others.
Html caveats(const Bug &bug) {
  Html html;
  for (auto [applies, text] : {std::pair(!bug.fault.empty(), "damaged"),
                               std::pair(!bug.record.isConfirmed, "not confirmed"),
                               std::pair(!bug.record.isReduced, "not reduced")})
    if (applies)
      html += " " + tag("span.badge.caveat", text);
  return html;
}

Html facts(const Bug &bug) {
  const campaign::FindingRecord &record = bug.record;
  Html items;
  auto fact = [&](const char *name, const std::string &value) {
    if (!value.empty())
      items += tag("div", tag("dt", name) + tag("dd", value));
  };
  fact("Pass", record.pass);
  fact("Target", record.target);
  fact("Triton", record.triton);
  fact("Seen in", counted(record.count, "program") +
                      (bug.shards > 1 ? concat(" of ", bug.shards, " shards") : ""));
  fact("First after", durationText(record.firstSeen));
  fact("Ops", record.isReduced ? concat(record.opsAfter, ", from ", record.opsBefore)
                               : concat(record.opsBefore));
  fact("Essential ops", record.fingerprint);
  return tag("dl.facts", items);
}

Html card(const Bug &bug, size_t index) {
  Html html = tag("h3", concat(index + 1, ". ") + badge(bug) + caveats(bug) + " " +
                            bug.record.signature.text()) +
              facts(bug);
  if (!bug.fault.empty())
    html += tag("p.fault", concat("This finding is damaged: ", bug.fault));
  html += message(bug) + picture(bug);
  if (Html kernel = fileListing(bug.folder, {"kernel.ttir", "kernel.ttgir"}); !kernel.empty())
    html += bug.record.isReduced ? tag("h4", "Reduced IR") + kernel
                                 : folded("The IR, which is not reduced", kernel);
  auto attach = [&](const char *title, std::initializer_list<const char *> names) {
    if (Html text = fileListing(bug.folder, names); !text.empty())
      html += folded(title, text);
  };
  attach("IR before the pass", {"before.ttir", "before.ttgir"});
  attach("IR after the pass", {"after.ttir", "after.ttgir"});
  attach("PTX", {"kernel.ptx"});
  attach("Text for a bug tracker", {"report.md"});
  html += tag("h4", "To reproduce it") + commands(bug);
  return tag("article", {{"id", anchorOf(index)}}, html) + "\n";
}

Html indexRow(const Bug &bug, size_t index) {
  const campaign::FindingRecord &record = bug.record;
  Html name =
      tag("a", {{"href", concat("#", anchorOf(index))}}, record.signature.text()) + caveats(bug);
  if (!record.fingerprint.empty())
    name += tag("div.quiet", record.fingerprint);
  return tag("tr", numberCell(index + 1) + tag("td", badge(bug)) + tag("td.text", name) +
                       tag("td", record.target) +
                       numberCell(record.isReduced ? record.opsAfter : record.opsBefore) +
                       numberCell(record.count));
}

} // namespace

Html findingsSection(const Merged &merged) {
  Html rows, cards;
  for (auto [index, bug] : llvm::enumerate(merged.bugs)) {
    rows += indexRow(bug, index);
    cards += card(bug, index);
  }
  return section("findings", "Findings",
                 rows.empty()
                     ? tag("p.quiet", "None so far.")
                     : table({"#", "Kind", "Signature", "Target", "#Ops", "#Programs"}, rows) +
                           cards);
}

} // namespace tilecheck::report
