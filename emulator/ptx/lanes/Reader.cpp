#include "emulator/ptx/lanes/Reader.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <charconv>

namespace tilecheck::emulator::ptx {
namespace {

using llvm::StringRef;

bool isWordCharacter(char c) { return llvm::isAlnum(c) || StringRef("_$%.").contains(c); }

std::optional<Term> numberFrom(StringRef word) {
  Term term{.kind = Term::Kind::Integer};
  if (word.starts_with_insensitive("0f") || word.starts_with_insensitive("0d")) {
    bool isSingle = llvm::toLower(word[1]) == 'f';
    term.kind = isSingle ? Term::Kind::Single : Term::Kind::Double;
    if (word.size() != (isSingle ? 10 : 18) || word.drop_front(2).getAsInteger(16, term.bits))
      return std::nullopt;
    return term;
  }
  if (!word.drop_back(word.ends_with("U") ? 1 : 0).getAsInteger(0, term.bits))
    return term;
  double value = 0;
  auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc() || end != word.end() || word.find_first_of(".eE") == StringRef::npos)
    return std::nullopt;
  return Term{.kind = Term::Kind::Double, .bits = std::bit_cast<uint64_t>(value)};
}

class Reader {
public:
  explicit Reader(StringRef text) : rest(text) { skip(0); }

  Result<std::vector<Statement>> readAll() {
    std::vector<Statement> statements;
    while (!rest.empty()) {
      if (accept(';'))
        continue;
      StringRef start = rest;
      Statement statement{.line = line};
      if (!read(statement)) {
        std::string text(start.take_front(start.find_first_of(";\r\n")).take_front(80).rtrim());
        std::ranges::replace(text, '\t', ' ');
        return inconclusive({"", statement.line},
                            concat("cannot read the PTX statement `", printable(text), "`",
                                   start.find_first_of(";}") == StringRef::npos
                                       ? ", within which the text ends"
                                       : ""));
      }
      statements.push_back(std::move(statement));
    }
    return statements;
  }

private:
  /// Moves past `count` characters, and then past blanks and comments.
  void skip(size_t count) {
    StringRef start = rest;
    rest = rest.substr(count).ltrim();
    while (true) {
      if (rest.starts_with("//"))
        rest = rest.substr(rest.find('\n')).ltrim();
      else if (size_t end = rest.starts_with("/*") ? rest.find("*/", 2) : StringRef::npos;
               end != StringRef::npos)
        rest = rest.substr(end + 2).ltrim();
      else
        break;
    }
    line += start.drop_back(rest.size()).count('\n');
  }

  bool accept(char c) {
    if (!rest.starts_with(c))
      return false;
    skip(1);
    return true;
  }

  bool atNumber() const {
    StringRef digits = rest.substr(rest.starts_with('.') ? 1 : 0);
    return !digits.empty() && llvm::isDigit(digits.front());
  }

  /// A name with its dots and `::`, or a number with its exponent.
  StringRef readWord() {
    bool isDecimal = atNumber() && !(rest.size() > 1 && StringRef("xXfFdD").contains(rest[1]));
    size_t size = 0;
    while (size < rest.size()) {
      StringRef next = rest.substr(size);
      if (next.starts_with("::") ||
          (isDecimal && (next.starts_with_insensitive("e-") || next.starts_with_insensitive("e+"))))
        size += 2;
      else if (isWordCharacter(next.front()))
        ++size;
      else
        break;
    }
    StringRef word = rest.take_front(size);
    skip(size);
    return word;
  }

  bool readAtom(Term &term) {
    bool isNegative = accept('-');
    bool isInverted = accept('~');
    if (!atNumber()) {
      term.isNegated = accept('!');
      term.name = readWord();
      return !term.name.empty() && !isNegative && !isInverted;
    }
    std::optional<Term> number = numberFrom(readWord());
    if (!number)
      return false;
    term = *number;
    if (term.kind == Term::Kind::Integer) {
      term.bits = isInverted ? ~term.bits : term.bits;
      term.bits = isNegative ? -term.bits : term.bits;
      return true;
    }
    term.bits ^= static_cast<uint64_t>(isNegative) << (term.kind == Term::Kind::Single ? 31 : 63);
    return !isInverted;
  }

  bool readVectorOrAtom(Term &term) {
    if (!accept('{'))
      return readAtom(term);
    term.kind = Term::Kind::Vector;
    do {
      if (!readAtom(term.parts.emplace_back()))
        return false;
    } while (accept(','));
    return accept('}');
  }

  bool readTerm(Term &term) {
    if (accept('(')) {
      term.kind = Term::Kind::List;
      while (!accept(')'))
        if ((!term.parts.empty() && !accept(',')) || !readAtom(term.parts.emplace_back()))
          return false;
      return true;
    }
    if (accept('[')) {
      term.kind = Term::Kind::Address;
      do {
        if (!readVectorOrAtom(term.parts.emplace_back()))
          return false;
      } while (accept('+') || accept(',') || rest.starts_with('-'));
      return accept(']');
    }
    if (!readVectorOrAtom(term))
      return false;
    if (!accept('|'))
      return true;
    Term first = std::exchange(term, Term{.kind = Term::Kind::Pair});
    term.parts.push_back(std::move(first));
    return readAtom(term.parts.emplace_back());
  }

