// Finds a module among prose, diagnostics and Python.
#include "ir/paste/Steps.h"
#include "support/List.h"

#include "llvm/ADT/StringSet.h"

namespace tilecheck::paste {
namespace {

/// A line of the paste. Quotes, fences and labels cut a line into several.
struct Line {
  StringRef text;
  size_t number = 0;
  /// Counts the fences and quotes before it. A module and its aliases share one.
  unsigned section = 0;
  /// Whether backslashes in it are Python's.
  bool isEscaped = false;
};

bool opensModule(StringRef line) {
  line = line.ltrim();
  if (line.starts_with("\"builtin.module\""))
    return true;
  line.consume_front("builtin.");
  if (!line.consume_front("module"))
    return false;
  line = line.ltrim();
  if (line.consume_front("attributes") && line.trim().empty())
    return true;
  return line.ltrim().starts_with('{') || (line.starts_with('@') && line.contains('{'));
}

bool opensFunction(StringRef line) {
  line = line.ltrim();
  return line.starts_with("\"tt.func\"") ||
         ((line.starts_with("tt.func ") || line.starts_with("func.func ") ||
           line.starts_with("func ")) &&
          line.contains('@'));
}

/// Empty if `line` defines none.
StringRef aliasDefinedBy(StringRef line) {
  line = line.ltrim();
  if (!line.starts_with('#') && !line.starts_with('!'))
    return "";
  StringRef rest = line.drop_front().drop_while(isWordCharacter);
  StringRef name = line.drop_back(rest.size());
  return name.size() > 1 && rest.ltrim().starts_with('=') ? name : "";
}

bool definesAlias(StringRef line) { return !aliasDefinedBy(line).empty(); }

/// The length of what stands before IR on its first line, as `print("TTIR:", module)` leaves it.
size_t lengthOfLabel(StringRef line) {
  size_t start = std::min({line.find('#'), line.find("module {"), line.find("module attributes")});
  StringRef label = line.take_front(start), rest = line.substr(start);
  if (label.trim().empty() || label.find_first_of("%\"{}/") != StringRef::npos ||
      label.ends_with('.'))
    return 0;
  StringRef value = rest.split('=').second.ltrim();
  bool isAlias = definesAlias(rest) && (value.starts_with("loc(") || value.starts_with('#'));
  return isAlias || (opensModule(rest) && rest.rtrim().ends_with('{')) ? start : 0;
}

/// Takes the backticks and HTML tags that mark code off both ends of `line`, and tells where there
/// were any.
std::pair<bool, bool> trimFences(StringRef &line) {
  StringRef rest = line.ltrim();
  size_t size = rest.size();
  while (rest.starts_with("<pre") || rest.starts_with("<code"))
    rest = rest.split('>').second;
  rest = rest.ltrim("`~");
  bool hasFront = rest.size() < size;
  if (hasFront)
    line = rest;
  rest = line.rtrim();
  size = rest.size();
  rest.consume_back("</pre>");
  rest.consume_back("</code>");
  rest = rest.rtrim('`');
  // One backtick may as well close a quotation in a comment.
  bool hasBack = rest.size() < size && !rest.contains('`') && !rest.contains("//");
  if (hasBack)
    line = rest;
  return {hasFront, hasBack};
}

size_t findTripleQuotes(StringRef line) {
  for (size_t at = 0; at + 2 < line.size(); ++at)
    if ((line[at] == '"' || line[at] == '\'') && line[at + 1] == line[at] &&
        line[at + 2] == line[at])
      return at;
  return StringRef::npos;
}

std::vector<Line> splitLines(StringRef text) {
  std::vector<Line> lines;
  Line next;
  auto add = [&](StringRef part) {
    next.text = part;
    lines.push_back(next);
  };
  bool isInString = false;
  for (StringRef whole : llvm::split(text, '\n')) {
    StringRef line = whole;
    auto [followsFence, precedesFence] = trimFences(line);
    StringRef end(line.end(), whole.end() - line.end());
    if (followsFence)
      add(whole.take_front(line.begin() - whole.begin()));
    next.section += followsFence || line.ltrim().starts_with("{-#");
    for (size_t quotes = 0; (quotes = findTripleQuotes(line)) != StringRef::npos;) {
      add(line.take_front(quotes));
      StringRef letters = next.text.substr(next.text.rtrim("fFrR").size());
      isInString = !isInString;
      next.isEscaped = isInString && !letters.contains_insensitive('r');
      ++next.section;
      line = line.drop_front(quotes + 3);
    }
    size_t label = lengthOfLabel(line);
    if (label)
      add(line.take_front(label));
    add(line.drop_front(label));
    if (precedesFence) {
      ++next.section;
      add(end);
    }
    ++next.number;
  }
  return lines;
}

/// Counts brackets outside strings and comments, line after line.
class Depth {
public:
  Depth(StringRef openers, StringRef closers) : openers(openers), closers(closers) {}

