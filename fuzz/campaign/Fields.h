// Takes a struct to JSON and back, from one list of its fields. One that is stored has `list`,
// which calls `field(key, member)` for each. One that only goes to a job has `members`, which ties
// them.
#pragma once

#include "fuzz/campaign/Record.h"

#include <map>

namespace tilecheck::campaign {

// The types that are stored as text. `readStored` gives false for a text that is none of the
// type's.
inline std::string_view storedText(const std::string &text) { return text; }
inline std::string_view storedText(const BugSignature &signature) { return signature.text(); }
inline std::string_view storedText(Ending ending) { return nameOf(ending); }
inline std::string_view storedText(std::optional<Against> against) { return nameOf(against); }

template <typename T>
bool readStored(std::string_view text, T &value) {
  if constexpr (std::is_same_v<T, BugSignature>)
    value = BugSignature::parse(text);
  else if constexpr (std::is_same_v<T, Ending>)
    value = endingNamed(text).value_or(T());
  else if constexpr (std::is_same_v<T, std::string>)
    value = text;
  else if (!text.empty())
    value = againstNamed(text).value_or(Against());
  return storedText(value) == text;
}

template <typename T>
json::Value encode(const T &value) {
  if constexpr (requires { storedText(value); }) {
    return jsonString(storedText(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (requires { typename T::mapped_type; }) {
    json::Object object;
    for (const auto &[key, member] : value)
      object[std::string(storedText(key))] = encode(member);
    return object;
  } else if constexpr (requires { value.begin(); }) {
    json::Array array;
    for (const auto &element : value)
      array.push_back(encode(element));
    return array;
  } else if constexpr (requires { T::members(value); }) {
    return std::apply([](const auto &...each) { return json::Array{encode(each)...}; },
                      T::members(value));
  } else {
    json::Object object;
    T::list(value, [&](const char *key, const auto &member) { object[key] = encode(member); });
    return object;
  }
}

/// If it fails, `path` gains the keys that lead to the wrong or missing value.
template <typename T>
bool decode(const json::Value *source, T &value, std::string &path) {
  auto decodeMember = [&](const json::Value *inner, llvm::StringRef key, auto &member) {
    bool isGood = decode(inner, member, path);
    if (!isGood)
      path = key.str() + (path.empty() ? "" : ".") + path;
    return isGood;
  };
  if (!source)
    return false;
  if constexpr (requires { storedText(value); }) {
    std::optional<llvm::StringRef> text = source->getAsString();
    return text && readStored(*text, value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    json::Path::Root root;
    return json::fromJSON(*source, value, root);
  } else if constexpr (requires { typename T::mapped_type; }) {
    const json::Object *object = source->getAsObject();
    return object && llvm::all_of(*object, [&](const auto &entry) {
             typename T::key_type key{};
             bool isKey = readStored(entry.first.str(), key);
             return decodeMember(isKey ? &entry.second : nullptr, entry.first, value[key]);
           });
  } else if constexpr (requires { value.begin(); }) {
    const json::Array *array = source->getAsArray();
    return array && llvm::all_of(*array, [&](const json::Value &element) {
             return decode(&element, value.emplace_back(), path);
           });
  } else if constexpr (requires { T::members(value); }) {
    const json::Value *next = source->getAsArray()->data();
    return std::apply([&](auto &...each) { return (decode(next++, each, path) && ...); },
                      T::members(value));
  } else {
    const json::Object *object = source->getAsObject();
    bool isGood = object;
    T::list(value, [&](const char *key, auto &member) {
      isGood = isGood && decodeMember(object->get(key), key, member);
    });
    return isGood;
  }
}

} // namespace tilecheck::campaign
