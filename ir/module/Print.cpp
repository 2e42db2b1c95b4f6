#include "ir/module/Print.h"

#include "ir/dialect/Dialects.h"
#include "ir/downgrade/Downgrade.h"
#include "ir/downgrade/GpuOps.h"
#include "ir/module/Module.h"
#include "ir/text/Lexer.h"
#include "ir/upgrade/Meanings.h"
#include "support/Text.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tilecheck {
namespace {

/// The pinned release, then the others by their distance from it.
constexpr auto preferredReleases = std::to_array<Release>(
    {pinnedRelease, {3, 7}, {3, 5}, {3, 8}, {3, 4}, {3, 9}, {3, 3}, {3, 2}, {3, 1}});

LogicalResult refuseUnknownOps(ModuleOp module) {
  return failure(module
                     .walk([](Operation *op) -> WalkResult {
                       if (op->isRegistered())
                         return success();
                       return op->emitError()
                              << "unsupported op `" << op->getName().getStringRef() << "`";
                     })
                     .wasInterrupted());
}

LogicalResult rewriteFor(ModuleOp module, Release release, const PrintSettings &settings) {
  if (failed(expandWindows(module, release)) || failed(replaceMissingOps(module, release)) ||
      failed(settleFp8(module, release, settings.target)) || failed(verify(module)))
    return failure();
  if (module->hasAttr("ttg.num-warps") && !module->hasAttr("ttg.target") &&
      !settings.target.empty())
    module->setAttr("ttg.target", StringAttr::get(module.getContext(), settings.target));
  respellOps(module, release);
  return rewriteGpuOpsFor(module, release);
}

/// Forgets the locations that point into the text. Returns whether any others are left.
bool keepSourceLocations(ModuleOp module, Release release) {
  bool hasAny = false;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](LocationAttr location) -> std::optional<Attribute> {
    auto range = dyn_cast<FileLineColRange>(location);
    if (range && Module::isImplicit(range))
      return UnknownLoc::get(module.getContext());
    hasAny |= !isa<UnknownLoc>(location);
    if (range && release < Release{3, 3})
      return FileLineColLoc::get(range.getFilename(), range.getStartLine(), range.getStartColumn());
    // Triton 2.x finds no line in a named location, and LLVM then rejects a call.
    if (auto named = dyn_cast<NameLoc>(location); named && release < Release{3, 0})
      return replacer.replace(named.getChildLoc());
    return std::nullopt;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/false, /*replaceLocs=*/true);
  return hasAny;
}

/// MLIR can name values only after their locations, and does so when it makes the printer's state.
/// So for that moment the locations are the names.
std::unique_ptr<AsmState> stateWithNames(const Module &module, ModuleOp root,
                                         OpPrintingFlags flags) {
  SmallVector<std::pair<Value, Location>> saved;
  auto lendName = [&](Value value) {
    saved.emplace_back(value, value.getLoc());
    StringRef name = module.spellingOf(value);
    bool isNumber = name.empty() || llvm::isDigit(name.front());
    value.setLoc(isNumber ? Location(UnknownLoc::get(root.getContext()))
                          : NameLoc::get(StringAttr::get(root.getContext(), name)));
  };
  root.walk([&](Operation *op) {
    if (op->getNumResults() > 0)
      lendName(op->getResult(0));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), lendName);
  });
  auto state = std::make_unique<AsmState>(root, flags.printNameLocAsPrefix());
  for (auto [value, location] : saved)
    value.setLoc(location);
  return state;
}

std::string textOf(const Module &module, Release release) {
  ModuleOp root = module.root();
  tt::setPrintedRelease(root.getContext(), release);
  // MLIR writes aliases only for an op that has no parent.
  Block *parent = root->getBlock();
  if (parent)
    root->remove();
  OpPrintingFlags flags;
  flags.assumeVerified().enableDebugInfo(keepSourceLocations(root, release));
  std::string text;
  llvm::raw_string_ostream stream(text);
  root->print(stream, *stateWithNames(module, root, flags));
  if (parent)
    parent->push_back(root);
  return respellText(text, release);
}

/// Reads `text`, and makes the changes that do not depend on the release.
Result<Module> prepare(std::string_view text, std::string_view fileName,
                       const PrintSettings &settings) {
  Module module = TILECHECK_GET(Module::read(text, fileName, settings.target));
  if (settings.dropsLayouts)
    TILECHECK_TRY(module.rewrite(dropLayouts));
  if (settings.release && !settings.keepsUnknownOps)
    TILECHECK_TRY(module.rewrite(refuseUnknownOps));
  return module;
}

} // namespace

Result<std::string> printModule(std::string_view text, std::string_view fileName,
                                const PrintSettings &settings) {
  if (settings.release && *settings.release < oldestPrintedRelease)
    return inconclusive(std::string(fileName),
                        concat("IR can be written for Triton ", oldestPrintedRelease.name(),
                               " and later, but not for ", settings.release->name()));
  if (Lexer::skipBlanks(text).empty())
    return badInput(std::string(fileName),
                    "there is no IR here; expected a `module` or a `tt.func`");
  for (Release release : settings.release ? ArrayRef(*settings.release) : preferredReleases) {
    Module module = TILECHECK_GET(prepare(text, fileName, settings));
    Status status =
        module.rewrite([&](ModuleOp root) { return rewriteFor(root, release, settings); });
    if (status)
      return textOf(module, release);
    if (settings.release)
      return status.failure();
  }
  // No one release has all of its ops.
  Module module = TILECHECK_GET(prepare(text, fileName, settings));
  return textOf(module, pinnedRelease);
}

bool needsPrinting(std::string_view text, std::string_view target, Release release) {
  Result<Source> source = Source::fromBytes(text, "");
  if (!source)
    return true;
  // Triton 3.7 and later still parse this op, but their pipeliner stops only at `ttg.barrier`,
  // which their frontend makes.
  if (StringRef plain = source->text();
      release >= Release{3, 7} && plain.contains("gpu.barrier") && !plain.contains("ttg."))
    return true;
  Result<Meanings> meanings = meaningsIn(*source, target);
  return !meanings || meanings->differIn(release, target);
}

} // namespace tilecheck
