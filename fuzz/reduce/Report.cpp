// The text to paste into a bug tracker.
#include "fuzz/reduce/Output.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck::reduce {
namespace {

/// Enough backticks that nothing in `text` ends them.
std::string fenceFor(llvm::StringRef text, size_t least) {
  std::string fence(least, '`');
  while (text.contains(fence))
    fence += '`';
  return fence;
}

std::string block(llvm::StringRef text, const char *language = "") {
  std::string fence = fenceFor(text, 3);
  return concat(fence, language, "\n", text.rtrim().str(), "\n", fence, "\n\n");
}

std::string code(llvm::StringRef text) {
  std::string fence = fenceFor(text, 1), pad = fence.size() > 1 ? " " : "";
  return concat(fence, pad, printable(text), pad, fence);
}

std::string optLine(const std::string &file, llvm::ArrayRef<Trace::Step> passes) {
  std::string pipeline =
      llvm::join(llvm::map_range(passes, std::mem_fn(&Trace::Step::spelling)), ", ");
  return concat("triton-opt ", file, " --pass-pipeline='builtin.module(", pipeline, ")'\n");
}

std::string launchText(const Case &source) {
  std::string text =
      concat("grid = (", source.grid[0], ", ", source.grid[1], ", ", source.grid[2], ")\n");
  for (auto [index, argument] : llvm::enumerate(source.arguments)) {
    text += concat("%arg", index, " = ");
    if (const auto *address = std::get_if<CaseArgument::Address>(&argument.value))
      text +=
          concat(printable(address->buffer),
                 address->offset ? concat(" + ", address->offset, " bytes") : "", ", of ",
                 plural(source.buffers[source.findBuffer(address->buffer).value()].elementCount(),
                        "element"));
    else
      text += std::holds_alternative<Number>(argument.value)
                  ? spell(std::get<Number>(argument.value))
                  : "null";
    text += '\n';
  }
  return text;
}

} // namespace

std::string reportText(const Finding &finding, const Summary &summary,
                       const std::string &beforeName) {
  const Case &source = summary.source;
  const Verdict &verdict = summary.reproduction.verdict;
  bool isCommand = finding.isCommand();
  std::string text = concat(
      "# ", isCommand ? "A kernel that the test command accepts" : code(verdict.signature.text()),
      "\n\n");
  auto fact = [&](const char *name, const std::string &value) {
    text += value.empty() ? "" : concat("- ", name, ": ", code(value), "\n");
  };
  fact("Triton", summary.triton);
  fact("Target", source.target);
  fact("Options", source.options.empty() ? "" : jsonText(toJson(source.options)));
  fact("First stage", source.firstStage);
  bool isEmulated = finding.against == Against::Emulator;
  if (const std::optional<Recording> &origin = finding.verdict.source.origin; origin && !isEmulated)
    fact("GPU", origin->device);
  text += concat("- Reduced from ", summary.opsBefore, " ops to ", summary.opsAfter,
                 " by tilecheck " TILECHECK_VERSION "\n\n", block(source.kernelText, "mlir"));

  if (!finding.isCrash() && !isCommand)
    text += concat("The launch; `repro.py` has the values in the buffers:\n\n",
                   block(launchText(source)));
  text +=
      concat("What happens:\n\n",
             block(concat(summary.reproduction.message(), "\n", summary.reproduction.detail())));
  if (finding.against == Against::Passes && !finding.isCrash())
    text += "These are the values of the IR after the pass, as tilecheck interprets it. No GPU "
            "gave them.\n\n";
  if (finding.against == Against::Recorded)
    text += "These values were recorded from the whole kernel. This part of it has not run on a "
            "GPU.\n\n";
  if (isEmulated && verdict.emulated)
    text += concat("This is what ", code(verdict.emulated->names().listingFile),
                   " does, as tilecheck emulates it. It has not run on a GPU.\n\n");
  if (isCommand)
    return text;

  std::string commands = "python repro.py\n";
  if (isEmulated)
    commands += "tilecheck diff . --against emulator\n";
  if (!summary.passes.empty())
    commands += optLine(kernelFileName(source), summary.passes);
  if (summary.failsAlone)
    commands += optLine(beforeName, summary.passes.back());
  return concat(text, "To reproduce it, any one of:\n\n", block(commands, "sh"));
}

} // namespace tilecheck::reduce
