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

/// Where a line ends.
enum class Ending : uint8_t { Code, String, Comment };

Ending endingOf(StringRef line, bool startsInString) {
  bool isInString = startsInString;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"')
      isInString = !isInString;
    else if (isInString)
      at += line[at] == '\\';
    else if (line.substr(at).starts_with("//"))
      return Ending::Comment;
  }
  return isInString ? Ending::String : Ending::Code;
}

class Unwrapper {
public:
  Unwrapper(StringRef text, const Job &job) : job(job) {
    text.split(lines, '\n');
    breaks.resize(lines.size());
    collectWords();
    Ending ending = Ending::Code;
    for (size_t at = 0; at + 1 < lines.size(); ++at) {
      ending = endingOf(lines[at], ending == Ending::String);
      // Joining a line to a comment could hide an op.
      if (ending != Ending::Comment)
        breaks[at] = ending == Ending::String ? Break{.isJoined = true, .isInString = true}
                                              : guess(lines[at], lines[at + 1]);
    }
  }

  /// Changes the guesses near the fault until there is none, or none of them helps.
  std::optional<Position> search() {
    std::optional<Position> fault = tryOut();
    while (fault) {
      auto helps = [&](size_t at) {
        if (!breaks[at].isOpen || budget == 0)
          return false;
        breaks[at].isJoined = !breaks[at].isJoined;
        std::optional<Position> next = tryOut();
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
      bool losesIndent = at > 0 && breaks[at - 1].isJoined && !breaks[at - 1].isInString;
      joined += losesIndent ? lines[at].ltrim() : lines[at];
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
    std::string statement;
    for (size_t at = 0; at + 1 < lines.size(); ++at) {
      statement += lines[at];
      bool isInAssembly = breaks[at].isInString && StringRef(statement).contains("inline_asm") &&
                          !StringRef(statement).contains("loc(");
      if (isInAssembly && lines[at].size() < width && !lastWordOf(lines[at]).empty() &&
          !lines[at + 1].take_while(isWordCharacter).empty())
        return at;
      if (!breaks[at].isJoined)
        statement.clear();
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

  std::optional<Position> tryOut() {
    constexpr size_t leastCost = 64 << 10;
    std::string candidate = text();
    budget -= std::min(budget, std::max(candidate.size(), leastCost));
    return firstFault(candidate, job);
  }

  const Job &job;
  llvm::SmallVector<StringRef, 0> lines;
  /// One for each line. The last is never joined.
  std::vector<Break> breaks;
  llvm::StringSet<> words;
  /// The bytes that may still be parsed, which take a few seconds.
  size_t budget = size_t{32} << 20;
};

} // namespace

Result<std::string> unwrap(std::string text, Job &job, size_t firstLine) {
  std::optional<Position> fault = firstFault(text, job);
  // A fault with no position is a limit on the whole.
  if (!fault || fault->first == 0)
    return text;
  Unwrapper unwrapper(text, job);
  std::optional<Position> remaining = unwrapper.search();
  if (remaining && remaining->first <= fault->first)
    return text;
  if (std::optional<size_t> line = unwrapper.findAmbiguousLine())
    return badInput(concat(job.fileName, ":", firstLine + *line + 1, ":1"),
                    "a line break cuts this inline assembly, and may stand for a space or for "
                    "nothing; join the two lines");
  job.noteRepair(firstLine == 1 ? concat("joined ", plural(unwrapper.joinedCount(), "wrapped line"))
                                : "joined wrapped lines");
  return unwrapper.text();
}

} // namespace tilecheck::paste
