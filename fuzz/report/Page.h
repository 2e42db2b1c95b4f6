// The HTML page of a campaign, and its sections.
#pragma once

#include "fuzz/report/Html.h"
#include "fuzz/report/Merge.h"

namespace tilecheck::report {

/// The whole page. It loads nothing and has no script.
std::string pageText(const Merged &merged);

/// Timeline.cpp.
Html timelineSection(const Merged &merged);
/// FindingCards.cpp.
Html findingsSection(const Merged &merged);
/// Coverage.cpp.
Html coverageSection(const campaign::Coverage &coverage);

/// Page.css, which the build puts into the binary.
extern const std::string_view styleSheet;

// What the sections share.

Html section(const char *id, const char *title, const Html &content);
/// A table that scrolls sideways in a narrow window. A heading that starts with `#` is a number's.
Html table(std::initializer_list<std::string_view> headings, const Html &rows);
Html numberCell(uint64_t number);
/// Closed until it is clicked.
Html folded(const Html &title, const Html &content);
/// "12.5%", for a coordinate.
std::string percent(double part, double whole);
/// The id of the card of `merged.bugs[index]`.
std::string anchorOf(size_t index);
/// `wrong`, `crash` or `suppressed`.
const char *styleOf(const Bug &bug);

} // namespace tilecheck::report
