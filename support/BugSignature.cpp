#include "support/BugSignature.h"

#include "support/Assert.h"
#include "support/GeneratedCode.h"
#include "support/List.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <cstring>

namespace tilecheck {
namespace {

using llvm::StringRef;
using enum BugSignature::Kind;

constexpr auto openings = std::to_array<std::pair<BugSignature::Kind, std::string_view>>({
    {Failure, "failure in "},
    {Hang, "hang in "},
    {WrongResult, "wrong result"},
    {UndefinedKernel, "undefined kernel"},
    {UndeterminedResult, "undetermined result"},
    {OnGpu, "failure on the GPU"},
    {OutOfBounds, "out-of-bounds access in the "},
    {Misaligned, "misaligned access in the "},
    {Race, "shared-memory race in the "},
    {GlobalRace, "global-memory race in the "},
    {MissingFence, "missing fence in the "},
    {UnfinishedAsyncWork, "use of unfinished async work in the "},
    {Deadlock, "deadlock in the "},
    {Trap, "trap in the "},
    {IllegalOperand, "illegal operand in the "},
});
constexpr std::string_view faultLead = "a fault in ", callerLead = ", called from ",
                           silenceLead = "it gave no reason", signalLead = "signal ";

std::string_view openingOf(BugSignature::Kind kind) {
  return llvm::find_if(openings, [&](const auto &each) { return each.first == kind; })->second;
}

std::string consumeName(StringRef &text) {
  StringRef name = text.take_while([](char c) { return llvm::isAlnum(c) || c == '-' || c == '_'; });
  text = text.drop_front(name.size());
  return name.str();
}

std::string replaceAll(StringRef pattern, StringRef with, StringRef rest) {
  llvm::Regex regex(pattern);
  std::string done;
  for (llvm::SmallVector<StringRef> found; regex.match(rest, &found) && !found[0].empty();) {
    done += concat(std::string_view(rest.begin(), found[0].begin()), with.str());
    rest = rest.drop_front(found[0].end() - rest.begin());
  }
  return done + rest.str();
}

/// Stack frames, folders, addresses and line numbers change with the build.
std::string lastingPartOf(StringRef cause) {
  if (cause.starts_with(StringRef(faultLead).rtrim()) || cause.starts_with(silenceLead) ||
      cause.starts_with(signalLead))
    return "a fault";
  cause = cause.split(callerLead).first;
  cause.consume_back("...");
  std::string text = replaceAll("\\+0x[0-9a-f]+", "", cause);
  text = replaceAll("[-[:alnum:]_.+]*(/[-[:alnum:]_.+]+)+/", "", text);
  return replaceAll("[0-9]+", "N", text);
}

} // namespace

BugSignature::BugSignature(Kind kind, std::vector<std::string> places, std::string reason)
    : type(kind), where(std::move(places)), cause(std::move(reason)) {
  TILECHECK_ASSERT(kind != None && (kind == Kind::Failure || cause.empty()));
  TILECHECK_ASSERT(isOfCompiler() ? where.size() == 1
                                  : where.empty() || isWrongResult() || kind == OnGpu);
  spelling = openingOf(kind);
  // `signatureIn` names any other language.
  if (isEmulatorFault())
    spelling += codeNames.front().language;
  if (!where.empty())
    spelling += isOfCompiler() ? where.front() : " after " + listOf(where);
  if (kind == Kind::Failure)
    spelling += ": " + cause;
}

BugSignature BugSignature::parse(std::string_view text) {
  BugSignature signature;
  signature.spelling = text;
  StringRef rest = StringRef(text).trim();
  for (auto [kind, opening] : openings)
    if (!signature && rest.consume_front(opening))
      signature.type = kind;
  if (signature.isOfCompiler()) {
    signature.where = {consumeName(rest)};
    signature.cause = rest.consume_front(":") ? rest.ltrim() : "";
  } else if (signature.isWrongResult() || signature.type == OnGpu) {
    for (bool hasMore = rest.consume_front(" after "); hasMore; hasMore = rest.consume_front(", "))
      signature.where.push_back(consumeName(rest));
  } else if (signature.isEmulatorFault() && llvm::none_of(codeNames, [&](const CodeNames &names) {
               return rest.starts_with(names.language);
             })) {
    signature.type = None;
  }
  if (llvm::is_contained(signature.where, ""))
    signature.type = None;
  return signature;
}

BugSignature signatureIn(Target::Backend backend, BugSignature::Kind fault) {
  TILECHECK_ASSERT(BugSignature(fault).isEmulatorFault());
  return BugSignature::parse(concat(openingOf(fault), codeNamesOf(backend).language));
}

bool BugSignature::isOutsidePasses() const {
  // Any other name without a hyphen is a stage, or the class of a pass that failed in the whole
  // pipeline alone. To take a stage for a pass would call a crash mended that was never reached.
  constexpr std::array passes{"canonicalize", "cse", "inline", "sccp"};
  return isOfCompiler() && !StringRef(where[0]).contains('-') &&
         !llvm::is_contained(passes, where[0]);
}

bool BugSignature::equalsIgnoringFrames(const BugSignature &other) const {
  auto stem = [](StringRef text) { return text.split(faultLead).first.split(callerLead).first; };
  return stem(spelling) == stem(other.spelling);
}

bool BugSignature::resembles(const BugSignature &other) const {
  if (*this && (blamesAssembler() || other.blamesAssembler()))
    return withoutAssembler() == other.withoutAssembler();
  // How a pass's mistake shows depends on the passes before it.
  if (!*this || (type != other.type && !(isWrongResult() && other.isWrongResult())))
    return false;
  bool sharesPlace = where == other.where || llvm::any_of(where, [&](const std::string &place) {
                       return llvm::is_contained(other.where, place);
                     });
  // Either cause may have been cut short.
  std::string own = lastingPartOf(cause), others = lastingPartOf(other.cause);
  return sharesPlace && (own.starts_with(others) || others.starts_with(own));
}

std::string BugSignature::faultIn(std::span<const std::string> frames) {
  return concat(faultLead, llvm::join(frames, callerLead));
}

std::string BugSignature::calledFrom(std::string_view cause, std::string_view frame) {
  return concat(cause, callerLead, frame);
}

std::string BugSignature::silentFault() {
  return concat(silenceLead, ", as after a segmentation fault");
}

std::string BugSignature::endedBy(int signal) {
  return signal ? concat(signalLead, signal, " (", ::strsignal(signal), ")")
                : "it exited with no reason given";
}

} // namespace tilecheck
