// Markup that is built so that text stays text: a string is always escaped, and only Html is not.
#pragma once

#include "support/Text.h"

#include <initializer_list>

namespace tilecheck::report {

class Html {
public:
  Html() = default;
  /// Control characters other than line ends and tabs, and broken UTF-8, are shown as escapes.
  Html(std::string_view text);
  Html(const std::string &text) : Html(std::string_view(text)) {}
  Html(const char *text) : Html(std::string_view(text)) {}

  /// Only for what is part of tilecheck's own source.
  static Html trusted(std::string_view markup);

  Html &operator+=(const Html &other) {
    content += other.content;
    return *this;
  }
  friend Html operator+(Html left, const Html &right) { return left += right; }

  bool empty() const { return content.empty(); }
  const std::string &markup() const { return content; }

private:
  std::string content;
};

struct HtmlAttribute {
  template <typename Value>
  HtmlAttribute(const char *name, const Value &value) : name(name), value(concat(value)) {}

  const char *name;
  std::string value;
};

/// `name` may end in classes, as in `td.number`. A void element, such as `meta`, gets no end tag.
Html tag(std::string_view name, std::initializer_list<HtmlAttribute> attributes,
         const Html &content);
inline Html tag(std::string_view name, const Html &content) { return tag(name, {}, content); }

/// "12,345".
std::string grouped(uint64_t number);
/// "1 program", "12,345 programs".
std::string counted(uint64_t number, std::string_view noun);
/// "45 s", "12 min 5 s", "3 h 20 min".
std::string durationText(double seconds);

} // namespace tilecheck::report
