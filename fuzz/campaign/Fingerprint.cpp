#include "fuzz/campaign/Fingerprint.h"

#include "ir/module/Module.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace tilecheck::campaign {
namespace {

using llvm::StringRef;

/// What a reduction leaves in a kernel whatever its bug is: ways to make a value and to show it.
bool isGlue(mlir::Operation *op) {
  constexpr std::array names{"builtin.module", "tt.func",   "arith.constant", "tt.splat",
                             "tt.make_range",  "tt.addptr", "tt.broadcast",   "tt.expand_dims",
                             "tt.load",        "tt.store",  "ub.poison",      "tt.get_program_id"};
  return op->hasTrait<mlir::OpTrait::IsTerminator>() ||
         llvm::is_contained(names, op->getName().getStringRef());
}

/// Lane-wise arithmetic is left over in most reduced kernels, so it tells only where nothing else
/// does.
bool isArithmetic(StringRef trait) {
  return trait.starts_with("arith.") || trait.starts_with("math.");
}

std::string traitOf(StringRef op) {
  static const std::map<StringRef, StringRef> kinds{{"arith.select", "select"},
                                                    {"scf.for", "loop"},
                                                    {"scf.while", "while"},
                                                    {"scf.if", "if"},
                                                    {"llvm.intr.assume", "assume"},
                                                    {"tt.make_tensor_descriptor", "descriptor"},
                                                    {"tt.descriptor_load", "descriptor"},
                                                    {"tt.descriptor_store", "descriptor"},
                                                    {"tt.make_tensor_ptr", "block-pointer"},
                                                    {"tt.advance", "block-pointer"},
                                                    {"tt.fp_to_fp", "arith.cast"},
                                                    {"tt.bitcast", "arith.cast"},
                                                    {"ttg.convert_layout", "convert-layout"}};
  if (auto kind = kinds.find(op); kind != kinds.end())
    return kind->second.str();
  if (op.starts_with("arith.ext") || op.starts_with("arith.trunc") || op.contains("tofp") ||
      op.starts_with("arith.fpto"))
    return "arith.cast";
  return (isArithmetic(op) ? op : op.split('.').second).str();
}

} // namespace

Result<Census> takeCensus(std::string_view text, std::string_view target) {
  Module module = TILECHECK_GET(Module::read(text, "kernel", target));
  Census census;
  module.root().walk([&](mlir::Operation *op) {
    ++census.size;
    StringRef name = op->getName().getStringRef();
    census.ops.insert(name.str());
    if (!isGlue(op))
      census.traits.insert(traitOf(name));
  });
  census.ops.erase("builtin.module");
  return census;
}

std::string fingerprintOf(const Census &census) {
  std::set<std::string> telling = census.traits;
  std::erase_if(telling, isArithmetic);
  return census.traits.empty() ? "plain"
                               : llvm::join(telling.empty() ? census.traits : telling, " ");
}

bool covers(const std::set<std::string> &traits, std::string_view fingerprint) {
  return llvm::all_of(llvm::split(fingerprint, ' '), [&](StringRef trait) {
    return trait.empty() || trait == "plain" || traits.contains(trait.str());
  });
}

std::string findingName(const BugSignature &signature, std::string_view fingerprint) {
  constexpr std::array fillers{"in",     "after", "the",   "a",    "n",    "assertion",
                               "failed", "llvm",  "error", "mlir", "arith"};
  constexpr size_t longest = 72;
  std::string whole = concat(signature, "\n", fingerprint);
  std::string spaced = StringRef(whole).lower();
  std::ranges::replace_if(spaced, [](char c) { return !llvm::isAlnum(c) && c != '-'; }, ' ');
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(spaced, words);
  std::string name;
  for (StringRef word : words) {
    word = word.trim('-');
    if (name.size() + word.size() > longest)
      break;
    if (!word.empty() && !llvm::is_contained(fillers, word))
      name += concat(name.empty() && word == "failure" ? "crash" : word.str(), "-");
  }
  return name + llvm::utohexstr(llvm::xxh3_64bits(whole) >> 32, /*LowerCase=*/true, /*Width=*/8);
}

} // namespace tilecheck::campaign
