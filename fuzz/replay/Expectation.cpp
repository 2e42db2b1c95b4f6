#include "fuzz/replay/Expectation.h"

#include "compiler/Target.h"
#include "oracle/Emulation.h"
#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace tilecheck::replay {
namespace {

using llvm::StringRef;

constexpr int64_t findingFormat = 1;

/// The part of a signature that lasts from commit to commit.
struct Gist {
  enum class Kind : uint8_t { Wrong, Failure, Hang, OnGpu, InPtx };

  Kind kind = Kind::Wrong;
  /// The passes, or the stage. Empty for a wrong result that no pass is blamed for.
  std::vector<std::string> places;
  std::string cause;
};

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
  if (cause.starts_with("a fault in") || cause.starts_with("it gave no reason") ||
      cause.starts_with("signal "))
    return "a fault";
  cause = cause.split(", called from ").first;
  cause.consume_back("...");
  std::string text = replaceAll("\\+0x[0-9a-f]+", "", cause);
  text = replaceAll("[-[:alnum:]_.+]*(/[-[:alnum:]_.+]+)+/", "", text);
  return replaceAll("[0-9]+", "N", text);
}

StringRef consumeName(StringRef &text) {
  StringRef name = text.take_while([](char c) { return llvm::isAlnum(c) || c == '-' || c == '_'; });
  text = text.drop_front(name.size());
  return name;
}

std::optional<Gist> gistOf(StringRef text) {
  text = text.trim();
  if (text.starts_with("failure on the GPU"))
    return Gist{Gist::Kind::OnGpu};
  if (isPtxFault(text))
    return Gist{Gist::Kind::InPtx, {}, text.str()};
  if (bool isHang = text.consume_front("hang in "); isHang || text.consume_front("failure in ")) {
    Gist gist{isHang ? Gist::Kind::Hang : Gist::Kind::Failure, {consumeName(text).str()}};
    if (text.consume_front(":"))
      gist.cause = lastingPartOf(text.ltrim());
    return gist;
  }
  // How a pass's mistake shows depends on the passes before it.
  if (!text.consume_front("wrong result") && !text.consume_front("undefined kernel") &&
      !text.consume_front("undetermined result"))
    return std::nullopt;
  Gist gist;
  for (bool hasMore = text.consume_front(" after "); hasMore; hasMore = text.consume_front(", "))
    gist.places.push_back(consumeName(text).str());
  return gist;
}

bool areAlike(const Gist &known, const Gist &seen) {
  bool sharesPlace =
      known.places == seen.places || llvm::any_of(known.places, [&](const std::string &place) {
        return llvm::is_contained(seen.places, place);
      });
  // Either cause may have been cut short.
  return known.kind == seen.kind && sharesPlace &&
         (seen.cause.starts_with(known.cause) || known.cause.starts_with(seen.cause));
}

} // namespace

bool Expectation::isMetBy(const Verdict &other) const {
  if (other.exitCode() != 1 || (!verdict.empty() && verdict != other.name()))
    return false;
  std::optional<Gist> known = gistOf(signature), seen = gistOf(other.field("signature"));
  if (known && known->places.empty() && !pass.empty())
    known->places = {pass};
  if (known)
    return seen && areAlike(*known, *seen);
  return pass.empty() || pass == other.field("pass") ||
         (seen && llvm::is_contained(seen->places, pass));
}

bool Expectation::isOfCompiler() const {
  std::optional<Gist> known = gistOf(signature);
  return known && (known->kind == Gist::Kind::Failure || known->kind == Gist::Kind::Hang);
}

bool Expectation::mayFollowPasses() const {
  std::optional<Gist> known = gistOf(signature);
  if (!known)
    return verdict == "crash" && pass.empty();
  // A pass has a hyphen in its name, and a stage has none.
  return isOfCompiler() && !StringRef(known->places.front()).contains('-');
}

bool Expectation::canShowIn(std::string_view way) const {
  std::optional<Gist> known = gistOf(signature);
  if (!known || !known->places.empty() || !pass.empty())
    return true;
  return (way == "gpu" && known->kind != Gist::Kind::InPtx) ||
         (way == "emulator" && known->kind != Gist::Kind::OnGpu);
}

std::string Expectation::describe() const {
  return !signature.empty() ? signature : pass.empty() ? verdict : concat(verdict, " in ", pass);
}

Result<std::optional<Expectation>> readExpectation(const std::string &folder) {
  std::string path = joinPath(folder, "finding.json");
  if (folder.empty() || !exists(path))
    return std::optional<Expectation>();
  Result<JsonDocument> document = readJson(path);
  TILECHECK_TRY(document);
  const json::Object &object = document->object;
  if (const json::Value *format = object.get("format");
      format && format->getAsInteger() != findingFormat)
    return badInput(path, concat("its format is ", excerpt(*format), ", but this tilecheck reads ",
                                 findingFormat, "; use a newer one"));
  Expectation known;
  for (auto [key, member] : {std::pair{"verdict", &known.verdict},
                             {"pass", &known.pass},
                             {"signature", &known.signature},
                             {"against", &known.against},
                             {"target", &known.target}}) {
    const json::Value *value = object.get(key);
    if (value && !value->getAsNull() && !value->getAsString())
      return badInput(path, concat("expected text for `", key, "`, but found ", excerpt(*value)));
    *member = object.getString(key).value_or("").str();
  }
  // What only the user's own command could tell.
  if (known.against == "test")
    return std::optional<Expectation>();
  if (known.verdict != "mismatch" && known.verdict != "crash")
    return badInput(path, "its `verdict` must be mismatch or crash");
  if (!llvm::is_contained({"", "gpu", "emulator", "passes", "recorded"}, known.against))
    return badInput(path, "its `against` must be gpu, emulator, passes or recorded");
  if (!known.target.empty())
    TILECHECK_TRY(parseTarget(known.target, path));
  return std::optional(std::move(known));
}

Status checkSignature(const std::string &signature, const std::string &place) {
  if (std::optional<Gist> gist = gistOf(signature); gist && !llvm::is_contained(gist->places, ""))
    return {};
  return badInput(place, concat("`", printable(signature),
                                "` is not a signature; copy the one that `diff --json` gives, such "
                                "as `wrong result after PASS` or `failure in PASS`"));
}

} // namespace tilecheck::replay
