// The log that MLIR_ENABLE_DUMP writes: the whole module before each pass, kernel after kernel.
#include "ir/paste/Steps.h"
#include "support/Text.h"

namespace tilecheck::paste {
namespace {

constexpr StringRef headerStart = "// -----// ";
constexpr StringRef headerEnd = "//----- //";

/// A header and what follows it.
struct Chunk {
  /// Without the line breaks of a terminal.
  std::string header;
  StringRef body;
  /// The line on which the body starts.
  size_t line = 0;

  /// Some passes print their own half-done IR.
  bool isOfPass() const { return StringRef(header).starts_with("IR Dump "); }
  bool isAfter() const { return StringRef(header).starts_with("IR Dump After "); }
  /// `Before CSE (cse) (...)`, or `Before CSEPass: cse (...)` in newer MLIR.
  StringRef pass() const {
    StringRef rest = header;
    if (rest.contains("namespace)"))
      rest = rest.split("namespace)").second;
    rest = rest.substr(std::min(rest.find(" ("), rest.find(": ")));
    return rest.ltrim("(: ").take_while(isWordCharacter);
  }
};

std::vector<Chunk> splitChunks(StringRef text) {
  std::vector<Chunk> chunks;
  size_t start = text.find(headerStart);
  size_t line = 1 + text.take_front(start).count('\n');
  while (start != StringRef::npos) {
    size_t end = text.find(headerStart, start + 1);
    StringRef rest = text.slice(start + headerStart.size(), end);
    Chunk chunk;
    constexpr size_t mostLines = 16;
    size_t count = 0;
    for (; count < mostLines && !StringRef(chunk.header).contains(headerEnd) &&
           (count == 0 || chunk.isOfPass());
         ++count) {
      auto [first, after] = rest.split('\n');
      chunk.header += first;
      rest = after;
    }
    chunk.body = rest;
    chunk.line = line + count;
    chunks.push_back(std::move(chunk));
    line += text.slice(start, end).count('\n');
    start = end;
  }
  return chunks;
}

/// A pass may run others. The IR between those is not meant to stand alone, and what they change is
/// the outer pass's work. The log does not show the nesting.
bool isNested(StringRef outer, const Chunk &chunk) {
  StringRef pass = chunk.pass();
  if (outer == "inline" || outer == "gluon-inline")
    return pass == "canonicalize" && StringRef(chunk.header).contains("func' operation");
  if (outer == "tritongpu-optimize-dot-operands")
    return pass == "canonicalize";
  if (outer == "tritongpu-automatic-warp-specialization")
    return pass != "tritongpu-pipeline";
  return outer == "tritongpu-optimize-partition-warps" && chunk.body.contains("@wrapper(");
}

StringRef kernelNameIn(StringRef body) {
  StringRef rest = body.split("func public @").second;
  return rest.consume_front("\"") ? rest.split('"').first : rest.take_while(isWordCharacter);
}

bool hasLayouts(StringRef body) { return body.contains("num-warps"); }

bool showsFailure(StringRef output) {
  return llvm::any_of(std::initializer_list<StringRef>{"Pipeline failed while executing",
                                                       "PassManager::run failed", "Assertion `",
                                                       "LLVM ERROR: ", "Segmentation fault"},
                      [&](StringRef sign) { return output.contains(sign); });
}

class LogReader {
public:
  explicit LogReader(Job &job) : job(job) {}

  Status add(const Chunk &chunk) {
    if (chunk.body.contains("llvm.func ")) {
      isInKernel = false;
      return {};
    }
    bool isNew = !isInKernel || kernelNameIn(chunk.body) != kernels.back().name ||
                 (hasLayouts(previous) && !hasLayouts(chunk.body));
    bool isInner = !chunk.isOfPass() || (isInKernel && isNested(running, chunk));
    if (!isInner) {
      TILECHECK_TRY(isNew ? startKernel(chunk) : addDump(chunk));
      running = chunk.pass();
    }
    if (StringRef output = outputIn(chunk.body); isInKernel && showsFailure(output)) {
      kernels.back().failedPass = running;
      kernels.back().failureOutput = output;
      isInKernel = false;
    }
    return {};
  }

  std::vector<PastedKernel> kernels;

private:
  /// What follows the module, which ends with the first brace at the start of a line.
  static StringRef outputIn(StringRef body) { return body.split("\n}").second.split('\n').second; }

  /// A crash prints a second module, so the dump is cut off at the first line that is no alias.
  Result<std::string> moduleIn(const Chunk &chunk) {
    StringRef output = outputIn(chunk.body);
    if (showsFailure(output))
      while (output.starts_with("#loc"))
        output = output.split('\n').second;
    else
      output = "";
    // What stands around the IR of a log is no damage to tell of.
    Job quiet{job.fileName};
    Result<std::string> text =
        extractModule(chunk.body.drop_back(output.size()), quiet, chunk.line);
    TILECHECK_TRY(text);
    return isWrapped ? unwrap(std::move(*text), job, chunk.line) : text;
  }

  Status startKernel(const Chunk &chunk) {
    size_t repairs = job.repairs.size();
    bool wasWrapped = std::exchange(isWrapped, true);
    Result<std::string> text = moduleIn(chunk);
    TILECHECK_TRY(text);
    isWrapped = job.repairs.size() > repairs || (wasWrapped && !kernels.empty());
    kernels.push_back({.text = std::string(chunk.line - 1, '\n') + *text,
                       .settings = settingsIn("", *text),
                       .isLogged = true,
                       .name = kernelNameIn(chunk.body).str()});
    previous = std::move(*text);
    isInKernel = true;
    return {};
  }

  Status addDump(const Chunk &chunk) {
    Result<std::string> text = moduleIn(chunk);
    TILECHECK_TRY(text);
    PastedKernel &kernel = kernels.back();
    if (kernel.settings.target.empty())
      kernel.settings = settingsIn("", *text);
    kernel.dumps.push_back({chunk.isAfter() ? chunk.pass().str() : running,
                            *text == previous ? "" : *text, chunk.line});
    previous = std::move(*text);
    return {};
  }

  Job &job;
  bool isInKernel = false;
  /// Finding out takes a parse, so the first dump speaks for the rest.
  bool isWrapped = false;
  /// The pass whose input came last, and that input.
  std::string running;
  std::string previous;
};

} // namespace

bool isDumpLog(StringRef text) { return text.count("// -----// IR Dump ") > 1; }

Result<std::vector<PastedKernel>> readDumpLog(StringRef text, Job &job) {
  constexpr size_t mostKernels = 256;
  LogReader reader(job);
  for (const Chunk &chunk : splitChunks(text)) {
    TILECHECK_TRY(reader.add(chunk));
    if (reader.kernels.size() > mostKernels)
      return inconclusive(job.fileName,
                          concat("the log holds more than the limit of ", mostKernels,
                                 " kernels; set MLIR_ENABLE_DUMP to the name of one"));
  }
  if (reader.kernels.empty())
    return badInput(job.fileName, "this log has no IR from before the lowering to LLVM");
  return std::move(reader.kernels);
}

} // namespace tilecheck::paste
