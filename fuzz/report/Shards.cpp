#include "fuzz/report/Shards.h"

#include "support/File.h"
#include "support/List.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace tilecheck::report {
namespace {

namespace fs = llvm::sys::fs;
using campaign::Record;
using campaign::Setup;

Result<std::vector<std::string>> campaignsIn(const std::string &folder) {
  if (campaign::isCampaign(folder))
    return std::vector{folder};
  std::vector<std::string> found;
  if (isFolder(folder))
    for (const std::string &name : TILECHECK_GET(listFolder(folder)))
      if (std::string path = joinPath(folder, name); campaign::isCampaign(path))
        found.push_back(path);
  if (found.empty())
    return badInput(folder, concat("this is not a campaign, and holds none: no ",
                                   campaign::recordFileName, " is in it or in its subfolders"));
  llvm::sort(found, [](llvm::StringRef a, llvm::StringRef b) { return a.compare_numeric(b) < 0; });
  return found;
}

/// What campaigns must agree in to be parts of one, by the name that a warning gives it.
std::vector<std::pair<const char *, std::string>> settingsOf(const Setup &setup) {
  return {{"Triton versions", setup.triton},
          {"tilecheck versions", setup.tilecheck},
          {"values of --against", std::string(nameOf(setup.against))},
          {"values of --launches", concat(setup.launches)},
          {"generator settings", llvm::join(generatorFlags(setup), " ")}};
}

void addRecord(Shards &shards, Record record) {
  auto placeOf = [](const Setup &setup) {
    return std::tie(setup.firstSeed, setup.shardIndex, setup.shardCount);
  };
  auto twin = llvm::find_if(shards.records, [&](const Record &other) {
    return placeOf(other.setup) == placeOf(record.setup) &&
           settingsOf(other.setup) == settingsOf(record.setup);
  });
  if (twin == shards.records.end()) {
    shards.records.push_back(std::move(record));
    return;
  }
  if (record.totals.programs > twin->totals.programs)
    std::swap(record, *twin);
  shards.warnings.push_back(
      {record.folder,
       concat("shard ", record.setup.shardIndex, "/", record.setup.shardCount,
              " is given twice; only the programs of ", twin->folder, " are counted")});
  shards.copies.push_back(std::move(record));
}

void checkSettings(Shards &shards) {
  std::map<std::string, std::map<std::string, std::vector<std::string>>> folders;
  for (const Record &record : shards.records) {
    for (const auto &[name, value] : settingsOf(record.setup))
      folders[name][value].push_back(record.folder);
    if (record.setup.shardCount > 1)
      folders["values of --seed"][concat(record.setup.firstSeed)].push_back(record.folder);
  }
  for (const auto &[name, values] : folders) {
    std::vector<std::string> parts;
    for (const auto &[value, having] : values)
      parts.push_back(concat(value.empty() ? "none" : value, " (", having.front(),
                             having.size() > 1 ? concat(" and ", having.size() - 1, " more") : "",
                             ")"));
    if (parts.size() > 1)
      shards.warnings.push_back(
          {"shards", concat("they come from different ", name, ": ", listOf(parts))});
  }
}

void checkMissing(Shards &shards) {
  std::map<std::pair<uint64_t, uint64_t>, std::set<uint64_t>> splits;
  for (const Record &record : shards.records)
    splits[{record.setup.firstSeed, record.setup.shardCount}].insert(record.setup.shardIndex);
  for (auto &[split, indices] : splits) {
    auto [seed, count] = split;
    uint64_t missing = count - indices.size(), next = 0;
    std::vector<std::string> gaps;
    indices.insert(count);
    for (uint64_t index : indices) {
      if (index > next)
        gaps.push_back(index == next + 1 ? concat(next) : concat(next, " to ", index - 1));
      next = index + 1;
    }
    if (missing)
      shards.warnings.push_back(
          {"shards", concat(missing, " of the ", count, " with --seed ", seed,
                            missing == 1 ? " is" : " are", " missing: ", listOf(gaps))});
  }
}

void checkOverlaps(Shards &shards) {
  constexpr size_t mostNamed = 5;
  size_t pairs = 0;
  for (auto [index, a] : llvm::enumerate(shards.records))
    for (const Record &b : llvm::ArrayRef(shards.records).drop_front(index + 1))
      if (uint64_t shared = countSharedSeeds(a, b);
          shared && a.setup.source == b.setup.source && ++pairs <= mostNamed)
        shards.warnings.push_back({a.folder, concat("it overlaps ", b.folder, " in ",
                                                    plural(shared, "seed"), ", counted twice")});
  if (pairs > mostNamed)
    shards.warnings.push_back({"shards", concat(pairs, " pairs overlap in all")});
}

} // namespace

