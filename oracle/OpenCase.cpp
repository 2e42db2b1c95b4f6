#include "oracle/OpenCase.h"

#include "case/Override.h"
#include "compiler/Target.h"
#include "support/File.h"
#include "support/Text.h"

#include <bit>

namespace tilecheck {
namespace {

/// The settings that change what is legal. Triton checks the other options when it compiles.
Status checkSettings(const Case &source) {
  for (const std::string &target : {source.target, source.recorded.value_or(Recording{}).target})
    if (!target.empty())
      TILECHECK_TRY(parseTarget(target, joinPath(source.folder, caseFileName)));
  for (const auto &[name, value] : source.options) {
    int64_t number = value.getAsInteger().value_or(-1);
    auto refuse = [&](const char *wanted) {
      return badInput(concat("option ", name),
                      concat("expected ", wanted, ", but found ", excerpt(value)));
    };
    if ((name == "enable_fp_fusion" || name == "allow_flush_denorm") && !value.getAsBoolean() &&
        number != 0 && number != 1)
      return refuse("true or false");
    if (name == "num_warps" && (number < 1 || !std::has_single_bit(static_cast<uint64_t>(number))))
      return refuse("a power of two");
  }
  return {};
}

} // namespace

Result<Case> openCase(const CaseRequest &request, Notes &) {
  Result<Case> source = loadCase(request.input, request.kernel);
  TILECHECK_TRY(source);
  if (!request.entry.empty()) {
    source->kernelIsChanged |= !source->entry.empty() && source->entry != request.entry;
    source->entry = request.entry;
  }
  if (!request.grid.empty())
    TILECHECK_TRY(applyGrid(*source, request.grid));
  for (const std::string &option : request.options)
    TILECHECK_TRY(applyOption(*source, option));
  TILECHECK_TRY(checkSettings(*source));
  return source;
}

std::string targetOf(const CaseRequest &request, const Case &source) {
  for (const std::string &target : {request.target, source.target})
    if (!target.empty())
      return target;
  return source.recorded.value_or(Recording{}).target;
}

} // namespace tilecheck
