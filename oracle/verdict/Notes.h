// Lines that tell the user what was repaired, assumed or synthesized on the way to a verdict.
#pragma once

#include "support/Text.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace tilecheck {

class Notes : public std::vector<std::string> {
public:
  /// Unless an earlier launch has added it.
  void addOnce(const std::string &note) {
    if (std::ranges::find(*this, note) == end())
      push_back(note);
  }

  /// For a pasted report that names the pass which has failed.
  void addReportedFailure(const std::string &pass) {
    if (!reported)
      reported = {pass, size()};
    push_back("the report is of a failure in the pass " + pass);
  }

  /// Goes on with that note, if there is one, where Triton fails in another pass or in none.
  void compareWithReport(const std::string &pass) {
    if (reported && pass != reported->first)
      at(reported->second) += concat(pass.empty() ? ", which did not show here"
                                                  : ", but the one found here is in " + pass,
                                     "; --python chooses the Triton that the report came from");
  }

private:
  /// The pass, and the index of its note.
  std::optional<std::pair<std::string, size_t>> reported;
};

} // namespace tilecheck
