// What the user asks of a campaign.
#pragma once

#include "fuzz/campaign/Suppressions.h"
#include "fuzz/generate/Generate.h"
#include "oracle/check/Settings.h"
#include "oracle/verdict/Against.h"
#include "support/ChildProcess.h"

#include <atomic>

namespace tilecheck::campaign {

/// Gives the same program whenever it is asked the same. It is called in forked processes.
using ProgramSource =
    std::function<Result<generate::Program>(uint64_t seed, const generate::Settings &)>;

struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;
};

struct Settings {
  std::string folder;
  ProgramSource source;
  generate::Settings generating;
  /// As in `Setup::source`.
  std::map<std::string, std::string> sourceFlags;
  /// None means the folder's, if it is a campaign already.
  std::optional<Against> against;
  std::optional<uint64_t> firstSeed;
  Shard shard;
  /// Both count from the campaign's start, and the seeds are those of all shards.
  std::optional<uint64_t> seeds;
  std::optional<Seconds> time;
  unsigned jobs = 1;
  /// A pass may make a loop endless, and a campaign cannot wait as long as one comparison may.
  CheckSettings check{.emulator = {.limit = EmulatorSettings::Limit::Tight},
                      .run = {.maxSteps = 3'000'000},
                      .passes = PassCoverage::Ends};
  Suppressions suppressions;
  /// For the search of one reduction.
  Seconds reductionTime{60};

  /// Takes a line for each new finding.
  std::function<void(std::string_view)> announce = [](std::string_view) {};
  std::function<void(std::string_view)> showStatus = [](std::string_view) {};
  Seconds statusInterval{30};
  /// Once this is set, the campaign saves its state and returns.
  const std::atomic<bool> *isInterrupted = nullptr;

  bool shouldStop() const { return isInterrupted && *isInterrupted; }
};

/// `90`, `90s`, `10m`, `1.5h`, `2d` or `1h30m`.
Result<Seconds> parseTime(std::string_view text);
/// `I/N`, with I from 0 to N-1.
Result<Shard> parseShard(std::string_view text);

} // namespace tilecheck::campaign
