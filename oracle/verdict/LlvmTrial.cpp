#include "oracle/verdict/LlvmTrial.h"

#include "support/Text.h"

namespace tilecheck {

std::string linesOf(const LlvmTrial &trial) {
  using enum LlvmTrial::Suspect;
  if (trial.suspect == Unknown)
    return concat("Triton's lowering could not be told from LLVM; with no optimisation: ",
                  trial.finding, "\n");
  if (trial.suspect == Lowering)
    return concat("the same LLVM IR is wrong with no optimisation too, which points to Triton's "
                  "lowering: ",
                  trial.finding, "\n");
  return concat(
      "the same LLVM IR is right with no optimisation",
      trial.suspect == Optimizer ? ", and wrong after LLVM's passes on the IR, which points to "
                                   "those, or to how its code generator treats what they make"
      : trial.suspect == CodeGenerator
          ? ", and after LLVM's passes on the IR, which points to its code generator"
          : ", which points to LLVM",
      "\nthat is no proof: if Triton's LLVM IR is undefined or lacks a wait, that too may "
      "show only once it is optimised\n");
}

json::Object toJson(const LlvmTrial &trial) {
  constexpr std::array names{"unknown", "lowering", "llvm", "llvm-optimizer", "llvm-codegen"};
  json::Object fields{{"suspect", names[static_cast<size_t>(trial.suspect)]}};
  if (!trial.finding.empty())
    fields["message"] = jsonString(trial.finding);
  return fields;
}

} // namespace tilecheck
