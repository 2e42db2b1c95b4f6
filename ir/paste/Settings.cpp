// The target and the options that a paste was compiled with.
#include "ir/paste/Origin.h"
#include "ir/paste/Steps.h"
#include "ir/text/Lexer.h"
#include "support/Assert.h"
#include "support/Json.h"
#include "support/Text.h"

namespace tilecheck::paste {
namespace {

constexpr const char *lonePassMark = "\n// The input of the failed pass ";

/// The number after `key` and `prefix`, in `num-warps=4` as in `"ttg.target"="cuda:90"`.
/// `text` has no blanks, so a word may follow the number directly.
StringRef numberAfter(StringRef text, StringRef key, StringRef prefix = "") {
  for (size_t at = 0; (at = text.find(key, at)) != StringRef::npos;) {
    StringRef rest = text.substr(at += key.size());
    rest.consume_front("\"");
    if (!rest.consume_front("="))
      continue;
    rest.consume_front("\"");
    if (rest.consume_front(prefix))
      return prefix.ends_with("gfx") && rest.starts_with("90") ? rest.take_front(3)
                                                               : rest.take_while(llvm::isDigit);
  }
  return "";
}

/// The pipeline string of a reproducer.
StringRef pipelineIn(StringRef paste) {
  StringRef string = paste.split("mlir_reproducer").second.split("pipeline:").second;
  return string.split('"').second.split('"').first;
}

/// Those of the outermost module, which has them before its body or, in generic form, after it.
StringRef attributesIn(StringRef module) {
  Lexer lexer(module);
  bool isInModule = false;
  int64_t depth = 0;
  for (StringRef previous, token; !(token = lexer.next()).empty(); previous = token) {
    isInModule |= token == "module" || nameIn(token) == "builtin.module";
    if (isInModule && depth == 0 && token == "{")
      return previous == "attributes" || previous == ")" ? lexer.rest().split('}').first : "";
    depth += int{token == "("} - int{token == ")"};
  }
  return "";
}

/// The keys are the same in a pipeline and in a module's attributes.
void addSettings(StringRef text, PastedSettings &settings) {
  for (auto [key, option] : {std::pair("num-warps", "num_warps"),
                             {"num-ctas", "num_ctas"},
                             {"num-stages", "num_stages"},
                             {"num_stages", "num_stages"},
                             {"kPack", "kpack"},
                             {"matrix-instruction-size", "matrix_instr_nonkdim"}})
    if (int64_t value = 0; !numberAfter(text, key).getAsInteger(10, value) && value > 0)
      settings.options.emplace(option, value);

  auto addTarget = [&](StringRef key, StringRef prefix, const char *family) {
    if (StringRef number = numberAfter(text, key, prefix);
        settings.target.empty() && !number.empty())
      settings.target = family + number.str();
  };
  addTarget("target", "cuda:", "cuda:");
  addTarget("target", "hip:gfx", "hip:gfx");
  addTarget("arch", "gfx", "hip:gfx");
  addTarget("arch-generation-name", "gfx", "hip:gfx");
  // Before there was a target, AMD's modules had a capability too.
  if (numberAfter(text, "threads-per-warp") != "64")
    addTarget("compute-capability", "", "cuda:");
}

/// As the worker tells it.
bool hasLayouts(StringRef module) {
  return module.contains("#ttg.") || module.contains("#triton_gpu.") ||
         (attributesIn(module).contains("num-warps") && !module.contains("tensor<"));
}

/// Gluon's ttgir stage starts by inlining, and then resolves the automatic layouts. In Triton's
/// pipeline the inliner comes before there are layouts.
bool showsGluon(StringRef module) {
  if (module.contains("#gluon.") || module.contains("gluon.set_auto_layout"))
    return true;
  return hasLayouts(module) && !module.contains("tt.descriptor_") &&
         llvm::any_of(llvm::split(module, '\n'), [](StringRef line) {
           return line.contains("func private") && line.contains("noinline = false");
         });
}

/// Gluon has its own from Triton 3.5 on.
bool isInliner(StringRef pass) { return pass == "gluon-inline" || pass == "inline"; }

/// A pipeline is a whole stage, or only the pass that failed. Every stage has passes such as `cse`,
/// so only the IR can place those.
const char *stageOf(const std::vector<std::string> &passes, StringRef module) {
  TILECHECK_ASSERT(!passes.empty());
  auto anyHas = [&](StringRef part) {
    return llvm::any_of(passes, [&](StringRef pass) { return pass.contains(part); });
  };
  if (anyHas("llvm") || startsLowering(passes.front()))
    return "llir";
  if (anyHas("gluon") || (isInliner(passes.front()) && hasLayouts(module)) || showsGluon(module))
    return "glir";
  return anyHas("gpu") || hasLayouts(module) ? "ttgir" : "ttir";
}

/// A report's kernel is from before all passes, though it quotes the pipeline of the one that
/// failed.
PastedSettings settingsOfReport(StringRef report, StringRef module) {
  StringRef facts = report.split("```mlir").first;
  auto fact = [&](const char *name) {
    return facts.split(concat("- ", name, ": `")).second.split('`').first.str();
  };
  PastedSettings settings{.target = fact("Target"), .firstStage = fact("First stage")};
  if (Result<JsonDocument> options = parseJson(fact("Options"), ""))
    for (const auto &[name, value] : options->object)
      if (std::optional<int64_t> number =
              value.getAsBoolean() ? *value.getAsBoolean() : value.getAsInteger())
        settings.options.emplace(name.str(), *number);
  addSettings(withoutBlanks(attributesIn(module)), settings);
  if (!llvm::is_contained({"ttir", "ttgir", "glir", "llir"}, settings.firstStage))
    settings.firstStage = hasLayouts(module) ? "llir" : "ttir";
  return settings;
}

} // namespace

PastedSettings settingsIn(StringRef paste, StringRef module) {
  if (isOwnReport(paste))
    return settingsOfReport(paste, module);
  PastedSettings settings;
  addSettings(withoutBlanks(pipelineIn(paste)), settings);
  addSettings(withoutBlanks(attributesIn(module)), settings);
  if (std::vector<std::string> passes = passesIn(paste); !passes.empty())
    settings.firstStage = stageOf(passes, module);
  return settings;
}

} // namespace tilecheck::paste

