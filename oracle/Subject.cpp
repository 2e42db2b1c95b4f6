#include "oracle/Subject.h"

#include "case/Override.h"
#include "interp/lower/Lower.h"

namespace tilecheck {

Result<Subject> prepare(Case source, const CaseRequest &request, CaseBuffers buffers, Notes &) {
  Result<Plan> plan =
      planKernel(source.kernelText, source.kernelPath, source.entry, targetOf(request, source));
  TILECHECK_TRY(plan);
  for (const std::string &argument : request.arguments)
    TILECHECK_TRY(applyArgument(source, plan->signature, argument));

  std::vector<Buffer> contents = std::exchange(source.buffers, {});
  Case toBind = source;
  if (buffers == CaseBuffers::Keep)
    source.buffers = contents;
  toBind.buffers = std::move(contents);
  Result<Launch> launch = bind(std::move(toBind), plan->signature);
  TILECHECK_TRY(launch);
  return Subject{std::move(source), std::move(*plan), std::move(*launch)};
}

} // namespace tilecheck
