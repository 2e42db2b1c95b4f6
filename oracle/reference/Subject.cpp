#include "oracle/reference/Subject.h"

#include "case/Override.h"
#include "interp/lower/Lower.h"
#include "interp/synthesize/Synthesize.h"
#include "oracle/reference/Reference.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

Result<Synthesized> completeBareKernel(Case &source, const Plan &plan, const CaseRequest &request) {
  if (!source.folder.empty())
    return Synthesized();
  return synthesizeInputs(source, plan,
                          {.seed = request.seed,
                           .hasGrid = !request.grid.empty(),
                           .run = {.threadsPerProgram = threadsPerProgram(
                                       {source.options, targetOf(request, source)})}});
}

Status save(Case source, const std::vector<Buffer> &buffers, const CaseRequest &request,
            Notes &notes) {
  source.target = targetOf(request, source);
  source.buffers = buffers;
  TILECHECK_TRY(saveNewCase(source, request.saveFolder));
  notes.push_back(concat("saved the case in ", request.saveFolder));
  return {};
}

} // namespace

Result<Subject> prepare(Case source, const CaseRequest &request, CaseBuffers buffers,
                        Notes &notes) {
  Plan plan = TILECHECK_GET(planKernel({.text = source.kernelText,
                                        .path = source.kernelPath,
                                        .entry = source.entry,
                                        .target = targetOf(request, source),
                                        .isGluon = source.isGluon()}));
  for (const std::string &argument : request.arguments)
    TILECHECK_TRY(applyArgument(source, plan.signature, argument));
  Synthesized synthesized = TILECHECK_GET(completeBareKernel(source, plan, request));
  llvm::append_range(notes, synthesized.notes);
  for (const std::string &name : request.scratch)
    TILECHECK_TRY(applyScratch(source, plan.signature, name));

  std::vector<Buffer> contents = std::exchange(source.buffers, {});
  Case toBind = source;
  if (buffers == CaseBuffers::Keep)
    source.buffers = share(contents);
  toBind.buffers = std::move(contents);
  Launch launch = TILECHECK_GET(bind(std::move(toBind), plan.signature));
  if (!request.saveFolder.empty())
    TILECHECK_TRY(save(source, launch.buffers, request, notes));
  if (synthesized.excuse)
    return *synthesized.excuse;
  return Subject{std::move(source), std::move(plan), std::move(launch), !synthesized.notes.empty()};
}

Result<Subject> subjectOf(const Case &source) {
  Plan plan = TILECHECK_GET(planKernel(kernelOf(source)));
  Launch launch = TILECHECK_GET(bind(source.share(), plan.signature));
  return Subject{source.share(), std::move(plan), std::move(launch)};
}

} // namespace tilecheck