  bool readDeclaredName(Term &term) {
    if (!readAtom(term) || term.kind != Term::Kind::Name)
      return false;
    return !accept('<') || (!readWord().getAsInteger(10, term.bits) && accept('>'));
  }

  /// What stands between a declaration's state space and its name. After `.ptr` it describes what
  /// is pointed to.
  bool readAttributes(Variable &variable) {
    bool isPointee = false;
    while (rest.starts_with('.')) {
      StringRef word = readWord();
      isPointee |= word.starts_with(".ptr");
      uint64_t number = 0;
      if (word.ends_with(".align") && readWord().getAsInteger(0, number))
        return false;
      if (isPointee)
        continue;
      if (word == ".align")
        variable.alignment = number;
      else
        variable.type += word;
    }
    return true;
  }

  bool readDeclarator(Variable &variable) {
    variable.name = readWord();
    while (accept('[')) {
      uint32_t size = 0;
      if ((atNumber() && readWord().getAsInteger(0, size)) || !accept(']'))
        return false;
      variable.count = llvm::SaturatingMultiply<uint64_t>(variable.count, size);
    }
    if (!accept('='))
      return !variable.name.empty();
    Term values;
    if (!readVectorOrAtom(values))
      return false;
    variable.initialValues = values.parts.empty() ? std::vector{values} : std::move(values.parts);
    return true;
  }

  bool readVariables(Statement &statement) {
    Variable common{.space = statement.name};
    if (!readAttributes(common))
      return false;
    do {
      if (!readDeclarator(statement.variables.emplace_back(common)))
        return false;
    } while (accept(','));
    return accept(';');
  }

  bool readParameters(Statement &statement) {
    if (!accept('(') || accept(')'))
      return true;
    do {
      Variable &variable = statement.variables.emplace_back(Variable{.space = readWord().str()});
      if (!readAttributes(variable) || !readDeclarator(variable))
        return false;
    } while (accept(','));
    return accept(')');
  }

  /// Debug sections hold nothing that runs.
  bool skipSection() {
    size_t end = rest.find('}');
    skip(end == StringRef::npos ? 0 : end + 1);
    return end != StringRef::npos;
  }

  /// No `;` ends these, and another statement may follow on their line. A comma may lead to a word.
  StringRef readUnendedArguments(bool startsWithWord) {
    StringRef start = rest;
    for (bool mayBeWord = startsWithWord;; mayBeWord = true) {
      if (mayBeWord && !atNumber() && readWord() == "function_name") {
        readWord();
        accept('+');
      }
      while (atNumber())
        readWord();
      if (!accept(','))
        return start.drop_back(rest.size());
    }
  }

  bool readOperands(Statement &statement) {
    if (accept(';'))
      return true;
    do {
      Term &term = statement.operands.emplace_back();
      if (!(statement.kind == Statement::Kind::Registers ? readDeclaredName(term) : readTerm(term)))
        return false;
    } while (accept(','));
    return accept(';');
  }

  bool readDirective(Statement &statement) {
    using enum Statement::Kind;
    std::string &name = statement.name;
    while (name == ".visible" || name == ".extern" || name == ".weak" || name == ".common")
      name = readWord();
    if (name == ".entry" || name == ".func") {
      statement.kind = name == ".entry" ? Entry : Function;
      if (!readParameters(statement))
        return false;
      name = readWord();
      return !name.empty() && readParameters(statement);
    }
    if (llvm::is_contained({".global", ".shared", ".const", ".local", ".param"}, name)) {
      statement.kind = Variables;
      return readVariables(statement);
    }
    statement.kind = Directive;
    if (name == ".section")
      return skipSection();
    if (name == ".branchtargets")
      return readOperands(statement);
    if (llvm::is_contained({".loc", ".version", ".target", ".address_size", ".reqntid", ".maxntid",
                            ".reqnctapercluster", ".minnctapersm", ".maxnreg"},
                           name)) {
      statement.arguments = readUnendedArguments(name == ".target");
      return true;
    }
    if (line == statement.line) {
      statement.arguments = rest.take_front(rest.find_first_of(name == ".file" ? "\n" : ";{\n"));
      size_t comment = name == ".file" ? StringRef::npos : statement.arguments.find("//");
      statement.arguments = statement.arguments.substr(0, comment);
      skip(statement.arguments.size());
    }
    return true;
  }

  bool read(Statement &statement) {
    using enum Statement::Kind;
    if (rest.starts_with('{') || rest.starts_with('}')) {
      statement.kind = rest.starts_with('{') ? OpenScope : CloseScope;
      skip(1);
      return true;
    }
    if (accept('@') && !readAtom(statement.guard.emplace()))
      return false;
    std::string &name = statement.name;
    name = readWord();
    if (name.empty())
      return false;
    if (accept(':')) {
      statement.kind = Label;
      return true;
    }
    if (name.starts_with('.') && name != ".reg" && !name.starts_with(".reg."))
      return readDirective(statement);
    // Blanks may stand between modifiers.
    while (rest.starts_with('.') && !atNumber())
      name += readWord();
    if (name.starts_with(".reg")) {
      statement.kind = Registers;
      name.erase(0, 4);
    }
    return readOperands(statement);
  }

  StringRef rest;
  unsigned line = 1;
};

} // namespace

Result<std::vector<Statement>> readStatements(std::string_view text) {
  return Reader(text).readAll();
}

} // namespace tilecheck::emulator::ptx
