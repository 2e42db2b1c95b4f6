// Runs a campaign on given cases, so that tests know what it must find.
//
// usage: fixed-campaign DIR COUNT JOBS AGAINST COMPILE-SECONDS SUPPRESSIONS CASE...
// Seed N takes case N modulo their number. `abort` in place of a case ends the job's process.
#include "fuzz/campaign/Campaign.h"

#include <csignal>
#include <cstdio>

using namespace tilecheck;

namespace {
std::atomic<bool> isInterrupted;
} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char **argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  std::vector<std::string> cases(words.begin() + 6, words.end());
  auto source = [&](uint64_t seed,
                    const generate::Settings &settings) -> Result<generate::Program> {
    const std::string &path = cases[seed % cases.size()];
    if (path == "abort")
      std::abort();
    Result<Case> loaded = loadCase(path);
    TILECHECK_TRY(loaded);
    if (loaded->target.empty() || !settings.target.empty())
      loaded->target = settings.target.empty() ? "cuda:90" : settings.target;
    return generate::Program{std::vector(settings.launches, *loaded), {"fixed"}};
  };
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGTERM, [](int) { isInterrupted = true; });
  campaign::Settings settings{
      .folder = words[0],
      .source = source,
      .generating = {.launches = 2},
      .against = againstNamed(words[3]),
      .firstSeed = 0,
      .seeds = std::stoull(words[1]),
      .jobs = static_cast<unsigned>(std::stoul(words[2])),
      .suppressions = campaign::Suppressions(words[5]),
      .announce =
          [](std::string_view line) { std::fprintf(stderr, "%s\n", std::string(line).c_str()); },
      .isInterrupted = &isInterrupted};
  settings.check.compiler.compileSeconds = std::stod(words[4]);
  Notes notes;
  Result<Answer> result = campaign::runCampaign(settings, notes);
  Answer answer = result ? *result : render(Verdict::of(result.failure()));
  std::puts(jsonText(toJson(answer)).c_str());
  return exitCodeOf(answer.kind);
}
