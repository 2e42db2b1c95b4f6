#include "fuzz/generate/Generate.h"

#include "fuzz/generate/Growth.h"
#include "fuzz/generate/Trial.h"
#include "fuzz/generate/Weights.h"

namespace tilecheck::generate {
namespace {

constexpr unsigned mostRestarts = 50;
constexpr unsigned fewestSteps = 3;
constexpr unsigned mostUndoneSteps = 12;
constexpr unsigned triesPerLaunch = 3;

Case blankCase(const Profile &profile, const Settings &settings) {
  Case source{.kernelPath = profile.has(Feature::Layouts) ? "kernel.ttgir" : "kernel.ttir",
              .target = profile.target.name()};
  std::ranges::copy(profile.grid, source.grid.begin());
  for (const auto &[name, value] : profile.options)
    source.options.emplace(name, name.starts_with("enable") ? json::Value(value != 0) : value);
  if (!profile.scheduleHint.empty())
    source.options.emplace("schedule_hint", profile.scheduleHint);
  for (const auto &[name, value] : settings.options)
    source.options.insert_or_assign(name, value);
  return source;
}

/// A step that is not valid IR is a bug in its rule, which retrying would hide.
bool isFatal(const Failure &failure) { return failure.kind == Failure::Kind::Error; }

class ProgramWriter {
public:
  ProgramWriter(uint64_t seed, unsigned number, const Settings &settings)
      : seed(seed), settings(settings), random(seed, number),
        profile(drawProfile(random, settings)), blank(blankCase(profile, settings)),
        draft(std::in_place, random, profile) {}

  Result<Program> run() {
    startKernel(*draft);
    unsigned kept = 0, undone = 0;
    while ((kept < fewestSteps || draft->opCount < profile.length) && undone < mostUndoneSteps) {
      Status taken = takeStep();
      if (!taken && isFatal(taken.failure()))
        return taken.failure();
      ++(taken ? kept : undone);
    }
    settle(*draft);
    draft->forgetWatches();
    return launchAll();
  }

private:
  Status takeStep() {
    TextDraft next = *draft;
    next.mayIdle = random.percent(4);
    grow(next);
    TILECHECK_TRY(tryStep(next, blank, seed));
    draft.emplace(std::move(next));
    return {};
  }

  Result<Program> launchAll() {
    Program program;
    for (unsigned number = 0; number < settings.launches * triesPerLaunch; ++number) {
      Result<Case> launch = tryLaunch(*draft, blank, seed, number);
      if (!launch && number == 0)
        return launch.failure();
      if (launch)
        program.launches.push_back(std::move(*launch));
      if (program.launches.size() == settings.launches)
        break;
    }
    for (const FeatureWeight &weight : featureWeights())
      if (profile.has(weight.feature))
        program.features.emplace_back(weight.name);
    return program;
  }

  uint64_t seed;
  const Settings &settings;
  Random random;
  Profile profile;
  Case blank;
  std::optional<TextDraft> draft;
};

} // namespace

Result<Program> generateProgram(uint64_t seed, const Settings &settings) {
  TILECHECK_TRY(check(settings));
  for (unsigned number = 0;; ++number) {
    Result<Program> program = ProgramWriter(seed, number, settings).run();
    if (program)
      return program;
    if (isFatal(program.failure()) || number == mostRestarts) {
      Failure failure =
          program.failure().within(concat("the generator failed on seed ", seed, ": "));
      failure.kind = Failure::Kind::Inconclusive;
      return failure;
    }
  }
}

} // namespace tilecheck::generate
