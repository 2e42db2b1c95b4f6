#include "fuzz/campaign/Record.h"

#include "fuzz/campaign/Fields.h"
#include "support/File.h"
#include "support/Text.h"

namespace tilecheck::campaign {

static_assert(endingOf(Verdict::Kind::Inconclusive) == Ending::Inconclusive);

std::string_view nameOf(Ending ending) {
  switch (ending) {
  case Ending::Suspicious: return "suspicious";
  case Ending::Unconfirmed: return "unconfirmed";
  case Ending::Unreduced: return "unreduced";
  case Ending::Unemulated: return "unemulated";
  case Ending::Internal: return "internal";
  default: return nameOf(static_cast<Verdict::Kind>(ending));
  }
}

std::optional<Ending> endingNamed(std::string_view name) {
  for (unsigned index = 0; Ending(index) <= Ending::Internal; ++index)
    if (nameOf(Ending(index)) == name)
      return Ending(index);
  return std::nullopt;
}

bool Totals::hasJudged() const {
  return llvm::any_of(verdicts, [](const auto &entry) {
    return entry.second && endingNamed(entry.first).value_or(Ending::Error) <= Ending::Crash;
  });
}

std::string Record::folderOf(const FindingRecord &finding) const {
  return joinPath(joinPath(folder, findingsFolderName), finding.name);
}

bool isCampaign(const std::string &folder) { return exists(joinPath(folder, recordFileName)); }

Result<Record> parseRecord(const json::Object &object, const std::string &folder) {
  std::string file = joinPath(folder, recordFileName);
  std::optional<int64_t> format = object.getInteger("format");
  if (format > recordFormat)
    return badInput(file, concat("this campaign has format ", *format,
                                 ", and this tilecheck reads ", recordFormat, "; use a newer one"));
  auto damaged = [&](const std::string &key) {
    return badInput(file, concat("this is no campaign's record, or a damaged one: \"", key,
                                 "\" is missing or wrong"));
  };
  if (format != recordFormat)
    return damaged("format");
  Record record{folder};
  json::Value whole = json::Object(object);
  if (std::string path; !decode(&whole, record, path))
    return damaged(path);
  if (record.setup.shardIndex >= record.setup.shardCount)
    return damaged("setup.shard_index");
  for (const FindingRecord &finding : record.findings)
    if (finding.name.empty() || finding.name.starts_with('.') ||
        llvm::StringRef(finding.name).contains('/'))
      return damaged("findings.name");
  return record;
}

Result<Record> loadRecord(const std::string &folder) {
  if (!isCampaign(folder))
    return badInput(folder, exists(folder)
                                ? concat("this is not a campaign: it has no ", recordFileName)
                                : "there is no such folder");
  JsonDocument document = TILECHECK_GET(readJson(joinPath(folder, recordFileName)));
  return parseRecord(document.object, folder);
}

bool isSameBug(const FindingRecord &a, const FindingRecord &b) { return a.name == b.name; }

json::Object toJson(const Record &record) {
  json::Object object = std::move(*encode(record).getAsObject());
  object["format"] = recordFormat;
  return object;
}

json::Object toJson(const FindingRecord &finding) {
  return std::move(*encode(finding).getAsObject());
}

} // namespace tilecheck::campaign
