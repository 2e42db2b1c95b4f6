// A view is the JSON that a Mustache template is filled in from.
#pragma once

#include "support/Json.h"
#include "support/Text.h"

namespace tilecheck::report {

struct Field {
  /// Control characters other than line ends and tabs, and broken UTF-8, are shown as escapes.
  /// Empty text becomes null, so that a section can test for it.
  Field(const char *name, std::string_view text);
  /// A number becomes text, since Mustache would print a million as `1e+06`. A bool stays one.
  template <std::integral Number>
  Field(const char *name, Number number)
      : name(name),
        value(std::is_same_v<Number, bool> ? json::Value(number != 0) : concat(number)) {}
  Field(const char *name, json::Array list) : name(name), value(std::move(list)) {}
  Field(const char *name, std::same_as<json::Value> auto view)
      : name(name), value(std::move(view)) {}

  const char *name;
  /// Mutable so that `view` can move it out of an initializer list.
  mutable json::Value value;
};

/// A list also gets the field `NAME?`, which says whether it has any items.
json::Value view(std::initializer_list<Field> fields);

/// Fills in a template, and escapes the view's text for HTML. The template's indentation and line
/// ends are dropped, and an empty line stands for a line end.
std::string render(std::string_view source, const json::Value &view);

/// "12,345".
std::string grouped(uint64_t number);
/// "1 program", "12,345 programs".
std::string counted(uint64_t number, std::string_view noun);
/// "45 s", "12 min 5 s", "3 h 20 min".
std::string durationText(double seconds);
/// "12.50%", for a coordinate.
std::string percent(double part, double whole);

} // namespace tilecheck::report