  void add(StringRef line) {
    auto count = [&](char c) { depth += int{openers.contains(c)} - int{closers.contains(c)}; };
    isInString = scanCode(line, isInString, count) == Ending::String;
  }
  bool isOpen() const { return depth > 0 || isInString; }

private:
  StringRef openers, closers;
  int64_t depth = 0;
  bool isInString = false;
};

/// Lines `begin` up to `end`.
struct Range {
  size_t begin = 0;
  size_t end = 0;
};

class Extractor {
public:
  explicit Extractor(StringRef text) : lines(splitLines(text)), isKept(lines.size()) {}

  /// Each module, and each run of functions that stand outside one.
  std::vector<Range> findModules() const {
    std::vector<Range> found;
    bool followsFunction = false;
    for (size_t at = 0; at < lines.size();) {
      StringRef text = lines[at].text;
      bool isFunction = opensFunction(text);
      if (isEchoed(at) || !(isFunction || opensModule(text))) {
        followsFunction &= (isBlank(text) && text.trim() != "// -----") || definesAlias(text);
        ++at;
        continue;
      }
      if (!isFunction || !followsFunction)
        found.push_back({at});
      at = found.back().end = endOfBody(at);
      followsFunction = isFunction;
    }
    return found;
  }

  /// The index of the line that starts a reproducer's resources, or the count of lines.
  size_t findResources() const {
    return llvm::find_if(lines, [](const Line &line) { return line.text.contains("{-#"); }) -
           lines.begin();
  }

  /// A brace after the end shows that the real start is damaged, or that the braces are.
  bool isFollowedByBrace(Range module) const {
    for (size_t at = module.end; inSection(at, module.begin); ++at)
      if (!isBlank(lines[at].text))
        return lines[at].text.ltrim().starts_with('}');
    return false;
  }

  /// Keeps `module`, and the aliases that stand in `around` and in its section.
  void keep(Range module, Range around) {
    mark(module);
    for (size_t at = around.begin; at < around.end; ++at)
      if (!isKept[at] && inSection(at, module.begin) && definesAlias(lines[at].text) &&
          !isEchoed(at))
        mark({at, endOfAlias(at)});
  }

  /// Where `module` ends with its locations. MLIR prints those after it, and other aliases before.
  size_t endOfLocations(Range module, size_t begin) const {
    llvm::StringSet<> defined;
    for (size_t at = begin; at < module.begin; ++at)
      defined.insert(aliasDefinedBy(lines[at].text));
    size_t end = module.end;
    for (size_t at = end; inSection(at, module.begin);) {
      StringRef name = aliasDefinedBy(lines[at].text);
      if (lines[at].text.trim().empty())
        ++at;
      else if (name.starts_with("#loc") && defined.insert(name).second)
        at = end = std::max(endOfAlias(at), at + 1);
      else
        break;
    }
    return end;
  }

  std::string keptText(Range range) const {
    std::string text;
    size_t number = 0;
    for (size_t at = range.begin; at < range.end; ++at) {
      const Line &line = lines[at];
      if (!isKept[at])
        continue;
      text.append(line.number - std::exchange(number, line.number), '\n');
      text += line.isEscaped ? llvm::join(llvm::split(line.text, "\\\\"), "\\") : line.text.str();
    }
    return text + '\n';
  }

  bool dropsText() const {
    return llvm::any_of(llvm::zip_equal(lines, isKept), [](const auto &pair) {
      return !std::get<1>(pair) && !isBlank(std::get<0>(pair).text);
    });
  }

  const std::vector<Line> lines;

private:
  static bool isBlank(StringRef line) {
    return line.trim().empty() || line.ltrim().starts_with("//");
  }

  bool inSection(size_t at, size_t other) const {
    return at < lines.size() && lines[at].section == lines[other].section;
  }

  /// A diagnostic quotes a line of the source, and puts a caret under it.
  bool isEchoed(size_t at) const {
    return at + 1 < lines.size() && lines[at + 1].text.trim() == "^";
  }

