// Takes a struct to JSON and back, from one list of its fields.
#pragma once

#include "support/Json.h"

#include <map>

namespace tilecheck::campaign {

/// `list` calls `field(key, member)` for each member. A struct may have it as a member instead.
template <typename T>
struct Fields {
  static void list(auto &value, auto &&field) { T::list(value, field); }
};

template <typename T>
json::Value encode(const T &value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return jsonString(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (requires { typename T::mapped_type; }) {
    json::Object object;
    for (const auto &[key, member] : value)
      object[key] = encode(member);
    return object;
  } else if constexpr (requires { value.begin(); }) {
    json::Array array;
    for (const auto &element : value)
      array.push_back(encode(element));
    return array;
  } else {
    json::Object object;
    Fields<T>::list(value,
                    [&](const char *key, const auto &member) { object[key] = encode(member); });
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
  if constexpr (std::is_same_v<T, std::string> || std::is_arithmetic_v<T>) {
    json::Path::Root root;
    return json::fromJSON(*source, value, root);
  } else if constexpr (requires { typename T::mapped_type; }) {
    const json::Object *object = source->getAsObject();
    return object && llvm::all_of(*object, [&](const auto &entry) {
             return decodeMember(&entry.second, entry.first, value[entry.first.str()]);
           });
  } else if constexpr (requires { value.begin(); }) {
    const json::Array *array = source->getAsArray();
    return array && llvm::all_of(*array, [&](const json::Value &element) {
             return decode(&element, value.emplace_back(), path);
           });
  } else {
    const json::Object *object = source->getAsObject();
    bool isGood = object;
    Fields<T>::list(value, [&](const char *key, auto &member) {
      isGood = isGood && decodeMember(object->get(key), key, member);
    });
    return isGood;
  }
}

} // namespace tilecheck::campaign
