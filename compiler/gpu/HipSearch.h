// Where the HIP runtime may be. A binary should be launched by the one that Triton would take.
#pragma once

#include <string>
#include <vector>

namespace tilecheck {

/// The packages of this Python are searched too, by launchers that start from now on.
void searchHipIn(const std::string &python);

/// Files, and names for the dynamic loader, in the order of Triton's own search. No program is run
/// for this, since every command that may use a GPU asks.
std::vector<std::string> hipCandidates();

} // namespace tilecheck
