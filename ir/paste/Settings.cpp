// The target and the options that a paste was compiled with.
#include "ir/paste/Steps.h"

namespace tilecheck::paste {
namespace {

/// What follows `key` and an equals sign, in `num-warps=4` as in `"ttg.num-warps" = 4 : i32`.
StringRef valueOf(StringRef text, StringRef key) {
  for (size_t at = 0; (at = text.find(key, at)) != StringRef::npos;) {
    StringRef rest = text.substr(at += key.size()).ltrim("\" ");
    if (rest.consume_front("="))
      return rest.ltrim("\" ").take_while([](char c) { return llvm::isAlnum(c) || c == ':'; });
  }
  return "";
}

/// The pipeline string of a reproducer, without the line breaks of a terminal.
std::string pipelineIn(StringRef paste) {
  StringRef string = paste.split("mlir_reproducer").second.split("pipeline:").second;
  return llvm::join(llvm::split(string.split('"').second.split('"').first, '\n'), "");
}

/// The keys are the same in a pipeline and in a module's attributes.
void addSettings(StringRef text, PastedSettings &settings) {
  for (auto [key, option] : {std::pair("num-warps", "num_warps"),
                             {"num-ctas", "num_ctas"},
                             {"num-stages", "num_stages"},
                             {"num_stages", "num_stages"},
                             {"kPack", "kpack"},
                             {"matrix-instruction-size", "matrix_instr_nonkdim"}})
    if (int64_t value = 0; !valueOf(text, key).getAsInteger(10, value) && value > 0)
      settings.options.emplace(option, value);
  if (!settings.target.empty())
    return;

  if (StringRef target = valueOf(text, "target");
      target.starts_with("cuda:") || target.starts_with("hip:"))
    settings.target = target;
  for (StringRef key : {"arch", "arch-generation-name"})
    if (StringRef arch = valueOf(text, key); settings.target.empty() && arch.starts_with("gfx"))
      settings.target = "hip:" + arch.str();
  // Before there was a target, AMD's modules had a capability too.
  StringRef capability = valueOf(text, "compute-capability");
  if (settings.target.empty() && !capability.empty() && valueOf(text, "threads-per-warp") != "64")
    settings.target = "cuda:" + capability.str();
}

} // namespace

PastedSettings settingsIn(StringRef paste, StringRef module) {
  PastedSettings settings;
  std::string pipeline = pipelineIn(paste);
  addSettings(pipeline, settings);
  addSettings(module.split("module attributes").second.split('}').first, settings);
  if (!pipeline.empty())
    settings.firstStage = StringRef(pipeline).contains("-to-llvm")    ? "llir"
                          : StringRef(pipeline).contains("tritongpu") ? "ttgir"
                                                                      : "ttir";
  return settings;
}

} // namespace tilecheck::paste
