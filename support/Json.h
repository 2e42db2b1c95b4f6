// JSON as people and Python write it, on top of llvm::json.
#pragma once

#include "support/Result.h"

#include "llvm/Support/JSON.h"

#include <string>
#include <string_view>
#include <vector>

namespace tilecheck {

namespace json = llvm::json;

constexpr int maxJsonDepth = 64;

/// A key of the outermost object, with the text of its value as it was written.
struct JsonMember {
  std::string key;
  std::string text;
};

struct JsonDocument {
  json::Object object;
  /// In the order of the text, so that a file can be written back with nothing lost.
  std::vector<JsonMember> members;
};

/// Reads an object. Python's bare NaN, Infinity and -Infinity become "nan", "inf" and "-inf".
Result<JsonDocument> parseJson(std::string_view text, const std::string &place);
Result<JsonDocument> readJson(const std::string &path);

/// `text` as a JSON string. Broken UTF-8 is replaced.
json::Value jsonString(std::string_view text);

/// `value` on one line.
std::string jsonText(const json::Value &value);

/// An object with one member to a line.
std::string jsonText(const std::vector<JsonMember> &members);

/// The start of `value`, for a message.
std::string excerpt(const json::Value &value);

} // namespace tilecheck
