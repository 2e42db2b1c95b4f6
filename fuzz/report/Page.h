// The HTML page of a campaign, and the views that fill in its template.
#pragma once

#include "fuzz/report/Merge.h"
#include "fuzz/report/Picture.h"
#include "fuzz/report/View.h"

namespace tilecheck::report {

/// The whole page. It loads nothing and has no script.
std::string pageText(const Merged &merged);

/// Null if there is nothing to chart.
json::Value timelineView(const Merged &merged);
/// `number` counts the page's findings from 1.
json::Value findingView(const Bug &bug, size_t number);
json::Value figureView(const Picture &picture);
/// `wrong`, `crash` or `suppressed`.
std::string_view styleOf(const Bug &bug);

} // namespace tilecheck::report
