#include "oracle/Reported.h"

#include "compiler/Diagnosis.h"
#include "ir/paste/Origin.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

constexpr std::string_view opening = "the report is of a failure in the pass ";

} // namespace

void noteReportedFailure(std::string_view paste, Notes &notes) {
  if (std::string pass = failedPassIn(paste, passesIn(paste)); !pass.empty())
    notes.push_back(concat(opening, pass));
}

void compareWithReport(const Verdict &verdict, Notes &notes) {
  auto note = llvm::find_if(notes, [](std::string_view each) { return each.starts_with(opening); });
  if (note == notes.end() || verdict.kind == Verdict::Kind::Error ||
      llvm::is_contained({"recorded", "file", "log"}, verdict.field("against")))
    return;
  std::string pass = verdict.field("pass");
  if (pass == note->substr(opening.size()))
    return;
  *note += concat(pass.empty() ? ", which did not show here"
                               : concat(", but the one found here is in ", pass),
                  "; --python chooses the Triton that the report came from");
}

} // namespace tilecheck
