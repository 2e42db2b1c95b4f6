// The outcome of a replay, for a terminal, a spreadsheet or a script.
#pragma once

#include "fuzz/replay/Replay.h"
#include "oracle/verdict/Render.h"

namespace tilecheck::replay {

/// The gravest verdict, with counts for each column. Its JSON has `tritons` and `cases`.
Answer summarize(const Outcome &outcome);

// Lines have no line ends, and no control characters.
std::vector<std::string> tableOf(const Outcome &outcome);
std::vector<std::string> csvOf(const Outcome &outcome);

} // namespace tilecheck::replay
