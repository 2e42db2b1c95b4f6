// `tilecheck fuzz`.
#include "fuzz/campaign/Campaign.h"
#include "support/Cleanup.h"
#include "support/Progress.h"
#include "support/Text.h"
#include "tools/cli/Commands.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

namespace tilecheck {
namespace {

Status chooseSource(const FuzzOptions &options, campaign::Settings &settings, Notes &notes) {
  const ProgramOptions &flags = options.programs;
  Programs programs = TILECHECK_GET(openPrograms(flags, notes));
  settings.source = programs.source;
  settings.generating = programs.settings;
  settings.generating.launches = options.launches;
  if (const CompileOptions &fixed = settings.generating.options; !fixed.empty())
    settings.sourceFlags["--option"] = jsonText(toJson(fixed));
  if (!flags.features.empty())
    settings.sourceFlags["--features"] =
        llvm::join(std::set(flags.features.begin(), flags.features.end()), ",");
  if (!flags.mutated.empty())
    settings.sourceFlags["--mutate"] = concat("on kernels with the hash ", programs.fingerprint);
  return {};
}

} // namespace

Result<Answer> perform(const FuzzOptions &options, Output &output) {
  Notes &notes = output.notes;
  bool isTerminal = ProgressLine::hasTerminal();
  // A campaign may run for days, so its notes do not wait for the verdict. JSON has them even so.
  size_t shown = 0;
  auto showNotes = [&] {
    for (const std::string &note : llvm::drop_begin(notes, shown))
      std::fprintf(stderr, "note: %s\n", printable(note).c_str());
    if (!output.isJson)
      notes.clear();
    shown = notes.size();
  };
  campaign::Settings settings = options.campaign;
  settings.announce = [&](std::string_view line) {
    // The first line comes once the set-up is checked, and there is a campaign to save.
    deferFirstSignal();
    if (isTerminal)
      output.progress("");
    showNotes();
    output.print(line);
    std::fflush(stdout);
  };
  settings.showStatus = output.progress;
  settings.statusInterval = Seconds(isTerminal ? 0.25 : 30);
  settings.isInterrupted = &interruption();
  TILECHECK_TRY(chooseSource(options, settings, notes));
  return campaign::runCampaign(settings, notes);
}

} // namespace tilecheck
