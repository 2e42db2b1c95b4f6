// The target and the options that a paste was compiled with.
#include "ir/Lexer.h"
#include "ir/paste/Steps.h"

namespace tilecheck::paste {
namespace {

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

} // namespace

PastedSettings settingsIn(StringRef paste, StringRef module) {
  PastedSettings settings;
  std::string pipeline = withoutBlanks(pipelineIn(paste));
  addSettings(pipeline, settings);
  addSettings(withoutBlanks(attributesIn(module)), settings);
  if (!pipeline.empty())
    settings.firstStage = StringRef(pipeline).contains("-to-llvm")    ? "llir"
                          : StringRef(pipeline).contains("tritongpu") ? "ttgir"
                                                                      : "ttir";
  return settings;
}

} // namespace tilecheck::paste
