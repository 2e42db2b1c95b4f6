// Joins lines that a terminal broke. A break between tokens does no harm, so the question at each
// is whether it cuts one. The words of the text suggest an answer, and the parser has the last say.
#include "ir/paste/Steps.h"
#include "support/Text.h"

#include "llvm/ADT/StringSet.h"

namespace tilecheck::paste {
namespace {

bool isSigil(char c) { return StringRef("%#!@^").contains(c); }

/// With its sigil.
StringRef lastWordOf(StringRef text) {
  size_t start = text.size();
  while (start > 0 && isWordCharacter(text[start - 1]))
    --start;
  return text.substr(start - (start > 0 && isSigil(text[start - 1])));
}

/// Pairs that are no word, but that a blank must not part.
bool isInseparable(char left, char right) {
  return (isWordCharacter(left) && right == '<') || (left == '-' && right == '>') ||
         (left == '"' && right == '(') || (llvm::toLower(left) == 'e' && right == '+') ||
         (left == '+' && llvm::isDigit(right)) || (left == '/' && right == '/');
}

/// Consumes `word` from `text`, with any blanks in it.
bool consumeBroken(StringRef &text, StringRef word) {
  StringRef rest = text;
  for (char c : word) {
    rest = rest.ltrim();
    if (!rest.starts_with(c))
      return false;
    rest = rest.drop_front();
  }
  text = rest;
  return true;
}

/// Consumes what MLIR prints after a block's label, such as `// 2 preds: ^bb0, ^bb3`.
bool consumePredecessors(StringRef &text) {
  auto consumeNumber = [&] {
    while (!text.ltrim().empty() && llvm::isDigit(text.ltrim().front()))
      text = text.ltrim().drop_front();
  };
  if (!consumeBroken(text, "//"))
    return false;
  if (consumeBroken(text, "nopredecessors"))
    return true;
  consumeNumber();
  if (!consumeBroken(text, "pred:^bb") && !consumeBroken(text, "preds:^bb"))
    return false;
  do
    consumeNumber();
  while (consumeBroken(text, ",^bb"));
  return true;
}

/// Only of these comments is it known where they end, once their lines are broken or run together.
std::string withoutPredecessors(std::string text) {
  for (size_t at = 0; (at = text.find(':', at)) != std::string::npos;)
    if (StringRef rest = StringRef(text).substr(++at); consumePredecessors(rest))
      for (; at < text.size() - rest.size(); ++at)
        text[at] = text[at] == '\n' ? '\n' : ' ';
  return text;
}

class Unwrapper {
public:
  Unwrapper(StringRef text, Job &job) : job(job) {
    text.split(lines, '\n');
    for (StringRef line : lines)
      if (!line.trim().empty())
        margin = std::min(margin, line.find_first_not_of(" \t"));
    for (StringRef &line : lines)
      line = line.substr(margin);
    breaks.resize(lines.size());
    collectWords();
    Ending ending = Ending::Code;
    for (size_t at = 0; at + 1 < lines.size(); ++at) {
      ending = scanCode(lines[at], ending == Ending::String, [](char) {});
      // Joining a line to a comment could hide an op.
      if (ending != Ending::Comment)
        breaks[at] = ending == Ending::String ? Break{.isJoined = true, .isInString = true}
                                              : guess(lines[at], lines[at + 1]);
    }
  }

  /// Changes the guesses near the fault until there is none, or none of them helps.
  std::optional<Position> search() {
    std::optional<Position> fault = firstFault(text(), job);
    while (fault) {
      auto helps = [&](size_t at) {
        if (!breaks[at].isOpen || job.searchBudget == 0)
          return false;
        breaks[at].isJoined = !breaks[at].isJoined;
        std::string candidate = text();
        constexpr size_t leastCost = 128 << 10;
        job.searchBudget -= std::min(job.searchBudget, std::max(candidate.size(), leastCost));
        std::optional<Position> next = firstFault(candidate, job);
        if (next && *next <= *fault) {
          breaks[at].isJoined = !breaks[at].isJoined;
          return false;
        }
        fault = next;
        return true;
      };
      if (llvm::none_of(breaksNear(fault->first), helps))
        break;
    }
    return fault;
  }

  /// Blank lines make up for those that were joined.
  std::string text() const {
    std::string joined;
    size_t owed = 0;
    for (size_t at = 0; at < lines.size(); ++at) {
      bool continues = at > 0 && breaks[at - 1].isJoined;
      if (!continues && !lines[at].empty())
        joined.append(margin, ' ');
      joined += continues && !breaks[at - 1].isInString ? lines[at].ltrim() : lines[at];
      owed += at + 1 < lines.size();
      if (!breaks[at].isJoined)
        joined.append(std::exchange(owed, 0), '\n');
    }
    return joined;
  }

