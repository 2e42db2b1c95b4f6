// Changes whole tokens and lines. Few of libFuzzer's changes to bytes get past a parser, and the
// verifiers, the lowering and the printer lie behind it.
#include "ir/text/Lexer.h"

#include "llvm/ADT/StringExtras.h"

#include <random>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
// NOLINTEND(readability-identifier-naming)

namespace tilecheck {
namespace {

using llvm::StringRef;

class Mutator {
public:
  Mutator(StringRef text, unsigned seed) : text(text), random(seed) {
    Lexer lexer(text);
    for (StringRef token = lexer.next(); !token.empty(); token = lexer.next())
      if (token.size() > 1 || llvm::isAlnum(token.front()))
        words.push_back(token);
  }

  /// None leaves this turn to libFuzzer.
  std::optional<std::string> run() {
    if (words.empty() || text.contains('\0'))
      return std::nullopt;
    StringRef word = pick(words);
    switch (random() % 10) {
    case 0: return replace(lineOf(word), "");
    case 1: return replace(lineOf(word).take_front(0), lineOf(pick(words)));
    case 2: return replace(itemOf(word), "");
    case 3: return replace(itemOf(word).take_front(0), itemOf(word));
    case 4: return replace(pickLike("0").take_while(llvm::isDigit), pick(numbers));
    case 5: return replaceAll(word, pickLike(word));
    case 6: return replaceAll(pick(types), pick(types));
    case 7: return replace(word, pickLike(word));
    default: return std::nullopt;
    }
  }

private:
  static constexpr auto numbers = std::to_array<StringRef>(
      {"0", "1", "2", "3", "64", "-1", "1x1", "65536", "2147483647", "9223372036854775807"});
  static constexpr auto types =
      std::to_array<StringRef>({"i1", "i7", "i8", "i32", "i64", "i128", "ui8", "index", "f16",
                                "f32", "f64", "f80", "f8E5M2", "!tt.ptr<f32>"});

  StringRef pick(llvm::ArrayRef<StringRef> choices) { return choices[random() % choices.size()]; }

  /// A number for a number, a value for a value, an op for an op, if one turns up.
  StringRef pickLike(StringRef word) {
    auto kindOf = [](StringRef each) {
      char first = each.front();
      return std::pair(llvm::isDigit(first)   ? '0'
                       : llvm::isAlpha(first) ? 'a'
                                              : first,
                       each.contains('.'));
    };
    StringRef other = pick(words);
    for (int tries = 0; tries < 100 && kindOf(other) != kindOf(word); ++tries)
      other = pick(words);
    return other;
  }

  size_t offsetOf(StringRef part) const { return part.data() - text.data(); }

  StringRef lineOf(StringRef word) const {
    size_t at = offsetOf(word);
    return text.slice(text.rfind('\n', at) + 1, std::min(text.find('\n', at), text.size()) + 1);
  }

  /// From the comma before `word` to the end of that item of a list.
  StringRef itemOf(StringRef word) const {
    size_t comma = std::min(text.rfind(',', offsetOf(word)), offsetOf(word));
    return text.slice(comma, text.find_first_of(",:)]}\n", comma + 1));
  }

  std::string replace(StringRef part, StringRef with) const {
    return text.str().replace(offsetOf(part), part.size(), with);
  }

  std::string replaceAll(StringRef from, StringRef to) const {
    return llvm::join(llvm::split(text, from), to);
  }

  StringRef text;
  std::minstd_rand random;
  std::vector<StringRef> words;
};

} // namespace
} // namespace tilecheck

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                                          unsigned seed) {
  std::optional<std::string> changed =
      tilecheck::Mutator({reinterpret_cast<const char *>(data), size}, seed).run();
  if (!changed || changed->size() > maxSize)
    return LLVMFuzzerMutate(data, size, maxSize);
  llvm::copy(*changed, data);
  return changed->size();
}
