// A part of a message, with the places that it names.
#pragma once

#include "support/SourceLoc.h"
#include "support/Text.h"

#include <vector>

namespace tilecheck {

struct Phrase {
  /// Joins its parts as `concat` does. They may be phrases.
  template <typename... Parts>
  Phrase(const Parts &...parts) {
    (append(parts), ...);
  }

  bool operator<(const Phrase &other) const { return words < other.words; }

  std::string words;
  std::vector<SourceLoc> places;

private:
  void append(const auto &part) { words += concat(part); }
  void append(const SourceLoc &place) {
    words += place.text();
    places.push_back(place);
  }
  void append(const Phrase &phrase) {
    words += phrase.words;
    places.insert(places.end(), phrase.places.begin(), phrase.places.end());
  }
};

} // namespace tilecheck
