// The sentences that the text and the JSON of a provenance share.
#pragma once

#include "interp/provenance/Provenance.h"

namespace tilecheck::provenance {

/// `here` is the line of the note's entry.
std::string sentenceOf(const Note &note, const debug::Line &here);
/// The first lines of the text.
std::vector<std::string> summaryOf(const Provenance &provenance);

} // namespace tilecheck::provenance
