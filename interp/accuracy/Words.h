// The text and the JSON that are made of a report.
#pragma once

#include "interp/accuracy/Accuracy.h"
#include "support/Json.h"

namespace tilecheck::accuracy {

std::string_view nameOf(OutputError::Kind kind);
std::string_view nameOf(Loss loss);

/// The verdict on an output, and below it the causes. Each line has its end.
std::string textOf(const OutputError &output);
json::Object toJson(const OutputError &output);

/// What limits the report as a whole, or why there is none, a sentence each.
std::vector<std::string> notesOf(const Result<Report> &result);

std::string textOf(const Result<Report> &report);
json::Object toJson(const Result<Report> &report);

} // namespace tilecheck::accuracy