uint64_t countSharedSeeds(const Record &a, const Record &b) {
  using Wide = __int128;
  if (!a.totals.programs || !b.totals.programs)
    return 0;
  // No campaign comes near this, and below it no product overflows.
  constexpr uint64_t most = uint64_t{1} << 62;
  Wide stepA = std::min(a.setup.shardCount, most), stepB = std::min(b.setup.shardCount, most);
  Wide firstA = Wide{a.setup.firstSeed} + a.setup.shardIndex;
  Wide firstB = Wide{b.setup.firstSeed} + b.setup.shardIndex;
  Wide low = std::max(firstA, firstB);
  Wide high = std::min(firstA + stepA * (std::min(a.totals.programs, most) - 1),
                       firstB + stepB * (std::min(b.totals.programs, most) - 1));

  // Euclid's algorithm, extended: stepA * factor = divisor (mod stepB).
  Wide divisor = stepA, factor = 1;
  for (Wide rest = stepB, nextFactor = 0; rest;) {
    factor = std::exchange(nextFactor, factor - divisor / rest * nextFactor);
    divisor = std::exchange(rest, divisor % rest);
  }
  if ((firstB - firstA) % divisor)
    return 0;
  Wide cycle = stepB / divisor, period = stepA * cycle;
  Wide common = firstA + stepA * ((firstB - firstA) / divisor % cycle * factor % cycle);
  Wide first = low + ((common - low) % period + period) % period;
  return first > high ? 0 : static_cast<uint64_t>((high - first) / period + 1);
}

std::vector<std::string> generatorFlags(const Setup &setup) {
  std::vector<std::string> words;
  if (!setup.target.empty())
    words = {"--target", setup.target};
  for (const auto &[flag, value] : setup.source) {
    Result<JsonDocument> options = parseJson(flag == "--option" ? value : "", flag);
    if (!options) {
      llvm::append_values(words, flag, value);
      continue;
    }
    for (const auto &[name, text] : options->members)
      llvm::append_values(words, flag,
                          concat(name, "=", options->object.getString(name).value_or(text)));
  }
  return words;
}

Result<Shards> loadShards(std::span<const std::string> folders) {
  Shards shards;
  std::optional<Failure> firstFailure;
  auto leaveOut = [&](const Failure &failure) {
    shards.warnings.push_back({failure.place, concat("left out: ", failure.message)});
    firstFailure = firstFailure.value_or(failure);
  };
  std::set<fs::UniqueID> seen;
  for (const std::string &given : folders) {
    if (!exists(given))
      return badInput(given, "there is no such folder");
    Result<std::vector<std::string>> found = campaignsIn(given);
    if (!found) {
      leaveOut(found.failure());
      continue;
    }
    for (const std::string &folder : *found) {
      if (fs::UniqueID id{}; !fs::getUniqueID(folder, id) && !seen.insert(id).second)
        shards.warnings.push_back({folder, "this folder is given twice, and counted once"});
      else if (Result<Record> record = campaign::loadRecord(folder))
        addRecord(shards, std::move(*record));
      else
        leaveOut(record.failure());
    }
  }
  if (shards.records.empty())
    return firstFailure.value_or(badInput("report", "name a campaign"));
  checkMissing(shards);
  checkSettings(shards);
  checkOverlaps(shards);
  return shards;
}

} // namespace tilecheck::report
