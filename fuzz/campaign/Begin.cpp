#include "fuzz/campaign/Begin.h"

#include "compiler/Gpu.h"
#include "compiler/Worker.h"
#include "oracle/EmulatorLaunch.h"
#include "support/Text.h"

#include <random>
#include <set>

namespace tilecheck::campaign {
namespace {

/// A multiple of the number of shards, so that shards share no seed whichever each one draws.
uint64_t freshSeed(const Shard &shard) {
  std::random_device device;
  uint64_t seed = std::uniform_int_distribution<uint64_t>(1'000'000, 1'000'000'000'000)(device);
  return seed - seed % shard.count;
}

Status chooseJudge(Setup &setup) {
  if (setup.against == "passes" || setup.against == bothOnCpu)
    return {};
  std::optional<Target> wanted;
  if (Result<Target> parsed = parseTarget(setup.target))
    wanted = *parsed;
  Status isEmulated = wanted ? checkEmulated(*wanted) : Status();
  if (setup.against == "emulator")
    return isEmulated;
  if (!setup.against.empty() && setup.against != "gpu")
    return badInput(
        "--against",
        concat("a campaign runs against emulator, gpu or passes, but not `", setup.against, "`"));
  Result<Device> device = findDevice(wanted ? std::optional(wanted->backend) : std::nullopt);
  if (device && wanted && !wanted->runsOn(device->target))
    device = badInput("--target", concat("the GPU here (", device->name, ") does not run code for ",
                                         setup.target, "; use ", device->target.name()));
  if (!device && !setup.against.empty())
    return badInput(
        device.failure().place,
        concat(device.failure().message, "; --against emulator and --against passes need no GPU"));
  setup.against = device ? "gpu" : isEmulated ? bothOnCpu : "passes";
  if (device && !wanted)
    setup.target = device->target.name();
  return {};
}

/// Gives Triton's version.
Result<std::string> checkTriton(const Settings &settings, const Setup &setup) {
  Result<Worker> worker = Worker::start(findPython(settings.compiler.python));
  TILECHECK_TRY(worker);
  auto check = [&](const std::string &name) {
    Result<Target> target = parseTarget(name);
    return target ? worker->checkSetup(*target, settings.generating.options) : target.failure();
  };
  Status status = check(setup.target.empty() ? "cuda:90" : setup.target);
  // An option may belong to one backend.
  if (!status && !(setup.target.empty() && check("hip:gfx942")))
    return badInput("", status.failure().message);
  return worker->tritonVersion();
}

Status checkSame(const Setup &earlier, const Setup &setup, const std::string &folder) {
  auto flagsOf = [](const Setup &each) {
    std::map<std::string, std::string> flags = each.source;
    flags.insert(
        {{"--against", each.against},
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
  Setup setup{.against = settings.against.empty() && earlier ? earlier->against : settings.against,
              .target = settings.generating.target,
              .firstSeed = settings.firstSeed.value_or(earlier ? earlier->firstSeed
                                                               : freshSeed(settings.shard)),
              .shardIndex = settings.shard.index,
              .shardCount = settings.shard.count,
              .launches = settings.generating.launches,
              .source = settings.sourceFlags,
              .tilecheck = TILECHECK_VERSION};
  TILECHECK_TRY(chooseJudge(setup));
  Result<std::string> triton = checkTriton(settings, setup);
  TILECHECK_TRY(triton);
  setup.triton = *triton;
  if (earlier)
    TILECHECK_TRY(checkSame(*earlier, setup, settings.folder));
  return setup;
}

} // namespace tilecheck::campaign