  size_t joinedCount() const {
    return llvm::count_if(breaks, [](const Break &each) { return each.isJoined; });
  }

  /// Assembly parses with a blank at a break and without, and may mean two things. Only a line of
  /// the terminal's full width is sure to have lost none.
  std::optional<size_t> findAmbiguousLine() const {
    size_t width = 0;
    for (StringRef line : lines)
      width = std::max(width, line.size());
    // `statement` is the end of what has been joined, which is enough to find a word that was cut.
    constexpr StringRef name = "inline_asm";
    std::string statement;
    bool isAssembly = false;
    for (size_t at = 0; at + 1 < lines.size(); ++at) {
      statement = StringRef(statement).take_back(name.size()).str() + lines[at].str();
      isAssembly = (isAssembly || StringRef(statement).contains(name)) &&
                   !StringRef(statement).contains("loc(");
      if (isAssembly && breaks[at].isInString && lines[at].size() < width &&
          !lastWordOf(lines[at]).empty() && !lines[at + 1].take_while(isWordCharacter).empty())
        return at;
      if (!breaks[at].isJoined) {
        statement.clear();
        isAssembly = false;
      }
    }
    return std::nullopt;
  }

private:
  /// The end of a line.
  struct Break {
    bool isJoined = false;
    /// Whether the other choice is worth a try.
    bool isOpen = false;
    bool isInString = false;
  };

  /// Those that no break can have cut.
  void collectWords() {
    for (StringRef line : lines) {
      StringRef rest = line.drop_back(lastWordOf(line).size()).drop_while(isWordCharacter);
      while (!rest.empty()) {
        size_t sigil = isSigil(rest.front());
        size_t length = sigil + rest.substr(sigil).take_while(isWordCharacter).size();
        if (length)
          words.insert(rest.take_front(length));
        rest = rest.substr(std::max<size_t>(length, 1));
      }
    }
  }

  Break guess(StringRef left, StringRef right) const {
    if (left.empty() || right.trim().empty())
      return {};
    if (isInseparable(left.back(), right.front()))
      return {.isJoined = true};
    StringRef head = lastWordOf(left), tail = right.ltrim().take_while(isWordCharacter);
    if (head.empty() || tail.empty())
      return {};
    bool isOpName = llvm::isAlpha(tail.front()) && tail.contains('.');
    bool areBothWhole =
        (words.contains(head) || head == left.trim()) && (words.contains(tail) || isOpName);
    bool isCut = words.contains(concat(head.str(), tail.str())) || !areBothWhole;
    return {.isJoined = isCut && !llvm::isSpace(right.front()), .isOpen = true};
  }

  /// Those in and around the joined line with this number, and in the one before.
  std::vector<size_t> breaksNear(size_t number) const {
    size_t line = std::clamp<size_t>(number, 1, lines.size()) - 1;
    std::vector<size_t> near{line};
    while (breaks[near.back()].isJoined)
      near.push_back(near.back() + 1);
    for (size_t at = line; at > 0 && (at == line || breaks[at - 1].isJoined); --at)
      near.push_back(at - 1);
    return near;
  }

  Job &job;
  /// The indentation that all lines share. They may have got it after they were broken.
  size_t margin = StringRef::npos;
  /// Without the margin.
  llvm::SmallVector<StringRef, 0> lines;
  /// One for each line. The last is never joined.
  std::vector<Break> breaks;
  llvm::StringSet<> words;
};

} // namespace

Result<std::string> unwrap(std::string text, Job &job, size_t firstLine) {
  std::optional<Position> fault = firstFault(text, job);
  // A fault with no position is a limit on the whole.
  if (!fault || fault->first == 0)
    return text;
  std::string plain = withoutPredecessors(text);
  Unwrapper unwrapper(plain, job);
  std::optional<Position> remaining = unwrapper.search();
  if (remaining && remaining->first <= fault->first)
    return text;
  if (std::optional<size_t> line = unwrapper.findAmbiguousLine())
    return badInput(SourceLoc(std::string(job.fileName), firstLine + *line + 1, 1),
                    "a line break cuts this inline assembly, and may stand for a space or for "
                    "nothing; join the two lines");
  size_t count = unwrapper.joinedCount();
  job.noteRepair(firstLine > 1 ? "joined wrapped lines"
                 : count > 0   ? concat("joined ", plural(count, "wrapped line"))
                               : "left out comments whose lines were wrapped");
  return unwrapper.text();
}

} // namespace tilecheck::paste
