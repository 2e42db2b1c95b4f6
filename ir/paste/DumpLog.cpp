// The log that MLIR_ENABLE_DUMP writes: the whole module before each pass, kernel after kernel.
#include "ir/paste/Steps.h"
#include "support/Text.h"

namespace tilecheck::paste {
namespace {

constexpr StringRef headerStart = "// -----// ";
constexpr StringRef headerEnd = "//-----//";

/// A header and what follows it.
struct Chunk {
  /// Without blanks.
  std::string header;
  StringRef body;
  /// The line on which the body starts.
  size_t line = 0;

  /// Some passes print their own half-done IR.
  bool isOfPass() const { return StringRef(header).starts_with("IRDump"); }
  bool isAfter() const { return StringRef(header).starts_with("IRDumpAfter"); }
  bool isOfFailure() const { return isAfter() && splitHeader().first.ends_with("Failed"); }
  StringRef pass() const { return splitHeader().second.take_while(isWordCharacter); }

private:
  /// Before the pass's name in `Before CSE (cse) (...)`, or `Before CSEPass: cse (...)` in newer
  /// MLIR.
  std::pair<StringRef, StringRef> splitHeader() const {
    StringRef rest = header;
    if (size_t scope = rest.take_until([](char c) { return c == '\''; }).rfind("::");
        scope != StringRef::npos)
      rest = rest.substr(scope + 2);
    size_t at = rest.find_first_of("(:");
    return {rest.take_front(at), rest.substr(at).substr(1)};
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
    for (; count < mostLines && !rest.empty() && !StringRef(chunk.header).contains(headerEnd) &&
           (count == 0 || chunk.isOfPass());
         ++count) {
      auto [first, after] = rest.split('\n');
      chunk.header += withoutBlanks(first);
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

// Below, `squeezed` is text without its blanks, in which a word is found wherever lines broke.

/// A pass may run others. The IR between those is not meant to stand alone, and what they change is
/// the outer pass's work. The log does not show the nesting.
bool isNested(StringRef outer, const Chunk &chunk, StringRef squeezed) {
  StringRef pass = chunk.pass();
  if (outer == "inline" || outer == "gluon-inline")
    return pass.ends_with("canonicalize") && StringRef(chunk.header).contains("func'operation");
  if (outer == "tritongpu-optimize-dot-operands")
    return pass == "canonicalize";
  if (outer == "tritongpu-automatic-warp-specialization")
    return pass != "tritongpu-pipeline";
  return outer == "tritongpu-optimize-partition-warps" && squeezed.contains("@wrapper(");
}

StringRef kernelNameIn(StringRef squeezed) {
  StringRef rest = squeezed.split("funcpublic@").second;
  return rest.consume_front("\"") ? rest.split('"').first : rest.take_while(isWordCharacter);
}

bool showsFailure(StringRef squeezed) {
  return llvm::any_of(std::initializer_list<StringRef>{"Pipelinefailedwhileexecuting",
                                                       "PassManager::runfailed", "Assertion`",
                                                       "LLVMERROR:", "Segmentationfault"},
                      [&](StringRef sign) { return squeezed.contains(sign); });
}

/// What a crash printed after the IR of `body`, or nothing.
StringRef failureIn(StringRef body, StringRef squeezed) {
  StringRef output = showsFailure(squeezed) ? afterFirstModule(body) : "";
  return showsFailure(withoutBlanks(output)) ? output : "";
}

/// Whether each line starts as MLIR starts one. That spares most dumps a parse.
bool isAsPrinted(StringRef text) {
  if (text.ltrim('\n').starts_with(' '))
    return false;
  return llvm::all_of(llvm::split(text, '\n'), [](StringRef line) {
    return line.empty() || line.starts_with("module ") || line.starts_with("} loc(") ||
           line == "}" || (line.starts_with('#') && line.contains(" = ")) || line.starts_with("  ");
  });
}

class LogReader {
public:
  explicit LogReader(Job &job) : job(job) {}

  Status add(const Chunk &chunk) {
    // Such a dump is of broken IR. The diagnostics came before its header.
    if (chunk.isOfFailure()) {
      if (stage != Stage::None)
        endInFailure(afterFirstModule(lastBody));
      return {};
    }
    std::string squeezed = withoutBlanks(chunk.body);
    StringRef failure = failureIn(chunk.body, squeezed);
    if (StringRef(squeezed).contains("llvm.func")) {
      stage = stage == Stage::Dumps ? Stage::Lowered : stage;
      running = chunk.isOfPass() ? chunk.pass() : running;
    } else if (chunk.isOfPass() && !(stage == Stage::Dumps && isNested(running, chunk, squeezed))) {
      TILECHECK_TRY(addModule(chunk, chunk.body.drop_back(failure.size())));
      running = chunk.pass();
    }
    lastBody = chunk.body;
    if (!failure.empty() && stage != Stage::None)
      endInFailure(failure);
    return {};
  }

  std::vector<PastedKernel> kernels;

private:
  /// How far the log has got with its last kernel.
  enum class Stage : uint8_t { None, Dumps, Lowered };

  void endInFailure(StringRef output) {
    kernels.back().failedPass = running;
    // The whole log may have been indented.
    size_t margin = output.ltrim('\n').find_first_not_of(' ');
    for (StringRef line : llvm::split(output.rtrim(), '\n'))
      kernels.back().failureOutput +=
          line.substr(std::min(margin, line.find_first_not_of(' '))).str() + '\n';
    stage = Stage::None;
  }

  Status addModule(const Chunk &chunk, StringRef body) {
    std::string squeezed = withoutBlanks(body);
    StringRef name = kernelNameIn(squeezed);
    bool hadLayouts = std::exchange(hasLayouts, StringRef(squeezed).contains("num-warps"));
    // A dump with no name in it is cut short, or in generic form.
    bool isNew = stage != Stage::Dumps ||
                 (!name.empty() && (name != kernels.back().name || (hadLayouts && !hasLayouts)));
    bool isSame = std::exchange(previous, body) == body;
    std::string text;
    if (isNew || !isSame) {
      // What stands around the IR of a log is no damage to tell of.
      Job quiet{job.fileName};
      Result<std::string> module = extractModule(body, quiet, chunk.line);
      if (module && !isAsPrinted(*module))
        module = unwrap(std::move(*module), job, chunk.line);
      TILECHECK_TRY(module);
      text = std::move(*module);
    }
    if (isNew)
      kernels.push_back(
          {.text = std::string(chunk.line - 1, '\n') + text, .isLogged = true, .name = name.str()});
    PastedKernel &kernel = kernels.back();
    if (kernel.settings.target.empty() && !text.empty())
      kernel.settings = settingsIn("", text);
    if (!isNew)
      kernel.dumps.push_back(
          {(chunk.isAfter() ? chunk.pass() : running).str(), std::move(text), chunk.line});
    stage = Stage::Dumps;
    return {};
  }

  Job &job;
  Stage stage = Stage::None;
  StringRef lastBody;
  /// The pass whose input came last, and that input.
  StringRef running;
  StringRef previous;
  bool hasLayouts = false;
};

} // namespace

bool isDumpLog(StringRef text) { return text.count("// -----// IR Dump ") > 1; }

Result<std::vector<PastedKernel>> readDumpLog(StringRef text, Job &job) {
  LogReader reader(job);
  std::vector<Chunk> chunks = splitChunks(text);
  for (const Chunk &chunk : chunks) {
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
