#include "oracle/check/Readiness.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace tilecheck {

Readiness readinessOf(std::string_view text, const Target &target) {
  llvm::StringRef ir = text;
  if (!ir.contains("ttg.num-warps"))
    return {};
  Readiness readiness{.hasLayouts = true};
  if (target.isCuda() &&
      (ir.contains("tt.descriptor_") || ir.contains("tt.make_tensor_descriptor")))
    readiness.unfinished = "descriptor ops";
  bool hasTokens = llvm::any_of(llvm::split(ir, '\n'), [](llvm::StringRef line) {
    return line.contains("ttng.tmem_alloc") && line.contains("async.token");
  });
  if (hasTokens)
    readiness.unfinished = "tokens for tensor memory";
  constexpr std::array late{
      "ttg.async_",          "ttng.async_",       "ttng.init_barrier",   "ttng.warp_group_dot_wait",
      "ttg.warp_specialize", "ttg.memdesc_index", "ttg.memdesc_subview", ".buffer_load",
      ".buffer_store"};
  readiness.isAdvanced = llvm::any_of(late, [&](const char *op) { return ir.contains(op); }) ||
                         (!hasTokens && ir.contains("ttng.tmem_alloc"));
  return readiness;
}

std::optional<std::string> retargeted(std::string_view text, const Target &target) {
  llvm::StringRef ir = text;
  constexpr llvm::StringRef key = "ttg.target = \"";
  auto [before, rest] = ir.split(key);
  auto [name, after] = rest.split('"');
  std::optional<Target> written = targetNamed(name);
  constexpr std::array special{"ttng.",        "amdg.",       "amdgpu.",
                               "#ttg.nvidia_", "#ttg.nvmma_", "#ttg.amd_",
                               "ttg.async_",   "inline_asm",  "warp_specialize"};
  if (!written || written->backend != target.backend ||
      written->info().warpSize != target.info().warpSize ||
      llvm::any_of(special, [&](const char *word) { return ir.contains(word); }))
    return std::nullopt;
  return (before + key + target.name() + "\"" + after).str();
}

} // namespace tilecheck
