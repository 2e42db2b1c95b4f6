// What each command does.
#pragma once

#include "fuzz/campaign/Settings.h"
#include "tools/cli/Options.h"

namespace tilecheck {

using LinePrinter = std::function<void(std::string_view)>;

/// `print` takes the lines that the kernel prints, and those of `--print`. Each line for `progress`
/// outdates the one before.
Verdict perform(const Options &options, const LinePrinter &print, const LinePrinter &progress);

/// The generator, or the mutator that `--mutate` asks for.
struct Programs {
  campaign::ProgramSource source;
  generate::Settings settings;
  /// Of the kernels that are mutated, if any are.
  std::string fingerprint;
};
Result<Programs> openPrograms(const Options &options, Notes &notes);

Result<Verdict> runCommand(const Options &options, const LinePrinter &print, Notes &notes);
Result<Verdict> debugCommand(const Options &options, const LinePrinter &print, Notes &notes);
Result<Verdict> diffCommand(const Options &options, Notes &notes);
Result<Verdict> compileCommand(const Options &options, Notes &notes);
Result<Verdict> printCommand(const Options &options, const LinePrinter &print, Notes &notes);
Result<Verdict> reduceCommand(const Options &options, const LinePrinter &progress, Notes &notes);
Result<Verdict> genCommand(const Options &options, const LinePrinter &progress, Notes &notes);
Result<Verdict> fuzzCommand(const Options &options, const LinePrinter &print,
                            const LinePrinter &progress, Notes &notes);
Result<Verdict> reportCommand(const Options &options, Notes &notes);
Result<Verdict> replayCommand(const Options &options, const LinePrinter &print,
                              const LinePrinter &progress, Notes &notes);
Verdict doctorCommand(const Options &options);

} // namespace tilecheck
