#include "fuzz/campaign/Begin.h"

#include "oracle/check/Choose.h"
#include "oracle/check/EmulatorLaunch.h"
#include "support/Text.h"

#include <random>

namespace tilecheck::campaign {
namespace {

/// A multiple of the number of shards, so that shards share no seed whichever each one draws.
uint64_t freshSeed(const Shard &shard) {
  std::random_device device;
  uint64_t seed = std::uniform_int_distribution<uint64_t>(1'000'000, 1'000'000'000'000)(device);
  return seed - seed % shard.count;
}

Status chooseAgainstAndTarget(Setup &setup, std::optional<Against> asked) {
  std::optional<Target> target = targetNamed(setup.target);
  bool isEmulated = target.value_or(Target()).isEmulated();
  setup.against =
      chooseAgainst({.asked = asked,
                     .target = target,
                     .withoutGpu = isEmulated ? Against::PassesAndEmulator : Against::Passes});
  if (setup.against == Against::Emulator)
    return checkEmulated(target.value_or(Target()));
  if (setup.against == Against::Gpu) {
    Device device = TILECHECK_GET(findAskedGpu(target));
    setup.target = target.value_or(device.target).name();
  }
  return {};
}

/// Gives Triton's version.
Result<std::string> checkTriton(const Settings &settings, const Setup &setup) {
  Worker worker = TILECHECK_GET(Worker::start(findPython(settings.check.compiler.python)));
  auto check = [&](const Target &target) {
    return worker.checkSetup(target, settings.generating.options);
  };
  Status status = check(targetNamed(setup.target).value_or(Target()));
  // An option may belong to one backend.
  if (!status && !(setup.target.empty() && check(defaultTarget(Target::Backend::Hip))))
    return badInput("", status.failure().message);
  return worker.tritonVersion();
}

Status checkSame(const Setup &earlier, const Setup &setup, const std::string &folder) {
  auto flagsOf = [](const Setup &each) {
    std::map<std::string, std::string> flags = each.source;
    flags.insert(
        {{"--against", std::string(nameOf(each.against))},
         {"--target", each.target},
         {"--seed", concat(each.firstSeed)},
         {"--shard", each.shardCount > 1 ? concat(each.shardIndex, "/", each.shardCount) : ""},
         {"--launches", concat(each.launches)},
         {"Triton", each.triton},
         {"tilecheck", each.tilecheck}});
    return flags;
  };
  std::map<std::string, std::string> before = flagsOf(earlier), now = flagsOf(setup);
  auto spell = [](const std::string &flag, const std::string &value) {
    return value.empty()        ? concat("no ", flag)
           : flag == "--mutate" ? flag
                                : concat(flag, " ", value);
  };
  if (const std::string &was = before["--mutate"], &is = now["--mutate"];
      !was.empty() && !is.empty() && was != is)
    return badInput(folder, "the kernels under --mutate have changed since this campaign was "
                            "started; put them back as they were, or give -o a new folder");
  std::map<std::string, std::string> all = before;
  all.insert(now.begin(), now.end());
  for (const std::string &flag : llvm::make_first_range(all))
    if (before[flag] != now[flag])
      return badInput(folder, concat("this campaign was started with ", spell(flag, before[flag]),
                                     ", and cannot go on with ", spell(flag, now[flag]),
                                     "; give the same, or give -o a new folder"));
  return {};
}

} // namespace

Result<Setup> chooseSetup(const Settings &settings, const Setup *earlier) {
  Setup setup{.target = settings.generating.target,
              .firstSeed = settings.firstSeed.value_or(earlier ? earlier->firstSeed
                                                               : freshSeed(settings.shard)),
              .shardIndex = settings.shard.index,
              .shardCount = settings.shard.count,
              .launches = settings.generating.launches,
              .source = settings.sourceFlags,
              .tilecheck = TILECHECK_VERSION};
  TILECHECK_TRY(chooseAgainstAndTarget(setup, !settings.against && earlier ? earlier->against
                                                                           : settings.against));
  setup.triton = TILECHECK_GET(checkTriton(settings, setup));
  if (earlier)
    TILECHECK_TRY(checkSame(*earlier, setup, settings.folder));
  return setup;
}

} // namespace tilecheck::campaign
