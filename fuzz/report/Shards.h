// Finds the campaigns that the user names, and says where they do not fit together.
#pragma once

#include "fuzz/campaign/Record.h"
#include "interp/Interpreter.h"

#include <span>

namespace tilecheck::report {

struct Shards {
  /// At least one.
  std::vector<campaign::Record> records;
  /// Each repeats one of `records`, and is no further than that. Their programs are not counted.
  std::vector<campaign::Record> copies;
  std::vector<Warning> warnings;
};

/// Each folder is a campaign, or has campaigns as its subfolders. One that cannot be read is a
/// warning as long as another can.
Result<Shards> loadShards(std::span<const std::string> folders);

/// How many seeds both have tested.
uint64_t countSharedSeeds(const campaign::Record &a, const campaign::Record &b);

/// The flags of `gen` and `fuzz` that decide which program a seed gives, as words. A record
/// keeps only a hash of what `--mutate` named.
std::vector<std::string> generatorFlags(const campaign::Setup &setup);

} // namespace tilecheck::report
