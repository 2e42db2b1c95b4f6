#include "support/Json.h"

#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>

namespace tilecheck {
namespace {

/// The length of the string literal that `text` starts with, quotes included.
size_t stringLength(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != '"')
    at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

/// One pass over the text before llvm::json sees it, since that parser recurses without a limit,
/// knows no NaN and forgets the order of keys.
struct Scan {
  std::string strict;
  /// The keys are still quoted.
  std::vector<JsonMember> members;
  bool isTooDeep = false;

  explicit Scan(std::string_view text) {
    int depth = 0;
    std::string piece;
    while (!text.empty() && !isTooDeep) {
      std::string_view token = text.substr(0, text[0] == '"' ? stringLength(text) : 1);
      std::string_view meaning = token;
      for (auto [bare, quoted] :
           {std::pair{"NaN", "\"nan\""}, {"Infinity", "\"inf\""}, {"-Infinity", "\"-inf\""}})
        if (text.starts_with(bare))
          token = bare, meaning = quoted;
      size_t space = unusualSpaceLength(text);
      text.remove_prefix(space ? space : token.size());
      if (space)
        token = meaning = " ";
      strict += meaning;

      if (depth == 1 && token == ":")
        members.push_back({std::exchange(piece, {}), {}});
      else if (depth == 1 && (token == "," || token == "}") && !members.empty())
        members.back().text = llvm::StringRef(std::exchange(piece, {})).trim().str();
      else if (depth > 0)
        piece += token;
      depth += (token == "{" || token == "[") - (token == "}" || token == "]");
      isTooDeep = depth > maxJsonDepth;
    }
  }
};

/// llvm::json keeps the position to itself, but prints it as `[line:column, byte=N]: cause`.
Failure syntaxError(llvm::Error error, const std::string &place) {
  std::string said = llvm::toString(std::move(error));
  auto [position, cause] = llvm::StringRef(said).drop_front().split("]: ");
  auto [line, column] = position.split(',').first.split(':');
  SourceLoc where(place);
  line.getAsInteger(10, where.line);
  column.getAsInteger(10, where.column.emplace());
  return badInput(where, concat("this is not valid JSON: ", cause.str()));
}

} // namespace

Result<JsonDocument> parseJson(std::string_view text, const std::string &place) {
  Scan scan(text);
  if (scan.isTooDeep)
    return badInput(place, concat("the JSON is nested more than ", maxJsonDepth, " levels deep"));
  llvm::Expected<json::Value> value = json::parse(scan.strict);
  if (!value)
    return syntaxError(value.takeError(), place);
  if (!value->getAsObject())
    return badInput(place, concat("expected a JSON object in braces, but found ", excerpt(*value)));
  llvm::StringSet<> keys;
  for (JsonMember &member : scan.members) {
    member.key = llvm::cantFail(json::parse<std::string>(member.key));
    if (!keys.insert(member.key).second)
      return badInput(place, concat("the key \"", printable(member.key),
                                    "\" appears twice; remove one of them"));
  }
  return JsonDocument{std::move(*value->getAsObject()), std::move(scan.members)};
}

Result<JsonDocument> readJson(const std::string &path) {
  constexpr uint64_t limit = 16 << 20;
  std::string bytes = TILECHECK_GET(readFile(path, limit));
  std::string text = TILECHECK_GET(decodeText(std::move(bytes), path));
  return parseJson(text, path);
}

json::Value jsonString(std::string_view text) {
  return json::isUTF8(text) ? std::string(text) : json::fixUTF8(text);
}

std::string jsonText(const json::Value &value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return text;
}

std::string jsonText(const std::vector<JsonMember> &members) {
  std::string text = "{";
  for (const JsonMember &member : members)
    text += concat(text.size() > 1 ? "," : "", "\n ", jsonText(jsonString(member.key)), ": ",
                   member.text);
  return text + "\n}\n";
}

std::string excerpt(const json::Value &value) {
  constexpr size_t longest = 40;
  std::string text = jsonText(value);
  return printable(text.size() > longest ? text.substr(0, longest) + "..." : text);
}

} // namespace tilecheck