  void mark(Range range) {
    for (size_t at = range.begin; at < range.end; ++at)
      isKept[at] = true;
  }

  size_t endOfBody(size_t begin) const {
    Depth depth("{(", "})");
    bool hasBody = false;
    size_t at = begin;
    while (inSection(at, begin)) {
      StringRef text = lines[at++].text;
      depth.add(text);
      // The brackets of a header close too, before the body has opened.
      hasBody |= text.ltrim().starts_with('}') || text.contains("return");
      if (hasBody && !depth.isOpen())
        break;
    }
    return at;
  }

  /// An alias may be wrapped. A location that is cut short for good counts as missing.
  size_t endOfAlias(size_t begin) const {
    constexpr size_t mostLines = 32;
    Depth depth("{([", "})]");
    for (size_t at = begin; at < begin + mostLines; ++at) {
      depth.add(lines[at].text);
      StringRef next = inSection(at + 1, begin) ? lines[at + 1].text : "";
      bool isLast = next.trim().empty() || definesAlias(next) || opensModule(next);
      bool isTail = !next.trim().contains(' ') || next.contains("<{") || next.contains("(\"") ||
                    next.contains("(#");
      StringRef text = lines[at].text.rtrim();
      bool isClosed = text.ends_with(')') || text.ends_with('>');
      if (!depth.isOpen() && (isLast || isClosed || !isTail))
        return at + 1;
      if (isLast)
        break;
    }
    return lines[begin].text.ltrim().starts_with("#loc") ? begin : begin + 1;
  }

  std::vector<bool> isKept;
};

/// An f-string, or a string for `format`, doubles every brace. No IR holds `{{` outside a string.
void undoubleBraces(std::string &text, Job &job) {
  StringRef first = StringRef(text).substr(text.find('{'));
  if (!first.starts_with("{{"))
    return;
  text = llvm::join(llvm::split(text, "{{"), "{");
  text = llvm::join(llvm::split(text, "}}"), "}");
  job.noteRepair("made doubled braces single");
}

} // namespace

Result<std::string> extractModule(StringRef text, Job &job, size_t firstLine) {
  Extractor extractor(text);
  std::vector<Range> modules = extractor.findModules();
  Range around{0, extractor.lines.size()};
  // Diagnostics print IR too. A reproducer's own is the last before its resources.
  if (size_t resources = extractor.findResources();
      resources < around.end && !modules.empty() && modules.front().begin < resources) {
    std::erase_if(modules, [&](Range module) { return module.begin > resources; });
    around.begin = modules.size() > 1 ? modules.end()[-2].end : 0;
    modules = {modules.back()};
  }
  if (modules.empty() ||
      llvm::any_of(modules, [&](Range module) { return extractor.isFollowedByBrace(module); }))
    return text.str();
  if (modules.size() > 1) {
    auto startOf = [&](Range module) { return firstLine + extractor.lines[module.begin].number; };
    std::string starts = listOf(modules, [&](Range module) { return concat(startOf(module)); });
    return badInput(SourceLoc(std::string(job.fileName), startOf(modules[1]), 1),
                    concat("there are several modules here, at lines ", starts,
                           "; keep only the one with the kernel"));
  }

  extractor.keep(modules.front(), around);
  if (extractor.dropsText())
    job.noteRepair("left out the text around the IR");
  std::string module = extractor.keptText(around);
  undoubleBraces(module, job);
  return module;
}

StringRef afterFirstModule(StringRef text) {
  Extractor extractor(text);
  std::vector<Range> modules = extractor.findModules();
  if (modules.empty())
    return text;
  StringRef last = extractor.lines[extractor.endOfLocations(modules.front(), 0) - 1].text;
  return text.substr(last.end() - text.begin() + 1);
}

Result<std::vector<std::string>> splitModules(StringRef text, const Job &job) {
  Extractor extractor(text);
  std::vector<Range> modules = extractor.findModules(), pieces;
  for (Range module : modules) {
    size_t begin = pieces.empty() ? 0 : pieces.back().end;
    pieces.push_back({begin, extractor.endOfLocations(module, begin)});
    extractor.keep(module, pieces.back());
  }
  std::vector<std::string> texts;
  if (pieces.size() < 2 || extractor.dropsText())
    return texts;
  if (pieces.size() > mostKernels)
    return inconclusive(job.fileName,
                        concat("the file holds more than the limit of ", mostKernels, " modules"));
  for (Range piece : pieces)
    texts.push_back(extractor.keptText(piece));
  return texts;
}

} // namespace tilecheck::paste
