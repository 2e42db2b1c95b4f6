#include "ir/upgrade/Meanings.h"

#include "ir/text/Lexer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace tilecheck {
namespace {

/// What the tokens of a text show.
struct Clues {
  /// A spelling that ended before February 2024, which Triton 2.x has.
  bool isFrom2x = false;
  /// One that ended before May 2024.
  bool isOld = false;
  /// One that began after August 2024. It outweighs the others, since old spellings live on in
  /// text that people edit.
  bool isNew = false;
  bool isGeneric = false;
  bool spellsGlobalSpace = false;
  bool isNvidia = false;
  bool isAmd = false;
  std::optional<bool> mark;
  bool hasMaxNum = false;
  bool hasMaximum = false;
  /// The first token with each of the two names.
  StringRef nvidiaName;
  StringRef amdName;
};

bool startsWithAny(StringRef name, std::initializer_list<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

/// Whether a `: (` comes before the next value or op, as in `tt.splat %x : (i32) -> ...`.
bool hasBracketedOperandType(Lexer lexer) {
  return lexer.next().starts_with('%') && lexer.consume(":") && lexer.consume("(");
}

/// Whether a load's line names no pointer type. Before April 2024 it ended with the value's type.
bool lacksPointerType(const Lexer &lexer) {
  constexpr size_t longestLine = 1000;
  StringRef types = lexer.rest().take_front(longestLine).split('\n').first.split("} : ").second;
  return !types.empty() && !types.contains("!");
}

/// `loc("acc"(#loc4))`, from Triton 3.5 on.
bool namesVariable(Lexer lexer) {
  return lexer.consume("(") && lexer.next().starts_with('"') && lexer.consume("(");
}

/// `!tt.ptr<f32, 1>`.
bool spellsGlobalSpace(Lexer lexer) {
  return lexer.consume("<") && !lexer.next().empty() && lexer.consume(",") && lexer.consume("1");
}

void noteAge(StringRef token, const Lexer &lexer, Clues &clues) {
  StringRef name = nameIn(token);
  clues.isGeneric |= token == "\"tt.func\"";
  clues.spellsGlobalSpace |= token == "!tt.ptr" && spellsGlobalSpace(lexer);
  // People still write that space, but not in generic form.
  clues.isFrom2x |= (clues.isGeneric && clues.spellsGlobalSpace) || name == "tt.view" ||
                    name == "triton_gpu.cmpi" || name == "arith.maxf" ||
                    (token == "tt.splat" && hasBracketedOperandType(lexer));
  clues.isOld |= clues.isFrom2x || token == "allowTF32" || clues.spellsGlobalSpace ||
                 name == "triton_gpu.compute-capability" ||
                 (token == "tt.load" && lacksPointerType(lexer));
  clues.isNew |= startsWithAny(name, {"ttg.", "ttng.", "ub.poison", "tt.tensordesc", "tt.gather",
                                      "tt.dot_scaled", "tt.unsplat", "tt.map_elementwise"}) ||
                 (token == "loc" && namesVariable(lexer));
}

void noteVendor(StringRef name, Clues &clues) {
  clues.isNvidia |= startsWithAny(
      name, {"cuda:", "__nv_", "triton_nvidia_gpu.", "triton_gpu.nvidia_mma", "triton_gpu.mma"});
  clues.isAmd |= name.ends_with("f8E5M2FNUZ") ||
                 startsWithAny(name, {"hip:", "__ocml_", "amdg", "rocdl.", "tt.pointer_range",
                                      "triton_gpu.amd_", "triton_gpu.mfma"});
}

Clues cluesIn(StringRef text) {
  Clues clues;
  Lexer lexer(text);
  for (StringRef token = lexer.next(); !token.empty(); token = lexer.next()) {
    // Neither the name of a value nor that of a source file is a clue.
    if (StringRef("%@^").contains(token.front()) || (token.front() == '"' && lexer.peek() == ":"))
      continue;
    StringRef name = nameIn(token);
    noteAge(token, lexer, clues);
    noteVendor(name, clues);
    if (name == oldE4M3Mark && lexer.consume("="))
      clues.mark = lexer.peek() == "true";
    clues.hasMaxNum |= name == "arith.maxnumf" || name == "arith.minnumf";
    clues.hasMaximum |= name == "arith.maximumf" || name == "arith.minimumf";
    // The ROCm fork of 2023 wrote a compute capability too, with its own warp size.
    if (name == "triton_gpu.threads-per-warp" && lexer.consume("="))
      (lexer.peek() == "64" ? clues.isAmd : clues.isNvidia) = true;
    if (!llvm::isAlnum(token.front()))
      continue;
    if (clues.nvidiaName.empty() && token.ends_with(nvidiaE4M3))
      clues.nvidiaName = token.take_back(nvidiaE4M3.size());
    if (clues.amdName.empty() && token.ends_with(amdE4M3))
      clues.amdName = token.take_back(amdE4M3.size());
  }
  return clues;
}

std::optional<bool> hasOldE4M3(const Clues &clues, std::string_view target) {
  if (clues.amdName.empty() || clues.mark.has_value())
    return clues.mark.value_or(false);
  if (clues.isNew || clues.isAmd || !clues.nvidiaName.empty())
    return false;
  // No release takes AMD's format for an NVIDIA target.
  if (clues.isNvidia || target.starts_with("cuda"))
    return true;
  if (target.starts_with("hip"))
    return false;
  // Releases of that age had no AMD backend.
  if (clues.isOld)
    return true;
  return std::nullopt;
}

} // namespace

bool Meanings::differIn(Release release, std::string_view target) const {
  bool hasOneName = release < rightE4M3Release;
  return (hasNvidiaName && hasOneName) ||
         (hasAmdName && hasOldE4M3 != (hasOneName && !target.starts_with("hip"))) ||
         (hasMaximum && hasOldMaximum != (release < Release{3, 0}));
}

Result<Meanings> meaningsIn(const Source &source, std::string_view target) {
  StringRef text = source.text();
  if (!text.contains(nvidiaE4M3) && !text.contains("imumf"))
    return Meanings{};
  Clues clues = cluesIn(text);
  auto refuse = [&](StringRef name, std::string message) {
    return source.failureAt(name.data() - text.data(), Failure::Kind::Inconclusive,
                            std::move(message));
  };
  if (!clues.nvidiaName.empty() && clues.isOld && !clues.isNew)
    return refuse(clues.nvidiaName,
                  "unsupported type: in IR from before April 2024, `f8E4M3FN` stands for a packed "
                  "format with an exponent bias of 15");
  std::optional<bool> isOld = hasOldE4M3(clues, target);
  if (!isOld)
    return refuse(clues.amdName,
                  "`f8E4M3FNUZ` is AMD's format, but Triton 3.1 and older also write it for "
                  "NVIDIA's `f8E4M3FN`; say which with --target cuda:90 or --target hip:gfx942");
  return Meanings{.hasOldE4M3 = *isOld,
                  .hasOldMaximum =
                      clues.hasMaximum && clues.isFrom2x && !clues.isNew && !clues.hasMaxNum,
                  .hasNvidiaName = !clues.nvidiaName.empty(),
                  .hasAmdName = !clues.amdName.empty(),
                  .hasMaximum = clues.hasMaximum};
}

} // namespace tilecheck
