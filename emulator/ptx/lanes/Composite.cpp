#include "emulator/ptx/lanes/Composite.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace tilecheck::emulator::ptx {
namespace {

using llvm::StringRef;
using Words = llvm::ArrayRef<StringRef>;

/// In `text`, `$0` is the first operand, and a name that starts with `%.` is a temporary.
struct Definition {
  size_t operands = 0;
  std::string text;
};

/// `add.cc`, `addc`, `sub.cc`, `subc`, `mad.cc` and `madc`.
Definition withCarry(StringRef mnemonic, Words modifiers, StringRef type) {
  bool takesCarry = mnemonic.consume_back("c");
  bool givesCarry = llvm::is_contained(modifiers, "cc");
  bool multiplies = mnemonic == "mad";
  if (!llvm::is_contained({"u32", "s32", "u64", "s64"}, type) || !(takesCarry || givesCarry) ||
      modifiers.size() != size_t{multiplies} + size_t{givesCarry})
    return {};
  std::string u = concat(".u", type.drop_front());
  std::string step = concat(multiplies ? "add" : mnemonic, u);
  std::string wraps = concat(mnemonic == "sub" ? "setp.gt" : "setp.lt", u);
  std::string text = concat(".reg ", u, " %.a, %.b, %.c, %.in; .reg .pred %.p, %.q;");
  text += multiplies ? concat("mul.", modifiers[0], ".", type, " %.a, $1, $2;")
                     : concat("mov", u, " %.a, $1;");
  text += concat(step, " %.b, %.a, ", multiplies ? "$3;" : "$2;");
  text += concat("selp", u, " %.in, 1, 0, ", takesCarry ? carryRegister : "0", ";");
  text += concat(step, " %.c, %.b, %.in;");
  if (givesCarry)
    text += concat(wraps, " %.p, %.b, %.a;", wraps, " %.q, %.c, %.b; or.pred ", carryRegister,
                   ", %.p, %.q;");
  return {multiplies ? 4U : 3U, concat(text, "mov", u, " $0, %.c;")};
}

/// A mode of `prmt` is four selectors, of which two bits of the last operand choose one.
Definition permuteByMode(StringRef mode) {
  StringRef selectors = llvm::StringSwitch<StringRef>(mode)
                            .Case("f4e", "0x6543543243213210")
                            .Case("b4e", "0x0123701267015670")
                            .Case("rc8", "0x3333222211110000")
                            .Case("ecl", "0x3333322232113210")
                            .Case("ecr", "0x3210221011100000")
                            .Case("rc16", "0x3232101032321010")
                            .Default("");
  if (selectors.empty())
    return {};
  return {4, concat(".reg .b32 %.n; .reg .b64 %.s; and.b32 %.n, $3, 3; shl.b32 %.n, %.n, 4;"
                    "shr.u64 %.s, ",
                    selectors, ", %.n; cvt.u32.u64 %.n, %.s; prmt.b32 $0, $1, $2, %.n;")};
}

std::string bitCount(StringRef mode, StringRef to, StringRef from) {
  return concat(mode == "wrap" ? "and.b32 " : "min.u32 ", to, ", ", from,
                mode == "wrap" ? ", 31;" : ", 32;");
}

Definition dot2(StringRef half, StringRef left, StringRef right) {
  int first = half == "hi" ? 16 : 0;
  return {4, concat(".reg .b32 %.a, %.b, %.sum; bfe.", left, " %.a, $1, 0, 16; bfe.", right,
                    " %.b, $2, ", first, ", 8; mad.lo.s32 %.sum, %.a, %.b, $3; bfe.", left,
                    " %.a, $1, 16, 16; bfe.", right, " %.b, $2, ", first + 8,
                    ", 8; mad.lo.s32 $0, %.a, %.b, %.sum;")};
}

/// `cvt.pack.sat`, to fields of the type `to`.
Definition packSaturated(StringRef to) {
  bool isSigned = to.consume_front("s");
  int width = 0;
  if ((!isSigned && !to.consume_front("u")) || to.getAsInteger(10, width) ||
      !llvm::is_contained({2, 4, 8, 16}, width))
    return {};
  int low = isSigned ? -(1 << (width - 1)) : 0;
  std::string text = concat(".reg .b32 %.x, %.all; mov.b32 %.all, ", width == 16 ? "0;" : "$3;");
  for (const char *operand : {"$1", "$2"})
    text +=
        concat("max.s32 %.x, ", operand, ", ", low, "; min.s32 %.x, %.x, ", low + (1 << width) - 1,
               "; shl.b32 %.all, %.all, ", width, "; bfi.b32 %.all, %.x, %.all, 0, ", width, ";");
  return {width == 16 ? 3U : 4U, text + "mov.b32 $0, %.all;"};
}

/// `add`, `sub` and `fma` whose first sources have 16 bits, and the rest f32.
Definition mixedPrecision(StringRef mnemonic, Words words) {
  std::string name = concat(mnemonic, ".", llvm::join(words.drop_back(), "."));
  std::string widen = concat("cvt.f32.", words.back());
  std::string text = concat(".reg .f32 %.a, %.b;", widen, " %.a, $1;");
  if (mnemonic == "fma")
    return {4, concat(text, widen, " %.b, $2;", name, " $0, %.a, %.b, $3;")};
  return {3, concat(text, name, " $0, %.a, $2;")};
}

/// `min` and `max` of three.
Definition extremeOfThree(StringRef mnemonic, Words words) {
  std::string name = mnemonic.str();
  for (StringRef word : words)
    name += word == "abs" ? "" : concat(".", word);
  StringRef take = llvm::is_contained(words, "abs") ? "abs.f32" : "mov.f32";
  return {4, concat(".reg .f32 %.a, %.b, %.c;", take, " %.a, $1;", take, " %.b, $2;", take,
                    " %.c, $3;", name, " %.a, %.a, %.b;", name, " $0, %.a, %.c;")};
}

/// `mov.b128`, half by half.
std::vector<Statement> moveWide(const Statement &statement) {
  std::vector<Statement> halves(2, statement);
  for (auto [position, half] : llvm::enumerate(halves)) {
    half.name = "mov.b64";
    for (Term &term : half.operands)
      if (term.kind == Term::Kind::Vector && term.parts.size() == 2)
        term = Term(term.parts[position]);
      else if (term.kind != Term::Kind::Name)
        return {};
      else if (position == 1)
        term.name = upperHalfOf(term.name);
  }
  return halves;
}

Definition definitionOf(StringRef mnemonic, Words words) {
  StringRef first = words.front();
  StringRef last = words.back();
  if (llvm::is_contained({"add", "sub", "fma"}, mnemonic) && (last == "f16" || last == "bf16") &&
      llvm::is_contained(words, "f32"))
    return mixedPrecision(mnemonic, words);
  if ((mnemonic == "min" || mnemonic == "max") && last == "f32" &&
      !llvm::is_contained(words, "xorsign"))
    return extremeOfThree(mnemonic, words);
  if (llvm::is_contained({"add", "addc", "sub", "subc", "mad", "madc"}, mnemonic))
    return withCarry(mnemonic, words.drop_back(), last);
  if (mnemonic == "prmt" && words.size() == 2 && first == "b32")
    return permuteByMode(last);
  bool hasMode = words.size() == 2 && (first == "wrap" || first == "clamp");
  if (mnemonic == "bmsk" && hasMode && last == "b32")
    return {3, concat(".reg .b32 %.at, %.n;", bitCount(first, "%.at", "$1"),
                      bitCount(first, "%.n", "$2"), "bfi.b32 $0, -1, 0, %.at, %.n;")};
  if (mnemonic == "szext" && hasMode && last.ends_with("32"))
    return {3, concat(".reg .b32 %.n;", bitCount(first, "%.n", "$2"), "bfe.", last,
                      " $0, $1, 0, %.n;")};
  if (mnemonic == "dp2a" && words.size() == 3 && (first == "lo" || first == "hi"))
    return dot2(first, words[1], last);
  if (mnemonic == "slct" && words.size() == (first == "ftz" ? 3 : 2))
    return {4, concat(".reg .pred %.p; setp.ge.", first == "ftz" ? "ftz." : "", last,
                      last == "f32" ? " %.p, $3, 0.0; selp." : " %.p, $3, 0; selp.",
                      words.drop_back().back(), " $0, $1, $2, %.p;")};
  if (mnemonic == "cvt" && words.size() >= 4 && first == "pack" && words[1] == "sat")
    return packSaturated(words[2]);
  StringRef type = first == "relu" ? last : first;
  if ((mnemonic == "min" || mnemonic == "max") && words.size() == 2 &&
      llvm::is_contained(words, "relu") && (type == "s32" || type == "s16x2"))
    return {3, concat(".reg .b32 %.x;", mnemonic, ".", type, " %.x, $1, $2; max.", type,
                      " $0, %.x, 0;")};
  return {};
}

} // namespace

std::vector<Statement> expandComposite(const Statement &statement) {
  if (statement.name == "mov.b128")
    return moveWide(statement);
  llvm::SmallVector<StringRef> words;
  StringRef(statement.name).split(words, '.');
  if (words.size() < 2)
    return {};
  Definition definition = definitionOf(words.front(), Words(words).drop_front());
  Result<std::vector<Statement>> parts = readStatements(definition.text);
  if (!parts || definition.operands != statement.operands.size())
    return {};
  for (Statement &part : *parts) {
    part.line = statement.line;
    part.guard = statement.guard;
    for (Term &term : part.operands)
      if (term.name.starts_with('$'))
        term = statement.operands[term.name[1] - '0'];
  }
  return std::move(*parts);
}

} // namespace tilecheck::emulator::ptx