namespace tilecheck {

bool isFromGluon(const PastedKernel &kernel, std::string_view fileName) {
  // Triton's cache has the frontend's IR as NAME.source.
  bool isFirst = fileName.ends_with(".glir") || fileName.ends_with(".source") ||
                 (!kernel.dumps.empty() && paste::isInliner(kernel.dumps.front().pass));
  return (isFirst && paste::hasLayouts(kernel.text)) || paste::showsGluon(kernel.text);
}

std::vector<std::string> passesIn(llvm::StringRef text) {
  std::vector<std::string> passes;
  std::string word;
  int64_t depth = 0;
  for (char c : paste::withoutBlanks(paste::pipelineIn(text)) + ",") {
    depth += int{c == '{'} - int{c == '}'};
    if (depth == 0 && paste::isWordCharacter(c))
      word += c;
    // Before a bracket stands the op that the passes in it run on.
    else if (std::string name = std::exchange(word, {}); !name.empty() && c != '(')
      passes.push_back(std::move(name));
  }
  return passes;
}

bool startsLowering(llvm::StringRef pass) {
  return llvm::any_of(
      std::array{"allocat", "scf-to-cf", "async-wait-count", "lds-usage", "proxy-fence"},
      [&](llvm::StringRef part) { return pass.contains(part); });
}

bool LonePass::isSpelled(llvm::StringRef spelling) const {
  return pipeline == concat("builtin.module(", paste::withoutBlanks(spelling), ")");
}

std::string lonePassComment(llvm::StringRef text, llvm::StringRef module) {
  std::vector<std::string> passes = passesIn(text);
  if (passes.size() != 1 || isOwnReport(text) || !paste::hasLayouts(module))
    return "";
  return concat(paste::lonePassMark, passes.front(), " ",
                paste::withoutBlanks(paste::pipelineIn(text)), "\n");
}

std::optional<LonePass> lonePassOf(llvm::StringRef module) {
  auto [name, pipeline] = module.split(paste::lonePassMark).second.split('\n').first.split(' ');
  return name.empty() ? std::nullopt : std::optional(LonePass{name.str(), pipeline.str()});
}

bool isOwnReport(llvm::StringRef text) {
  auto [facts, rest] = text.split("```mlir");
  return rest.contains("What happens:") &&
         (facts.contains("- Target: `") || facts.contains(" by tilecheck "));
}

} // namespace tilecheck
